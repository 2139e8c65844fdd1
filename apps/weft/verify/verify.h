/* Checking a case's C. Nothing here shares index arithmetic or multiply code with the library. */
#pragma once

#include "run/case.h"
#include "run/result.h"

#include <float.h>

/* Collective. By the job's method; `reference` is needed only for ScaLAPACK. A WRONG_RESULT's
 * message names the worst place, its owner and both values. */
Outcome verify(const Case *run, const Scalapack *reference, Verdict *verdict);

/* The memory that verifying takes on a rank with this piece of C, beside copies of C. */
double verify_bytes(const Job *job, const Piece *c);

/* ---- The methods, and what they share ---- */

Outcome verify_by_probe(const Case *run, Verdict *verdict);

/* Compares with the case's other C, which was computed or stored with `precision`. */
Outcome verify_by_comparing(const Case *run, weft_type precision, Verdict *verdict);

/* For a block-sparse case: by the probe if `reference` is NULL. */
Outcome verify_by_blocks(const Case *run, const weft_sparse *reference, weft_type precision,
                         Verdict *verdict);

Outcome wrong_element(const int64_t place[2], int owner, weft_scalar got, weft_scalar expected,
                      int64_t type, const Verdict *verdict);

static inline double epsilon(int64_t type) {
    return is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* Below this, results lose digits to underflow. */
static inline double smallest_normal(int64_t type) {
    return is_single(type) ? FLT_MIN : DBL_MIN;
}

/* How many terms were summed for each element of C. */
static inline int64_t verify_terms(const Job *job) {
    return job->operation == MULTIPLY && !is_zero(job->alpha) ? job->sizes[K] : 0;
}

typedef struct {
    char text[64];
} ScalarText;

ScalarText scalar_text(weft_scalar value, int64_t type);
