/* Each step starts later panels on their way, multiplies its own, and sends a finished tile of C
 * home, where it is added when its slot is needed again. Data that already lies right goes to BLAS
 * as it is: a rank's own part of a matrix, or a message in a neighbour's workspace.
 *
 * The panels of a matrix on the device are put together there. A rank whose device fails goes on
 * with the exchanges, so that no other waits for it in vain. */
#include "dense/run/multiply_steps.h"

#include "base/element.h"
#include "base/integers.h"

static MultiplyProblem problem_of(const Multiply *multiply, int stream) {
    return stream < MIRRORS ? multiply->problem
                            : problem_of_mirror(&multiply->problem, stream_operand(stream));
}

static Round round_of(const MultiplyRun *run, int stream, const MultiplyStep *step) {
    const MultiplyProblem problem = problem_of(run->multiply, stream);
    return schedule_round(&problem, run->schedule, stream_operand(stream), step);
}

static void enter_step(MultiplyRun *run, int64_t number) {
    run->step = schedule_step(run->schedule, number);
    const MultiplyStep *step = &run->step;
    for (Index index = M; index < DIMENSIONS && run->has_terms; index++) {
        run->tile[index] =
            schedule_tile(&run->multiply->problem, run->schedule, step, index, run->coordinates);
    }
    if (run->has_terms && staircase_has_steps(&run->product.staircase)) {
        run->product.cuboid =
            cuboid_of_step(&run->multiply->problem, run->schedule, step, run->coordinates);
    }
}

static Range tile_of(const MultiplyRun *run, Operand operand, int dimension) {
    return run->tile[operand_index(&run->multiply->problem, operand, dimension)];
}

static Place panel_at(const MultiplyRun *run, Operand operand, char *memory, void *buffer) {
    const Range rows = tile_of(run, operand, ROWS);
    const Range columns = tile_of(run, operand, COLUMNS);
    return (Place){
        memory, range_length(rows), {{.origin = rows.begin}, {.origin = columns.begin}}, buffer};
}

/* Does nothing if the round is on its way, or past the last. */
static void request_input(MultiplyRun *run, Operand input, int64_t number) {
    if (number != run->transfers[input].pipeline.started ||
        number == schedule_rounds(run->schedule, input)) {
        return;
    }
    const Place source = place_of_matrix(run->multiply->operands[input]);
    const MultiplyStep step = schedule_step(run->schedule, number * run->steps_each[input]);
    for (int stream = (int)input;
         stream < OPERAND_STREAMS && problem_has_stream(&run->multiply->problem, stream);
         stream += MIRRORS) {
        const Round round = round_of(run, stream, &step);
        transfer_start(&run->transfers[stream], &round, &source);
    }
}

static void request_ahead(MultiplyRun *run, int64_t step) {
    for (int ahead = 1; ahead < MOST_SLOTS; ahead++) {
        for (Operand input = A; input <= B; input++) {
            if (ahead < run->multiply->plan.buffers[input].slots) {
                request_input(run, input, step / run->steps_each[input] + ahead);
            }
        }
    }
}

static void take_mirror(MultiplyRun *run, Operand input) {
    const weft_matrix *matrix = run->multiply->operands[input];
    Place transposed = run->panels[input];
    transposed.numberings[ROWS] = run->panels[input].numberings[COLUMNS];
    transposed.numberings[COLUMNS] = run->panels[input].numberings[ROWS];
    transfer_finish(&run->transfers[MIRRORS + (int)input], &transposed,
                    &(Update){weft_real(1), .conjugate = matrix->band.diagonal == DIAGONAL_REAL});
}

static void take_input(MultiplyRun *run, Operand operand) {
    Transfer *transfer = &run->transfers[operand];
    Place *panel = &run->panels[operand];
    if ((!run->multiply->problem.bands[operand].is_partial || run->product.asides[operand]) &&
        transfer_borrow(transfer, panel)) {
        return;
    }
    const bool is_on_device = run->multiply->operands[operand]->is_on_device;
    void *buffer = is_on_device ? device_work_open_panel(&run->work, (int)operand) : NULL;
    *panel = panel_at(run, operand, buffer ? buffer : run->panel_memory[operand], buffer);
    transfer_finish(transfer, panel, &UPDATE_MOVE);
    if (run->multiply->problem.has_mirror[operand]) {
        take_mirror(run, operand);
    }
    if (is_on_device) {
        device_work_close_panel(&run->work);
    }
}

