/* Each step starts the next one's panels on their way, multiplies its own, and sends a finished
 * tile of C home, where it is added one tile later. Data that already lies right goes to BLAS as it
 * is: a rank's own part of a matrix, or a message in a neighbour's workspace.
 *
 * The panels of a matrix on the device are put together there. A rank whose device fails goes on
 * with the exchanges, so that no other waits for it in vain. */
#include "dense/run/multiply_steps.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"
#include "dense/plan/tuning.h"
#include "dense/run/transfer.h"

typedef struct {
    weft_context *context;
    const Multiply *multiply;
    const Schedule *schedule;
    int coordinates[DIRECTIONS];
    bool has_terms; /* the rank has coordinates, and some of k */
    Transfer transfers[OPERANDS];
    char *panel_memory[2]; /* of inputs on the host; C's panel lies in an outbox */
    DeviceWork *work;
    Update arrival; /* of a tile at its place in C */

    Step step;
    Range tile[DIMENSIONS];
    Place panels[OPERANDS];
    bool c_is_in_place;
    weft_scalar panel_beta; /* for the next product into C's panel */
} Stepper;

static int64_t length(Range range) {
    return range.end - range.begin;
}

static Round round_of(const Stepper *stepper, Operand operand, const Step *step) {
    return schedule_round(&stepper->multiply->problem, stepper->schedule, operand, step);
}

static void enter_step(Stepper *stepper, const Step *step) {
    stepper->step = *step;
    for (Index index = M; index < DIMENSIONS && stepper->has_terms; index++) {
        stepper->tile[index] = schedule_tile(&stepper->multiply->problem, stepper->schedule, step,
                                             index, stepper->coordinates);
    }
}

static Range tile_of(const Stepper *stepper, Operand operand, int dimension) {
    return stepper->tile[operand_index(&stepper->multiply->problem, operand, dimension)];
}

static Place panel_at(const Stepper *stepper, Operand operand, char *memory, void *buffer) {
    const Range rows = tile_of(stepper, operand, ROWS);
    const Range columns = tile_of(stepper, operand, COLUMNS);
    return (Place){
        memory, length(rows), {{.origin = rows.begin}, {.origin = columns.begin}}, buffer};
}

static void request_input(Stepper *stepper, Operand operand, const Step *step) {
    const Round round = round_of(stepper, operand, step);
    const Place source = place_of_matrix(stepper->multiply->inputs[operand]);
    transfer_start(&stepper->transfers[operand], &round, &source);
}

static void take_input(Stepper *stepper, Operand operand) {
    Transfer *transfer = &stepper->transfers[operand];
    Place *panel = &stepper->panels[operand];
    if (transfer_borrow(transfer, panel)) {
        return;
    }
    const bool is_on_device = stepper->multiply->inputs[operand]->is_on_device;
    void *buffer = is_on_device ? device_work_open_panel(stepper->work, (int)operand) : NULL;
    *panel = panel_at(stepper, operand, buffer ? buffer : stepper->panel_memory[operand], buffer);
    transfer_finish(transfer, panel, &UPDATE_MOVE);
    if (is_on_device) {
        device_work_close_panel(stepper->work);
    }
}

/* The bytes for one panel of an operand, if it ever needs one. */
static int64_t panel_bytes(const Multiply *multiply, Operand operand) {
    const int64_t *tile = multiply->plan.schedule.tile;
    if (operand != C) {
        return multiply->plan.panel_bytes[operand];
    }
    return multiply->plan.boxes[C].outbox == 0
               ? 0
               : round_up(tile[M] * tile[N] * elements[multiply->c->type].bytes, CACHE_LINE);
}

/* A tile's own part is added only after the next tile, so on the device too they take turns. */
static char *room_for_output(Stepper *stepper, int64_t bytes) {
    Transfer *transfer = &stepper->transfers[C];
    if (!stepper->multiply->c->is_on_device) {
        return pipeline_claim(&transfer->pipeline, bytes);
    }
    return (char *)stepper->work->output_panels + transfer->pipeline.started %
                                                      transfer->pipeline.boxes.slots *
                                                      panel_bytes(stepper->multiply, C);
}

