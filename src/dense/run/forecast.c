/* weft_plan.h. The real checks and planners run on a context that has no MPI, and whose one rank is
 * outside every grid and so holds nothing. A traffic count then stands in for the run. */
#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"
#include "comm/topology.h"
#include "dense/run/copy.h"
#include "dense/run/multiply.h"
#include "layout/traffic.h"
#include "weft_plan.h"

#include <stdlib.h>
#include <string.h>

struct weft_plan {
    weft_context context;
    weft_grid *grids[OPERANDS];
    weft_matrix *matrices[OPERANDS];

    int split[DIMENSIONS];
    double seconds;
    double *flops;
    Traffic *traffic;
};

static void forget_figures(weft_plan *plan) {
    const size_t ranks = (size_t)plan->context.comm.ranks;
    memset(plan->flops, 0, ranks * sizeof *plan->flops);
    memset(plan->traffic, 0, ranks * sizeof *plan->traffic);
    weft_counters_reset(&plan->context);
    context_note_plan(&plan->context, WEFT_ALGORITHM_AUTO, 0, 0);
    plan->split[M] = plan->split[N] = plan->split[K] = 1;
    plan->seconds = 0;
}

weft_status weft_plan_create(int ranks, int ranks_per_node, weft_plan **plan) {
    *plan = NULL;
    if (ranks < 1 || ranks > WEFT_PLAN_MAX_RANKS || ranks_per_node < 1) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a plan needs from 1 to %d ranks and one or more per node, not %d and %d",
                    WEFT_PLAN_MAX_RANKS, ranks, ranks_per_node);
    }
    weft_plan *made = calloc(1, sizeof *made);
    if (made) {
        made->flops = malloc((size_t)ranks * sizeof *made->flops);
        made->traffic = malloc((size_t)ranks * sizeof *made->traffic);
    }
    if (!made || !made->flops || !made->traffic) {
        weft_plan_free(made);
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan of %d ranks", ranks);
    }
    made->context.comm = (Communicator){
        .rank = -1, .ranks = ranks, .most_node_ranks = (int)smaller(ranks_per_node, ranks)};
    made->context.shared_memory = true;
    made->context.hardware = topology_hardware();
    made->context.backend.threads = made->context.default_threads = 1;
    forget_figures(made);
    *plan = made;
    return WEFT_OK;
}

static void forget_operand(weft_plan *plan, weft_operand operand) {
    weft_matrix_free(plan->matrices[operand]);
    weft_grid_free(plan->grids[operand]);
    plan->matrices[operand] = NULL;
    plan->grids[operand] = NULL;
}

void weft_plan_free(weft_plan *plan) {
    if (plan) {
        for (weft_operand operand = WEFT_OPERAND_A; operand <= WEFT_OPERAND_C; operand++) {
            forget_operand(plan, operand);
        }
        free(plan->flops);
        free(plan->traffic);
        free(plan);
    }
}

weft_status weft_plan_set(weft_plan *plan, weft_option option, int64_t value) {
    TRY(weft_context_set(&plan->context, option, value));
    plan->context.hardware.threads = plan->context.backend.threads;
    return WEFT_OK;
}

static weft_status check_operand(weft_operand operand) {
    return (unsigned)operand < OPERANDS
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "there is no operand %d", (int)operand);
}

weft_status weft_plan_operand(weft_plan *plan, weft_operand operand, int grid_rows,
                              int grid_columns, weft_order order, weft_type type,
                              const weft_layout *layout) {
    TRY(check_operand(operand));
    forget_operand(plan, operand);
    TRY(weft_grid_create(&plan->context, grid_rows, grid_columns, order, &plan->grids[operand]));
    return weft_matrix_wrap(plan->grids[operand], type, layout, NULL, 0, &plan->matrices[operand]);
}

weft_status weft_plan_view(weft_plan *plan, weft_operand operand, int64_t row, int64_t column,
                           int64_t rows, int64_t columns) {
    TRY(check_operand(operand));
    weft_matrix *view = NULL;
    TRY(weft_matrix_view(plan->matrices[operand], row, column, rows, columns, &view));
    weft_matrix_free(plan->matrices[operand]);
    plan->matrices[operand] = view;
    return WEFT_OK;
}

static weft_status count_traffic(weft_plan *plan, const Redistribution *redistribution,
                                 const double *repeats) {
    if (!traffic_is_countable(redistribution)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a plan takes at most 2^28 blocks or tiles a dimension");
    }
    return traffic_count(redistribution, repeats, plan->context.comm.ranks,
                         context_nodes(&plan->context), plan->traffic)
               ? WEFT_OK
               : FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan");
}

static void note_workspace(weft_plan *plan, const Machine *machine, int64_t bytes) {
    plan->context.meter.counters[WEFT_COUNTER_WORKSPACE_BYTES] =
        workspace_first_bytes(bytes, machine_buffer_limit(machine)) + (int64_t)sizeof(PlanCache);
}

/* How often a rank takes part in each of an operand's tiles, by its share of what that lacks. */
static double count_repeats(const Schedule *schedule, Operand operand, int64_t share) {
    const Index lacking = operand_lacks(operand);
    if (!schedule_refetches(schedule, operand)) {
        return share > 0;
    }
    const int64_t visits = divide_up(share, schedule->tile[lacking]);
    return (double)smaller(visits * schedule_classes(schedule, lacking), schedule->visits[lacking]);
}

