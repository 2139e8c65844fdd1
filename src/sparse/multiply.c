/* The block-sparse multiply: check, survey, plan, run the steps, filter. Each phase writes its own
 * struct, and only reads those before it. */
#include "base/status.h"
#include "base/traps.h"
#include "sparse/local/stacks.h"
#include "sparse/workspace.h"

#include <float.h>
#include <stdlib.h>

static weft_status check(const SparseCall *call) {
    const weft_sparse *c = call->sparse[2];
    TRY(sparse_check_input(call->context, "A", call->ops[0], call->sparse[0], c));
    TRY(sparse_check_input(call->context, "B", call->ops[1], call->sparse[1], c));
    const SparseView a = view_of(call->sparse[0], call->ops[0]);
    const SparseView b = view_of(call->sparse[1], call->ops[1]);
    TRY(sparse_check_sizes(a, ROWS, &c->blockings[ROWS], "the rows of op(A) and C"));
    TRY(sparse_check_sizes(b, COLUMNS, &c->blockings[COLUMNS], "the columns of op(B) and C"));
    TRY(sparse_check_sizes(a, COLUMNS, view_blocking(&b, ROWS),
                           "the columns of op(A) and the rows of op(B)"));
    TRY(machine_check_layers(call->context->layers, grid_size(&c->grid->map)));
    const unsigned flags = WEFT_RETAIN_SPARSITY | WEFT_WHOLE_DIAGONAL_BLOCKS;
    if (!(call->filter_eps >= 0) || (call->flags & ~flags)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "filter_eps must be 0 or more, and the flags a sum of "
                                         "WEFT_RETAIN_SPARSITY and WEFT_WHOLE_DIAGONAL_BLOCKS");
    }
    TRY(sparse_check_factor(c, "beta", call->beta));
    return offload_check(call->context, c->type);
}

static SparseProduct product_of(const SparseCall *call, weft_sparse *c) {
    const weft_scalar alpha = call->alpha;
    const double square = alpha.real * alpha.real + alpha.imaginary * alpha.imaginary;
    SparseProduct product = {
        call->context,
        c->type,
        {view_of(call->sparse[0], call->ops[0]), view_of(call->sparse[1], call->ops[1])},
        c,
        alpha,
        square >= FLT_MIN ? (float)square : square,
        call->filter_eps,
        .retains_sparsity = call->flags & WEFT_RETAIN_SPARSITY,
        .computes_half = c->structure != WEFT_GENERAL,
        .completes_diagonal = !(call->flags & WEFT_WHOLE_DIAGONAL_BLOCKS) || !sparse_has_mirror(c)};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const SparseView *view = &product.inputs[input];
        const int direction = view_stored_dimension(view, !input);
        if (input == INPUT_A || view->matrix->grid->map.shape[direction] > product.summed_parts) {
            product.summed = view_blocking(view, !input);
            product.summed_parts = view->matrix->grid->map.shape[direction];
            product.summed_direction = direction;
        }
    }
    /* The processor's kernels read a transposed B as it is stored, and beside a plain B a
     * transposed A with a long k. A device's take only plain blocks. */
    const bool uses_devices = call->context->uses_devices;
    const bool runs_along_k = call->ops[1] == WEFT_OP_N &&
                              backend_stack_runs_along_k(blocking_mean_size(&c->blockings[ROWS]),
                                                         blocking_mean_size(&c->blockings[COLUMNS]),
                                                         blocking_mean_size(product.summed));
    product.transposes[INPUT_A] = call->ops[0] != WEFT_OP_N && (uses_devices || !runs_along_k);
    product.transposes[INPUT_B] = call->ops[1] != WEFT_OP_N && uses_devices;
    product.transposes[INPUT_A] |= product.inputs[INPUT_A].mirrors;
    product.transposes[INPUT_B] |= product.inputs[INPUT_B].mirrors;
    return product;
}

/* ---- Steps ---- */

static void start_step(SparseRun *run, SparseStep step) {
    if (counts_may_meet(&run->counts, &step)) {
        panels_start(&run->panels[INPUT_A], &step);
        panels_start(&run->panels[INPUT_B], &step);
    }
}

static void return_panels(SparseRun *run) {
    panels_return(&run->panels[INPUT_A]);
    panels_return(&run->panels[INPUT_B]);
}

