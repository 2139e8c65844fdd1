/* A matrix of random values on the host, perhaps with a twin on the device. */
#pragma once

#include "backend/device/device.h"

#include <complex.h>

typedef struct {
    Device *device;
    weft_type type;
    int64_t rows, columns, stride;
    char *values;
    void *buffer; /* NULL without a twin */
} Array;

/* The stride is `padding` more than the rows. Without host memory the program ends. */
Array array_make(Device *device, weft_type type, int64_t rows, int64_t columns, int64_t padding,
                 uint64_t seed);
void array_free(Array *array);

/* Makes the twin, and brings its values back. Failures stick to the device. */
void array_upload(Array *array);
void array_download(Array *array);

/* Where a task finds the twin, if there is one, and otherwise the values. */
static inline void *array_data(const Array *array) {
    return array->buffer ? array->buffer : array->values;
}

/* What element (i, j) of an array with this seed starts as. */
double complex array_initial(weft_type type, uint64_t seed, int64_t i, int64_t j);
double complex array_at(const Array *array, int64_t i, int64_t j);

/* The distance between two values in units of the type's epsilon; infinite if one is NaN. */
double array_distance(weft_type type, double complex got, double complex expected);

/* Ends a trial's line with the device's failure, or with the error if that is above 1. */
bool report_verdict(Device *device, double error);
