/* A rank's local part of a matrix, worked out from the job alone. Filling and verifying use this
 * and not the library, so that a fault in the library's index arithmetic cannot hide. */
#pragma once

#include "base/random.h"
#include "job/job.h"

#include <math.h>

/* The rows or columns that one rank holds. */
typedef struct {
    int64_t first, block;
    int64_t distance, parts; /* from the source, in a ring of that many */
    int64_t offset, extent;  /* of the operand in the whole matrix */
    int64_t count;           /* local ones, of the whole matrix */
} LocalAxis;

typedef struct {
    LocalAxis axes[2];
    int position[2]; /* in the grid; -1 outside */
    int original;    /* the first rank that holds the same part: this one, unless replicated */
    weft_type type;
    char *data;
    int64_t stride;
    weft_structure structure; /* of the operand */
    bool is_lower, has_mirror;
    const weft_scalar *for_nan; /* if set, what the probe takes in place of NaN and infinity */
} LocalPart;

/* With a NULL matrix it has no memory. */
LocalPart local_part_of(const Job *job, int operand, int rank, const weft_matrix *whole);

/* The rank at a position of an operand's grid. */
int operand_rank_at(const Job *job, int operand, int64_t row, int64_t column);

/* The grid row or column that holds an index of the whole matrix; 0 if all do. */
int64_t local_axis_owner(const LocalAxis *axis, int64_t source, int64_t index);

/* Where a local index lies in the whole matrix. */
int64_t local_axis_global(const LocalAxis *axis, int64_t local);

/* How many local indices lie before an index of the whole matrix. */
int64_t local_axis_before(const LocalAxis *axis, int64_t index);

typedef struct {
    int64_t begin, end;
} IndexRange;

/* The local indices that belong to the operand. */
static inline IndexRange local_axis_operand(const LocalAxis *axis) {
    return (IndexRange){local_axis_before(axis, axis->offset),
                        local_axis_before(axis, axis->offset + axis->extent)};
}

static inline bool range_has(IndexRange range, int64_t local) {
    return local >= range.begin && local < range.end;
}

/* To loop over. A matrix without rows may have 2^40 columns. */
static inline int64_t part_columns(const LocalPart *part) {
    return part->axes[ROW].count > 0 ? part->axes[COLUMN].count : 0;
}

static inline double part_bytes(const LocalPart *part) {
    return (double)part->axes[ROW].count * (double)part->axes[COLUMN].count *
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

/* Whether an element of the operand is in its triangle, if it has one. */
static inline bool part_stores(const LocalPart *part, int64_t row, int64_t column) {
    return part->structure == WEFT_GENERAL || (part->is_lower ? row >= column : row <= column);
}

/* What local element (i, j), which is (row, column) of the operand, counts as there; or `mirrored`,
 * at (column, row). */
static inline weft_scalar part_element(const LocalPart *part, int64_t i, int64_t j, int64_t row,
                                       int64_t column, bool mirrored) {
    if (!part_stores(part, row, column) || (mirrored && row == column)) {
        return weft_real(0);
    }
    weft_scalar value = part_get(part, i, j);
    if (part->structure == WEFT_HERMITIAN) {
        value.imaginary = row == column ? 0 : mirrored ? -value.imaginary : value.imaginary;
    }
    if (part->structure == WEFT_ANTISYMMETRIC && (mirrored || row == column)) {
        return mirrored ? (weft_scalar){-value.real, -value.imaginary} : weft_real(0);
    }
    return part->structure == WEFT_UNIT_TRIANGULAR && row == column ? weft_real(1) : value;
}

/* Visits those of the operand's elements in a window that this rank stands for, mirrors too. */
typedef void ElementVisitor(const int64_t place[2], weft_scalar value, void *user);
void part_visit(const LocalPart *part, int rank, const IndexRange window[2], ElementVisitor *visit,
                void *user);

/* The local rows that the operand stores in a local column. */
IndexRange part_stored_rows(const LocalPart *part, int64_t j);

/* Makes `to` equal to `from`, which has the same layout, or zero if that is NULL. */
void part_assign(const LocalPart *to, const LocalPart *from);

/* Of all its bits; of its values outside what the operand stores. */
int64_t part_hash(const LocalPart *part);
int64_t part_hash_surroundings(const LocalPart *part);
