/* How C = alpha * op(A) + beta * C is cut into rounds. Planning is pure and needs no MPI. */
#pragma once

#include "comm/pipeline.h"
#include "context/machine.h"
#include "layout/redistribution.h"

typedef struct {
    weft_type type;
    bool transpose;
    Distribution source, target; /* as stored */
    Band band;                   /* of the source, what moves */
    bool sums;                   /* the source's copies are partial sums, which are all added */
    bool is_panel;               /* it travels beside other work, so in one round if that fits */
} CopyProblem;

/* Dimensions are the source's. */
typedef struct {
    Side cut[2];
    int64_t tile[2], windows[2];
    MessageBuffers buffers;
    Spread spread;
    bool may_merge;  /* a round's messages may be transposed together */
    bool lies_right; /* each rank has in A just what its part of C needs */
} CopyPlan;

/* Whether no rank needs anything from another. */
bool copy_is_local(const CopyProblem *problem);

/* The matrix must not be empty. */
weft_status copy_plan(const CopyProblem *problem, const Machine *machine, CopyPlan *plan);

Redistribution copy_redistribution(const CopyProblem *problem, const CopyPlan *plan);

static inline int64_t copy_rounds(const CopyPlan *plan) {
    return saturating_product(plan->windows[ROWS], plan->windows[COLUMNS]);
}

Round copy_round(const CopyPlan *plan, int64_t number);

/* For a redistribution of `rounds` rounds; `staged_bytes` is the room that pipeline_claim will be
 * asked for. */
MessageBuffers buffers_for(const Redistribution *redistribution, weft_type type, int64_t rounds,
                           bool is_local, int64_t staged_bytes);

/* Gives buffers whose messages may cross the network a third slot, and returns the bytes it takes.
 */
int64_t buffers_deepen(MessageBuffers *buffers, int64_t rounds, const Machine *machine);

/* Whether every rank already holds what it needs, so that nothing is sent. */
static inline bool buffers_are_local(const MessageBuffers *buffers) {
    return buffers->receive_bytes == 0;
}

/* The part of its neighbours' workspaces that a rank reads at one time, which is resident in it. */
static inline int64_t buffers_visited_bytes(const MessageBuffers *buffers, const Machine *machine) {
    return machine->node_ranks > 1 ? buffers->receive_bytes : 0;
}

/* Whether each rank's part of an input is just what its part of C needs. A stored dimension of the
 * input `follows` one of C's, or with NULL is needed whole. */
bool input_lies_right(const Distribution *input, const Dimension *const follows[2],
                      const Distribution *c);
