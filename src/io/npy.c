#include "io/array.h"

#include "base/integers.h"
#include "base/status.h"
#include "io/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define SPACE " \t\r\n"

enum { MAGIC_BYTES = 6, LONGEST_PREAMBLE = 12, LONGEST_HEADER = 1 << 16 };

static const char native_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

/* The text after "'key':", or NULL. */
static const char *find_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found) {
        return NULL;
    }
    found += strlen(key);
    found += strspn(found, "'\"" SPACE);
    return *found == ':' ? found + 1 + strspn(found + 1, SPACE) : NULL;
}

/* Such as '<f8'. */
static weft_status parse_type(const char *text, const char *path, ValueFormat *format) {
    const char *next = text + (*text == '\'' || *text == '"');
    const bool has_order = *next && strchr("<>|=", *next);
    format->swapped = (*next == '<' || *next == '>') && *next != native_order;
    next += has_order;
    format->kind = (ValueKind)*next;
    char *end = NULL;
    format->bytes = *next ? (int)larger(smaller(strtol(next + 1, &end, 10), 1000), 0) : 0;
    if (!end || *end != *text || !values_are_supported(*format)) {
        return FAIL(WEFT_ERROR_READ,
                    "%s: its dtype, %.*s, is not a boolean, integer, float or complex type of at "
                    "most 64 bits a part",
                    path, (int)smaller((int64_t)strcspn(text, ",\n"), 40), text);
    }
    return WEFT_OK;
}

/* Such as (3, 4), or (3L, 4L) from Python 2. */
static weft_status parse_shape(const char *text, const char *path, ArrayFile *array) {
    int64_t extents[2] = {0, 1}; /* a vector is a column */
    int count = 0;
    const char *next = text + 1 + strspn(text + 1, SPACE);
    for (; isdigit((unsigned char)*next); count++) {
        char *end = NULL;
        extents[count % 2] = strtoll(next, &end, 10);
        next = end + strspn(end, "L," SPACE);
    }
    if (*next != ')') {
        return FAIL(WEFT_ERROR_READ, "%s: the shape in its header is damaged", path);
    }
    if (count != 1 && count != 2) {
        return FAIL(WEFT_ERROR_READ, "%s: it holds a %d-dimensional array, but a matrix has 2",
                    path, count);
    }
    if (larger(extents[0], extents[1]) > WEFT_MAX_EXTENT) {
        return FAIL(WEFT_ERROR_READ, "%s: its header gives more than 2^40 rows or columns", path);
    }
    array->rows = extents[0];
    array->columns = extents[1];
    return WEFT_OK;
}

static weft_status parse_header(const char *header, const char *path, ArrayFile *array) {
    const char *type = find_value(header, "descr");
    const char *order = find_value(header, "fortran_order");
    const char *shape = find_value(header, "shape");
    array->by_rows = order && strncmp(order, "False", 5) == 0;
    if (!type || !order || !shape || *shape != '(' ||
        (!array->by_rows && strncmp(order, "True", 4) != 0)) {
        return FAIL(WEFT_ERROR_READ, "%s: its .npy header is damaged", path);
    }
    TRY(parse_type(type, path, &array->values));
    return parse_shape(shape, path, array);
}

static weft_status read_preamble(int file, const char *path, int64_t file_bytes, int64_t *start,
                                 int64_t *length) {
    unsigned char bytes[LONGEST_PREAMBLE] = {0};
    TRY(file_read(file, path, bytes, smaller(file_bytes, sizeof bytes), 0));
    if (file_bytes == 0) {
        return FAIL(WEFT_ERROR_READ, "%s: the file is empty", path);
    }
    if (memcmp(bytes, MAGIC, (size_t)smaller(file_bytes, MAGIC_BYTES)) != 0) {
        return FAIL(WEFT_ERROR_READ, "%s: it is not a .npy file%s", path,
                    memcmp(bytes, "PK", 2) == 0 ? " but an archive; use numpy.save, not savez"
                                                : "");
    }
    if (file_bytes < LONGEST_PREAMBLE) {
        return FAIL(WEFT_ERROR_READ, "%s: the file is cut off", path);
    }
    const int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        return FAIL(WEFT_ERROR_READ, "%s: .npy version %d is not one of 1, 2 and 3", path, version);
    }
    *start = version == 1 ? 10 : 12;
    *length = 0;
    for (int64_t i = *start - 1; i >= MAGIC_BYTES + 2; i--) {
        *length = *length << 8 | bytes[i];
    }
    if (*length >= LONGEST_HEADER) {
        return FAIL(WEFT_ERROR_READ, "%s: its .npy header is longer than 64 KiB", path);
    }
    return WEFT_OK;
}

weft_status npy_read_header(int file, const char *path, int64_t file_bytes, ArrayFile *array) {
    int64_t start = 0;
    int64_t length = 0;
    TRY(read_preamble(file, path, file_bytes, &start, &length));
    char *header = calloc((size_t)length + 1, 1);
    weft_status status = header ? file_read(file, path, header, length, start)
                                : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", path);
    status = status == WEFT_OK ? parse_header(header, path, array) : status;
    free(header);
    TRY(status);
    array->start = start + length;
    const int64_t promised = saturating_product(array->rows * array->values.bytes, array->columns);
    if (promised > file_bytes - array->start) {
        return FAIL(WEFT_ERROR_READ,
                    "%s: the file is cut off: its header promises %" PRId64 " x %" PRId64
                    " values, but it holds %" PRId64,
                    path, array->rows, array->columns,
                    (file_bytes - array->start) / larger(array->values.bytes, 1));
    }
    return WEFT_OK;
}

weft_status npy_write_header(int file, const char *path, const ArrayFile *array) {
    enum { PREAMBLE = 10, LENGTH = NPY_WRITTEN_HEADER_BYTES - PREAMBLE };
    char header[NPY_WRITTEN_HEADER_BYTES] = MAGIC "\x01";
    header[MAGIC_BYTES + 2] = LENGTH;
    const int used = snprintf(
        header + PREAMBLE, LENGTH,
        "{'descr': '%c%c%d', 'fortran_order': True, 'shape': (%" PRId64 ", %" PRId64 "), }",
        native_order, array->values.kind, array->values.bytes, array->rows, array->columns);
    memset(header + PREAMBLE + used, ' ', (size_t)(LENGTH - used));
    header[sizeof header - 1] = '\n';
    return file_write(file, path, header, sizeof header, 0);
}
