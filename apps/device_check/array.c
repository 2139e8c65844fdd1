#include "array.h"

#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t array_bytes(const Array *array) {
    return array->stride * array->columns * elements[array->type].bytes;
}

/* In [-1, 1), and exact in every type. */
static double uniform(uint64_t hash) {
    return (double)(hash_add(hash, 0) >> 40) / (1 << 23) - 1;
}

double complex array_initial(weft_type type, uint64_t seed, int64_t i, int64_t j) {
    const uint64_t hash = hash_add(hash_add(hash_add(0, (int64_t)seed), i), j);
    return uniform(hash) + (elements[type].is_complex ? uniform(~hash) : 0) * I;
}

Array array_make(Device *device, weft_type type, int64_t rows, int64_t columns, int64_t padding,
                 uint64_t seed) {
    Array array = {device, type, rows, columns, rows + padding, NULL, NULL};
    array.values = memory_allocate(array_bytes(&array));
    if (!array.values) {
        fputs("weft-device-check: out of host memory\n", stderr);
        exit(EXIT_FAILURE);
    }
#pragma omp parallel for if (array_bytes(&array) > 1 << 20)
    for (int64_t j = 0; j < columns; j++) {
        for (int64_t i = 0; i < array.stride; i++) {
            const double complex value = array_initial(type, seed, i, j);
            element_store(type, array.values, i + j * array.stride,
                          (weft_scalar){creal(value), cimag(value)});
        }
    }
    return array;
}

void array_free(Array *array) {
    memory_release(array->values, array_bytes(array));
    if (array->buffer) {
        device_drain(array->device);
        array->device->api->release(array->device->session, array->buffer);
    }
}

void array_upload(Array *array) {
    if (DEVICE_CALL(array->device, allocate, array_bytes(array), &array->buffer)) {
        staging_upload(array->device, STREAM_UPLOAD, array->values,
                       (DeviceAddress){array->buffer, 0}, array_bytes(array));
        device_drain(array->device);
    }
}

typedef struct {
    char *target;
    size_t bytes;
} Span;

static void put(const Device *device, const void *note, const void *data) {
    (void)device;
    const Span *stretch = note;
    memcpy(stretch->target, data, stretch->bytes);
}

void array_download(Array *array) {
    Device *device = array->device;
    device_drain(device);
    const int64_t most = staging_bytes(device);
    for (int64_t done = 0; array->buffer && done < array_bytes(array); done += most) {
        const int64_t bytes = smaller(most, array_bytes(array) - done);
        const Span stretch = {array->values + done, (size_t)bytes};
        staging_fetch(device, STREAM_DOWNLOAD, (DeviceAddress){array->buffer, done}, bytes, put,
                      &stretch, sizeof stretch);
    }
    staging_deliver(device);
}

double complex array_at(const Array *array, int64_t i, int64_t j) {
    const weft_scalar value = element_load(array->type, array->values, i + j * array->stride);
    return value.real + value.imaginary * I;
}

double array_distance(weft_type type, double complex got, double complex expected) {
    const bool is_single = type == WEFT_FLOAT32 || type == WEFT_COMPLEX64;
    const double distance = cabs(got - expected) / (is_single ? FLT_EPSILON : DBL_EPSILON);
    return isnan(distance) ? INFINITY : distance;
}

bool report_verdict(Device *device, double error) {
    if (device_finish(device) != WEFT_OK) {
        printf("FAILED: %s\n", weft_error_message());
        return false;
    }
    printf(error <= 1 ? "ok\n" : "WRONG, by %.2g times the tolerance\n", error);
    return error <= 1;
}