/* A tile's own part is added only after later tiles, so on the device too they take turns. */
static char *room_for_output(MultiplyRun *run, int64_t bytes) {
    Transfer *transfer = &run->transfers[C];
    if (!run->work.output_panels) {
        return pipeline_claim(&transfer->pipeline, bytes);
    }
    return (char *)run->work.output_panels + transfer->pipeline.started %
                                                 transfer->pipeline.buffers.slots *
                                                 multiply_panel_bytes(run->multiply, C);
}

/* BLAS writes straight into C if the whole tile is this rank's alone, and has no gaps there. */
static void open_output(MultiplyRun *run) {
    const weft_matrix *c = run->multiply->operands[C];
    Transfer *transfer = &run->transfers[C];
    const Round round = round_of(run, C, &run->step);
    const int64_t area = range_length(run->tile[M]) * range_length(run->tile[N]);
    const Place whole = place_of_matrix(c);
    Message own;
    const bool would_overstep = c->band.is_partial && run->multiply->machine.uses_device;
    run->c_is_in_place =
        distribution_copies(&c->distribution) == 1 && !would_overstep &&
        redistribution_own_message(&transfer->redistribution, &round, run->context->comm.rank,
                                   &own) &&
        own.size == area &&
        message_locate(&transfer->redistribution, &own, TARGET, c->type, &whole, &run->panels[C]);
    run->panel_beta = run->c_is_in_place ? run->arrival.beta : weft_real(0);
    if (!run->c_is_in_place) {
        const int64_t bytes = area * elements[c->type].bytes;
        run->panels[C] = panel_at(run, C, bytes > 0 ? room_for_output(run, bytes) : NULL,
                                  run->multiply->is_direct ? transfer_buffer(transfer)
                                                           : run->work.output_panels);
    }
}

static void receive_output(MultiplyRun *run) {
    const Place target = place_of_matrix(run->multiply->operands[C]);
    transfer_finish(&run->transfers[C], &target, &run->arrival);
}

static void close_output(MultiplyRun *run) {
    Transfer *transfer = &run->transfers[C];
    const Round round = round_of(run, C, &run->step);
    transfer_start(transfer, &round, run->c_is_in_place ? &(Place){0} : &run->panels[C]);
    if (transfer->pipeline.started >= transfer->pipeline.buffers.slots) {
        receive_output(run);
    }
}

/* It takes whole panels, with zeros for what a triangle lacks. This only queues the product, and
 * the rank's next wait is what drives MPI. If the zeros might meet an infinity or NaN, the device
 * returns its sum so far, and the processor takes this step. */
static void multiply_on_device(MultiplyRun *run, const GemmTask *task, bool is_last) {
    const Place *panels = run->panels;
    const GemmBuffers buffers = {panels[A].buffer, panels[B].buffer, panels[C].buffer};
    double products = gemm_products(task);
    if (products > 0 && staircase_has_steps(&run->product.staircase)) {
        if (!triangles_fill_with_zeros(run->context, &run->product)) {
            const GemmTask no_terms = gemm_terms(task, 0, 0);
            device_work_multiply(run->context, &run->work, &no_terms, 0, &buffers, true);
            triangles_multiply(run->context, &run->product);
            return;
        }
        products = staircase_products(&run->product.staircase, &run->product.cuboid);
    }
    device_work_multiply(run->context, &run->work, task, products, &buffers, is_last);
}

/* `is_last` for this tile of C. */
static void multiply_panels(MultiplyRun *run, bool is_last) {
    const Multiply *multiply = run->multiply;
    const Place *panels = run->panels;
    const Range *tile = run->tile;
    const int64_t sizes[DIMENSIONS] = {range_length(tile[M]), range_length(tile[N]),
                                       range_length(tile[K])};
    const GemmTask task = run->product.task =
        multiply_task(multiply, panels, sizes, run->panel_beta);
    const bool has_products = task.m > 0 && task.n > 0 && task.k > 0;
    if (run->work.device) {
        multiply_on_device(run, &task, is_last);
    } else if (has_products && staircase_has_steps(&run->product.staircase)) {
        triangles_multiply(run->context, &run->product);
    } else if (has_products) {
        local_gemm(run->context, &task, gemm_products(&task), &run->product.planes);
    }
    run->panel_beta = has_products ? weft_real(1) : run->panel_beta;
}

