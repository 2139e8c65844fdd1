/* weft_plan.h. The real checks and planners run on a context that has no MPI, and whose one rank is
 * outside every grid and so holds nothing. Counting then stands in for the run. */
#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"
#include "comm/topology.h"
#include "dense/algorithms/panels.h"
#include "dense/call.h"
#include "dense/operands.h"
#include "forecast/counts.h"
#include "weft_plan.h"

#include <stdlib.h>
#include <string.h>

/* Steps times ranks. More would take minutes to count. */
#define MOST_COUNTED_STEPS ((int64_t)1 << 28)

struct weft_plan {
    weft_context context;
    weft_grid *grids[OPERANDS];
    weft_matrix *matrices[OPERANDS];

    /* The call that was last planned, with copies of its operands. */
    weft_grid planned_grids[OPERANDS];
    weft_matrix planned[OPERANDS];
    List steps;
    Sequence sequence; /* zeroed if there is none */

    int split[DIMENSIONS];
    double seconds;
    RankCounts counts;
};

static void forget_figures(weft_plan *plan) {
    const size_t ranks = (size_t)plan->context.comm.ranks;
    memset(plan->counts.products, 0, ranks * sizeof(double));
    memset(plan->counts.traffic, 0, ranks * sizeof(Traffic));
    weft_counters_reset(&plan->context);
    context_note_plan(&plan->context, WEFT_ALGORITHM_AUTO, 0, 0);
    plan->split[M] = plan->split[N] = plan->split[K] = 1;
    plan->seconds = 0;
    plan->sequence = (Sequence){0};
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
        made->counts = (RankCounts){&made->context, malloc((size_t)ranks * sizeof(double)),
                                    malloc((size_t)ranks * sizeof(Traffic))};
    }
    if (!made || !made->counts.products || !made->counts.traffic) {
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
        free(plan->counts.products);
        free(plan->counts.traffic);
        free(plan->steps.items);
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

static weft_status take_view(weft_plan *plan, weft_operand operand, weft_matrix *view) {
    weft_matrix_free(plan->matrices[operand]);
    plan->matrices[operand] = view;
    return WEFT_OK;
}

weft_status weft_plan_view(weft_plan *plan, weft_operand operand, int64_t row, int64_t column,
                           int64_t rows, int64_t columns) {
    TRY(check_operand(operand));
    weft_matrix *view = NULL;
    TRY(weft_matrix_view(plan->matrices[operand], row, column, rows, columns, &view));
    return take_view(plan, operand, view);
}

weft_status weft_plan_view_as(weft_plan *plan, weft_operand operand, weft_structure structure,
                              weft_triangle triangle) {
    TRY(check_operand(operand));
    weft_matrix *view = NULL;
    TRY(weft_matrix_view_as(plan->matrices[operand], structure, triangle, &view));
    return take_view(plan, operand, view);
}

/* Of several multiplies, the first gives the split. */
static void add_seconds(weft_plan *plan, const Multiply *multiply) {
    for (Index index = M; index < DIMENSIONS && plan->seconds == 0; index++) {
        plan->split[index] = schedule_split(&multiply->plan.schedule, index);
    }
    MultiplyPlan weighed = multiply->plan; /* a small one has no time yet */
    multiply_cost(&multiply->problem, &multiply->machine, &weighed);
    plan->seconds += weighed.seconds;
}

/* Counts the multiplies, or all other steps. */
static weft_status count_steps(weft_plan *plan, bool multiplies) {
    const StepList *list = sequence_list(&plan->sequence);
    for (const Step *step = list->steps; step < list->steps + list->count; step++) {
        if ((step->kind == STEP_MULTIPLY) != multiplies) {
            continue;
        }
        BoundStep bound;
        sequence_bind(&plan->sequence, step, &bound);
        TRY(rank_counts_add(&plan->counts, step, &bound));
        if (multiplies && step->plan > 0) {
            add_seconds(plan, &bound.multiply);
        }
        for (Index index = M; index < DIMENSIONS && step->kind == STEP_PRODUCT; index++) {
            plan->split[index] =
                product_cuboid(&bound.product, (int[2]){0}).stripes[index].axis.parts;
        }
    }
    return WEFT_OK;
}

/* Of the steps that have been counted, if they go by panels. */
static double seconds_of_panels(const weft_plan *plan) {
    double seconds = 0;
    for (int rank = 0; rank < plan->context.comm.ranks; rank++) {
        seconds = fmax(seconds, panels_seconds(&plan->sequence, plan->counts.products[rank],
                                               plan->counts.traffic[rank].received));
    }
    return sequence_list(&plan->sequence)->algorithm == WEFT_ALGORITHM_AUTO ? 0 : seconds;
}

static weft_status count_call(weft_plan *plan, DenseCall call) {
    weft_context *context = &plan->context;
    TRY(dense_call_check(context, &call));
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (call.matrices[operand]) {
            weft_matrix *copy = &plan->planned[operand];
            *copy = *call.matrices[operand];
            plan->planned_grids[operand] = *copy->grid;
            copy->grid = &plan->planned_grids[operand];
            copy->distribution.grid = &copy->grid->map;
            call.matrices[operand] = copy;
        }
    }
    sequence_open(&plan->sequence, context, call.matrices, &plan->steps);
    plan->sequence.most_steps = smaller(MOST_STEPS, MOST_COUNTED_STEPS / context->comm.ranks);
    TRY(dense_call_list_steps(&call, &plan->sequence));
    TRY(count_steps(plan, false));
    const double seconds = seconds_of_panels(plan);
    TRY(count_steps(plan, true));
    plan->seconds += seconds;
    const StepList *list = sequence_list(&plan->sequence);
    if (list->rounds > 0) {
        const Machine machine = operands_machine(context, call.matrices, (Budget){0});
        context->meter.counters[WEFT_COUNTER_WORKSPACE_BYTES] =
            workspace_first_bytes(list->workspace_bytes, machine_buffer_limit(&machine)) +
            (int64_t)sizeof(PlanCache);
    }
    sequence_note_plan(&plan->sequence);
    return WEFT_OK;
}

