/* Work within one rank: handed to the back end, and counted. */
#pragma once

#include "dense/matrix.h"

/* Memory that holds some of a rank's rows and columns, or a message. */
typedef struct {
    char *data;
    int64_t stride;
    Numbering numberings[2];
    void *buffer; /* on the device, as for address_of; NULL on the host */
} Place;

static inline Place place_of_matrix(const weft_matrix *matrix) {
    return (Place){.data = matrix->data, .stride = matrix->stride, .buffer = matrix->buffer};
}

/* Copies a message's elements. With `transpose`, the redistribution's rows are the target's
 * columns. */
void local_copy(weft_context *context, weft_type type, const Redistribution *redistribution,
                const Message *message, const Place *source, const Place *target, bool transpose,
                const Update *update);

/* Updates this rank's part of `target` with a source of its shape, or the transposed one. */
void local_update(weft_context *context, const Place *source, weft_matrix *target, bool transpose,
                  const Update *update);

/* matrix = beta * matrix, where a beta of 0 also clears NaN. */
void local_scale(weft_context *context, weft_matrix *matrix, weft_scalar beta);

/* On the processor. */
void local_gemm(weft_context *context, const GemmTask *task);

/* Ends the event in which a product was computed. */
void local_count_gemm(weft_context *context, const GemmTask *task, weft_event *event);
