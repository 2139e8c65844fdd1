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

/* A copy of one message's elements. */
typedef struct {
    const Message *message;
    Place source, target;
    bool transposes; /* the redistribution's rows are the source's rows and the target's columns */
    Update update;
    /* If not 0, the source is so many messages with the same rows, transposed together. */
    int merged_count;
    const Packed *merged;
} LocalCopy;

/* The columns of several messages as one list, in the order of their target. With short blocks
 * they alternate there, and a message on its own would fill only parts of the target's cache lines.
 */
typedef struct {
    const Axis *axes; /* of the columns, by Side */
    const Packed *messages;
    int count, element_bytes;
    Range left; /* of the target's local indices */
} Merge;

/* The messages have the same rows. */
Merge merge_start(const Axis axes[2], const Packed *messages, int count, weft_type type);

/* Lists up to COPY_MOST_RUNS further columns, each a run from the element that it starts at,
 * counted from the first message's data. False when none was left. */
bool merge_next(Merge *merge, RunList *list);

/* The most rows or columns of a piece that a band's edge crosses. */
enum { CROSSED_EXTENT = 32 };

/* The copy's message is such a piece, and lies on the host. Packed, it has just the band's
 * elements, whose number is the result. An alpha of 0 clears the target. */
int64_t crossed_copy(const Backend *backend, weft_type type, const Redistribution *redistribution,
                     const LocalCopy *copy);

/* Describes one of several copies. Any thread may call it. */
typedef LocalCopy CopyList(const void *user, int index);

/* The rank's threads share `count` copies, whose targets must not meet. */
void local_copy_all(weft_context *context, weft_type type, const Redistribution *redistribution,
                    int count, CopyList *list, const void *user);

/* All of the rank's part of the target, from a source that has just the same elements there. An
 * alpha of 0 clears it. */
void local_update(weft_context *context, const weft_matrix *source, const weft_matrix *target,
                  bool transpose, const Update *update);

/* A band of some rows and columns, between two places on the host that start with the first of
 * them. An alpha of 0 clears it. A real or unit diagonal is made so in the target. */
void band_copy(weft_context *context, weft_type type, const Stripe stripes[2], const Band *band,
               const Place *source, const Place *target, const Update *update);

/* matrix = beta * matrix, as far as it is written. A beta of 0 also clears NaN. */
void local_scale(weft_context *context, const weft_matrix *matrix, weft_scalar beta);

/* Does nothing unless the matrix is Hermitian. */
void local_make_diagonal_real(weft_context *context, const weft_matrix *matrix);

/* Products and solves let MPI move the messages of all channels meanwhile. */

/* On the processor. `products` of its multiply-adds are needed. `planes` may be NULL. */
void local_gemm(weft_context *context, const GemmTask *task, double products, const Planes *planes);

/* Ends the event in which a product was computed. */
void local_count_gemm(weft_context *context, const GemmTask *task, double products,
                      weft_event *event);

/* These do nothing on a rank without a part of the result. One with a part has all of A. If the
 * result has copies, all are computed, but only the first counts as needed flops. */
void local_trsm(weft_context *context, weft_side side, weft_op op, bool multiplies,
                const weft_matrix *a, const weft_matrix *b);
void local_trtri(weft_context *context, const weft_matrix *a, const weft_matrix *x);

/* Gives the index of a pivot that is not positive, or -1. */
int64_t local_potrf(weft_context *context, const weft_matrix *a);
