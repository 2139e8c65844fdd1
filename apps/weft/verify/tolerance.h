/* What the methods of verification need to know of a job's roundings. */
#pragma once

#include "job/job.h"

#include <float.h>
#include <math.h>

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
        job_has_products(job) ? hypot(job->alpha.real, job->alpha.imaginary) : 1;
    return (is_single(type) ? FLT_MIN : DBL_MIN) * fmaxl(alpha, 1);
}

/* How many terms were summed for each element of C. */
static inline int64_t verify_terms(const Job *job) {
    return is_zero(job->alpha) ? 0 : job_k_or_zero(job);
}

/* Whether k goes along the stored rows or columns of A or B. */
static inline int summed_dimension(const Job *job, int input) {
    return job_size_along(job, input, ROW) == K ? ROW : COLUMN;
}
