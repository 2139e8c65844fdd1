/* The block-sparse multiply: check, survey, plan, run the steps, filter. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/local/offload.h"
#include "sparse/local/tiles.h"
#include "sparse/matrix/blockwise.h"
#include "sparse/matrix/checks.h"
#include "sparse/matrix/provision.h"
#include "sparse/plan/plan.h"

#include <float.h>

static weft_status check(Product *product, weft_scalar beta, unsigned flags) {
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
    TRY(machine_check_layers(product->context->layers, grid_size(&c->grid->map)));
    if (!(product->filter_eps >= 0) || (flags & ~WEFT_RETAIN_SPARSITY)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "filter_eps must be 0 or more, and the flags 0 or WEFT_RETAIN_SPARSITY");
    }
    TRY(operands_check_scalars(c->type, product->alpha, beta));
    return offload_check(product->context, c->type);
}

static uint64_t signature_of(const Product *product, weft_scalar beta, unsigned flags,
                             const Provider *provider) {
    uint64_t hash =
        operands_hash_scalars(context_signature(product->context), product->alpha, beta);
    hash = operands_hash_scalars(hash, weft_real(product->filter_eps),
                                 (weft_scalar){flags, provider->provide != NULL});
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        hash = hash_add(hash_add(hash, (int64_t)sparse_signature(product->inputs[input].matrix)),
                        product->inputs[input].op);
    }
    return hash_add(hash, (int64_t)sparse_signature(product->c));
}

/* The processor's kernels read a transposed A along k, beside a plain B, and a transposed B that is
 * narrow: in a wide one, each k of a tile would lie in another cache line. Any other is turned
 * once, which costs little beside the products that then use it. A device's kernels take only plain
 * blocks. */
static void choose_turning(Product *product) {
    enum { WIDEST_TRANSPOSED_B = 48 };
    Input *a = &product->inputs[INPUT_A];
    Input *b = &product->inputs[INPUT_B];
    const bool uses_devices = product->context->uses_devices;
    const double n = blocking_mean_size(product->blockings[COLUMNS]);
    const bool runs_along_k =
        b->op == WEFT_OP_N &&
        backend_stack_runs_along_k(blocking_mean_size(product->blockings[ROWS]), n,
                                   blocking_mean_size(product->blockings[SUMMED]));
    a->is_turned = a->op != WEFT_OP_N && (uses_devices || !runs_along_k);
    b->is_turned = b->op != WEFT_OP_N && (uses_devices || n > WIDEST_TRANSPOSED_B);
}

static void start_step(SparsePlan *plan, SparseStep step) {
    if (counts_may_meet(&plan->counts, &plan->product, &step)) {
        panels_start(&plan->panel_exchanges[INPUT_A], &step);
        panels_start(&plan->panel_exchanges[INPUT_B], &step);
    }
}

static void return_panels(SparsePlan *plan) {
    panels_return(&plan->panel_exchanges[INPUT_A]);
    panels_return(&plan->panel_exchanges[INPUT_B]);
}

static void run_step(SparsePlan *plan, SparseStep step) {
    const Product *product = &plan->product;
    PanelExchange *a = &plan->panel_exchanges[INPUT_A];
    PanelExchange *b = &plan->panel_exchanges[INPUT_B];
    if (step.shift == 0 && step.windows[SUMMED] == 0) {
        sums_begin(&plan->sums, &step);
    }
    if (counts_may_meet(&plan->counts, product, &step)) {
        panels_take(a, &step);
        panels_take(b, &step);
        tiles_multiply(&plan->work, &plan->regions, &step, &a->panel, &b->panel);
    }
    return_panels(plan);
    if (step.shift + 1 == product->layers.shifts &&
        step.windows[SUMMED] + 1 == product->cuts.windows[SUMMED]) {
        offload_collect(&plan->work);
        sums_reduce(&plan->sums, &step);
    }
}

/* Each step's blocks travel during the one before. */
static void run_steps(SparsePlan *plan, bool has_values) {
    const Product *product = &plan->product;
    const int64_t steps = product_steps(product);
    start_step(plan, product_step(product, 0, has_values));
    return_panels(plan); /* the last ones of the pass for C's pattern */
    for (int64_t number = 0; number < steps; number++) {
        if (number + 1 < steps) {
            start_step(plan, product_step(product, number + 1, has_values));
        }
        run_step(plan, product_step(product, number, has_values));
    }
}

static bool has_failed(const SparsePlan *plan) {
    return plan->work.has_failed || plan->sums.has_failed;
}

