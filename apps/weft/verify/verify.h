/* Checking a case's C. Nothing here shares index arithmetic or multiply code with the library. */
#pragma once

#include "verify/findings.h"

#include <float.h>
#include <math.h>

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

/* On the rank that owns it. */
Outcome wrong_element(const Case *run, const Finding *finding, const Verdict *verdict);

static inline double epsilon(int64_t type) {
    return is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* Of two results that each have their roundings: one for each term, in a random walk, and a few
 * with alpha and beta. */
static inline double walk_tolerance(int64_t type, double terms) {
    return 4 * epsilon(type) * sqrt(terms + 4);
}

/* Numbers below the smallest normal one lose digits, and alpha may then enlarge the loss. */
static inline long double underflow_scale(const Job *job, int64_t type) {
    const long double alpha =
        job->operation == MULTIPLY ? hypot(job->alpha.real, job->alpha.imaginary) : 1;
    return (is_single(type) ? FLT_MIN : DBL_MIN) * fmaxl(alpha, 1);
}

/* How many terms were summed for each element of C. */
static inline int64_t verify_terms(const Job *job) {
    return job->operation == MULTIPLY && !is_zero(job->alpha) ? job->sizes[K] : 0;
}

/* Whether k goes along the stored rows or columns of A or B. */
static inline int summed_dimension(const Job *job, int input) {
    return job_size_along(job, input, ROW) == K ? ROW : COLUMN;
}

typedef struct {
    char text[64];
} ScalarText;

ScalarText scalar_text(weft_scalar value, int64_t type);