static void run_step(MultiplyRun *run, int64_t number) {
    bool begins[OPERANDS];
    bool ends[OPERANDS];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        begins[operand] = number % run->steps_each[operand] == 0;
        ends[operand] = (number + 1) % run->steps_each[operand] == 0;
    }
    if (number > 0) {
        /* Neighbours that wait for this rank's relays should not wait for its packing too. */
        context_progress(run->context);
        request_ahead(run, number);
    }
    /* Those who wait for this rank's relays of B should not wait for its A too. */
    if (begins[B]) {
        pipeline_relay(&run->transfers[B].pipeline);
    }
    for (Operand input = A; input <= B; input++) {
        if (begins[input]) {
            take_input(run, input);
        }
    }
    if (number == 0) { /* nothing hides the first panels, so they have the link to themselves */
        request_ahead(run, number);
    }
    if (begins[C]) {
        open_output(run);
    }
    multiply_panels(run, ends[C]);
    for (Operand input = A; input <= B; input++) {
        if (ends[input]) {
            transfer_return(&run->transfers[input]);
        }
    }
    if (ends[C]) {
        close_output(run);
    }
}

static bool streams_input(const Multiply *multiply, Operand input) {
    /* A panel that reaches the host in one piece goes up from there, wherever its matrix lies. */
    return !multiply->operands[input]->is_on_device ||
           (!multiply->is_direct && !buffers_are_local(&multiply->plan.buffers[input]));
}

static void open_transfers(MultiplyRun *run) {
    const Multiply *multiply = run->multiply;
    const MultiplyPlan *plan = &multiply->plan;
    char *memory = context_room(run->context, multiply->budget);
    for (int stream = 0; stream < OPERAND_STREAMS; stream++) {
        if (!problem_has_stream(&multiply->problem, stream)) {
            continue;
        }
        const MultiplyProblem problem = problem_of(multiply, stream);
        const Redistribution redistribution =
            schedule_redistribution(&problem, &plan->schedule, stream_operand(stream));
        transfer_open(&run->transfers[stream], run->context, stream, &redistribution,
                      multiply->problem.type, stream >= MIRRORS, &plan->buffers[stream], &memory);
        if (stream < C && !multiply->operands[stream]->is_on_device &&
            plan->panel_bytes[stream] > 0) {
            run->panel_memory[stream] = memory;
            memory += plan->panel_bytes[stream];
        }
    }
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (multiply_sets_aside(&multiply->problem, plan, operand)) {
            run->product.asides[operand] = memory;
            memory += plan->crossed_bytes;
        }
    }
    run->product.planes = (Planes){memory, multiply_split_side(plan, M),
                                   multiply_split_side(plan, N), multiply_split_side(plan, K)};
    run->product.staircase = staircase_of(&multiply->problem, &multiply->machine.hardware);
}

static weft_status begin_on_devices(weft_context *context, const Multiply *multiply,
                                    DeviceWork *work) {
    const int64_t *tile = multiply->plan.schedule.tile;
    const StreamerNeeds products = {multiply->problem.type,
                                    tile[M],
                                    tile[N],
                                    tile[K],
                                    .streams_a = streams_input(multiply, A),
                                    .streams_b = streams_input(multiply, B),
                                    .streams_c = !multiply->operands[C]->is_on_device};
    const DeviceNeeds needs = {
        {multiply->operands[A], multiply->operands[B]},
        multiply->operands[C],
        {multiply_device_panel_bytes(multiply, A), multiply_device_panel_bytes(multiply, B)},
        multiply_device_panel_bytes(multiply, C),
        &products,
        multiply->is_direct,
        multiply_device_buffer_bytes(multiply)};
    return device_work_begin(context, &needs, work);
}

/* A small plan has one step, and needs none of the bookkeeping above, with which a product of order
 * 8 takes 1.3 to 2 times as long. */
