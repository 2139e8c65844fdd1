#include "io/array.h"

#include "base/status.h"
#include "io/file.h"
#include "io/stretches.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Long enough for parallel file systems, and short enough to stay in cache for the copy. */
enum { STRETCH_BYTES = 4 << 20, CONVERTED_BYTES = 64 << 10 };

bool values_are_supported(ValueFormat format) {
    const int bytes = format.bytes;
    switch (format.kind) {
    case VALUE_BOOLEAN:
        return bytes == 1;
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    case VALUE_REAL:
        return bytes == 2 || bytes == 4 || bytes == 8;
    case VALUE_COMPLEX:
        return bytes == 8 || bytes == 16;
    }
    return false;
}

ValueFormat values_of_type(weft_type type) {
    return (ValueFormat){elements[type].is_complex ? VALUE_COMPLEX : VALUE_REAL,
                         elements[type].bytes, false};
}

weft_type values_smallest_type(ValueFormat format) {
    if (format.kind == VALUE_COMPLEX) {
        return format.bytes == 8 ? WEFT_COMPLEX64 : WEFT_COMPLEX128;
    }
    return format.kind == VALUE_REAL && format.bytes <= 4 ? WEFT_FLOAT32 : WEFT_FLOAT64;
}

static uint64_t read_bits(const unsigned char *value, int bytes, bool swapped) {
    const bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != swapped;
    uint64_t bits = 0;
    if (bytes == sizeof bits && !swapped) { /* halves the time from float64 to float32 */
        memcpy(&bits, value, sizeof bits);
        return bits;
    }
    for (int i = 0; i < bytes; i++) {
        bits = bits << 8 | value[big_endian ? i : bytes - 1 - i];
    }
    return bits;
}

static double half_from_bits(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double finite =
        exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    const double magnitude = exponent < 31 ? finite : fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static double real_from_bits(uint64_t bits, int bytes) {
    if (bytes == 2) {
        return half_from_bits(bits);
    }
    if (bytes == 4) {
        const uint32_t narrow = (uint32_t)bits;
        float value = 0;
        memcpy(&value, &narrow, sizeof value);
        return value;
    }
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static weft_scalar read_value(ValueFormat format, const unsigned char *value) {
    const int bytes = format.kind == VALUE_COMPLEX ? format.bytes / 2 : format.bytes;
    const uint64_t bits = read_bits(value, bytes, format.swapped);
    const int unused_bits = 64 - 8 * bytes;
    switch (format.kind) {
    case VALUE_BOOLEAN:
        return weft_real(bits != 0);
    case VALUE_SIGNED:
        return weft_real((double)((int64_t)(bits << unused_bits) >> unused_bits));
    case VALUE_UNSIGNED:
        return weft_real((double)bits);
    case VALUE_REAL:
        return weft_real(real_from_bits(bits, bytes));
    default:
        return (weft_scalar){
            real_from_bits(bits, bytes),
            real_from_bits(read_bits(value + bytes, bytes, format.swapped), bytes)};
    }
}

typedef struct {
    const ArrayFile *array;
    int file;
    const char *path;
    weft_type type;
    const Output *output; /* NULL for reading */
} OpenArray;

/* The first of the raw values is the file's element number `first`. */
static weft_status convert(const OpenArray *open, const unsigned char *raw, int64_t first,
                           int64_t count, void *converted) {
    const ArrayFile *array = open->array;
    const ValueFormat format = array->values;
    const weft_type type = open->type;
    for (int64_t i = 0; i < count; i++) {
        const weft_scalar value = read_value(format, raw + i * format.bytes);
        if (!value_fits(type, value)) {
            const int64_t length = array->by_rows ? array->columns : array->rows;
            const int64_t place[2] = {(first + i) % length, (first + i) / length};
            return FAIL(WEFT_ERROR_READ, "%s: element [%" PRId64 ", %" PRId64 "] is %s", open->path,
                        place[array->by_rows], place[!array->by_rows], value_out_of_range(false));
        }
        element_store(type, converted, i, value);
    }
    return WEFT_OK;
}

static weft_status read_stretch(void *user, void *values, int64_t first, int64_t count) {
    const OpenArray *open = user;
    const ValueFormat format = open->array->values;
    const ValueFormat own = values_of_type(open->type);
    const int64_t offset = open->array->start + first * format.bytes;
    if (format.kind == own.kind && format.bytes == own.bytes && !format.swapped) {
        return file_read(open->file, open->path, values, count * format.bytes, offset);
    }
    unsigned char *raw = malloc(CONVERTED_BYTES);
    weft_status status =
        raw ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", open->path);
    for (int64_t done = 0; status == WEFT_OK && done < count;
         done += CONVERTED_BYTES / format.bytes) {
        const int64_t some = smaller(count - done, CONVERTED_BYTES / format.bytes);
        status = file_read(open->file, open->path, raw, some * format.bytes,
                           offset + done * format.bytes);
        if (status == WEFT_OK) {
            status = convert(open, raw, first + done, some, (char *)values + done * own.bytes);
        }
    }
    free(raw);
    return status;
}

static weft_status write_stretch(void *user, void *values, int64_t first, int64_t count) {
    const OpenArray *open = user;
    const int bytes = open->array->values.bytes;
    return output_write(open->output, values, count * bytes, open->array->start + first * bytes);
}

static weft_status move_array(AnyMatrix matrix, OpenArray open) {
    const bool writes = open.output;
    return stretches_run(&(Stretches){matrix, open.array->by_rows,
                                      STRETCH_BYTES / elements[open.type].bytes, writes,
                                      writes ? write_stretch : read_stretch, &open});
}

weft_status array_read(AnyMatrix matrix, const ArrayFile *array, int file, const char *path) {
    if (matrix.sparse) {
        any_scale(matrix, weft_real(0));
    }
    return move_array(matrix, (OpenArray){array, file, path, any_type(matrix), NULL});
}

weft_status array_write(AnyMatrix matrix, const ArrayFile *array, const Output *output) {
    return move_array(matrix,
                      (OpenArray){.array = array, .type = any_type(matrix), .output = output});
}
