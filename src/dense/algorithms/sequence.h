/* A dense call as a list of steps: copies, multiplies and local work on parts of its matrices.
 *
 * An algorithm appends the steps, and then each is planned, so a call is refused before anything
 * changes. The list holds no pointers and is the same on every rank. The executor runs it and keeps
 * it for later calls, and the forecast counts it. */
#pragma once

#include "base/memory.h"
#include "dense/algorithms/step.h"
#include "dense/run/copy.h"
#include "dense/run/multiply.h"
#include "dense/run/product.h"

enum { MOST_STEPS = 1 << 20 };

/* The plans follow the steps. */
typedef struct {
    int64_t count, memory_limit, workspace_bytes;
    int64_t temporary_bytes;  /* the most at any time */
    int64_t crossed_area;     /* of its products, whose room follows the temporaries */
    int64_t rounds;           /* of all steps: WEFT_COUNTER_STEPS */
    int64_t first_plan;       /* of a multiply, or 0 */
    weft_algorithm algorithm; /* without one */
    int layers;
    Step steps[];
} StepList;

enum { MOST_DEFERRED = 8 };

/* A list, with the matrices of the present call. */
typedef struct {
    weft_context *context;
    const weft_matrix *operands[OPERANDS]; /* NULL if unused */
    weft_grid flat_grid;
    List *memory; /* which holds the list */
    int64_t most_steps;
    Budget budget;
    weft_status status; /* after a failure nothing is appended, and algorithms end early */

    /* Products that have no place yet. Each one's `start` is the first that it may take. */
    Step deferred[MOST_DEFERRED];
    int deferred_count;
} Sequence;

static inline StepList *sequence_list(const Sequence *sequence) {
    return sequence->memory->items;
}

static inline int64_t sequence_length(const Sequence *sequence) {
    return sequence->status == WEFT_OK ? sequence_list(sequence)->count : 0;
}

void sequence_open(Sequence *sequence, weft_context *context,
                   const weft_matrix *const operands[OPERANDS], List *memory);

/* Empties the list. With a limit of 0, it is to have one step, planned as a call of its own. */
void sequence_reset(Sequence *sequence, int64_t memory_limit);

/* Plans all steps. It fails with the sequence's status, or if a step does not fit the limit. */
weft_status sequence_plan(Sequence *sequence);

/* Sets the counters that describe a call's plan. */
void sequence_note_plan(const Sequence *sequence);

/* A planned step, with this rank's matrices in the place of its views. */
typedef struct {
    weft_matrix matrices[OPERANDS];
    union {
        Copy copy;
        Multiply multiply;
        LocalProduct product;
    };
} BoundStep;

void sequence_bind(const Sequence *sequence, const Step *step, BoundStep *bound);

/* ---- Views and temporaries ---- */

View sequence_operand(const Sequence *sequence, Operand operand);
const weft_grid *sequence_grid(const Sequence *sequence, const View *view);

/* As it is stored. */
Distribution sequence_distribution(const Sequence *sequence, const View *view);

bool sequence_has_copies(const Sequence *sequence, View view);

/* Whether each rank that would have a part of a copy with these dimensions has just that part. */
bool sequence_lies_right(const Sequence *sequence, View view, int grid, Dimension rows,
                         Dimension columns);

bool sequence_crosses_network(const Sequence *sequence);

/* A general matrix in the workspace, with unspecified values. It is on the model's grid, and is
 * transposed and reversed as the model is. */
View sequence_allocate(Sequence *sequence, View model, Dimension rows, Dimension columns);

static inline View sequence_allocate_like(Sequence *sequence, View model) {
    return sequence_allocate(sequence, model, view_dimension(model, ROWS),
                             view_dimension(model, COLUMNS));
}

int64_t sequence_bytes_of(const Sequence *sequence, View model, Dimension rows, Dimension columns);

/* Temporaries may take half of what is left of the limit. */
static inline bool sequence_can_hold(const Sequence *sequence, int64_t bytes) {
    return bytes <= (sequence->budget.memory_limit - sequence->budget.held_bytes) / 2;
}

bool sequence_can_hold_like(const Sequence *sequence, View model);

/* Releasing ends the temporaries that were allocated since the mark. */
static inline int64_t sequence_mark(const Sequence *sequence) {
    return sequence->budget.held_bytes;
}

void sequence_release(Sequence *sequence, int64_t mark);

/* ---- Steps ---- */

/* Fails the sequence if so many more steps would make the list too long. */
void sequence_expect_steps(Sequence *sequence, int64_t more);

void sequence_append(Sequence *sequence, Step step);

/* What the counters report for a list without multiplies. The first note counts. */
void sequence_note_method(Sequence *sequence, weft_algorithm algorithm, int layers);

/* Appends a product that nothing needs soon. It runs later, while transfers are under way. */
void sequence_defer(Sequence *sequence, Step product);

static inline void sequence_scale(Sequence *sequence, weft_scalar beta, View c) {
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(0), c, beta, c));
}

static inline void sequence_clear(Sequence *sequence, View c) {
    sequence_scale(sequence, weft_real(0), c);
}
