/* A file that holds a dense array of binary values, one after the other. */
#pragma once

#include "io/output.h"
#include "sparse/exchange/delivery.h"

#include <math.h>

typedef enum {
    VALUE_BOOLEAN = 'b',
    VALUE_SIGNED = 'i',
    VALUE_UNSIGNED = 'u',
    VALUE_REAL = 'f',
    VALUE_COMPLEX = 'c',
} ValueKind;

typedef struct {
    ValueKind kind;
    int bytes;
    bool swapped; /* in the other byte order than this machine's */
} ValueFormat;

typedef struct {
    ValueFormat values;
    int64_t rows, columns;
    bool by_rows;  /* C order */
    int64_t start; /* of the values in the file */
} ArrayFile;

bool values_are_supported(ValueFormat format);
ValueFormat values_of_type(weft_type type);
weft_type values_smallest_type(ValueFormat format);

/* False if a finite part would round to infinity in the type. */
static inline bool value_fits(weft_type type, weft_scalar value) {
    const double least_infinite = 0x1.ffffffp127; /* half a unit in the last place above FLT_MAX */
    const bool overflows = (fabs(value.real) >= least_infinite && !isinf(value.real)) ||
                           (fabs(value.imaginary) >= least_infinite && !isinf(value.imaginary));
    return !overflows || type == WEFT_FLOAT64 || type == WEFT_COMPLEX128;
}

static inline const char *value_out_of_range(bool even_for_double) {
    return even_for_double ? "out of range for float64"
                           : "out of range for single precision; set \"type\" to a double one";
}

/* Reads `count` values as they are in the file, from its element number `first` on. */
typedef weft_status RawRead(const void *user, void *raw, int64_t first, int64_t count);

typedef struct {
    const ArrayFile *array;
    const char *path;
    RawRead *read;
    const void *user;
    int64_t chunk_lines; /* how many rows, or columns, are best read at once; or 0 */
} ArraySource;

/* Likewise, but converted to a type. */
weft_status array_read_values(const ArraySource *source, weft_type type, void *values,
                              int64_t first, int64_t count);

/* Collective. Each rank reads or writes its own long stretches of the open file. */
weft_status array_read(AnyMatrix matrix, const ArraySource *source);
weft_status array_write(AnyMatrix matrix, const ArrayFile *array, const Output *output);

/* ---- The header of NumPy's .npy: a magic string, a version, a length and a Python dict ---- */

/* Reads versions 1 to 3, and checks that the file holds all that the header promises. */
weft_status npy_read_header(int file, const char *path, int64_t file_bytes, ArrayFile *array);

/* Where the values of a file that Weft writes start. */
enum { NPY_WRITTEN_HEADER_BYTES = 128 };

weft_status npy_write_header(int file, const char *path, const ArrayFile *array);
