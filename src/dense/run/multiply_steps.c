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
#include "dense/run/products.h"
#include "dense/run/transfer.h"

typedef struct {
    weft_context *context;
    const Multiply *multiply;
    const Schedule *schedule;
    int coordinates[DIRECTIONS];
    bool has_terms; /* the rank has coordinates, and some of k */
    Transfer transfers[FEEDS];
    int feeds[FEEDS], feed_count; /* those in use */
    char *panel_memory[2];        /* of inputs on the host; C's panel lies in an outbox */
    DeviceWork *work;
    Products triangular; /* if an operand is that */
    Planes planes;
    Update arrival; /* of a tile at its place in C */

    Step step;
    Range tile[DIMENSIONS];
    Place panels[OPERANDS];
    bool c_is_in_place;
    weft_scalar panel_beta; /* for the next product into C's panel */
} Stepper;

static MultiplyProblem problem_of(const Multiply *multiply, int feed) {
    return feed < MIRRORS ? multiply->problem
                          : problem_of_mirror(&multiply->problem, feed_operand(feed));
}

static Round round_of(const Stepper *stepper, int feed, const Step *step) {
    const MultiplyProblem problem = problem_of(stepper->multiply, feed);
    return schedule_round(&problem, stepper->schedule, feed_operand(feed), step);
}

static void enter_step(Stepper *stepper, const Step *step) {
    stepper->step = *step;
    for (Index index = M; index < DIMENSIONS && stepper->has_terms; index++) {
        stepper->tile[index] = schedule_tile(&stepper->multiply->problem, stepper->schedule, step,
                                             index, stepper->coordinates);
    }
    if (stepper->has_terms && staircase_has_steps(&stepper->triangular.staircase)) {
        stepper->triangular.box =
            box_of_step(&stepper->multiply->problem, stepper->schedule, step, stepper->coordinates);
    }
}

static Range tile_of(const Stepper *stepper, Operand operand, int dimension) {
    return stepper->tile[operand_index(&stepper->multiply->problem, operand, dimension)];
}

static Place panel_at(const Stepper *stepper, Operand operand, char *memory, void *buffer) {
    const Range rows = tile_of(stepper, operand, ROWS);
    const Range columns = tile_of(stepper, operand, COLUMNS);
    return (Place){
        memory, range_length(rows), {{.origin = rows.begin}, {.origin = columns.begin}}, buffer};
}

static void request_input(Stepper *stepper, Operand operand, const Step *step) {
    const Place source = place_of_matrix(stepper->multiply->inputs[operand]);
    for (int feed = (int)operand;
         feed < FEEDS && problem_has_feed(&stepper->multiply->problem, feed); feed += MIRRORS) {
        const Round round = round_of(stepper, feed, step);
        transfer_start(&stepper->transfers[feed], &round, &source);
    }
}

