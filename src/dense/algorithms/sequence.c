#include "dense/algorithms/sequence.h"

#include "base/element.h"
#include "base/memory.h"
#include "base/status.h"
#include "dense/operands.h"

#include <inttypes.h>
#include <string.h>

static int64_t list_bytes(int64_t count) {
    return (int64_t)sizeof(StepList) + count * (int64_t)sizeof(Step);
}

Sequence sequence_open(weft_context *context, const weft_matrix *const operands[OPERANDS],
                       List *memory) {
    Sequence sequence = {
        context, {operands[A], operands[B], operands[C]}, .memory = memory, MOST_STEPS};
    grid_flatten(operands[C]->grid, ROWS, &sequence.flat_grids[AS_COLUMN]);
    grid_flatten(operands[C]->grid, COLUMNS, &sequence.flat_grids[AS_ROW]);
    return sequence;
}

void sequence_reset(Sequence *sequence, int64_t memory_limit) {
    sequence->budget = (Budget){memory_limit, 0};
    sequence->status = list_reserve(sequence->memory, list_bytes(0), 1);
    if (sequence->status == WEFT_OK) {
        *sequence_list(sequence) = (StepList){.memory_limit = memory_limit};
    }
}

void sequence_append(Sequence *sequence, Step step) {
    if (sequence->status != WEFT_OK) {
        return;
    }
    const int64_t count = sequence_list(sequence)->count;
    sequence->status =
        count < sequence->most_steps
            ? list_reserve(sequence->memory, list_bytes(count + 1), 1)
            : FAIL(WEFT_ERROR_ARGUMENT,
                   "this call has more than %" PRId64 " copies, multiplies and local solves: its "
                   "matrices are too large, or its memory limit is far too small",
                   count);
    if (sequence->status == WEFT_OK) {
        step.held_bytes = sequence->budget.held_bytes;
        sequence_list(sequence)->steps[sequence_list(sequence)->count++] = step;
    }
}

/* ---- Views and temporaries ---- */

View sequence_operand(const Sequence *sequence, Operand operand) {
    const weft_matrix *matrix = sequence->operands[operand];
    return (View){FIRST_OPERAND + (int)operand,
                  matrix->structure,
                  {{0, matrix->layout.rows}, {0, matrix->layout.columns}},
                  matrix->band};
}

View view_part(View view, Range rows, Range columns) {
    const int64_t top = view.ranges[ROWS].begin;
    const int64_t left = view.ranges[COLUMNS].begin;
    view.ranges[ROWS] = (Range){top + rows.begin, top + rows.end};
    view.ranges[COLUMNS] = (Range){left + columns.begin, left + columns.end};
    return view_with_band(view, band_from(&view.band, rows.begin, columns.begin));
}

View view_as(const Sequence *sequence, View view, weft_structure structure) {
    view.structure = structure;
    view.band = structure_band(structure, sequence->operands[C]->type, band_is_lower(&view.band));
    return view;
}

static int64_t lay_out(const Sequence *sequence, GridForm form, const weft_layout *layout,
                       weft_matrix *matrix) {
    const weft_matrix *c = sequence->operands[C];
    return matrix_lay_out(form == AS_STORED ? c->grid : &sequence->flat_grids[form], c->type,
                          layout, matrix);
}

weft_matrix sequence_matrix(const Sequence *sequence, View view) {
    weft_matrix matrix;
    if (view.matrix < FIRST_TEMPORARY) {
        matrix = *sequence->operands[view.matrix - FIRST_OPERAND];
    } else {
        const Step *step = &sequence_list(sequence)->steps[view.matrix - FIRST_TEMPORARY];
        char *workspace = sequence->context->workspace.memory;
        lay_out(sequence, step->temporary.grid, &step->temporary.layout, &matrix);
        matrix.data = workspace ? workspace + step->held_bytes : NULL;
    }
    const int64_t rows = view_extent(view, ROWS);
    const int64_t columns = view_extent(view, COLUMNS);
    if (rows != matrix.layout.rows || columns != matrix.layout.columns) {
        matrix = matrix_part(&matrix, view.ranges[ROWS].begin, view.ranges[COLUMNS].begin, rows,
                             columns);
    }
    matrix.structure = view.structure;
    matrix.band = view.band;
    return matrix;
}

int64_t sequence_bytes_of(const Sequence *sequence, const weft_layout *layout) {
    return lay_out(sequence, AS_STORED, layout, &(weft_matrix){0});
}

bool sequence_can_hold_like(const Sequence *sequence, View model) {
    const weft_layout layout = sequence_matrix(sequence, model).layout;
    return sequence_can_hold(sequence, sequence_bytes_of(sequence, &layout));
}

