#include "dense/algorithms/sequence.h"

#include "base/element.h"
#include "base/memory.h"
#include "base/status.h"
#include "dense/algorithms/look_ahead.h"
#include "dense/operands.h"
#include "dense/plan/tuning.h"

#include <inttypes.h>
#include <string.h>

static int64_t list_bytes(int64_t count) {
    return (int64_t)sizeof(StepList) + count * (int64_t)sizeof(Step);
}

static int element_bytes(const Sequence *sequence) {
    return elements[sequence->operands[C]->type].bytes;
}

void sequence_open(Sequence *sequence, weft_context *context,
                   const weft_matrix *const operands[OPERANDS], List *memory) {
    sequence->context = context;
    memcpy(sequence->operands, operands, sizeof sequence->operands);
    grid_flatten(operands[C]->grid, &sequence->flat_grid);
    sequence->memory = memory;
    sequence->most_steps = MOST_STEPS;
}

void sequence_reset(Sequence *sequence, int64_t memory_limit) {
    sequence->budget = (Budget){memory_limit, 0};
    sequence->deferred_count = 0;
    sequence->status = list_reserve(sequence->memory, list_bytes(0), 1);
    if (sequence->status == WEFT_OK) {
        *sequence_list(sequence) = (StepList){.memory_limit = memory_limit, .layers = 1};
    }
}

/* ---- Views and temporaries ---- */

View sequence_operand(const Sequence *sequence, Operand operand) {
    const weft_matrix *matrix = sequence->operands[operand];
    const Dimension *dimensions = matrix->distribution.dimensions;
    return (View){FIRST_OPERAND + operand,
                  (int)operand,
                  {dimensions[ROWS], dimensions[COLUMNS]},
                  .ranges = {{0, matrix->layout.rows}, {0, matrix->layout.columns}},
                  matrix->structure,
                  matrix->band,
                  WEFT_OP_N};
}

const weft_grid *sequence_grid(const Sequence *sequence, const View *view) {
    return view->grid == FLAT_GRID ? &sequence->flat_grid : sequence->operands[view->grid]->grid;
}

Distribution sequence_distribution(const Sequence *sequence, const View *view) {
    return (Distribution){&sequence_grid(sequence, view)->map,
                          {view_dimension(*view, view_stored(view, ROWS)),
                           view_dimension(*view, view_stored(view, COLUMNS))},
                          .arrangement = NULL};
}

static View temporary_for(View model, Dimension rows, Dimension columns) {
    View view = {TEMPORARY, model.grid, .op = model.op, model.is_reversed};
    for (int d = ROWS; d <= COLUMNS; d++) {
        view.dimensions[d] = view_stored(&view, d) == ROWS ? rows : columns;
        view.ranges[d] = (Range){0, view.dimensions[d].axis.extent};
    }
    return view;
}

bool sequence_has_copies(const Sequence *sequence, View view) {
    const Distribution distribution = sequence_distribution(sequence, &view);
    return distribution_copies(&distribution) > 1;
}

bool sequence_lies_right(const Sequence *sequence, View view, int grid, Dimension rows,
                         Dimension columns) {
    const Distribution stored = sequence_distribution(sequence, &view);
    view.grid = grid;
    const View copy = temporary_for(view, rows, columns);
    const Distribution wanted = {&sequence_grid(sequence, &copy)->map,
                                 {copy.dimensions[ROWS], copy.dimensions[COLUMNS]},
                                 .arrangement = NULL};
    return input_lies_right(
        &stored, (const Dimension *[]){&copy.dimensions[ROWS], &copy.dimensions[COLUMNS]}, &wanted);
}

bool sequence_crosses_network(const Sequence *sequence) {
    const Machine machine = context_machine(sequence->context, 0);
    return !machine_is_one_node(&machine);
}

int64_t sequence_bytes_of(const Sequence *sequence, View model, Dimension rows, Dimension columns) {
    const View view = temporary_for(model, rows, columns);
    return round_up(matrix_largest_bytes(sequence->operands[C]->type, view.dimensions), CACHE_LINE);
}

bool sequence_can_hold_like(const Sequence *sequence, View model) {
    return sequence_can_hold(sequence,
                             sequence_bytes_of(sequence, model, view_dimension(model, ROWS),
                                               view_dimension(model, COLUMNS)));
}

View sequence_allocate(Sequence *sequence, View model, Dimension rows, Dimension columns) {
    View view = temporary_for(model, rows, columns);
    view.offset = sequence->budget.held_bytes;
    sequence->budget.held_bytes += sequence_bytes_of(sequence, model, rows, columns);
    if (sequence->status == WEFT_OK) {
        StepList *list = sequence_list(sequence);
        list->temporary_bytes = larger(list->temporary_bytes, sequence->budget.held_bytes);
    }
    return view;
}

/* ---- Steps ---- */

