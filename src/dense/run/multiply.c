#include "dense/run/multiply.h"

#include "base/element.h"
#include "base/memory.h"
#include "base/status.h"
#include "dense/operands.h"
#include "dense/run/device_work.h"

_Static_assert(sizeof(MultiplyPlan) <= PLAN_CACHE_ENTRY_BYTES, "a plan must fit the cache");

bool multiply_only_scales(const Multiply *multiply) {
    const weft_layout *a = &multiply->operands[A]->layout;
    return scalar_is(multiply->alpha, 0) || a->rows == 0 || a->columns == 0 ||
           multiply->operands[C]->layout.columns == 0;
}

static bool goes_to_devices(const weft_context *context, const Multiply *multiply) {
    const weft_matrix *c = multiply->operands[C];
    return context->uses_devices &&
           (multiply->operands[A]->is_on_device || multiply->operands[B]->is_on_device ||
            c->is_on_device ||
            device_work_takes(context, c->type, c->layout.rows, c->layout.columns,
                              operand_extent(multiply->operands[A], multiply->ops[A], COLUMNS)));
}

int64_t multiply_panel_bytes(const Multiply *multiply, Operand operand) {
    const int64_t *tile = multiply->plan.schedule.tile;
    if (operand != C) {
        return multiply->plan.panel_bytes[operand];
    }
    return multiply->plan.buffers[C].send_bytes == 0
               ? 0
               : round_up(tile[M] * tile[N] * elements[multiply->problem.type].bytes, CACHE_LINE);
}

/* In a direct call C's panel lies in a send buffer, as it does on the host. */
int64_t multiply_device_panel_bytes(const Multiply *multiply, Operand operand) {
    const int panels = operand != C ? 1 : multiply->is_direct ? 0 : multiply->plan.buffers[C].slots;
    return multiply->operands[operand]->is_on_device
               ? panels * multiply_panel_bytes(multiply, operand)
               : 0;
}

int64_t multiply_device_buffer_bytes(const Multiply *multiply) {
    const MessageBuffers *buffers = multiply->plan.buffers;
    return multiply->is_direct ? buffers_bytes(&buffers[A]) + buffers_bytes(&buffers[B]) +
                                     buffers_bytes(&buffers[C])
                               : 0;
}

static int64_t device_bytes(const Multiply *multiply) {
    return multiply_device_panel_bytes(multiply, A) + multiply_device_panel_bytes(multiply, B) +
           multiply_device_panel_bytes(multiply, C) + multiply_device_buffer_bytes(multiply);
}

/* Panels and buffers on the device shrink with the workspace, until they take a quarter of a device
 * memory limit or can shrink no more. */
static weft_status plan_within_limits(const weft_context *context, Multiply *multiply) {
    const Method method = {context->algorithm, context->layers, multiply->budget.memory_limit > 0};
    const int64_t device_limit = context->devices.settings.memory_limit;
    Machine machine = multiply->machine;
    TRY(multiply_plan(&multiply->problem, &machine, method, &multiply->plan));
    while (device_limit > 0 && device_bytes(multiply) > device_limit / 4) {
        MultiplyPlan smaller_plan;
        machine.memory_limit = multiply->plan.workspace_bytes / 4 * 3 + (int64_t)sizeof(PlanCache);
        if (multiply_plan(&multiply->problem, &machine, method, &smaller_plan) != WEFT_OK) {
            break;
        }
        multiply->plan = smaller_plan;
    }
    return WEFT_OK;
}

void multiply_describe(const weft_context *context, Multiply *multiply) {
    const weft_matrix *const *x = multiply->operands;
    MultiplyProblem *problem = &multiply->problem;
    problem->type = x[C]->type;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        problem->transposed[operand] = operand != C && multiply->ops[operand] != WEFT_OP_N;
        problem->operands[operand] = x[operand]->distribution;
        problem->bands[operand] = operand == C ? band_written(&x[C]->band) : x[operand]->band;
        problem->has_mirror[operand] = operand != C && structure_has_mirror(x[operand]->structure);
    }
    multiply->machine = operands_machine(context, x, multiply->budget);
    multiply->machine.uses_3m = context->uses_3m && elements[problem->type].is_complex;
    multiply->machine.uses_device = goes_to_devices(context, multiply);
    multiply->is_direct = device_work_is_direct(context, x[A], x[B], x[C]);
}

weft_status multiply_prepare(weft_context *context, Multiply *multiply, uint64_t signature) {
    MultiplyPlan *plan = &multiply->plan;
    if (context->algorithm == WEFT_ALGORITHM_AUTO && context->layers == 0 &&
        small_plan(&multiply->problem, &multiply->machine, plan)) {
        return WEFT_OK;
    }
    const uint64_t key = operands_plan_key(context, multiply->budget, signature);
    if (!plan_cache_find(&context->plans, key, plan, sizeof *plan)) {
        TRY(plan_within_limits(context, multiply));
        plan_cache_store(&context->plans, key, plan, sizeof *plan);
    }
    return WEFT_OK;
}

void multiply_note_plan(weft_context *context, const MultiplyPlan *plan, int64_t steps) {
    context_note_plan(context, plan->algorithm, plan->schedule.classes, steps);
    context_note_layers(context, schedule_split(&plan->schedule, K));
}