/* BLAS writes straight into C if the whole tile is this rank's alone, and has no gaps there. */
static void open_output(Stepper *stepper) {
    const weft_matrix *c = stepper->multiply->c;
    Transfer *transfer = &stepper->transfers[C];
    const Round round = round_of(stepper, C, &stepper->step);
    const int64_t area = length(stepper->tile[M]) * length(stepper->tile[N]);
    const Place whole = place_of_matrix(c);
    Message own;
    stepper->c_is_in_place = distribution_copies(&c->distribution) == 1 &&
                             redistribution_own_message(&transfer->redistribution, &round,
                                                        stepper->context->comm.rank, &own) &&
                             message_elements(&own) == area &&
                             message_locate(&transfer->redistribution, &own, TARGET, c->type,
                                            &whole, &stepper->panels[C]);
    stepper->panel_beta = stepper->c_is_in_place ? stepper->arrival.beta : weft_real(0);
    if (!stepper->c_is_in_place) {
        const int64_t bytes = area * elements[c->type].bytes;
        stepper->panels[C] =
            panel_at(stepper, C, bytes > 0 ? room_for_output(stepper, bytes) : NULL,
                     stepper->work->output_panels);
    }
}

static void receive_output(Stepper *stepper) {
    const Place target = place_of_matrix(stepper->multiply->c);
    transfer_finish(&stepper->transfers[C], &target, &stepper->arrival);
}

static void close_output(Stepper *stepper) {
    Transfer *transfer = &stepper->transfers[C];
    const Round round = round_of(stepper, C, &stepper->step);
    transfer_start(transfer, &round, stepper->c_is_in_place ? &(Place){0} : &stepper->panels[C]);
    if (transfer->pipeline.started > 1) {
        receive_output(stepper);
    }
}

static bool relays(const Stepper *stepper) {
    return pipeline_will_relay(&stepper->transfers[A].pipeline) ||
           pipeline_will_relay(&stepper->transfers[B].pipeline);
}

/* MPI moves data only inside its own calls. While it has some to move, the product goes in slices
 * with a call between them. The slices are the same however fast the data arrives, since BLAS may
 * round differently at a slice's edge. */
static void multiply_in_slices(Stepper *stepper, const GemmTask *task) {
    const bool by_columns = task->n > task->m;
    const int64_t extent = by_columns ? task->n : task->m;
    const int64_t slices =
        larger(smaller(extent / LEAST_SLICE, MOST_SLICES), relays(stepper) ? 2 : 1);
    const int64_t width = round_up(divide_up(extent, slices), TILE_MULTIPLE);
    for (int64_t start = 0; start < extent; start += width) {
        const int64_t size = smaller(width, extent - start);
        const GemmTask slice =
            by_columns ? gemm_columns(task, start, size) : gemm_rows(task, start, size);
        for (Operand operand = A; operand < OPERANDS; operand++) {
            pipeline_progress(&stepper->transfers[operand].pipeline);
        }
        local_gemm(stepper->context, &slice);
    }
}

static bool awaits_network(const Stepper *stepper) {
    bool awaits = false;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        awaits = awaits || pipeline_awaits_network(&stepper->transfers[operand].pipeline);
    }
    return awaits;
}

/* `is_last` for this tile of C. */
static void multiply_panels(Stepper *stepper, bool is_last) {
    const Multiply *multiply = stepper->multiply;
    const Place *panels = stepper->panels;
    const Range *tile = stepper->tile;
    const int64_t sizes[DIMENSIONS] = {length(tile[M]), length(tile[N]), length(tile[K])};
    const GemmTask task = multiply_task(multiply, panels, sizes, stepper->panel_beta);
    const bool has_products = task.m > 0 && task.n > 0 && task.k > 0;
    if (stepper->work->device) {
        /* This only queues the product, and the rank's next wait is what drives MPI. */
        const GemmBuffers buffers = {panels[A].buffer, panels[B].buffer, panels[C].buffer};
        device_work_multiply(stepper->context, stepper->work, &task, &buffers, is_last);
    } else if (has_products && awaits_network(stepper)) {
        multiply_in_slices(stepper, &task);
    } else if (has_products) {
        local_gemm(stepper->context, &task);
    }
    stepper->panel_beta = has_products ? weft_real(1) : stepper->panel_beta;
}

/* `previous` and `next` are NULL at the ends. */
static void run_step(Stepper *stepper, const Step *previous, const Step *next) {
    bool begins[OPERANDS];
    bool ends[OPERANDS];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        begins[operand] = !previous || !steps_share(previous, &stepper->step, operand);
        ends[operand] = !next || !steps_share(&stepper->step, next, operand);
    }
    /* Neighbours that wait for this rank's relays should not wait for its packing too. */
    for (Operand input = A; input <= B && previous; input++) {
        pipeline_progress(&stepper->transfers[input].pipeline);
    }
    for (Operand input = A; input <= B; input++) {
        if (next && ends[input]) {
            request_input(stepper, input, next);
        }
    }
    /* Those who wait for this rank's relays of B should not wait for its A too. */
    if (begins[B]) {
        pipeline_relay(&stepper->transfers[B].pipeline);
    }
    for (Operand input = A; input <= B; input++) {
        if (begins[input]) {
            take_input(stepper, input);
        }
    }
    if (begins[C]) {
        open_output(stepper);
    }
    multiply_panels(stepper, ends[C]);
    for (Operand input = A; input <= B; input++) {
        if (ends[input]) {
            transfer_return(&stepper->transfers[input]);
        }
    }
    if (ends[C]) {
        close_output(stepper);
    }
}

