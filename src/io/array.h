/* A file that holds a dense array of binary values, one after the other. */
#pragma once

#include "io/output.h"
#include "sparse/exchange/delivery.h"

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

/* Converts `count` values. Complex ones must go to a complex type. */
void values_convert(ValueFormat format, const void *values, int64_t count, weft_type type,
                    void *converted);

/* Collective. Each rank reads or writes its own long stretches of the open file. */
weft_status array_read(AnyMatrix matrix, const ArrayFile *array, int file, const char *path);
weft_status array_write(AnyMatrix matrix, const ArrayFile *array, const Output *output);