static void start_small(MultiplyRun *run) {
    const Multiply *multiply = run->multiply;
    const MultiplyPlan *plan = &multiply->plan;
    char *memory = context_room(run->context, multiply->budget);
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Place stored = run->panels[operand] = place_of_matrix(multiply->operands[operand]);
        if (operand != C && plan->panel_bytes[operand] > 0) {
            const Redistribution redistribution =
                schedule_redistribution(&multiply->problem, &plan->schedule, operand);
            run->panels[operand] = (Place){.data = memory, .stride = redistribution.tile[ROWS]};
            memory += plan->panel_bytes[operand];
            transfer_open(&run->transfers[operand], run->context, (int)operand, &redistribution,
                          multiply->problem.type, false, &plan->buffers[operand], &memory);
            transfer_start(&run->transfers[operand], &(Round){0}, &stored);
        }
    }
}

static void finish_small(MultiplyRun *run) {
    const Multiply *multiply = run->multiply;
    for (Operand input = A; input <= B; input++) {
        if (multiply->plan.panel_bytes[input] > 0) {
            transfer_finish(&run->transfers[input], &run->panels[input], &UPDATE_MOVE);
            pipeline_close(&run->transfers[input].pipeline);
        }
    }
    const weft_matrix *c = multiply->operands[C];
    if (!matrix_is_empty_here(c)) {
        const int64_t sizes[] = {c->local[ROWS], c->local[COLUMNS],
                                 multiply->plan.schedule.tile[K]};
        const GemmTask task = multiply_task(multiply, run->panels, sizes, multiply->beta);
        backend_enter(&run->context->backend);
        local_gemm(run->context, &task, gemm_products(&task), NULL);
        backend_leave(&run->context->backend);
    }
}

weft_status multiply_start(MultiplyRun *run, weft_context *context, const Multiply *multiply) {
    run->context = context;
    run->multiply = multiply;
    if (multiply_only_scales(multiply)) {
        return WEFT_OK;
    }
    if (multiply->plan.is_small) {
        start_small(run);
        return WEFT_OK;
    }
    *run = (MultiplyRun){context, multiply, .schedule = &multiply->plan.schedule};
    TRY(multiply->machine.uses_device ? begin_on_devices(context, multiply, &run->work) : WEFT_OK);
    open_transfers(run);
    for (Operand operand = A; operand < OPERANDS; operand++) {
        run->steps_each[operand] =
            schedule_steps(run->schedule) / schedule_rounds(run->schedule, operand);
    }
    request_input(run, A, 0);
    request_input(run, B, 0);
    return WEFT_OK;
}

static void run_steps(MultiplyRun *run) {
    const Multiply *multiply = run->multiply;
    const Schedule *schedule = run->schedule;
    const Distribution panels = schedule_panels(&multiply->problem, schedule, C);
    const Axis terms = schedule_shares(schedule, K);
    run->has_terms = distribution_coordinates(&panels, run->context->comm.rank, run->coordinates) &&
                     axis_count(&terms, run->coordinates[schedule->dimensions[K].mapping]) > 0;
    /* Beta goes with the one sum that an element of C gets; if it gets several, it goes first. */
    run->arrival = (Update){weft_real(1), .beta = terms.parts > 1 ? weft_real(1) : multiply->beta};
    if (terms.parts > 1) {
        local_scale(run->context, multiply->operands[C], multiply->beta);
    }
    backend_enter(&run->context->backend);
    for (int64_t number = 0; number < schedule_steps(schedule); number++) {
        enter_step(run, number);
        run_step(run, number);
    }
    while (run->transfers[C].pipeline.finished < run->transfers[C].pipeline.started) {
        receive_output(run);
    }
    backend_leave(&run->context->backend);
    for (int i = 0; i < OPERAND_STREAMS; i++) {
        if (run->transfers[i].context) {
            pipeline_close(&run->transfers[i].pipeline);
        }
    }
}

weft_status multiply_finish(MultiplyRun *run) {
    const Multiply *multiply = run->multiply;
    const weft_matrix *c = multiply->operands[C];
    if (multiply_only_scales(multiply)) {
        return device_work_scale(run->context, c, multiply->beta);
    }
    if (multiply->plan.is_small) {
        finish_small(run);
        return WEFT_OK;
    }
    if (!scalar_is(multiply->beta, 0)) {
        local_make_diagonal_real(run->context, c);
    }
    run_steps(run);
    local_make_diagonal_real(run->context, c);
    return multiply->machine.uses_device ? device_work_end(run->context, &run->work) : WEFT_OK;
}
