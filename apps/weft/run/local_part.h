/* A rank's local part of a matrix, worked out from the job alone. Filling and verifying use this
 * and not the library, so that a fault in the library's index arithmetic cannot hide. */
#pragma once

#include "job/job.h"

#include <math.h>

/* The rows or columns that one rank holds. */
typedef struct {
    int64_t first, block;
    int64_t distance, parts; /* from the source, in a ring of that many */
    int64_t offset, extent;  /* of the operand in the whole matrix */
    int64_t count;           /* local ones, of the whole matrix */
} Dealt;

typedef struct {
    Dealt dealt[2];
    int position[2]; /* in the grid; -1 outside */
    int original;    /* the first rank that holds the same part: this one, unless replicated */
    weft_type type;
    char *data;
    int64_t stride;
} LocalPart;

/* With a NULL matrix it has no memory. */
LocalPart local_part_of(const Job *job, int operand, int rank, const weft_matrix *whole);

/* The rank at a position of an operand's grid. */
int operand_rank_at(const Job *job, int operand, int64_t row, int64_t column);

/* The grid row or column that holds an index of the whole matrix; 0 if all do. */
int64_t dealt_owner(const Dealt *dealt, int64_t source, int64_t index);

/* Where a local index lies in the whole matrix. */
int64_t dealt_global(const Dealt *dealt, int64_t local);

/* How many local indices lie before an index of the whole matrix. */
int64_t dealt_before(const Dealt *dealt, int64_t index);

typedef struct {
    int64_t begin, end;
} LocalRange;

/* The local indices that belong to the operand. */
static inline LocalRange dealt_operand(const Dealt *dealt) {
    return (LocalRange){dealt_before(dealt, dealt->offset),
                        dealt_before(dealt, dealt->offset + dealt->extent)};
}

static inline bool range_has(LocalRange range, int64_t local) {
    return local >= range.begin && local < range.end;
}

static inline double part_bytes(const LocalPart *part) {
    return (double)part->dealt[ROW].count * (double)part->dealt[COLUMN].count *
           weft_type_size(part->type);
}

/* Only those that belong to the operand. */
double part_operand_bytes(const LocalPart *part);

static inline bool is_finite(weft_scalar value) {
    return isfinite(value.real) && isfinite(value.imaginary);
}

static inline weft_scalar part_get(const LocalPart *part, int64_t i, int64_t j) {
    const int64_t index = i + j * part->stride;
    const float *singles = (const float *)part->data;
    const double *doubles = (const double *)part->data;
    switch (part->type) {
    case WEFT_FLOAT32:
        return weft_real(singles[index]);
    case WEFT_FLOAT64:
        return weft_real(doubles[index]);
    case WEFT_COMPLEX64:
        return (weft_scalar){singles[2 * index], singles[2 * index + 1]};
    default:
        return (weft_scalar){doubles[2 * index], doubles[2 * index + 1]};
    }
}

static inline void part_set(const LocalPart *part, int64_t i, int64_t j, weft_scalar value) {
    const int components = is_complex(part->type) ? 2 : 1;
    for (int component = 0; component < components; component++) {
        const int64_t index = (i + j * part->stride) * components + component;
        const double number = component == 0 ? value.real : value.imaginary;
        if (is_single(part->type)) {
            ((float *)part->data)[index] = (float)number;
        } else {
            ((double *)part->data)[index] = number;
        }
    }
}

/* Makes `to` equal to `from`, which has the same layout, or zero if that is NULL. */
void part_assign(const LocalPart *to, const LocalPart *from);

/* Of all its bits; of its values outside the operand. */
int64_t part_hash(const LocalPart *part);
int64_t part_hash_surroundings(const LocalPart *part);
