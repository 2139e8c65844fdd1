/* The block-sparse multiply: check, plan, run the steps, filter. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/local/offload.h"
#include "sparse/local/strips.h"
#include "sparse/matrix/blockwise.h"
#include "sparse/matrix/checks.h"
#include "sparse/plan/plan.h"
#include "sparse/plan/tables.h"

static weft_status check(Product *product, unsigned flags) {
    const Input *a = &product->inputs[INPUT_A];
    const Input *b = &product->inputs[INPUT_B];
    const weft_sparse *c = product->c;
    TRY(sparse_check_input(product->context, "A", a->op, a->matrix, c));
    TRY(sparse_check_input(product->context, "B", b->op, b->matrix, c));
    product->blockings[ROWS] = &c->blockings[ROWS];
    product->blockings[COLUMNS] = &c->blockings[COLUMNS];
    product->blockings[SUMMED] = blocking_of_op(a->matrix, a->op, COLUMNS);
    TRY(sparse_check_sizes(blocking_of_op(a->matrix, a->op, ROWS), &c->blockings[ROWS],
                           "the rows of op(A) and C"));
    TRY(sparse_check_sizes(blocking_of_op(b->matrix, b->op, COLUMNS), &c->blockings[COLUMNS],
                           "the columns of op(B) and C"));
    TRY(sparse_check_sizes(product->blockings[SUMMED], blocking_of_op(b->matrix, b->op, ROWS),
                           "the columns of op(A) and the rows of op(B)"));
    const int *shape = c->grid->map.shape;
    TRY(machine_check_layers(product->context->layers, shape[ROWS] * shape[COLUMNS]));
    if (!(product->filter_eps >= 0) || (flags & ~WEFT_RETAIN_SPARSITY)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "filter_eps must be 0 or more, and the flags 0 or WEFT_RETAIN_SPARSITY");
    }
    return WEFT_OK;
}

static uint64_t signature_of(const Product *product, weft_scalar beta, unsigned flags) {
    uint64_t hash =
        operands_hash_scalars(context_signature(product->context), product->alpha, beta);
    hash = operands_hash_scalars(hash, weft_real(product->filter_eps), weft_real(flags));
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        hash = hash_add(hash_add(hash, (int64_t)sparse_signature(product->inputs[input].matrix)),
                        product->inputs[input].op);
    }
    return hash_add(hash, (int64_t)sparse_signature(product->c));
}

static SparseStep step_at(const Product *product, int64_t number) {
    SparseStep step = {.shift = (int)(number % product->layers.shifts)};
    number /= product->layers.shifts;
    for (int d = SUMMED; d >= ROWS; d--) {
        step.windows[d] = (int)(number % product->windows[d]);
        number /= product->windows[d];
    }
    return step;
}

static void run_step(SparsePlan *plan, const SparseStep *step) {
    const Product *product = &plan->product;
    PanelExchange *a = &plan->panel_exchanges[INPUT_A];
    PanelExchange *b = &plan->panel_exchanges[INPUT_B];
    if (step->shift == 0 && step->windows[SUMMED] == 0) {
        sums_begin(&plan->sums, step);
    }
    panels_take(a, step);
    panels_take(b, step);
    strips_multiply(&plan->work, &plan->regions, step, &a->panel, &b->panel);
    panels_return(a);
    panels_return(b);
    if (step->shift + 1 == product->layers.shifts &&
        step->windows[SUMMED] + 1 == product->windows[SUMMED]) {
        offload_collect(&plan->work);
        sums_reduce(&plan->sums, step);
    }
}

static void run_steps(SparsePlan *plan) {
    const Product *product = &plan->product;
    weft_context *context = product->context;
    PanelExchange *a = &plan->panel_exchanges[INPUT_A];
    PanelExchange *b = &plan->panel_exchanges[INPUT_B];
    const int64_t steps = (int64_t)product->layers.shifts * product->windows[ROWS] *
                          product->windows[COLUMNS] * product->windows[SUMMED];
    backend_enter(&context->backend);
    for (int64_t number = 0; number <= steps; number++) {
        if (number < steps) {
            const SparseStep next = step_at(product, number);
            panels_start(a, &next);
            panels_start(b, &next);
        }
        if (number > 0) {
            const SparseStep step = step_at(product, number - 1);
            run_step(plan, &step);
        }
    }
    backend_leave(&context->backend);
    lane_drain(a->lane, &a->channel);
    lane_drain(b->lane, &b->channel);
    context_note_plan(context, WEFT_ALGORITHM_STATIONARY_C, product->layers.shifts, steps);
    context_note_layers(context, product->layers.count);
}

/* The classes follow the owners of whichever input deals the summed dimension to more ranks. */
static void choose_dealer(Product *product) {
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const weft_sparse *matrix = product->inputs[input].matrix;
        const int summed = !free_dimension(product, input);
        if (matrix->grid->map.shape[summed] > product->dealer_parts) {
            product->dealer = &matrix->blockings[summed];
            product->dealer_parts = matrix->grid->map.shape[summed];
            product->layers.leading = summed;
        }
    }
}

