#include "io/array.h"

#include "base/status.h"
#include "io/file.h"
#include "io/stretches.h"

#include <stdlib.h>

/* Long enough for parallel file systems, and short enough to stay in cache for the copy. */
enum { STRETCH_BYTES = 4 << 20, CONVERTED_BYTES = 64 << 10 };

typedef struct {
    const ArrayFile *array;
    int file;
    const char *path;
    weft_type type;
    const Output *output; /* NULL for reading */
} OpenArray;

static weft_status read_stretch(void *user, void *values, int64_t first, int64_t count) {
    const OpenArray *open = user;
    const ValueFormat format = open->array->values;
    const ValueFormat own = values_of_type(open->type);
    const int64_t offset = open->array->start + first * format.bytes;
    if (format.kind == own.kind && format.bytes == own.bytes && !format.swapped) {
        return file_read(open->file, open->path, values, count * format.bytes, offset);
    }
    char *raw = malloc(CONVERTED_BYTES);
    weft_status status =
        raw ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", open->path);
    for (int64_t done = 0; status == WEFT_OK && done < count;
         done += CONVERTED_BYTES / format.bytes) {
        const int64_t some = smaller(count - done, CONVERTED_BYTES / format.bytes);
        status = file_read(open->file, open->path, raw, some * format.bytes,
                           offset + done * format.bytes);
        if (status == WEFT_OK) {
            values_convert(format, raw, some, open->type, (char *)values + done * own.bytes);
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