static int64_t device_panel_bytes(const Multiply *multiply, Operand operand) {
    const int panels = operand == C ? multiply->plan.boxes[C].slots : 1;
    return multiply_operand(multiply, operand)->is_on_device
               ? panels * panel_bytes(multiply, operand)
               : 0;
}

int64_t multiply_device_panel_bytes(const Multiply *multiply) {
    return device_panel_bytes(multiply, A) + device_panel_bytes(multiply, B) +
           device_panel_bytes(multiply, C);
}

static void open_transfers(Stepper *stepper) {
    const Multiply *multiply = stepper->multiply;
    const MultiplyPlan *plan = &multiply->plan;
    char *memory = stepper->context->workspace.memory;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Redistribution redistribution =
            schedule_redistribution(&multiply->problem, &plan->schedule, operand);
        transfer_open(&stepper->transfers[operand], stepper->context, (int)operand, &redistribution,
                      multiply->c->type, false, &plan->boxes[operand], &memory);
        if (operand != C && !multiply->inputs[operand]->is_on_device &&
            plan->panel_bytes[operand] > 0) {
            stepper->panel_memory[operand] = memory;
            memory += plan->panel_bytes[operand];
        }
    }
}

static void run_steps(weft_context *context, const Multiply *multiply, DeviceWork *work) {
    const Schedule *schedule = &multiply->plan.schedule;
    Stepper stepper = {.context = context,
                       .multiply = multiply,
                       .schedule = schedule,
                       .work = work,
                       .arrival = {.alpha = weft_real(1), .beta = multiply->beta}};
    const Distribution panels = schedule_panels(&multiply->problem, schedule, C);
    const Axis terms = schedule_shares(schedule, K);
    stepper.has_terms =
        distribution_coordinates(&panels, context->comm.rank, stepper.coordinates) &&
        axis_count(&terms, stepper.coordinates[schedule->dimensions[K].dealing]) > 0;
    /* Beta goes with the one sum that an element of C gets; if it gets several, it goes first. */
    if (terms.parts > 1) {
        local_scale(context, multiply->c, multiply->beta);
        stepper.arrival.beta = weft_real(1);
    }
    open_transfers(&stepper);
    backend_enter(&context->backend);

    const int64_t steps = schedule_steps(schedule);
    Step next = schedule_step(schedule, 0);
    request_input(&stepper, A, &next);
    request_input(&stepper, B, &next);
    for (int64_t number = 0; number < steps; number++) {
        const Step previous = stepper.step;
        enter_step(&stepper, &next);
        next = schedule_step(schedule, number + 1);
        run_step(&stepper, number > 0 ? &previous : NULL, number + 1 < steps ? &next : NULL);
    }
    receive_output(&stepper);

    backend_leave(&context->backend);
    for (Operand operand = A; operand < OPERANDS; operand++) {
        pipeline_close(&stepper.transfers[operand].pipeline);
    }
}

static weft_status begin_on_devices(weft_context *context, const Multiply *multiply,
                                    DeviceWork *work) {
    const MultiplyPlan *plan = &multiply->plan;
    const int64_t *tile = plan->schedule.tile;
    /* A panel that arrives in one piece goes up from its message, wherever its matrix lies. */
    const StreamerNeeds products = {
        multiply->c->type,
        tile[M],
        tile[N],
        tile[K],
        .streams_a = !multiply->inputs[A]->is_on_device || !boxes_are_local(&plan->boxes[A]),
        .streams_b = !multiply->inputs[B]->is_on_device || !boxes_are_local(&plan->boxes[B]),
        .streams_c = !multiply->c->is_on_device};
    const DeviceNeeds needs = {{multiply->inputs[A], multiply->inputs[B]},
                               multiply->c,
                               {device_panel_bytes(multiply, A), device_panel_bytes(multiply, B)},
                               device_panel_bytes(multiply, C),
                               &products};
    return device_work_begin(context, &needs, work);
}

weft_status multiply_run(weft_context *context, const Multiply *multiply) {
    DeviceWork work = {0};
    TRY(multiply->machine.uses_device ? begin_on_devices(context, multiply, &work) : WEFT_OK);
    run_steps(context, multiply, &work);
    return multiply->machine.uses_device ? device_work_end(context, &work) : WEFT_OK;
}
