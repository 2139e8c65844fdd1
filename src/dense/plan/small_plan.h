/* Calls that are over before the planner could have weighed a second schedule. C stays, and each
 * input either lies right already or comes in a single round. */
#pragma once

#include "dense/plan/multiply_cost.h"

/* Whether each rank's part of an input is just what its part of C needs. A stored dimension of the
 * input `follows` one of C's, or with NULL is needed whole. */
bool input_lies_right(const Distribution *input, const Dimension *const follows[2],
                      const Distribution *c);

/* False if the call is not small. The plan has no estimate of its time. */
bool small_plan(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan);