/* Without values, a step only inserts the blocks of C that it reaches. */
static void multiply_panels(SparseRun *run, bool has_values) {
    Work *work = &run->work;
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    masks_prepare(work);
    if (has_values && work->may_drop) {
        masks_count(work, work_all(work, ROWS), AS_FILTERED);
    }
    meter_stop(&work->product->context->meter, &event);
    if (!has_values) {
        symbolic_rows(work, 0, false);
        return;
    }
    /* Batch by batch, a long row of C would be moved aside again and again, which takes 2.3 times
     * as long for 100,000 blocks. */
    if (smaller(work->longest_row, work->scope.count[COLUMNS]) > work->batch &&
        !work->product->retains_sparsity) {
        symbolic_rows(work, work->batch, true);
    }
    if (offload_step(&run->offload, work, &run->regions)) {
        return;
    }
    const int edge = stacks_rival_blas(work) ? 0 : regions_choose_edge(&run->regions, work);
    if (edge > 0) {
        regions_multiply(&run->regions, work, edge);
    } else {
        stacks_multiply(work, work_all(work, ROWS), stacks_choose_tiles(work));
    }
}

static void finish_step(SparseRun *run, SparseStep step) {
    PanelExchange *a = &run->panels[INPUT_A];
    PanelExchange *b = &run->panels[INPUT_B];
    if (step.shift == 0 && step.windows[SUMMED] == 0) {
        sums_begin(&run->sums, &step);
    }
    if (counts_may_meet(&run->counts, &step)) {
        panels_take(a, &step);
        panels_take(b, &step);
        if (work_enter_step(&run->work, &step, &a->panel, &b->panel)) {
            multiply_panels(run, step.has_values);
        }
    }
    return_panels(run);
    if (sparse_step_ends_sums(&run->schedule, &step)) {
        offload_collect(&run->offload);
        sums_reduce(&run->sums, &step);
    }
}

/* Each step's blocks travel during those before it. */
static void run_steps(SparseRun *run, bool has_values) {
    const int64_t steps = plan_steps(&run->schedule.plan);
    const int ahead = plan_steps_ahead(&run->schedule.plan);
    for (int64_t number = -ahead; number < steps; number++) {
        if (number + ahead < steps) {
            start_step(run, sparse_step(&run->schedule, number + ahead, has_values));
        }
        if (number >= 0) {
            finish_step(run, sparse_step(&run->schedule, number, has_values));
        } else {
            return_panels(run); /* the last ones of the pass for C's pattern */
        }
    }
}

static bool has_failed(const SparseRun *run) {
    return run->work.has_failed || run->sums.has_failed;
}

/* ---- C in the caller's memory ---- */

/* Lists the blocks without memory, and returns how many they are. The lists may be NULL. */
static int64_t list_unallocated(const weft_sparse *c, int *rows, int *columns) {
    int64_t count = 0;
    for (BlockWalk walk = walk_start(view_of_positions(c)); walk_next(&walk);) {
        if (rows && !walk.block->values) {
            const BlockIndex stored = sparse_stored_at(c, walk.row, walk.column);
            rows[count] = stored.row;
            columns[count] = stored.column;
        }
        count += !walk.block->values;
    }
    return count;
}

/* The provider is the caller's code, and runs with the caller's floating-point traps. */
static weft_status ask_provider(weft_sparse *c, weft_provider *provider, void *user) {
    const weft_context *context = c->grid->context;
    const int64_t count = list_unallocated(c, NULL, NULL);
    int *rows = malloc(sizeof(int) * (size_t)(2 * count + 1));
    if (!rows) {
        return sparse_out_of_memory(c);
    }
    list_unallocated(c, rows, rows + count);
    traps_resume(context->backend.threads);
    const weft_status status = provider(c, count, rows, rows + count, user);
    traps_suspend(context->backend.threads);
    free(rows);
    sparse_sort(c);
    return status == WEFT_OK
               ? WEFT_OK
               : FAIL(status, "the provider of C's memory failed on rank %d", context->comm.rank);
}

/* Finds the blocks that C will get, and has the caller provide for them. Those that it leaves get
 * C's own memory. After a failure, those without any are removed. Local, but for the steps. */