static void take_mirror(Stepper *stepper, Operand input) {
    const weft_matrix *matrix = stepper->multiply->inputs[input];
    Place turned = stepper->panels[input];
    turned.numberings[ROWS] = stepper->panels[input].numberings[COLUMNS];
    turned.numberings[COLUMNS] = stepper->panels[input].numberings[ROWS];
    transfer_finish(&stepper->transfers[MIRRORS + (int)input], &turned,
                    &(Update){weft_real(1), .conjugate = matrix->band.diagonal == DIAGONAL_REAL});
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
    if (stepper->multiply->problem.has_mirror[operand]) {
        take_mirror(stepper, operand);
    }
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
    if (!stepper->work->output_panels) {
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
    const int64_t area = range_length(stepper->tile[M]) * range_length(stepper->tile[N]);
    const Place whole = place_of_matrix(c);
    Message own;
    const bool would_overstep = c->band.is_partial && stepper->multiply->machine.uses_device;
    stepper->c_is_in_place = distribution_copies(&c->distribution) == 1 && !would_overstep &&
                             redistribution_own_message(&transfer->redistribution, &round,
                                                        stepper->context->comm.rank, &own) &&
                             own.size == area &&
                             message_locate(&transfer->redistribution, &own, TARGET, c->type,
                                            &whole, &stepper->panels[C]);
    stepper->panel_beta = stepper->c_is_in_place ? stepper->arrival.beta : weft_real(0);
    if (!stepper->c_is_in_place) {
        const int64_t bytes = area * elements[c->type].bytes;
        stepper->panels[C] =
            panel_at(stepper, C, bytes > 0 ? room_for_output(stepper, bytes) : NULL,
                     stepper->multiply->is_direct ? transfer_buffer(transfer)
                                                  : stepper->work->output_panels);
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

static bool any_feed(const Stepper *stepper, bool (*holds)(const Pipeline *)) {
    for (int i = 0; i < stepper->feed_count; i++) {
        if (holds(&stepper->transfers[stepper->feeds[i]].pipeline)) {
            return true;
        }
    }
    return false;
}

static void progress(Stepper *stepper) {
    for (int i = 0; i < stepper->feed_count; i++) {
        pipeline_progress(&stepper->transfers[stepper->feeds[i]].pipeline);
    }
}

/* MPI moves data only inside its own calls. While it has some to move, the product goes in slices
 * with a call between them. The slices are the same however fast the data arrives, since BLAS may
 * round differently at a slice's edge. */
static void multiply_in_slices(Stepper *stepper, const GemmTask *task) {
    const bool by_columns = task->n > task->m;
    const int64_t extent = by_columns ? task->n : task->m;
    const int64_t slices = larger(smaller(extent / LEAST_SLICE, MOST_SLICES),
                                  any_feed(stepper, pipeline_will_relay) ? 2 : 1);
    const int64_t width = round_up(divide_up(extent, slices), TILE_MULTIPLE);
    for (int64_t start = 0; start < extent; start += width) {
        const int64_t size = smaller(width, extent - start);
        const GemmTask slice =
            by_columns ? gemm_columns(task, start, size) : gemm_rows(task, start, size);
        progress(stepper);
        local_gemm(stepper->context, &slice, gemm_products(&slice), &stepper->planes);
    }
}

/* A product that a diagonal crosses is too small for slices. */
static void multiply_on_processor(const GemmTask *task, double products, void *user) {
    Stepper *stepper = user;
    if (products == gemm_products(task) && any_feed(stepper, pipeline_awaits_network)) {
        multiply_in_slices(stepper, task);
    } else {
        local_gemm(stepper->context, task, products, &stepper->planes);
    }
}

/* It takes whole panels, with zeros for what a triangle lacks. This only queues the product, and
 * the rank's next wait is what drives MPI. If the zeros might meet an infinity or NaN, the device
 * returns its sum so far, and the processor takes this step. */
static void multiply_on_device(Stepper *stepper, const GemmTask *task, bool is_last) {
    const Products *triangular = &stepper->triangular;
    const Place *panels = stepper->panels;
    const GemmBuffers buffers = {panels[A].buffer, panels[B].buffer, panels[C].buffer};
    double products = gemm_products(task);
    if (products > 0 && staircase_has_steps(&triangular->staircase)) {
        if (!products_fill_with_zeros(triangular, &triangular->box)) {
            const GemmTask no_terms = gemm_terms(task, 0, 0);
            device_work_multiply(stepper->context, stepper->work, &no_terms, 0, &buffers, true);
            products_run(triangular, task->beta);
            return;
        }
        products = staircase_products(&triangular->staircase, &triangular->box);
    }
    device_work_multiply(stepper->context, stepper->work, task, products, &buffers, is_last);
}

/* `is_last` for this tile of C. */
static void multiply_panels(Stepper *stepper, bool is_last) {
    const Multiply *multiply = stepper->multiply;
    const Place *panels = stepper->panels;
    const Range *tile = stepper->tile;
    const int64_t sizes[DIMENSIONS] = {range_length(tile[M]), range_length(tile[N]),
                                       range_length(tile[K])};
    const GemmTask task = multiply_task(multiply, panels, sizes, stepper->panel_beta);
    const bool has_products = task.m > 0 && task.n > 0 && task.k > 0;
    if (stepper->work->device) {
        multiply_on_device(stepper, &task, is_last);
    } else if (has_products && staircase_has_steps(&stepper->triangular.staircase)) {
        products_run(&stepper->triangular, task.beta);
    } else if (has_products) {
        multiply_on_processor(&task, gemm_products(&task), stepper);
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
    if (previous) {
        progress(stepper);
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

/* In a direct call C's panel lies in an outbox, as it does on the host. */
static int64_t device_panel_bytes(const Multiply *multiply, Operand operand) {
    const int panels = operand != C ? 1 : multiply->is_direct ? 0 : multiply->plan.boxes[C].slots;
    return multiply_operand(multiply, operand)->is_on_device
               ? panels * panel_bytes(multiply, operand)
               : 0;
}

static int64_t device_box_bytes(const Multiply *multiply) {
    const Boxes *boxes = multiply->plan.boxes;
    return multiply->is_direct
               ? boxes_bytes(&boxes[A]) + boxes_bytes(&boxes[B]) + boxes_bytes(&boxes[C])
               : 0;
}

int64_t multiply_device_panel_bytes(const Multiply *multiply) {
    return device_panel_bytes(multiply, A) + device_panel_bytes(multiply, B) +
           device_panel_bytes(multiply, C) + device_box_bytes(multiply);
}

static bool streams_input(const Multiply *multiply, Operand input) {
    /* A panel that reaches the host in one piece goes up from there, wherever its matrix lies. */
    return !multiply->inputs[input]->is_on_device ||
           (!multiply->is_direct && !boxes_are_local(&multiply->plan.boxes[input]));
}

static void open_transfers(Stepper *stepper) {
    const Multiply *multiply = stepper->multiply;
    const MultiplyPlan *plan = &multiply->plan;
    char *memory = context_room(stepper->context, multiply->budget);
    for (int feed = 0; feed < FEEDS; feed++) {
        if (!problem_has_feed(&multiply->problem, feed)) {
            continue;
        }
        const MultiplyProblem problem = problem_of(multiply, feed);
        const Redistribution redistribution =
            schedule_redistribution(&problem, &plan->schedule, feed_operand(feed));
        transfer_open(&stepper->transfers[feed], stepper->context, feed, &redistribution,
                      multiply->c->type, feed >= MIRRORS, &plan->boxes[feed], &memory);
        stepper->feeds[stepper->feed_count++] = feed;
        if (feed < C && !multiply->inputs[feed]->is_on_device && plan->panel_bytes[feed] > 0) {
            stepper->panel_memory[feed] = memory;
            memory += plan->panel_bytes[feed];
        }
    }
    stepper->planes = (Planes){memory + plan->crossed_bytes, multiply_split_side(plan, M),
                               multiply_split_side(plan, N), multiply_split_side(plan, K)};
    stepper->triangular =
        (Products){stepper->context,
                   multiply,
                   staircase_of(&multiply->problem, &plan->schedule, &multiply->machine.hardware),
                   memory,
                   multiply_on_processor,
                   stepper,
                   .panels = stepper->panels};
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
    for (int i = 0; i < stepper.feed_count; i++) {
        pipeline_close(&stepper.transfers[stepper.feeds[i]].pipeline);
    }
}

static weft_status begin_on_devices(weft_context *context, const Multiply *multiply,
                                    DeviceWork *work) {
    const int64_t *tile = multiply->plan.schedule.tile;
    const StreamerNeeds products = {multiply->c->type,
                                    tile[M],
                                    tile[N],
                                    tile[K],
                                    .streams_a = streams_input(multiply, A),
                                    .streams_b = streams_input(multiply, B),
                                    .streams_c = !multiply->c->is_on_device};
    const DeviceNeeds needs = {{multiply->inputs[A], multiply->inputs[B]},
                               multiply->c,
                               {device_panel_bytes(multiply, A), device_panel_bytes(multiply, B)},
                               device_panel_bytes(multiply, C),
                               &products,
                               multiply->is_direct,
                               device_box_bytes(multiply)};
    return device_work_begin(context, &needs, work);
}

weft_status multiply_run(weft_context *context, const Multiply *multiply) {
    if (multiply_only_scales(multiply)) {
        return device_work_scale(context, multiply->c, multiply->beta);
    }
    if (multiply->is_small) {
        multiply_run_small(context, multiply);
        return WEFT_OK;
    }
    DeviceWork work = {0};
    TRY(multiply->machine.uses_device ? begin_on_devices(context, multiply, &work) : WEFT_OK);
    if (!scalar_is(multiply->beta, 0)) {
        local_make_diagonal_real(context, multiply->c);
    }
    run_steps(context, multiply, &work);
    local_make_diagonal_real(context, multiply->c);
    return multiply->machine.uses_device ? device_work_end(context, &work) : WEFT_OK;
}