static weft_status count_operand(weft_plan *plan, const Multiply *multiply, Operand operand) {
    const Schedule *schedule = &multiply->plan.schedule;
    const Redistribution redistribution =
        schedule_redistribution(&multiply->problem, schedule, operand);
    const Axis *mask = &redistribution.mask.axis;
    double *repeats = malloc((size_t)mask->parts * sizeof *repeats);
    if (!repeats) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan");
    }
    for (int part = 0; part < mask->parts; part++) {
        repeats[part] = count_repeats(schedule, operand, axis_count(mask, part));
    }
    const weft_status status = count_traffic(plan, &redistribution, repeats);
    free(repeats);
    return status;
}

static void count_flops(weft_plan *plan, const Multiply *multiply) {
    const Schedule *schedule = &multiply->plan.schedule;
    const Distribution panels = schedule_panels(&multiply->problem, schedule, C);
    int coordinates[DIRECTIONS];
    for (int rank = 0; rank < plan->context.comm.ranks; rank++) {
        if (distribution_coordinates(&panels, rank, coordinates)) {
            plan->flops[rank] = elements[multiply->problem.type].flops;
            for (Index index = M; index < DIMENSIONS; index++) {
                const Axis shares = schedule_shares(schedule, index);
                plan->flops[rank] *=
                    (double)axis_count(&shares, coordinates[schedule->dimensions[index].dealing]);
            }
        }
    }
}

static weft_status count_multiply(weft_plan *plan, const Multiply *multiply) {
    for (Operand operand = A; operand < OPERANDS; operand++) {
        TRY(count_operand(plan, multiply, operand));
    }
    count_flops(plan, multiply);
    for (Index index = M; index < DIMENSIONS; index++) {
        plan->split[index] = schedule_split(&multiply->plan.schedule, index);
    }
    MultiplyPlan weighed = multiply->plan; /* a small one has no time yet */
    multiply_cost(&multiply->problem, &multiply->machine, &weighed);
    plan->seconds = weighed.seconds;
    note_workspace(plan, &multiply->machine, multiply->plan.workspace_bytes);
    multiply_note_plan(&plan->context, &multiply->plan);
    return WEFT_OK;
}

static weft_status keep_if_complete(weft_plan *plan, weft_status status) {
    if (status != WEFT_OK) {
        forget_figures(plan);
    }
    return status;
}

weft_status weft_plan_multiply(weft_plan *plan, weft_op op_a, weft_op op_b, weft_scalar alpha) {
    forget_figures(plan);
    Multiply multiply = {.ops = {op_a, op_b},
                         .alpha = alpha,
                         .inputs = {plan->matrices[A], plan->matrices[B]},
                         .c = plan->matrices[C]};
    TRY(multiply_check(&plan->context, &multiply));
    TRY(multiply_prepare(&plan->context, &multiply));
    return multiply_only_scales(&multiply)
               ? WEFT_OK
               : keep_if_complete(plan, count_multiply(plan, &multiply));
}

weft_status weft_plan_copy(weft_plan *plan, weft_op op, weft_scalar alpha) {
    forget_figures(plan);
    Copy copy = {.op = op, .alpha = alpha, .a = plan->matrices[A], .c = plan->matrices[C]};
    TRY(copy_check(&plan->context, &copy));
    TRY(copy_prepare(&plan->context, &copy));
    if (copy_only_scales(&copy)) {
        return WEFT_OK;
    }
    const Redistribution redistribution = copy_redistribution(&copy.problem, &copy.plan);
    note_workspace(plan, &copy.machine, boxes_bytes(&copy.plan.boxes));
    context_note_plan(&plan->context, WEFT_ALGORITHM_AUTO, 0, copy_rounds(&copy.plan));
    return keep_if_complete(plan, count_traffic(plan, &redistribution, NULL));
}

static int64_t whole_number(double value) {
    return value < 0x1p63 ? (int64_t)value : INT64_MAX;
}

int64_t weft_plan_read(const weft_plan *plan, int rank, weft_counter counter) {
    if (rank < 0 || rank >= plan->context.comm.ranks) {
        return -1;
    }
    const Traffic *traffic = &plan->traffic[rank];
    const int bytes = plan->matrices[C] ? elements[plan->matrices[C]->type].bytes : 0;
    switch (counter) {
    case WEFT_COUNTER_FLOPS:
    case WEFT_COUNTER_EXECUTED_FLOPS:
        return whole_number(plan->flops[rank]);
    case WEFT_COUNTER_MESSAGES_SENT:
        return whole_number(traffic->messages);
    case WEFT_COUNTER_BYTES_SENT:
        return whole_number(traffic->sent * bytes);
    case WEFT_COUNTER_BYTES_RECEIVED:
        return whole_number(traffic->received * bytes);
    case WEFT_COUNTER_GEMM_CALLS:
    case WEFT_COUNTER_GEMM_NANOSECONDS:
    case WEFT_COUNTER_COPY_NANOSECONDS:
    case WEFT_COUNTER_WAIT_NANOSECONDS:
        return -1;
    default:
        return weft_counter_read(&plan->context, counter);
    }
}

void weft_plan_split(const weft_plan *plan, int *m, int *n, int *k) {
    *m = plan->split[M];
    *n = plan->split[N];
    *k = plan->split[K];
}

double weft_plan_seconds(const weft_plan *plan) {
    return plan->seconds;
}
