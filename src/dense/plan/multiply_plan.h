/* The search for the cheapest schedule that fits the memory limit. It is pure, needs no MPI, and
 * gives every rank the same answer, in a time that follows the divisors of the grid's sides. */
#pragma once

#include "dense/plan/copy_plan.h"
#include "dense/plan/schedule.h"

typedef struct {
    Schedule schedule;
    weft_algorithm algorithm;
    bool is_small, uses_3m;
    MessageBuffers buffers[OPERAND_STREAMS];
    int64_t panel_bytes[2]; /* where pieces of A and B are put together */
    int64_t crossed_bytes;  /* for each operand that multiply_sets_aside */
    int64_t workspace_bytes;
    int64_t resident_bytes; /* those, and the neighbours' messages that are read at one time */
    double seconds;
} MultiplyPlan;

/* Whether the cuboids that an operand's diagonal crosses need room of their own. That is so for a
 * triangular C, and for a triangular input that is read where it lies. */
static inline bool multiply_sets_aside(const MultiplyProblem *problem, const MultiplyPlan *plan,
                                       Operand operand) {
    return problem->bands[operand].is_partial && (operand == C || plan->panel_bytes[operand] == 0);
}

/* Along a dimension, the piece of a tile that the 3M method has room for; 0 if it is not used. */
int64_t multiply_split_side(const MultiplyPlan *plan, Index index);

/* Fills in all that follows from the stationary operand, the dimensions and the tiles. */
void multiply_cost(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan);

/* The part of that time which no choice of classes and tiles can save. */
double multiply_lower_bound(const MultiplyProblem *problem, const Machine *machine,
                            const Schedule *schedule);

/* What the caller insists on; zeros leave the choice open. */
typedef struct {
    weft_algorithm algorithm;
    int layers;
    bool is_one_of_many; /* a step of a sequence */
} Method;

/* m, n and k must be above 0. */
weft_status multiply_plan(const MultiplyProblem *problem, const Machine *machine, Method method,
                          MultiplyPlan *plan);

/* For a call that is over before the search could have weighed a second schedule. C stays, and each
 * input either lies right already or comes in a single round. False if the call is not small. The
 * plan has no estimate of its time. */
bool small_plan(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan);