static weft_status multiply(SparsePlan *plan, weft_scalar beta) {
    Product *product = &plan->product;
    Meter *meter = &product->context->meter;
    const bool has_products = !scalar_is(product->alpha, 0);
    TRY(tables_start(product, has_products));
    if (has_products) {
        choose_dealer(product);
        TRY(sparse_plan(plan));
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    sparse_scale(product->result, beta);
    for (int input = INPUT_A; has_products && input <= INPUT_B; input++) {
        if (input == INPUT_A ||
            product->inputs[INPUT_B].matrix != product->inputs[INPUT_A].matrix) {
            sparse_measure(product->inputs[input].matrix);
        }
    }
    meter_stop(meter, &event);
    context_note_plan(product->context, WEFT_ALGORITHM_AUTO, 0, 0);
    if (has_products) {
        run_steps(plan);
    }
    event = meter_start(WEFT_EVENT_COPY);
    sparse_filter(product->result, product->filter_eps, true);
    meter_stop(meter, &event);
    const weft_status status = offload_finish(&plan->work);
    const bool is_out_of_memory = plan->work.is_out_of_memory || plan->sums.is_out_of_memory;
    return comm_agree(&product->context->comm,
                      is_out_of_memory ? sparse_out_of_memory(product->result) : status);
}

static double square_for_filter(weft_scalar alpha) {
    const double square = alpha.real * alpha.real + alpha.imaginary * alpha.imaginary;
    return square >= FLT_MIN ? (float)square : square;
}

weft_status weft_sparse_multiply(weft_context *context, weft_op op_a, weft_op op_b,
                                 weft_scalar alpha, const weft_sparse *a, const weft_sparse *b,
                                 weft_scalar beta, weft_sparse *c, double filter_eps,
                                 unsigned flags) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    traps_suspend(context->backend.threads);
    SparsePlan plan = {.product = {.context = context,
                                   .inputs = {{a, .op = op_a}, {b, .op = op_b}},
                                   .result = c,
                                   .c = c,
                                   .alpha = alpha,
                                   .filter_eps = filter_eps,
                                   .retains_sparsity = flags & WEFT_RETAIN_SPARSITY,
                                   .alpha_squared = square_for_filter(alpha)}};
    Product *product = &plan.product;
    weft_status status = check(product, flags);
    status = status == WEFT_OK ? operands_check_scalars(c->type, alpha, beta) : status;
    status = status == WEFT_OK ? offload_check(context, c->type) : status;
    status = comm_agree_on(&context->comm, status,
                           status == WEFT_OK ? signature_of(product, beta, flags) : 0);
    if (status == WEFT_OK) {
        status = multiply(&plan, beta);
        sparse_plan_free(&plan);
    }
    traps_resume(context->backend.threads);
    return status;
}
