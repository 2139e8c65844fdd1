/* Which part of a multiply each rank computes, and in which steps. All of it is pure.
 *
 * The m x n x k products are dealt like the operand that stays put: two dimensions go by grid row
 * and grid column. Every rank needs all of the third, the travelling one, and works through its
 * classes in turns. Each dimension is also cut into tiles, so that panels fit the memory limit. A
 * step multiplies one tile of each; the steps of one tile of C follow each other. */
#pragma once

#include "dense/transfer.h"

typedef enum { M, N, K, DIMENSIONS } Index;
typedef enum { A, B, C, OPERANDS } Operand;

typedef struct {
    weft_type type;
    bool transposed[OPERANDS];
    Distribution operands[OPERANDS]; /* as stored */
} MultiplyProblem;

typedef struct {
    Operand stationary;
    Index outer; /* M or N, whichever changes least often */
    Dimension dimensions[DIMENSIONS];
    int64_t tile[DIMENSIONS];
    int64_t visits[DIMENSIONS]; /* tiles, times classes for the travelling dimension */
} Schedule;

/* Which visit of each dimension a step is. */
typedef struct {
    int64_t visits[DIMENSIONS];
} Step;

/* The dimension of the product along an operand's stored rows or columns, and the one it lacks. */
Index operand_index(const MultiplyProblem *problem, Operand operand, int dimension);

static inline Index operand_lacks(Operand operand) {
    return operand == A ? N : operand == B ? M : K;
}

static inline int schedule_classes(const Schedule *schedule, Index index) {
    const Dimension *dimension = &schedule->dimensions[index];
    return dimension->dealing == IN_TURNS ? dimension->axis.parts : 1;
}

int64_t schedule_steps(const Schedule *schedule);
Step schedule_step(const Schedule *schedule, int64_t number);

/* Whether two steps use the same tile of an operand. */
bool steps_share(const Step *a, const Step *b, Operand operand);

/* How many times in all the operand's tile changes. */
int64_t schedule_legs(const Schedule *schedule, Operand operand);

/* The local indices that the rank at a position has in a step. */
Range schedule_tile(const Schedule *schedule, const Step *step, Index index, const int position[2]);

/* From the caller's layout to the panels for A and B; the other way for C. */
Route schedule_route(const MultiplyProblem *problem, const Schedule *schedule, Operand operand);
Leg schedule_leg(const MultiplyProblem *problem, const Schedule *schedule, Operand operand,
                 const Step *step);