View sequence_allocate(Sequence *sequence, GridForm grid, const weft_layout *layout) {
    View view = {FIRST_OPERAND + C, .ranges = {{0, layout->rows}, {0, layout->columns}}};
    sequence_append(sequence, (Step){STEP_ALLOCATE, .temporary = {grid, *layout}});
    if (sequence->status == WEFT_OK) { /* or else no step will use the view */
        StepList *list = sequence_list(sequence);
        view.matrix = FIRST_TEMPORARY + (int)list->count - 1;
        sequence->budget.held_bytes +=
            round_up(lay_out(sequence, grid, layout, &(weft_matrix){0}), CACHE_LINE);
        list->workspace_bytes = larger(list->workspace_bytes, sequence->budget.held_bytes);
    }
    return view;
}

View sequence_allocate_like(Sequence *sequence, View model) {
    const weft_layout layout = sequence_matrix(sequence, model).layout;
    return sequence_allocate(sequence, AS_STORED, &layout);
}

/* ---- Plans ---- */

static const void *plan_at(const Sequence *sequence, int64_t offset) {
    return (const char *)sequence_list(sequence) + offset;
}

void sequence_bind(const Sequence *sequence, const Step *step, BoundStep *bound) {
    weft_matrix *matrices = bound->matrices;
    for (Operand operand = A; operand < OPERANDS && step->kind != STEP_ALLOCATE; operand++) {
        if (step->views[operand].matrix != NO_MATRIX) {
            matrices[operand] = sequence_matrix(sequence, step->views[operand]);
        }
    }
    const Budget budget = {sequence_list(sequence)->memory_limit, step->held_bytes};
    if (step->kind == STEP_COPY) {
        bound->copy = (Copy){step->ops[A], step->alpha,      step->beta,      &matrices[A],
                             &matrices[C], step->conjugates, .budget = budget};
        copy_describe(sequence->context, &bound->copy);
        if (step->plan > 0) {
            bound->copy.plan = *(const CopyPlan *)plan_at(sequence, step->plan);
        }
    } else if (step->kind == STEP_MULTIPLY) {
        bound->multiply = (Multiply){{step->ops[A], step->ops[B]},
                                     step->alpha,
                                     step->beta,
                                     {&matrices[A], &matrices[B], &matrices[C]},
                                     .budget = budget};
        multiply_describe(sequence->context, &bound->multiply);
        if (step->plan > 0) {
            bound->multiply.plan = *(const MultiplyPlan *)plan_at(sequence, step->plan);
        }
    }
}

/* `end` counts the bytes of the list, and there is room after them for the plan. */
static weft_status plan_step(const Sequence *sequence, Step *step, int64_t *end) {
    StepList *list = sequence_list(sequence);
    BoundStep bound;
    sequence_bind(sequence, step, &bound);
    const bool copies = step->kind == STEP_COPY;
    if (copies ? copy_only_scales(&bound.copy) : multiply_only_scales(&bound.multiply)) {
        return WEFT_OK;
    }
    const weft_matrix *matrices[OPERANDS] = {&bound.matrices[A], copies ? NULL : &bound.matrices[B],
                                             &bound.matrices[C]};
    const uint64_t signature = operands_signature(matrices, step->ops);
    TRY(copies ? copy_prepare(sequence->context, &bound.copy, signature)
               : multiply_prepare(sequence->context, &bound.multiply, signature));
    const CopyPlan *copy = &bound.copy.plan;
    const MultiplyPlan *multiply = &bound.multiply.plan;
    const size_t size = copies ? sizeof *copy : sizeof *multiply;
    memcpy((char *)list + *end, copies ? (const void *)copy : multiply, size);
    step->plan = *end;
    *end += (int64_t)size;
    list->first_plan = list->first_plan > 0 || copies ? list->first_plan : step->plan;
    list->rounds += copies ? copy_rounds(copy) : schedule_steps(&multiply->schedule);
    const int64_t bytes = copies ? buffers_bytes(&copy->buffers) : multiply->workspace_bytes;
    list->workspace_bytes = larger(list->workspace_bytes, step->held_bytes + bytes);
    return WEFT_OK;
}

weft_status sequence_plan(Sequence *sequence) {
    TRY(sequence->status);
    const int64_t count = sequence_list(sequence)->count;
    int64_t end = list_bytes(count);
    for (int64_t i = 0; i < count; i++) {
        const StepKind kind = sequence_list(sequence)->steps[i].kind;
        if (kind == STEP_COPY || kind == STEP_MULTIPLY) {
            sequence->status = list_reserve(sequence->memory, end + PLAN_CACHE_ENTRY_BYTES, 1);
            TRY(sequence->status);
            TRY(plan_step(sequence, &sequence_list(sequence)->steps[i], &end));
        }
    }
    return WEFT_OK;
}

void sequence_note_plan(const Sequence *sequence) {
    const StepList *list = sequence_list(sequence);
    context_note_plan(sequence->context, WEFT_ALGORITHM_AUTO, 0, larger(list->rounds, 1));
    if (list->first_plan > 0) {
        multiply_note_plan(sequence->context, plan_at(sequence, list->first_plan), list->rounds);
    }
}
