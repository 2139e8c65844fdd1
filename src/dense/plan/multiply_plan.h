/* The search for the cheapest schedule that fits the memory limit. It is pure, needs no MPI, and
 * gives every rank the same answer, in a time that follows the divisors of the grid's sides. */
#pragma once

#include "dense/plan/multiply_cost.h"

/* What the caller insists on; zeros leave the choice open. */
typedef struct {
    weft_algorithm algorithm;
    int layers;
    bool is_one_of_many; /* a step of a sequence */
} Method;

/* m, n and k must be above 0. */
weft_status multiply_plan(const MultiplyProblem *problem, const Machine *machine, Method method,
                          MultiplyPlan *plan);

static inline weft_algorithm algorithm_keeping(Operand stationary) {
    return (weft_algorithm)(WEFT_ALGORITHM_STATIONARY_A + stationary);
}
