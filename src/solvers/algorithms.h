/* The Cholesky family, in place. The arguments have been checked, and no matrix is empty. */
#pragma once

#include "solvers/halves.h"

/* A = L L^H. It stops at a pivot that is not positive, which it leaves in the sequence. */
weft_status solver_factor(const Solver *solver, weft_matrix *a);

/* Its diagonal has no zero. */
weft_status solver_invert(const Solver *solver, weft_matrix *triangle);

/* L^H L. */
weft_status solver_square(const Solver *solver, weft_matrix *triangle);

/* L^-1 A L^-H, or without `divides` L^H A L. */
weft_status solver_reduce(const Solver *solver, bool divides, weft_matrix *a,
                          const weft_matrix *factor);
