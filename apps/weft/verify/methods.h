/* The methods of verification, and what they have in common. */
#pragma once

#include "run/case.h"
#include "verify/findings.h"
#include "verify/sums.h"

/* Collective. */
Outcome verify_by_probe(const Case *run, Verdict *verdict);

/* Collective. A solve's error in C grows with A's condition, so it is judged by what op(A) makes of
 * C: that must be alpha B, or the same as from a reference with some precision. */
Outcome verify_by_residual(const Case *run, const Matrix *reference, weft_type precision,
                           Verdict *verdict);

/* Collective. Compares with the case's other C, which was computed or stored with `precision`. */
Outcome verify_by_comparing(const Case *run, weft_type precision, Verdict *verdict);

/* Collective. A solver's result must satisfy its equation. If there is a reference, it must also do
 * so as that does. */
Outcome verify_by_equation(const Case *run, const Matrix *reference, weft_type precision,
                           Verdict *verdict);

/* Collective. For a block-sparse case: by the probe if `reference` is NULL. */
Outcome verify_by_blocks(const Case *run, const weft_sparse *reference, weft_type precision,
                         Verdict *verdict);

/* One triangle of a product, times vectors, without forming the product. */
/* Collective. Adds this rank's share of C's triangle of op(A) op(B), times the probe's vectors. */
void triangle_multiply(const Case *run, SumRange *output);

/* What that allocates on a rank, roughly. */
double triangle_bytes(const Job *job);

/* A case seen as a multiply of its own matrices in other roles, for the checks that know those. */
/* `run` points to `job`, and shares the matrices of the original. */
typedef struct {
    Job job;
    Case run;
} Recast;

/* The second product of a rank-2k. */
void recast_exchanged(const Case *run, Recast *recast);

/* A solve, as the multiply that should give B from some solution. Alpha must not be 0. */
void recast_solved(const Case *run, const Matrix *solution, Recast *recast);
