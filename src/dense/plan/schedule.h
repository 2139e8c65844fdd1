/* Which part of a multiply each rank computes, and in which steps. All of it is pure.
 *
 * The schedule generalises Cannon's algorithm. The ranks sit in rows, columns and layers. The two
 * dimensions of the stationary operand are distributed over the rows and columns, and the third,
 * the travelling one, over the layers. At shift t, the rank at (i, j) takes class i + j + t of its
 * layer's part of that. If instead the ranks of a node take one class together, it is SUMMA.
 *
 * Each dimension is also cut into tiles, so that panels fit the memory limit. A step multiplies one
 * tile of each; the steps of one tile of C follow each other. */
#pragma once

#include "base/hardware.h"
#include "layout/redistribution.h"
#include "weft.h"

typedef enum { M, N, K, DIMENSIONS } Index;
typedef enum { A, B, C, OPERANDS } Operand;

typedef struct {
    weft_type type;
    bool transposed[OPERANDS];
    Distribution operands[OPERANDS]; /* as stored */
    Band bands[OPERANDS];            /* what is read or written of each */
    bool has_mirror[OPERANDS];       /* an input whose other triangle is the transpose of that */
} MultiplyProblem;

/* An input's mirror travels like a second operand, which is stored the other way round. */
enum { MIRRORS = OPERANDS, OPERAND_STREAMS = MIRRORS + 2 };

static inline Operand stream_operand(int stream) {
    return (Operand)(stream % MIRRORS);
}

static inline bool problem_has_stream(const MultiplyProblem *problem, int stream) {
    return stream < MIRRORS || problem->has_mirror[stream - MIRRORS];
}

/* The problem in which an input's mirror is that input. */
MultiplyProblem problem_of_mirror(const MultiplyProblem *problem, Operand input);

/* Whether only a triangle of an operand has products. */
static inline bool problem_is_triangular(const MultiplyProblem *problem, Operand operand) {
    return problem->bands[operand].is_partial && !problem->has_mirror[operand];
}

typedef struct {
    Operand stationary;
    Operand host; /* on whose grid the ranks compute */
    bool is_rearranged;
    bool ends_on_own_class;  /* so that arithmetic hides the sums that a rank sends */
    Arrangement arrangement; /* if rearranged */
    Index outer;             /* M or N, whichever changes least often */
    int phase_ranks;         /* as for a Distribution; only if C is stationary */
    Spread spreads[OPERANDS];
    int classes; /* of a layer */
    Dimension dimensions[DIMENSIONS];
    int64_t tile[DIMENSIONS];
    int64_t visits[DIMENSIONS]; /* tiles, times classes for the travelling dimension */
} Schedule;

/* Which visit of each dimension a step is. */
typedef struct {
    int64_t visits[DIMENSIONS];
} MultiplyStep;

/* The dimension of the product along the rows or columns of op(A), op(B) or C. */
static inline Index face_index(Operand operand, int dimension) {
    return dimension == ROWS ? (operand == B ? K : M) : (operand == A ? K : N);
}

/* The dimension of the product along an operand's stored rows or columns, and the one it lacks. */
Index operand_index(const MultiplyProblem *problem, Operand operand, int dimension);

static inline Index operand_lacks(Operand operand) {
    return operand == A ? N : operand == B ? M : K;
}

static inline int schedule_classes(const Schedule *schedule, Index index) {
    return index == operand_lacks(schedule->stationary) ? schedule->classes : 1;
}

/* Among how many ranks a dimension is divided: pm, pn or pk. */
static inline int schedule_split(const Schedule *schedule, Index index) {
    return schedule->dimensions[index].axis.parts / schedule_classes(schedule, index);
}

/* The axis whose parts are all that a rank has of a dimension, at any shift. */
Axis schedule_shares(const Schedule *schedule, Index index);

/* Where an operand's panels are. It points into the schedule. */
Distribution schedule_panels(const MultiplyProblem *problem, const Schedule *schedule,
                             Operand operand);

int64_t schedule_steps(const Schedule *schedule);
MultiplyStep schedule_step(const Schedule *schedule, int64_t number);

/* Whether an operand's tiles are fetched again for each visit of the dimension that it lacks. */
bool schedule_refetches(const Schedule *schedule, Operand operand);

/* How many times in all the operand's tile changes. Each lasts for the same number of steps. */
int64_t schedule_rounds(const Schedule *schedule, Operand operand);

/* The local indices that the rank at some coordinates has in a step. */
Range schedule_tile(const MultiplyProblem *problem, const Schedule *schedule,
                    const MultiplyStep *step, Index index, const int coordinates[DIRECTIONS]);

Stripe schedule_stripe(const MultiplyProblem *problem, const Schedule *schedule,
                       const MultiplyStep *step, Index index, const int coordinates[DIRECTIONS]);

/* From the caller's layout to the panels for A and B; the other way for C. */
Redistribution schedule_redistribution(const MultiplyProblem *problem, const Schedule *schedule,
                                       Operand operand);
Round schedule_round(const MultiplyProblem *problem, const Schedule *schedule, Operand operand,
                     const MultiplyStep *step);
