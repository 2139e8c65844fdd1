/* Transpose and redistribution. */
#include "base/element.h"
#include "base/status.h"
#include "dense/copy_plan.h"
#include "dense/operands.h"
#include "dense/tuning.h"

#include <inttypes.h>

_Static_assert(sizeof(CopyPlan) <= PLAN_CACHE_ENTRY_BYTES, "a plan must fit the cache");

typedef struct {
    weft_op op;
    weft_scalar alpha, beta;
    const weft_matrix *a;
    weft_matrix *c;

    bool only_scales;
    uint64_t signature;
    CopyProblem problem;
    Machine machine;
    CopyPlan plan;
} Copy;

static weft_status check(const weft_context *context, const Copy *copy) {
    TRY(operands_check(context, "A", copy->op, copy->a, copy->c));
    const int64_t rows = operand_extent(copy->a, copy->op, ROWS);
    const int64_t columns = operand_extent(copy->a, copy->op, COLUMNS);
    if (rows != copy->c->layout.rows || columns != copy->c->layout.columns) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "op(A) is %" PRId64 " x %" PRId64 ", but C is %" PRId64 " x %" PRId64, rows,
                    columns, copy->c->layout.rows, copy->c->layout.columns);
    }
    return operands_check_scalars(copy->c->type, copy->alpha, copy->beta);
}

static weft_status prepare(weft_context *context, Copy *copy) {
    TRY(check(context, copy));
    const weft_matrix *a = copy->a;
    const weft_matrix *c = copy->c;
    copy->signature = hash_add(context_signature(context), (int64_t)matrix_signature(a));
    copy->signature = hash_add(hash_add(copy->signature, (int64_t)matrix_signature(c)), copy->op);
    copy->only_scales = scalar_is(copy->alpha, 0) || c->layout.rows == 0 || c->layout.columns == 0;
    if (copy->only_scales) {
        return WEFT_OK;
    }
    copy->problem = (CopyProblem){c->type, copy->op != WEFT_OP_N, a->distribution, c->distribution};
    copy->machine = context_machine(context, matrix_smallest_bytes(a) + matrix_smallest_bytes(c));
    if (!plan_cache_find(&context->plans, copy->signature, &copy->plan, sizeof copy->plan)) {
        TRY(copy_plan(&copy->problem, &copy->machine, &copy->plan));
        plan_cache_store(&context->plans, copy->signature, &copy->plan, sizeof copy->plan);
    }
    return WEFT_OK;
}

static void run(weft_context *context, const Copy *copy) {
    const weft_matrix *c = copy->c;
    const Element *element = &elements[c->type];
    const Update update = {
        .alpha = copy->alpha,
        .beta = copy->beta,
        .conjugate = copy->op == WEFT_OP_C && element->is_complex,
        .stream = c->local[ROWS] * c->local[COLUMNS] * element->bytes >= STREAMING_BYTES,
    };
    const Place source = place_of_matrix(copy->a);
    const Place target = place_of_matrix(c);
    const Route route = copy_route(&copy->problem, &copy->plan);
    char *memory = context->workspace.memory;
    Transfer transfer;
    transfer_open(&transfer, context, 0, &route, c->type, copy->problem.transpose,
                  &copy->plan.boxes, &memory);

    const int64_t legs = copy_legs(&copy->plan);
    for (int64_t number = 0; number <= legs; number++) {
        if (number < legs) {
            const Leg leg = copy_leg(&copy->plan, number);
            transfer_start(&transfer, &leg, &source);
        }
        if (number > 0) {
            transfer_finish(&transfer, &target, &update);
        }
    }
    transfer_close(&transfer);
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, legs);
}

weft_status weft_copy(weft_context *context, weft_op op, weft_scalar alpha, const weft_matrix *a,
                      weft_scalar beta, weft_matrix *c) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    Copy copy = {.op = op, .alpha = alpha, .beta = beta, .a = a, .c = c};
    const weft_status status = prepare(context, &copy);
    TRY(context_cross_check(context, status, operands_hash_scalars(copy.signature, alpha, beta)));
    if (copy.only_scales) {
        local_scale(context, c, beta);
        context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 0);
        return WEFT_OK;
    }
    TRY(context_reserve(context, &copy.machine, boxes_bytes(&copy.plan.boxes)));
    run(context, &copy);
    return WEFT_OK;
}
