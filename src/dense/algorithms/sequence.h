/* A dense call as a list of steps: copies, multiplies and local solves on parts of its matrices.
 *
 * An algorithm appends the steps, and then each is planned, so a call is refused before anything
 * changes. The list holds no pointers and is the same on every rank. The executor runs it and keeps
 * it for later calls, and the forecast counts it. */
#pragma once

#include "base/memory.h"
#include "dense/run/copy.h"
#include "dense/run/multiply.h"

enum { MOST_STEPS = 1 << 20 };

/* Matrices are numbered: the call's operands, and then the temporaries, by the step that allocates
 * them. */
enum { NO_MATRIX, FIRST_OPERAND, FIRST_TEMPORARY = FIRST_OPERAND + OPERANDS };

/* A rectangle of one of them. */
typedef struct {
    int matrix;
    weft_structure structure;
    Range ranges[2];
    Band band; /* counted from the rectangle's first element */
} View;

/* The grid of a temporary: C's own, or its ranks in one column or one row. */
typedef enum { AS_COLUMN = ROWS, AS_ROW = COLUMNS, AS_STORED } GridForm;

typedef enum {
    STEP_ALLOCATE,
    STEP_COPY,         /* C = alpha op(A) + beta C, on A's band */
    STEP_MULTIPLY,     /* C = alpha op(A) op(B) + beta C */
    STEP_TRSM,         /* each rank has all of A, and solves for its own right-hand sides in C */
    STEP_POTRF,        /* one rank has C, and factors it */
    STEP_TRTRI,        /* one rank has A and C, and solves A C = I, or on the right C A = I */
    STEP_CHECK_PIVOTS, /* the ranks stop if any STEP_POTRF has failed */
} StepKind;

typedef struct {
    StepKind kind;
    weft_op ops[2];
    weft_side side;
    bool conjugates; /* a copy, though its op is not C */
    weft_scalar alpha, beta;
    union {
        View views[OPERANDS]; /* a step reads A and B, and writes only C */
        struct {
            GridForm grid;
            weft_layout layout;
        } temporary;
    };
    int64_t first_pivot;
    int64_t held_bytes; /* of the workspace, by temporaries. The step's own bytes come next. */
    int64_t plan;       /* where that of a copy or multiply lies, in bytes from the list's start */
} Step;

/* The plans follow the steps. */
typedef struct {
    int64_t count, memory_limit, workspace_bytes;
    int64_t rounds;     /* of all copies and multiplies: WEFT_COUNTER_STEPS */
    int64_t first_plan; /* of a multiply, or 0 */
    Step steps[];
} StepList;

/* A list, with the matrices of the present call. */
typedef struct {
    weft_context *context;
    const weft_matrix *operands[OPERANDS]; /* NULL if unused */
    weft_grid flat_grids[2];               /* by GridForm */
    List *memory;                          /* which holds the list */
    int64_t most_steps;
    Budget budget;
    weft_status status; /* after a failure nothing is appended, and algorithms end early */
} Sequence;

static inline StepList *sequence_list(const Sequence *sequence) {
    return sequence->memory->items;
}

Sequence sequence_open(weft_context *context, const weft_matrix *const operands[OPERANDS],
                       List *memory);

/* Empties the list. With a limit of 0, it is to have one step, planned as a call of its own. */
void sequence_reset(Sequence *sequence, int64_t memory_limit);

/* Plans all steps. It fails with the sequence's status, or else if a step does not fit the limit.
 */
weft_status sequence_plan(Sequence *sequence);

/* Sets the counters that describe a call's plan. */
void sequence_note_plan(const Sequence *sequence);

/* A planned step, with this rank's matrices in the place of its views. */
typedef struct {
    weft_matrix matrices[OPERANDS];
    union {
        Copy copy;
        Multiply multiply;
    };
} BoundStep;

void sequence_bind(const Sequence *sequence, const Step *step, BoundStep *bound);

/* ---- For algorithms ---- */

View sequence_operand(const Sequence *sequence, Operand operand);
weft_matrix sequence_matrix(const Sequence *sequence, View view);

static inline int64_t view_extent(View view, int dimension) {
    return range_length(view.ranges[dimension]);
}

/* It has its part of the band. */
View view_part(View view, Range rows, Range columns);

/* The same triangle with another structure. Unless that is general, the diagonal must start at the
 * first element. */
View view_as(const Sequence *sequence, View view, weft_structure structure);

static inline View view_with_band(View view, Band band) {
    view.band = band;
    return view;
}

/* A general matrix in the workspace, with unspecified values. */
View sequence_allocate(Sequence *sequence, GridForm grid, const weft_layout *layout);
View sequence_allocate_like(Sequence *sequence, View model);

/* Releasing ends the temporaries that were allocated since the mark. */
static inline int64_t sequence_mark(const Sequence *sequence) {
    return sequence->budget.held_bytes;
}

static inline void sequence_release(Sequence *sequence, int64_t mark) {
    sequence->budget.held_bytes = mark;
}

/* Temporaries may take half of what is left of the limit. */
static inline bool sequence_can_hold(const Sequence *sequence, int64_t bytes) {
    return bytes <= (sequence->budget.memory_limit - sequence->budget.held_bytes) / 2;
}

int64_t sequence_bytes_of(const Sequence *sequence, const weft_layout *layout);
bool sequence_can_hold_like(const Sequence *sequence, View model);

void sequence_append(Sequence *sequence, Step step);

static inline Step copy_step(weft_op op, weft_scalar alpha, View a, weft_scalar beta, View c) {
    return (Step){STEP_COPY, {op}, .alpha = alpha, .beta = beta, .views = {[A] = a, [C] = c}};
}

static inline void sequence_move(Sequence *sequence, View source, View target) {
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), source, weft_real(0), target));
}

static inline void sequence_scale(Sequence *sequence, weft_scalar beta, View c) {
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(0), c, beta, c));
}
