/* The search for the cheapest schedule that fits the memory limit. It is pure, needs no MPI, and
 * gives every rank the same answer in a time that does not grow with the number of ranks. */
#pragma once

#include "dense/multiply_cost.h"

/* m, n and k must be above 0. */
weft_status multiply_plan(const MultiplyProblem *problem, const Machine *machine,
                          weft_algorithm algorithm, MultiplyPlan *plan);

static inline weft_algorithm algorithm_keeping(Operand stationary) {
    return (weft_algorithm)(WEFT_ALGORITHM_STATIONARY_A + stationary);
}
