/* The block-sparse multiply: check, plan, run the ticks, filter. */
#include "base/status.h"
#include "dense/operands.h"
#include "sparse/blockwise.h"
#include "sparse/checks.h"
#include "sparse/plan.h"
#include "sparse/strips.h"

#include <stdlib.h>

static weft_status check(Product *product, double filter_eps, unsigned flags) {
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
    if (!(filter_eps >= 0) || (flags & ~WEFT_RETAIN_SPARSITY)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "filter_eps must be 0 or more, and the flags 0 or WEFT_RETAIN_SPARSITY");
    }
    return WEFT_OK;
}

static uint64_t signature_of(const Product *product, weft_scalar beta, double filter_eps,
                             unsigned flags) {
    uint64_t hash =
        operands_hash_scalars(context_signature(product->context), product->alpha, beta);
    hash = operands_hash_scalars(hash, weft_real(filter_eps), weft_real(flags));
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        hash = hash_add(hash_add(hash, (int64_t)sparse_signature(product->inputs[input].matrix)),
                        product->inputs[input].op);
    }
    return hash_add(hash, (int64_t)sparse_signature(product->c));
}

/* Collective. A row with n blocks allows each product an error of eps / n, so that a block of C is
 * off by less than eps. `counts` has a zero for every block row. */
static void find_thresholds(const Product *product, double filter_eps, int64_t *counts,
                            float *thresholds) {
    const Input *a = &product->inputs[INPUT_A];
    const Blocking *rows = product->blockings[ROWS];
    for (int row = 0; row < sparse_row_count(a->matrix); row++) {
        const BlockRow *list = &a->matrix->rows[row];
        const int global_row = a->matrix->blockings[ROWS].own[row];
        for (int place = 0; place < list->count; place++) {
            counts[a->op == WEFT_OP_N ? global_row : list->blocks[place].column]++;
        }
    }
    team_sum(&product->context->team, counts, rows->count);
    for (int local = 0; local < rows->own_count; local++) {
        const float share = (float)filter_eps / (float)larger(counts[rows->own[local]], 1);
        thresholds[local] = share * share;
    }
}

static Tick tick_at(const Product *product, int64_t number) {
    Tick tick = {.turn = (int)(number % product->classes.count)};
    number /= product->classes.count;
    for (int d = SUMMED; d >= ROWS; d--) {
        tick.windows[d] = (int)(number % product->windows[d]);
        number /= product->windows[d];
    }
    return tick;
}

static void run_ticks(SparsePlan *plan) {
    const Product *product = &plan->product;
    weft_context *context = product->context;
    Supply *a = &plan->supplies[INPUT_A];
    Supply *b = &plan->supplies[INPUT_B];
    const int64_t ticks = (int64_t)product->classes.count * product->windows[ROWS] *
                          product->windows[COLUMNS] * product->windows[SUMMED];
    backend_enter(&context->backend);
    for (int64_t number = 0; number <= ticks; number++) {
        if (number < ticks) {
            const Tick next = tick_at(product, number);
            supply_start(a, &next);
            supply_start(b, &next);
        }
        if (number > 0) {
            const Tick tick = tick_at(product, number - 1);
            supply_take(a, &tick);
            supply_take(b, &tick);
            strips_multiply(&plan->work, &plan->regions, &tick, &a->panel, &b->panel);
            supply_return(a);
            supply_return(b);
        }
    }
    backend_leave(&context->backend);
    lane_drain(a->lane, &a->channel);
    lane_drain(b->lane, &b->channel);
    context_note_plan(context, WEFT_ALGORITHM_STATIONARY_C, product->classes.count, ticks);
}

static weft_status multiply(SparsePlan *plan, weft_scalar beta, double filter_eps) {
    const Product *product = &plan->product;
    Meter *meter = &product->context->meter;
    const bool has_products = !scalar_is(product->alpha, 0);
    if (has_products) {
        TRY(sparse_plan(plan));
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    sparse_scale(product->c, beta);
    for (int input = INPUT_A; has_products && input <= INPUT_B; input++) {
        if (input == INPUT_A ||
            product->inputs[INPUT_B].matrix != product->inputs[INPUT_A].matrix) {
            sparse_measure(product->inputs[input].matrix);
        }
    }
    meter_stop(meter, &event);
    context_note_plan(product->context, WEFT_ALGORITHM_AUTO, 0, 0);
    if (has_products) {
        run_ticks(plan);
    }
    event = meter_start(WEFT_EVENT_COPY);
    sparse_filter(product->c, filter_eps, true);
    meter_stop(meter, &event);
    return team_agree(&product->context->team,
                      plan->work.is_out_of_memory ? sparse_out_of_memory(product->c) : WEFT_OK);
}

/* They follow the owners of whichever input deals the summed dimension to more ranks. */
static bool make_classes(Product *product) {
    int parts[2];
    const Blocking *summed[2];
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const weft_sparse *matrix = product->inputs[input].matrix;
        parts[input] = matrix->grid->map.shape[!free_dimension(product, input)];
        summed[input] = &matrix->blockings[!free_dimension(product, input)];
    }
    const int finer = parts[INPUT_B] > parts[INPUT_A] ? INPUT_B : INPUT_A;
    const int *shape = product->c->grid->map.shape;
    return classes_create(&product->classes,
                          (int)least_common_multiple(shape[ROWS], shape[COLUMNS]), summed[finer],
                          parts[finer]);
}

static weft_status multiply_with_tables(SparsePlan *plan, weft_scalar beta, double filter_eps) {
    Product *product = &plan->product;
    weft_context *context = product->context;
    const Blocking *const *blockings = product->blockings;
    int64_t *counts = calloc((size_t)blockings[ROWS]->count + 1, sizeof *counts);
    float *thresholds = calloc((size_t)blockings[ROWS]->own_count + 1, sizeof *thresholds);
    const bool has_memory =
        counts && thresholds && make_classes(product) &&
        shape_table_reset(&context->shapes, &blockings[ROWS]->kinds, &blockings[COLUMNS]->kinds,
                          &blockings[SUMMED]->kinds, context->backend.threads);
    weft_status status =
        team_agree(&context->team, has_memory ? WEFT_OK : sparse_out_of_memory(product->c));
    if (has_memory && status == WEFT_OK && filter_eps > 0) {
        find_thresholds(product, filter_eps, counts, thresholds);
    }
    free(counts);
    product->thresholds = thresholds;
    if (status == WEFT_OK) {
        status = multiply(plan, beta, filter_eps);
    }
    sparse_plan_free(plan);
    classes_free(&product->classes);
    free(thresholds);
    return status;
}

weft_status weft_sparse_multiply(weft_context *context, weft_op op_a, weft_op op_b,
                                 weft_scalar alpha, const weft_sparse *a, const weft_sparse *b,
                                 weft_scalar beta, weft_sparse *c, double filter_eps,
                                 unsigned flags) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    SparsePlan plan = {.product = {.context = context,
                                   .inputs = {{a, op_a}, {b, op_b}},
                                   .c = c,
                                   .alpha = alpha,
                                   .retains_sparsity = flags & WEFT_RETAIN_SPARSITY,
                                   .alpha_squared = (float)(alpha.real * alpha.real +
                                                            alpha.imaginary * alpha.imaginary)}};
    Product *product = &plan.product;
    weft_status status = check(product, filter_eps, flags);
    status = status == WEFT_OK ? operands_check_scalars(c->type, alpha, beta) : status;
    TRY(team_agree_on(&context->team, status,
                      status == WEFT_OK ? signature_of(product, beta, filter_eps, flags) : 0));
    return multiply_with_tables(&plan, beta, filter_eps);
}
