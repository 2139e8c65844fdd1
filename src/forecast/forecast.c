/* weft_plan.h. The real checks and planners run on a context that has no MPI, and whose one rank is
 * outside every grid and so holds nothing. Counting then stands in for the run. */
#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"
#include "comm/topology.h"
#include "dense/run/rank_2k.h"
#include "dense/run/structured_copy.h"
#include "dense/run/triangular.h"
#include "forecast/rank_counts.h"
#include "solvers/calls.h"
#include "weft_plan.h"

#include <stdlib.h>

struct weft_plan {
    weft_context context;
    weft_grid *grids[OPERANDS];
    weft_matrix *matrices[OPERANDS];

    int split[DIMENSIONS];
    double seconds;
    RankCounts counts;
};

static void forget_figures(weft_plan *plan) {
    rank_counts_clear(&plan->counts);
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
    if (!made || !rank_counts_open(&made->counts, &made->context, ranks)) {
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
        rank_counts_close(&plan->counts);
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

static void note_workspace(weft_plan *plan, const Machine *machine, int64_t bytes) {
    int64_t *peak = &plan->context.meter.counters[WEFT_COUNTER_WORKSPACE_BYTES];
    *peak = larger(*peak, workspace_first_bytes(bytes, machine_buffer_limit(machine)) +
                              (int64_t)sizeof(PlanCache));
}

/* Of several multiplies, the first gives the split. */
static weft_status count_multiply(weft_plan *plan, const Multiply *multiply) {
    for (Index index = M; index < DIMENSIONS && plan->seconds == 0; index++) {
        plan->split[index] = schedule_split(&multiply->plan.schedule, index);
    }
    MultiplyPlan weighed = multiply->plan; /* a small one has no time yet */
    multiply_cost(&multiply->problem, &multiply->machine, &weighed);
    plan->seconds += weighed.seconds;
    return rank_counts_multiply(&plan->counts, multiply);
}

static weft_status forecast_copy(Sequence *sequence, const Copy *copy) {
    return rank_counts_copy(&((weft_plan *)sequence->user)->counts, copy);
}

static weft_status forecast_multiply(Sequence *sequence, const Multiply *multiply) {
    return multiply_only_scales(multiply) ? WEFT_OK : count_multiply(sequence->user, multiply);
}

static void forecast_solve(Sequence *sequence, const LeafSolve *leaf) {
    rank_counts_solve(&((weft_plan *)sequence->user)->counts, leaf);
}

static void forecast_factor(Sequence *sequence, weft_matrix *leaf, int64_t start) {
    (void)start;
    rank_counts_leaf(&((weft_plan *)sequence->user)->counts, leaf,
                     cholesky_products(leaf->layout.rows));
}

static void forecast_invert(Sequence *sequence, const weft_matrix *l, weft_matrix *x,
                            bool is_upper) {
    rank_counts_leaf(&((weft_plan *)sequence->user)->counts, x,
                     invert_products(l->layout.rows, is_upper));
}

static weft_status count_script(weft_plan *plan, Script script) {
    static const Performer forecaster = {forecast_copy, forecast_multiply, forecast_solve,
                                         forecast_factor, forecast_invert};
    Sequence sequence;
    TRY(sequence_rehearse(&sequence, &plan->context, &script));
    const Machine machine = context_machine(&plan->context, script.operand_bytes);
    if (sequence.steps > 0) {
        note_workspace(plan, &machine, sequence.workspace_bytes);
    }
    sequence.user = plan;
    return sequence_perform(&sequence, &forecaster, &script);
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
    if (multiply_only_scales(&multiply)) {
        return WEFT_OK;
    }
    note_workspace(plan, &multiply.machine, multiply.plan.workspace_bytes);
    multiply_note_plan(&plan->context, &multiply.plan);
    return keep_if_complete(plan, count_multiply(plan, &multiply));
}

weft_status weft_plan_update_rank_2k(weft_plan *plan, weft_op op_a, weft_op op_b,
                                     weft_scalar alpha) {
    forget_figures(plan);
    const Multiply first = {.ops = {op_a, op_b},
                            .alpha = alpha,
                            .inputs = {plan->matrices[A], plan->matrices[B]},
                            .c = plan->matrices[C]};
    TRY(rank_2k_check(&plan->context, &first));
    return keep_if_complete(plan, count_script(plan, rank_2k_script(&first)));
}

static weft_status count_copy(weft_plan *plan, weft_op op, weft_scalar alpha) {
    Copy copy = {.op = op, .alpha = alpha, .a = plan->matrices[A], .c = plan->matrices[C]};
    TRY(copy_check(&plan->context, &copy));
    if (copy.a->band.is_partial || copy.c->band.is_partial) {
        return count_script(plan, structured_copy_script(&copy));
    }
    TRY(copy_prepare(&plan->context, &copy));
    if (copy_only_scales(&copy)) {
        return WEFT_OK;
    }
    note_workspace(plan, &copy.machine, boxes_bytes(&copy.plan.boxes));
    context_note_plan(&plan->context, WEFT_ALGORITHM_AUTO, 0, copy_rounds(&copy.plan));
    return rank_counts_copy(&plan->counts, &copy);
}

weft_status weft_plan_copy(weft_plan *plan, weft_op op, weft_scalar alpha) {
    forget_figures(plan);
    return keep_if_complete(plan, count_copy(plan, op, alpha));
}

static weft_status count_triangular(weft_plan *plan, Triangular call, weft_operand triangle) {
    forget_figures(plan);
    TRY(check_operand(triangle));
    call.a = plan->matrices[triangle];
    call.b = plan->matrices[C];
    TRY(triangular_check(&plan->context, &call));
    return keep_if_complete(plan, count_script(plan, triangular_script(&call)));
}

weft_status weft_plan_multiply_in_place(weft_plan *plan, weft_side side, weft_op op,
                                        weft_scalar alpha, weft_operand triangle) {
    return count_triangular(plan, (Triangular){false, side, op, .alpha = alpha}, triangle);
}

weft_status weft_plan_solve(weft_plan *plan, weft_side side, weft_op op, weft_scalar alpha,
                            weft_operand triangle) {
    return count_triangular(plan, (Triangular){true, side, op, .alpha = alpha}, triangle);
}

weft_status weft_plan_apply_solver(weft_plan *plan, weft_solver solver, weft_operand factor) {
    forget_figures(plan);
    TRY(check_operand(factor));
    const SolverCall call = {solver, plan->matrices[C], plan->matrices[factor]};
    TRY(solver_check(&plan->context, &call));
    return keep_if_complete(plan, count_script(plan, solver_script(&call)));
}

static int64_t whole_number(double value) {
    return value < 0x1p63 ? (int64_t)value : INT64_MAX;
}

int64_t weft_plan_read(const weft_plan *plan, int rank, weft_counter counter) {
    if (rank < 0 || rank >= plan->context.comm.ranks) {
        return -1;
    }
    const Traffic *traffic = &plan->counts.traffic[rank];
    const int bytes = plan->matrices[C] ? elements[plan->matrices[C]->type].bytes : 0;
    switch (counter) {
    case WEFT_COUNTER_FLOPS:
        return whole_number(plan->counts.flops[rank].useful);
    case WEFT_COUNTER_EXECUTED_FLOPS:
        return whole_number(plan->counts.flops[rank].executed);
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
