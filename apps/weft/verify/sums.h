/* Products of a distributed matrix with vectors, by plain loops in long double. Vectors are whole
 * on every rank, so they are taken a segment at a time. */
#pragma once

#include "run/local_part.h"

#include <math.h>

enum { PROBES = 2, SUMS_AT_ONCE = 1 << 16 };

typedef struct {
    long double real, imaginary;
} Wide;

/* One element of each probe vector, and the measures from which its rounding is estimated. */
typedef struct {
    Wide values[PROBES];
    long double squares; /* the squared norm of the matrix row that the values stand for */
    long double peaks;   /* the largest squared partial sum on the way to them */
} Sum;

typedef struct {
    int64_t start, count;
    Sum *sums;
} SumRange;

/* Room for segments of a vector of that length. */
SumRange segment_allocate(int64_t length);

/* All of a vector at once, zeroed. The caller frees its sums. */
SumRange segment_whole(int64_t length);

/* Makes it the zeroed segment from `start` on. False past the end. */
bool segment_move(SumRange *segment, int64_t start, int64_t length);

/* Fills it with its part of the probe's random vectors. */
void segment_draw(const Job *job, SumRange *x);

/* total += elements * inputs. */
void sum_add_terms(Sum *total, const weft_scalar *elements, Sum *const *inputs, int count,
                   bool complex_values);

/* output += op(operand) * input, with only this rank's elements. Of the copies of a replicated
 * matrix, only the first counts. With `like`, op(operand) is cut down to that one's triangle. */
void segment_multiply(const LocalPart *part, int rank, weft_op op, const LocalPart *like,
                      const SumRange *input, SumRange *output);

/* Adds to each line's `squares` the fourth powers of this rank's finite elements in it, times the
 * weights' `squares`. `dimension` says whether the lines are the operand's stored rows or columns.
 */
void segment_add_fourths(const LocalPart *part, int rank, int dimension, const SumRange *weights,
                         SumRange *lines);

/* Collective. Adds up what all ranks have. */
void segment_combine(SumRange *segment, MPI_Comm ranks);

static inline long double wide_square(Wide value) {
    return value.real * value.real + value.imaginary * value.imaginary;
}

static inline Wide widen(weft_scalar value) {
    return (Wide){value.real, value.imaginary};
}

static inline weft_scalar narrow(Wide value) {
    return (weft_scalar){(double)value.real, (double)value.imaginary};
}

static inline long double magnitude(weft_scalar value) {
    return value.imaginary == 0 ? fabsl(value.real) : sqrtl(wide_square(widen(value)));
}

static inline long double distance(weft_scalar a, weft_scalar b) {
    return magnitude((weft_scalar){a.real - b.real, a.imaginary - b.imaginary});
}

static inline Wide wide_add_product(Wide sum, Wide a, Wide b) {
    return (Wide){sum.real + a.real * b.real - a.imaginary * b.imaginary,
                  sum.imaginary + a.real * b.imaginary + a.imaginary * b.real};
}
