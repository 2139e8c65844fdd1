/* What a dense call would cost on any number of ranks, worked out without MPI or matrices.
 *
 * Describe the operands, plan a call, and read each rank's figures. They are those that the
 * counters of a new context would show after the call, with the CPU back end. The rules at the top
 * of weft.h hold here too; no function is collective. */
#ifndef WEFT_PLAN_H
#define WEFT_PLAN_H

#include "weft.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_plan weft_plan;

/* The most ranks that can be planned for. */
#define WEFT_PLAN_MAX_RANKS (1 << 20)

/* Nodes hold `ranks_per_node` consecutive ranks, which share memory. */
WEFT_API weft_status weft_plan_create(int ranks, int ranks_per_node, weft_plan **plan);
WEFT_API void weft_plan_free(weft_plan *plan);

/* As weft_context_set. The environment sets nothing here, and a rank has one thread at first. Cache
 * sizes are those of this machine. */
WEFT_API weft_status weft_plan_set(weft_plan *plan, weft_option option, int64_t value);

typedef enum { WEFT_OPERAND_A = 0, WEFT_OPERAND_B = 1, WEFT_OPERAND_C = 2 } weft_operand;

/* An operand, as weft_grid_create and weft_matrix_create would make it. */
WEFT_API weft_status weft_plan_operand(weft_plan *plan, weft_operand operand, int grid_rows,
                                       int grid_columns, weft_order order, weft_type type,
                                       const weft_layout *layout);

/* Narrows an operand to a part of itself, as weft_matrix_view does. */
WEFT_API weft_status weft_plan_view(weft_plan *plan, weft_operand operand, int64_t row,
                                    int64_t column, int64_t rows, int64_t columns);

/* Gives an operand a structure, as weft_matrix_view_as does. Narrow it first. */
WEFT_API weft_status weft_plan_view_as(weft_plan *plan, weft_operand operand,
                                       weft_structure structure, weft_triangle triangle);

/* These fail where the call itself would, and then leave no figures. They also refuse a dimension
 * of more than 2^28 blocks or tiles, and a call whose copies, multiplies and local solves, times
 * the ranks, are more than 2^28. */
WEFT_API weft_status weft_plan_multiply(weft_plan *plan, weft_op op_a, weft_op op_b,
                                        weft_scalar alpha);
WEFT_API weft_status weft_plan_update_rank_2k(weft_plan *plan, weft_op op_a, weft_op op_b,
                                              weft_scalar alpha);
WEFT_API weft_status weft_plan_copy(weft_plan *plan, weft_op op, weft_scalar alpha);

/* These work on C in place, with the triangle or the factor that they name. */
WEFT_API weft_status weft_plan_multiply_in_place(weft_plan *plan, weft_side side, weft_op op,
                                                 weft_scalar alpha, weft_operand triangle);
WEFT_API weft_status weft_plan_solve(weft_plan *plan, weft_side side, weft_op op, weft_scalar alpha,
                                     weft_operand triangle);
WEFT_API weft_status weft_plan_apply_solver(weft_plan *plan, weft_solver solver,
                                            weft_operand factor);

/* A rank's counter after the call that was last planned; INT64_MAX if it is larger than that. -1
 * for times, for GEMM_CALLS, and for an unknown rank or counter. */
WEFT_API int64_t weft_plan_read(const weft_plan *plan, int rank, weft_counter counter);

/* Among how many ranks a multiply divides m, n and k. */
WEFT_API void weft_plan_split(const weft_plan *plan, int *m, int *n, int *k);

/* What the planner expects a multiply to take on its model of a core. It serves to compare plans.
 */
WEFT_API double weft_plan_seconds(const weft_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
