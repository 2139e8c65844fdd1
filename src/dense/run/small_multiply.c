/* A small plan's single step, with none of the bookkeeping that several steps need. */
#include "dense/run/multiply_steps.h"
#include "dense/run/transfer.h"

/* Gives the panel that the input will be put together in. */
static Place request(weft_context *context, const Multiply *multiply, Operand input,
                     Transfer *transfer, char **memory) {
    const MultiplyPlan *plan = &multiply->plan;
    const Redistribution redistribution =
        schedule_redistribution(&multiply->problem, &plan->schedule, input);
    const Place source = place_of_matrix(multiply->inputs[input]);
    const Place panel = {.data = *memory, .stride = redistribution.tile[ROWS]};
    *memory += plan->panel_bytes[input];
    transfer_open(transfer, context, (int)input, &redistribution, multiply->c->type, false,
                  &plan->boxes[input], memory);
    transfer_start(transfer, &(Round){0}, &source);
    return panel;
}

void multiply_run_small(weft_context *context, const Multiply *multiply) {
    const int64_t *panel_bytes = multiply->plan.panel_bytes;
    char *memory = context_room(context, multiply->budget);
    Transfer transfers[2];
    Place panels[OPERANDS];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        panels[operand] = operand != C && panel_bytes[operand] > 0
                              ? request(context, multiply, operand, &transfers[operand], &memory)
                              : place_of_matrix(multiply_operand(multiply, operand));
    }
    for (Operand input = A; input <= B; input++) {
        if (panel_bytes[input] > 0) {
            transfer_finish(&transfers[input], &panels[input], &UPDATE_MOVE);
            pipeline_close(&transfers[input].pipeline);
        }
    }
    const int64_t sizes[DIMENSIONS] = {multiply->c->local[ROWS], multiply->c->local[COLUMNS],
                                       multiply->plan.schedule.tile[K]};
    if (sizes[M] > 0 && sizes[N] > 0) {
        const GemmTask task = multiply_task(multiply, panels, sizes, multiply->beta);
        backend_enter(&context->backend);
        local_gemm(context, &task, gemm_products(&task), NULL);
        backend_leave(&context->backend);
    }
}