static weft_status forecast(weft_plan *plan, DenseCall call) {
    forget_figures(plan);
    const weft_status status = count_call(plan, call);
    if (status != WEFT_OK) {
        forget_figures(plan);
    }
    return status;
}

static weft_status forecast_product(weft_plan *plan, CallKind kind, weft_op op_a, weft_op op_b,
                                    weft_scalar alpha) {
    weft_matrix *const *x = plan->matrices;
    return forecast(plan, (DenseCall){kind, {x[A], x[B], x[C]}, {op_a, op_b}, .alpha = alpha});
}

weft_status weft_plan_multiply(weft_plan *plan, weft_op op_a, weft_op op_b, weft_scalar alpha) {
    return forecast_product(plan, CALL_MULTIPLY, op_a, op_b, alpha);
}

weft_status weft_plan_update_rank_2k(weft_plan *plan, weft_op op_a, weft_op op_b,
                                     weft_scalar alpha) {
    return forecast_product(plan, CALL_RANK_2K, op_a, op_b, alpha);
}

/* For a call with one input. */
static weft_status forecast_with(weft_plan *plan, weft_operand input, DenseCall call) {
    forget_figures(plan);
    TRY(check_operand(input));
    call.matrices[A] = plan->matrices[input];
    call.matrices[C] = plan->matrices[C];
    return forecast(plan, call);
}

weft_status weft_plan_copy(weft_plan *plan, weft_op op, weft_scalar alpha) {
    return forecast_with(plan, WEFT_OPERAND_A, (DenseCall){CALL_COPY, .ops = {op}, alpha});
}

weft_status weft_plan_multiply_in_place(weft_plan *plan, weft_side side, weft_op op,
                                        weft_scalar alpha, weft_operand triangle) {
    return forecast_with(plan, triangle, (DenseCall){CALL_TRMM, .ops = {op}, alpha, .side = side});
}

weft_status weft_plan_solve(weft_plan *plan, weft_side side, weft_op op, weft_scalar alpha,
                            weft_operand triangle) {
    return forecast_with(plan, triangle, (DenseCall){CALL_TRSM, .ops = {op}, alpha, .side = side});
}

weft_status weft_plan_apply_solver(weft_plan *plan, weft_solver solver, weft_operand factor) {
    forget_figures(plan);
    TRY(check_operand(factor));
    return forecast(plan, dense_call_of_solver(solver, plan->matrices[C], plan->matrices[factor]));
}

static int64_t whole_number(double value) {
    return value < 0x1p63 ? (int64_t)value : INT64_MAX;
}

int64_t weft_plan_read(const weft_plan *plan, int rank, weft_counter counter) {
    if (rank < 0 || rank >= plan->context.comm.ranks) {
        return -1;
    }
    const Traffic *traffic = &plan->counts.traffic[rank];
    const Element *element = &elements[plan->planned[C].type];
    const int bytes = element->bytes;
    const double products = plan->counts.products[rank];
    switch (counter) {
    case WEFT_COUNTER_FLOPS:
        return whole_number(element->flops * products);
    case WEFT_COUNTER_EXECUTED_FLOPS:
        return whole_number(
            element->flops *
            (products + (plan->sequence.memory ? rank_wasted_products(&plan->sequence, rank) : 0)));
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
