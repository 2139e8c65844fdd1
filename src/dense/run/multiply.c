/* The multiply's entry point: check, plan, agree, run. */
#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"
#include "dense/operands.h"
#include "dense/plan/small_plan.h"
#include "dense/run/multiply_steps.h"

#include <inttypes.h>

_Static_assert(sizeof(MultiplyPlan) <= PLAN_CACHE_ENTRY_BYTES, "a plan must fit the cache");

weft_status multiply_check(const weft_context *context, const Multiply *multiply) {
    const weft_matrix *c = multiply->c;
    int64_t shapes[2][2];
    for (Operand input = A; input <= B; input++) {
        const weft_op op = multiply->ops[input];
        TRY(operands_check_pair(context, input == A ? "A" : "B", op, multiply->inputs[input], "C",
                                c));
        shapes[input][ROWS] = operand_extent(multiply->inputs[input], op, ROWS);
        shapes[input][COLUMNS] = operand_extent(multiply->inputs[input], op, COLUMNS);
    }
    if (shapes[A][ROWS] != c->layout.rows || shapes[B][COLUMNS] != c->layout.columns ||
        shapes[A][COLUMNS] != shapes[B][ROWS]) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the shapes do not fit: op(A) is %" PRId64 " x %" PRId64 ", op(B) is %" PRId64
                    " x %" PRId64 " and C is %" PRId64 " x %" PRId64,
                    shapes[A][ROWS], shapes[A][COLUMNS], shapes[B][ROWS], shapes[B][COLUMNS],
                    c->layout.rows, c->layout.columns);
    }
    TRY(operands_check_residence(multiply->inputs[A], multiply->inputs[B]));
    return operands_check_scalars(c->type, multiply->alpha, multiply->beta);
}

uint64_t multiply_signature(const weft_context *context, const Multiply *multiply) {
    uint64_t hash = budget_signature(multiply->budget, context_signature(context));
    for (Operand operand = A; operand < OPERANDS; operand++) {
        hash = hash_add(hash, (int64_t)matrix_signature(multiply_operand(multiply, operand)));
    }
    return hash_add(hash_add(hash, multiply->ops[A]), multiply->ops[B]);
}

bool multiply_only_scales(const Multiply *multiply) {
    const weft_layout *a = &multiply->inputs[A]->layout;
    return scalar_is(multiply->alpha, 0) || a->rows == 0 || a->columns == 0 ||
           multiply->c->layout.columns == 0;
}

static bool goes_to_devices(const weft_context *context, const Multiply *multiply) {
    const weft_matrix *c = multiply->c;
    return context->uses_devices &&
           (multiply_has_residents(multiply) ||
            device_work_takes(context, c->type, c->layout.rows, c->layout.columns,
                              operand_extent(multiply->inputs[A], multiply->ops[A], COLUMNS)));
}

/* Panels and boxes on the device shrink with the workspace, until they take a quarter of a device
 * memory limit or can shrink no more. */
static weft_status plan_within_limits(const weft_context *context, Multiply *multiply) {
    const Method method = {context->algorithm, context->layers, multiply->budget.memory_limit > 0};
    const int64_t device_limit = context->devices.settings.memory_limit;
    Machine machine = multiply->machine;
    TRY(multiply_plan(&multiply->problem, &machine, method, &multiply->plan));
    while (device_limit > 0 && multiply_device_panel_bytes(multiply) > device_limit / 4) {
        MultiplyPlan smaller_plan;
        machine.memory_limit = multiply->plan.workspace_bytes / 4 * 3 + (int64_t)sizeof(PlanCache);
        if (multiply_plan(&multiply->problem, &machine, method, &smaller_plan) != WEFT_OK) {
            break;
        }
        multiply->plan = smaller_plan;
    }
    return WEFT_OK;
}

weft_status multiply_prepare(weft_context *context, Multiply *multiply) {
    MultiplyProblem *problem = &multiply->problem;
    problem->type = multiply->c->type;
    int64_t bytes = 0;
    multiply->signature = multiply_signature(context, multiply);
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const weft_matrix *matrix = multiply_operand(multiply, operand);
        const weft_op op = operand == C ? WEFT_OP_N : multiply->ops[operand];
        problem->transposed[operand] = op != WEFT_OP_N;
        problem->operands[operand] = matrix->distribution;
        problem->bands[operand] = operand == C ? matrix_written(matrix) : matrix->band;
        problem->has_mirror[operand] = operand != C && matrix_has_mirror(matrix);
        bytes += matrix_smallest_bytes(matrix);
    }
    multiply->machine = context_machine(context, bytes);
    machine_take_budget(&multiply->machine, multiply->budget);
    multiply->machine.uses_3m = context->uses_3m && elements[problem->type].is_complex;
    multiply->machine.uses_device = goes_to_devices(context, multiply);
    multiply->is_direct =
        device_work_is_direct(context, multiply->inputs[A], multiply->inputs[B], multiply->c);
    MultiplyPlan *plan = &multiply->plan;
    if (multiply_only_scales(multiply)) {
        return WEFT_OK;
    }
    multiply->is_small = context->algorithm == WEFT_ALGORITHM_AUTO && context->layers == 0 &&
                         small_plan(problem, &multiply->machine, plan);
    if (!multiply->is_small &&
        !plan_cache_find(&context->plans, multiply->signature, plan, sizeof *plan)) {
        TRY(plan_within_limits(context, multiply));
        plan_cache_store(&context->plans, multiply->signature, plan, sizeof *plan);
    }
    return WEFT_OK;
}

void multiply_note_plan(weft_context *context, const MultiplyPlan *plan) {
    const Schedule *schedule = &plan->schedule;
    context_note_plan(context, plan->algorithm, schedule->classes, schedule_steps(schedule));
    context_note_layers(context, schedule_split(schedule, K));
}

weft_status weft_multiply(weft_context *context, weft_op op_a, weft_op op_b, weft_scalar alpha,
                          const weft_matrix *a, const weft_matrix *b, weft_scalar beta,
                          weft_matrix *c) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    Multiply multiply = {
        .ops = {op_a, op_b}, .alpha = alpha, .beta = beta, .inputs = {a, b}, .c = c};
    weft_status status = multiply_check(context, &multiply);
    status = status == WEFT_OK ? multiply_prepare(context, &multiply) : status;
    TRY(context_cross_check(context, status,
                            operands_hash_scalars(multiply.signature, alpha, beta)));
    if (multiply_only_scales(&multiply)) {
        return device_work_scale(context, c, beta);
    }
    TRY(multiply.machine.hardware.threads == context->hardware.threads
            ? WEFT_OK
            : multiply_prepare(context, &multiply));
    TRY(context_reserve(context, &multiply.machine,
                        multiply.is_direct ? 0 : multiply.plan.workspace_bytes));
    TRY(multiply_run(context, &multiply));
    multiply_note_plan(context, &multiply.plan);
    return WEFT_OK;
}