void sequence_expect_steps(Sequence *sequence, int64_t more) {
    if (sequence->status == WEFT_OK && sequence_length(sequence) + more > sequence->most_steps) {
        sequence->status =
            FAIL(WEFT_ERROR_ARGUMENT,
                 "this call has more than %" PRId64 " copies, multiplies and local solves: its "
                 "matrices are too large, or its memory limit is far too small",
                 sequence->most_steps);
    }
}

static void insert(Sequence *sequence, const Step *step, int64_t number) {
    sequence_expect_steps(sequence, 1);
    if (sequence->status != WEFT_OK) {
        return;
    }
    const int64_t count = sequence_list(sequence)->count;
    sequence->status = list_reserve(sequence->memory, list_bytes(count + 1), 1);
    if (sequence->status == WEFT_OK) {
        Step *place = &sequence_list(sequence)->steps[number];
        memmove(place + 1, place, (size_t)(count - number) * sizeof *place);
        *place = *step;
        sequence_list(sequence)->count++;
    }
    for (int i = 0; i < sequence->deferred_count; i++) {
        sequence->deferred[i].start += sequence->deferred[i].start > number;
    }
}

static void place_deferred(Sequence *sequence, int index) {
    const StepList *list = sequence_list(sequence);
    Step *product = &sequence->deferred[index];
    Step pieces[MOST_PIECES];
    const int count = look_ahead_cut(list->steps, list->count, product, pieces);
    memmove(product, product + 1, (size_t)(--sequence->deferred_count - index) * sizeof *product);
    for (int i = 0; i < count; i++) {
        insert(sequence, &pieces[i], pieces[i].start + i);
    }
}

/* Places the deferred products that must come before a step. False if the step has no effect. */
static bool make_way(Sequence *sequence, const Step *step) {
    const View *views = step->views;
    if (sequence->status != WEFT_OK || (step_is_local(step) && view_is_empty(views[C])) ||
        (step->kind == STEP_PRODUCT && view_is_empty(views[A]))) {
        return false;
    }
    for (int i = 0; i < sequence->deferred_count; i++) {
        if (steps_conflict(&sequence->deferred[i], step)) {
            place_deferred(sequence, i--);
        }
    }
    return sequence->status == WEFT_OK;
}

void sequence_append(Sequence *sequence, Step step) {
    if (!make_way(sequence, &step)) {
        return;
    }
    if (step.kind == STEP_COPY && !scalar_is(step.alpha, 0)) {
        const CopyProblem problem = {sequence->operands[C]->type, step.ops[A] != WEFT_OP_N,
                                     sequence_distribution(sequence, &step.views[A]),
                                     sequence_distribution(sequence, &step.views[C]),
                                     .sums = step.sums};
        const double bytes = distribution_largest_part(&problem.target) * element_bytes(sequence);
        step.sent_bytes = copy_is_local(&problem) ? 0 : (int64_t)fmin(bytes, (double)SATURATED);
    }
    step.held_bytes = sequence->budget.held_bytes;
    insert(sequence, &step, sequence_list(sequence)->count);
}

void sequence_note_method(Sequence *sequence, weft_algorithm algorithm, int layers) {
    if (sequence->status == WEFT_OK && sequence_list(sequence)->algorithm == WEFT_ALGORITHM_AUTO) {
        sequence_list(sequence)->algorithm = algorithm;
        sequence_list(sequence)->layers = layers;
    }
}

void sequence_defer(Sequence *sequence, Step product) {
    if (sequence->deferred_count == MOST_DEFERRED) {
        place_deferred(sequence, 0);
    }
    if (make_way(sequence, &product)) {
        product.start = sequence_list(sequence)->count;
        sequence->deferred[sequence->deferred_count++] = product;
    }
}

void sequence_release(Sequence *sequence, int64_t mark) {
    for (int i = 0; i < sequence->deferred_count; i++) {
        bool is_due = mark == 0;
        for (const View *view = sequence->deferred[i].views;
             view < sequence->deferred[i].views + OPERANDS; view++) {
            is_due = is_due || (view->matrix == TEMPORARY && view->offset >= mark);
        }
        if (is_due) {
            place_deferred(sequence, i--);
        }
    }
    sequence->budget.held_bytes = mark;
}

/* ---- Plans ---- */

static const void *plan_at(const Sequence *sequence, int64_t offset) {
    return (const char *)sequence_list(sequence) + offset;
}

static char *workspace_at(const Sequence *sequence, int64_t offset) {
    char *memory = sequence->context->workspace.memory;
    return memory ? memory + offset : NULL;
}

static void bind_view(const Sequence *sequence, const View *view, weft_matrix *matrix) {
    if (view->matrix == TEMPORARY) {
        matrix_lay_out(sequence_grid(sequence, view), sequence->operands[C]->type, view->dimensions,
                       matrix);
        matrix->data = workspace_at(sequence, view->offset);
    } else {
        *matrix = *sequence->operands[view->matrix - FIRST_OPERAND];
    }
    matrix_narrow(matrix, view->ranges);
    matrix->structure = view->structure;
    matrix->band = view->band;
}