static weft_status provide(SparseRun *run, const SparseProduct *product, const Survey *survey,
                           weft_provider *provider, void *user) {
    weft_sparse *c = product->c;
    sparse_start_sum(c, weft_real(1), false);
    if (survey->has_products && !product->retains_sparsity) {
        run_steps(run, false);
    }
    weft_status status =
        has_failed(run) ? sparse_out_of_memory(c) : ask_provider(c, provider, user);
    EACH_OCCUPIED_ROW(c, row) {
        if (status != WEFT_OK) {
            sparse_remove_unallocated(c, row);
        } else if (!sparse_allocate_blocks(c, 0, row, (Range){0, c->rows[row].count})) {
            status = sparse_out_of_memory(c);
        }
    }
    run->work.has_failed = run->sums.has_failed = status != WEFT_OK;
    return status;
}

/* ---- The call ---- */

static void note_plan(const SparseProduct *product, const Survey *survey, const SparsePlan *plan) {
    weft_context *context = product->context;
    const bool is_zero = scalar_is(product->alpha, 0);
    context_note_plan(context, is_zero ? WEFT_ALGORITHM_AUTO : WEFT_ALGORITHM_STATIONARY_C,
                      plan->shifts, plan_steps(plan));
    if (!is_zero) {
        context_note_layers(context, survey->has_products ? plan->layers.count
                                                          : (int)larger(context->layers, 1));
    }
}

/* A rank whose provider has failed still takes part in the steps, but leaves C alone. */
static weft_status multiply(SparseRun *run, const SparseProduct *product, const Survey *survey,
                            weft_scalar beta, weft_provider *provider, void *user) {
    weft_context *context = product->context;
    weft_sparse *c = product->c;
    TRY(survey->has_products ? run_prepare(run, product, survey) : WEFT_OK);
    note_plan(product, survey, &run->schedule.plan);
    weft_status status = provider ? provide(run, product, survey, provider, user) : WEFT_OK;
    weft_event event = meter_start(WEFT_EVENT_COPY);
    if (status == WEFT_OK) {
        sparse_start_sum(c, beta, provider);
        if (survey->has_products && !scalar_is(beta, 0)) {
            sparse_mirror_in_place(c, true, run->mirroring);
        }
    }
    meter_stop(&context->meter, &event);
    if (survey->has_products) {
        backend_enter(&context->backend);
        run_steps(run, true);
        backend_leave(&context->backend);
        panels_close(&run->panels[INPUT_A]);
        panels_close(&run->panels[INPUT_B]);
    }
    if (status == WEFT_OK) {
        event = meter_start(WEFT_EVENT_COPY);
        if (survey->has_products) {
            sparse_mirror_in_place(c, false, run->mirroring);
        }
        if (product->completes_diagonal) {
            sparse_complete_diagonal(c, true);
        }
        sparse_end_sum(c, product->filter_eps);
        meter_stop(&context->meter, &event);
        status = offload_finish(&run->offload);
        status = has_failed(run) ? sparse_out_of_memory(c) : status;
    }
    return comm_agree(&context->comm, status);
}

weft_status weft_sparse_multiply_into(weft_context *context, weft_op op_a, weft_op op_b,
                                      weft_scalar alpha, const weft_sparse *a, const weft_sparse *b,
                                      weft_scalar beta, weft_sparse *c, double filter_eps,
                                      unsigned flags, weft_provider *provider, void *user) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    const SparseCall call = {context, {a, b, c},  {0},   {op_a, op_b}, alpha,
                             beta,    filter_eps, flags, provider};
    const int threads = context->backend.threads;
    traps_suspend(threads);
    const weft_status own = check(&call);
    const SparseProduct product = own == WEFT_OK ? product_of(&call, c) : (SparseProduct){0};
    Survey survey;
    SparseRun run = {0};
    weft_status status = survey_take(&survey, &call, &product, own);
    if (status == WEFT_OK && own == WEFT_OK) {
        status = multiply(&run, &product, &survey, beta, provider, user);
    }
    run_free(&run);
    free(survey.memory);
    traps_resume(threads);
    return status;
}

weft_status weft_sparse_multiply(weft_context *context, weft_op op_a, weft_op op_b,
                                 weft_scalar alpha, const weft_sparse *a, const weft_sparse *b,
                                 weft_scalar beta, weft_sparse *c, double filter_eps,
                                 unsigned flags) {
    return weft_sparse_multiply_into(context, op_a, op_b, alpha, a, b, beta, c, filter_eps, flags,
                                     NULL, NULL);
}