/* Finds the blocks that C will get, and has the caller provide for them. Local, but for the steps.
 */
static weft_status provide(SparsePlan *plan, const Survey *survey, const Provider *provider) {
    weft_sparse *c = plan->product.result;
    sparse_start_sum(c, weft_real(1), false);
    if (survey->has_products && !plan->product.retains_sparsity) {
        run_steps(plan, false);
    }
    const weft_status status =
        provision_run(c, provider, has_failed(plan) ? sparse_out_of_memory(c) : WEFT_OK);
    plan->work.has_failed = plan->sums.has_failed = status != WEFT_OK;
    return status;
}

static void note_plan(const Product *product, const Survey *survey) {
    weft_context *context = product->context;
    if (survey->has_products) {
        context_note_plan(context, WEFT_ALGORITHM_STATIONARY_C, product->layers.shifts,
                          product_steps(product));
        context_note_layers(context, product->layers.count);
    } else if (scalar_is(product->alpha, 0)) {
        context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 0);
    } else {
        context_note_plan(context, WEFT_ALGORITHM_STATIONARY_C, 0, 0);
        context_note_layers(context, (int)larger(context->layers, 1));
    }
}

/* A rank whose provider has failed still takes part in the steps, but cannot trust C's addresses.
 */
static weft_status multiply(SparsePlan *plan, const Survey *survey, weft_scalar beta,
                            const Provider *provider) {
    weft_context *context = plan->product.context;
    weft_sparse *c = plan->product.result;
    TRY(survey->has_products ? sparse_plan(plan, survey) : WEFT_OK);
    note_plan(&plan->product, survey);
    weft_status status = provider->provide ? provide(plan, survey, provider) : WEFT_OK;
    weft_event event = meter_start(WEFT_EVENT_COPY);
    if (status == WEFT_OK) {
        sparse_start_sum(c, beta, provider->provide);
    }
    meter_stop(&context->meter, &event);
    if (survey->has_products) {
        backend_enter(&context->backend);
        run_steps(plan, true);
        backend_leave(&context->backend);
        panels_close(&plan->panel_exchanges[INPUT_A]);
        panels_close(&plan->panel_exchanges[INPUT_B]);
    }
    if (status == WEFT_OK) {
        event = meter_start(WEFT_EVENT_COPY);
        sparse_end_sum(c, plan->product.filter_eps);
        meter_stop(&context->meter, &event);
        status = offload_finish(&plan->work);
        status = has_failed(plan) ? sparse_out_of_memory(c) : status;
    }
    return comm_agree(&context->comm, status);
}

static double square_for_filter(weft_scalar alpha) {
    const double square = alpha.real * alpha.real + alpha.imaginary * alpha.imaginary;
    return square >= FLT_MIN ? (float)square : square;
}

weft_status weft_sparse_multiply_into(weft_context *context, weft_op op_a, weft_op op_b,
                                      weft_scalar alpha, const weft_sparse *a, const weft_sparse *b,
                                      weft_scalar beta, weft_sparse *c, double filter_eps,
                                      unsigned flags, weft_provider *provide_room, void *user) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    traps_suspend(context->backend.threads);
    const Provider provider = {provide_room, user};
    SparsePlan plan = {.product = {.context = context,
                                   .inputs = {{a, .op = op_a}, {b, .op = op_b}},
                                   .result = c,
                                   .c = c,
                                   .alpha = alpha,
                                   .alpha_squared = square_for_filter(alpha),
                                   .filter_eps = filter_eps,
                                   .retains_sparsity = flags & WEFT_RETAIN_SPARSITY}};
    weft_status status = check(&plan.product, beta, flags);
    uint64_t signature = 0;
    if (status == WEFT_OK) {
        choose_turning(&plan.product);
        signature = signature_of(&plan.product, beta, flags, &provider);
    }
    Survey survey;
    status = survey_take(&survey, &plan.tables, &plan.product, status, signature);
    status = status == WEFT_OK ? multiply(&plan, &survey, beta, &provider) : status;
    sparse_plan_free(&plan);
    traps_resume(context->backend.threads);
    return status;
}

weft_status weft_sparse_multiply(weft_context *context, weft_op op_a, weft_op op_b,
                                 weft_scalar alpha, const weft_sparse *a, const weft_sparse *b,
                                 weft_scalar beta, weft_sparse *c, double filter_eps,
                                 unsigned flags) {
    return weft_sparse_multiply_into(context, op_a, op_b, alpha, a, b, beta, c, filter_eps, flags,
                                     NULL, NULL);
}