void sequence_bind(const Sequence *sequence, const Step *step, BoundStep *bound) {
    const StepList *list = sequence_list(sequence);
    weft_matrix *matrices = bound->matrices;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (step->views[operand].matrix != NO_MATRIX) {
            bind_view(sequence, &step->views[operand], &matrices[operand]);
        }
    }
    const Budget budget = {list->memory_limit, step->held_bytes};
    if (step->kind == STEP_COPY) {
        bound->copy =
            (Copy){step->ops[A],     step->alpha, step->beta,     &matrices[A],  &matrices[C],
                   step->conjugates, step->sums,  step->is_panel, step->channel, .budget = budget};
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
    } else if (step->kind == STEP_PRODUCT) {
        bound->product = (LocalProduct){{step->ops[A], step->ops[B]},
                                        step->alpha,
                                        matrices,
                                        list->crossed_area,
                                        workspace_at(sequence, list->temporary_bytes)};
    }
}

/* `end` counts the bytes of the list, and there is room after them for the plan. */
static weft_status plan_step(const Sequence *sequence, Step *step, int64_t *end) {
    StepList *list = sequence_list(sequence);
    BoundStep bound;
    sequence_bind(sequence, step, &bound);
    char *plan = (char *)list + *end;
    if (step->kind == STEP_COPY && !copy_only_scales(&bound.copy)) {
        CopyPlan *copy = (CopyPlan *)plan;
        TRY(copy_plan(&bound.copy.problem, &bound.copy.machine, copy));
        step->plan = *end;
        *end += (int64_t)sizeof *copy;
        step->buffer_bytes = buffers_bytes(&copy->buffers);
        list->rounds += copy_rounds(copy);
    } else if (step->kind == STEP_MULTIPLY && !multiply_only_scales(&bound.multiply)) {
        TRY(multiply_prepare(sequence->context, &bound.multiply,
                             operands_signature(bound.multiply.operands, step->ops)));
        const MultiplyPlan *multiply = memcpy(plan, &bound.multiply.plan, sizeof *multiply);
        step->plan = *end;
        *end += (int64_t)sizeof *multiply;
        list->first_plan = list->first_plan > 0 ? list->first_plan : step->plan;
        list->rounds += schedule_steps(&multiply->schedule);
        list->workspace_bytes =
            larger(list->workspace_bytes, step->held_bytes + multiply->workspace_bytes);
    }
    return WEFT_OK;
}

/* Gives the bytes in which products compute a cuboid that C's diagonal crosses. */
static int64_t make_crossed_room(const Sequence *sequence) {
    StepList *list = sequence_list(sequence);
    list->crossed_area = smaller(CROSSED_AREA * sequence->context->hardware.threads,
                                 larger(list->memory_limit / 16 / element_bytes(sequence), 1));
    for (const Step *step = list->steps; step < list->steps + list->count; step++) {
        if (step->kind == STEP_PRODUCT && step->views[C].band.is_partial) {
            return round_up(list->crossed_area * element_bytes(sequence), CACHE_LINE);
        }
    }
    return 0;
}

/* A transfer outlasts temporaries that come and go, so its buffers lie beyond them all. Neighbours
 * read them, and those pages count against the limit too. */
weft_status sequence_plan(Sequence *sequence) {
    sequence_release(sequence, 0);
    TRY(sequence->status);
    const int64_t held = sequence_list(sequence)->temporary_bytes + make_crossed_room(sequence);
    const Machine machine = operands_machine(sequence->context, sequence->operands,
                                             (Budget){sequence->budget.memory_limit, held});
    if (held > 0 && machine_buffer_limit(&machine) < 0) {
        return machine_refuse(&machine, held);
    }
    const int64_t count = sequence_list(sequence)->count;
    int64_t end = list_bytes(count);
    for (int64_t i = 0; i < count; i++) {
        sequence->status = list_reserve(sequence->memory, end + PLAN_CACHE_ENTRY_BYTES, 1);
        TRY(sequence->status);
        Step *step = &sequence_list(sequence)->steps[i];
        step->held_bytes = step->kind == STEP_COPY ? held : step->held_bytes;
        if (step->kind == STEP_COPY || step->kind == STEP_MULTIPLY) {
            TRY(plan_step(sequence, step, &end));
        } else {
            sequence_list(sequence)->rounds++;
        }
    }
    StepList *list = sequence_list(sequence);
    const int64_t room = machine_buffer_limit(&machine);
    const int64_t ring = machine.node_ranks > 1 ? room / 3 * 2 : room;
    list->workspace_bytes = larger(
        list->workspace_bytes, look_ahead_start(list->steps, count, (Range){held, held + ring}));
    return WEFT_OK;
}

void sequence_note_plan(const Sequence *sequence) {
    const StepList *list = sequence_list(sequence);
    context_note_plan(sequence->context, list->algorithm, list->algorithm != WEFT_ALGORITHM_AUTO,
                      list->rounds);
    context_note_layers(sequence->context, list->layers);
    if (list->first_plan > 0) {
        multiply_note_plan(sequence->context, plan_at(sequence, list->first_plan), list->rounds);
    }
}
