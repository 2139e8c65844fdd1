#include "io/array.h"

#include "base/status.h"
#include "io/stretches.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Long enough for parallel file systems, and short enough to stay in cache for the copy. */
enum { STRETCH_BYTES = 4 << 20, CONVERTED_BYTES = 64 << 10 };

/* A stretch grows up to these to hold whole chunks, or else whole blocks. */
enum { MOST_BYTES_FOR_CHUNKS = 256 << 20, MOST_BYTES_FOR_BLOCKS = 32 << 20 };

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

/* The first of the raw values is the file's element number `first`. */
static weft_status convert(const ArraySource *source, weft_type type, const unsigned char *raw,
                           int64_t first, int64_t count, void *converted) {
    const ArrayFile *array = source->array;
    const ValueFormat format = array->values;
    for (int64_t i = 0; i < count; i++) {
        const weft_scalar value = read_value(format, raw + i * format.bytes);
        if (!value_fits(type, value)) {
            const int64_t length = array->by_rows ? array->columns : array->rows;
            const int64_t place[2] = {(first + i) % length, (first + i) / length};
            return FAIL(WEFT_ERROR_READ, "%s: element [%" PRId64 ", %" PRId64 "] is %s",
                        source->path, place[array->by_rows], place[!array->by_rows],
                        value_out_of_range(false));
        }
        element_store(type, converted, i, value);
    }
    return WEFT_OK;
}

weft_status array_read_values(const ArraySource *source, weft_type type, void *values,
                              int64_t first, int64_t count) {
    const ValueFormat format = source->array->values;
    const ValueFormat own = values_of_type(type);
    if (count == 0 || (format.kind == own.kind && format.bytes == own.bytes && !format.swapped)) {
        return count > 0 ? source->read(source->user, values, first, count) : WEFT_OK;
    }
    const int64_t most = source->chunk_lines > 0 ? count : CONVERTED_BYTES / format.bytes;
    unsigned char *raw = malloc((size_t)(most * format.bytes));
    weft_status status =
        raw ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", source->path);
    for (int64_t done = 0; status == WEFT_OK && done < count; done += most) {
        const int64_t some = smaller(count - done, most);
        status = source->read(source->user, raw, first + done, some);
        if (status == WEFT_OK) {
            status =
                convert(source, type, raw, first + done, some, (char *)values + done * own.bytes);
        }
    }
    free(raw);
    return status;
}

/* Whole chunks are unpacked only once. Whole blocks go to different owners in a round, where parts
 * of one would all wait for the same: 1 GB by rows loads twice as fast on a 2 x 1 grid. */
static int64_t stretch_values(AnyMatrix matrix, const ArrayFile *array, int64_t chunk_lines) {
    const int64_t bytes = elements[any_type(matrix)].bytes;
    const int dimension = array->by_rows ? ROWS : COLUMNS;
    const Axis *axis = matrix.dense ? &matrix.dense->distribution.dimensions[dimension].axis : NULL;
    const int64_t lines = chunk_lines == 0 && axis && axis->parts > 1 ? axis->block : chunk_lines;
    const int64_t unit = saturating_product(lines, array->by_rows ? array->columns : array->rows);
    const int64_t most = (chunk_lines > 0 ? MOST_BYTES_FOR_CHUNKS : MOST_BYTES_FOR_BLOCKS) / bytes;
    return unit < most ? round_up(STRETCH_BYTES / bytes, larger(unit, 1)) : most;
}

typedef struct {
    const ArraySource *source;
    weft_type type;
} Reading;

static weft_status read_stretch(void *user, void *values, int64_t first, int64_t count) {
    const Reading *reading = user;
    return array_read_values(reading->source, reading->type, values, first, count);
}

weft_status array_read(AnyMatrix matrix, const ArraySource *source) {
    const ArrayFile *array = source->array;
    if (!matrix.dense) {
        any_scale(matrix, weft_real(0));
    }
    return stretches_run(&(Stretches){matrix, array->by_rows,
                                      stretch_values(matrix, array, source->chunk_lines), false,
                                      read_stretch, &(Reading){source, any_type(matrix)}});
}

typedef struct {
    const ArrayFile *array;
    const Output *output;
} Writing;

static weft_status write_stretch(void *user, void *values, int64_t first, int64_t count) {
    const Writing *writing = user;
    const int bytes = writing->array->values.bytes;
    return output_write(writing->output, values, count * bytes,
                        writing->array->start + first * bytes);
}

weft_status array_write(AnyMatrix matrix, const ArrayFile *array, const Output *output) {
    return stretches_run(&(Stretches){matrix, array->by_rows, stretch_values(matrix, array, 0),
                                      true, write_stretch, &(Writing){array, output}});
}
