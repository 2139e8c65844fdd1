#include "dense/run/triangular.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/operands.h"
#include "dense/plan/small_plan.h"
#include "dense/plan/tile.h"

#include <inttypes.h>
#include <math.h>

/* The dimension of B that A meets. The lines along the other have nothing to do with each other. */
static int met_dimension(const Triangular *call) {
    return call->side == WEFT_LEFT ? ROWS : COLUMNS;
}

weft_status triangular_check(const weft_context *context, const Triangular *call) {
    const weft_matrix *a = call->a;
    const weft_matrix *b = call->b;
    TRY(operands_check_pair(context, "A", call->op, a, "B", b));
    if (call->side != WEFT_LEFT && call->side != WEFT_RIGHT) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the side is %d, not WEFT_LEFT or WEFT_RIGHT",
                    (int)call->side);
    }
    if (!a->band.is_partial || matrix_has_mirror(a) || b->band.is_partial) {
        return FAIL(WEFT_ERROR_ARGUMENT, "A must be triangular and B general, not %s and %s",
                    weft_structure_name(a->structure), weft_structure_name(b->structure));
    }
    const int64_t order = matrix_extent(b, met_dimension(call));
    if (a->layout.rows != order || a->layout.columns != order) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the shapes do not fit: A is %" PRId64 " x %" PRId64
                    ", and stands on the %s of B, which is %" PRId64 " x %" PRId64,
                    a->layout.rows, a->layout.columns, call->side == WEFT_LEFT ? "left" : "right",
                    b->layout.rows, b->layout.columns);
    }
    return operands_check_scalars(b->type, call->alpha, weft_real(0));
}

/* Some of the lines that A meets, in some of the others. */
typedef struct {
    Range own, across;
    Range reached; /* the other lines that A makes of them */
    bool is_first;
} Slab;

/* Whether a line of B goes into the later ones, and not the earlier. */
static bool reaches_on(const Triangular *call) {
    return (band_is_lower(&call->a->band) == (call->op == WEFT_OP_N)) == (call->side == WEFT_LEFT);
}

static weft_matrix part_of(const weft_matrix *matrix, bool is_by_rows, Range along, Range across) {
    const Range rows = is_by_rows ? along : across;
    const Range columns = is_by_rows ? across : along;
    return matrix_part(matrix, rows.begin, columns.begin, range_length(rows),
                       range_length(columns));
}

static weft_matrix lines_of_b(const Triangular *call, const Slab *slab, Range lines) {
    return part_of(call->b, call->side == WEFT_LEFT, lines, slab->across);
}

/* The part of A that makes some lines of the slab's own. */
static weft_matrix factor_of(const Triangular *call, const Slab *slab, Range lines) {
    return part_of(call->a, (call->side == WEFT_LEFT) == (call->op == WEFT_OP_N), lines, slab->own);
}

static weft_status apply(Sequence *sequence, const Triangular *call, weft_scalar alpha,
                         const weft_matrix *factor, const weft_matrix *x, weft_scalar beta,
                         weft_matrix *result) {
    const Operand side = call->side == WEFT_LEFT ? A : B;
    Multiply multiply = {{WEFT_OP_N, WEFT_OP_N}, alpha, beta, {x, x}, .c = result};
    multiply.ops[side] = call->op;
    multiply.inputs[side] = factor;
    return sequence_multiply(sequence, multiply);
}

/* The lines that it reaches have had their turn, and only collect sums. */
static weft_status multiply_slab(Sequence *sequence, const Triangular *call, const Slab *slab) {
    weft_matrix own = lines_of_b(call, slab, slab->own);
    weft_matrix aside = sequence_borrow_like(sequence, &own);
    TRY(sequence_move(sequence, &own, &aside));
    TRY(sequence_clear(sequence, &own));
    const Range lines = {smaller(slab->own.begin, slab->reached.begin),
                         larger(slab->own.end, slab->reached.end)};
    const weft_matrix factor = factor_of(call, slab, lines);
    weft_matrix result = lines_of_b(call, slab, lines);
    return apply(sequence, call, call->alpha, &factor, &aside, weft_real(1), &result);
}

/* A thin slab is not worth spreading, even if only one row or column of the grid has it. */
static bool is_solved_in_place(const weft_matrix *slab, int met) {
    const Axis *axis = &slab->distribution.dimensions[met].axis;
    return distribution_copies(&slab->distribution) == 1 &&
           (axis->parts == 1 || axis->extent <= smaller(axis->first, THIN_SOLVE_DEPTH));
}

/* For each rank of the slab's grid; with `owner`, for those of one row or column of it. Unless they
 * have the triangle, a copy takes its place. */
static weft_status fetch_triangle(Sequence *sequence, const weft_matrix *slab, int met, int owner,
                                  weft_matrix *triangle) {
    const weft_matrix stored = *triangle;
    const int64_t order = stored.layout.rows;
    const weft_layout layout = {order,
                                order,
                                order,
                                order,
                                .source_row = met == ROWS ? owner : WEFT_REPLICATED,
                                .source_column = met == ROWS ? WEFT_REPLICATED : owner};
    weft_matrix wanted;
    matrix_lay_out(slab->grid, slab->type, &layout, &wanted);
    if (input_lies_right(&stored.distribution, (const Dimension *[2]){NULL},
                         &wanted.distribution)) {
        return WEFT_OK;
    }
    *triangle = sequence_borrow(sequence, slab->grid, slab->type, &layout);
    triangle->band = stored.band;
    return sequence_move(sequence, &stored, triangle);
}

/* Every rank of the slab's grid gets an equal share of whole lines. `line` is those in a row. */
static weft_matrix borrow_shares(Sequence *sequence, const weft_matrix *slab, int met,
                                 weft_grid *line) {
    grid_line_up(slab->grid, !met, line);
    const int *shape = line->map.shape;
    const weft_layout layout = {slab->layout.rows, slab->layout.columns,
                                divide_up(slab->layout.rows, shape[ROWS]),
                                .block_columns = divide_up(slab->layout.columns, shape[COLUMNS])};
    return sequence_borrow(sequence, line, slab->type, &layout);
}

/* By substitution: no block is inverted. */
static weft_status solve_slab(Sequence *sequence, const Triangular *call, const Slab *slab) {
    const int met = met_dimension(call);
    const weft_scalar alpha = slab->is_first ? call->alpha : weft_real(1);
    weft_matrix own = lines_of_b(call, slab, slab->own);
    const int64_t held = sequence->budget.held_bytes;
    const bool is_in_place = is_solved_in_place(&own, met);
    const int owner = is_in_place ? own.distribution.dimensions[met].axis.source : WEFT_REPLICATED;
    weft_grid line;
    weft_matrix x = is_in_place ? own : borrow_shares(sequence, &own, met, &line);
    weft_matrix triangle = factor_of(call, slab, slab->own);
    TRY(fetch_triangle(sequence, &own, met, owner, &triangle));
    TRY(is_in_place ? WEFT_OK : sequence_move(sequence, &own, &x));
    sequence_solve(sequence, &(LeafSolve){call->side, call->op, alpha, &triangle, &x});
    TRY(is_in_place ? WEFT_OK : sequence_move(sequence, &x, &own));
    sequence_release(sequence, held);
    if (range_length(slab->reached) == 0) {
        return WEFT_OK;
    }
    weft_matrix factor = factor_of(call, slab, slab->reached);
    factor = matrix_as(&factor, WEFT_GENERAL);
    weft_matrix rest = lines_of_b(call, slab, slab->reached);
    return apply(sequence, call, weft_real(-1), &factor, &own, alpha, &rest);
}

/* Roughly what a rank holds aside for slabs of some depth and width. */
static double held_bytes(const Triangular *call, int64_t depth, int64_t width) {
    const weft_matrix slab = lines_of_b(call, &(Slab){.across = {0, width}}, (Range){0, depth});
    const double share = (double)divide_up(width, grid_size(slab.distribution.grid));
    return elements[slab.type].bytes * (call->solves
                                            ? (double)depth * ((double)depth + share)
                                            : distribution_largest_part(&slab.distribution));
}

static int64_t best_depth(const Sequence *sequence, const Triangular *call) {
    const int64_t order = call->a->layout.rows;
    if (!call->solves) {
        return order;
    }
    /* A deep slab keeps the multiply fast, and a shallow one leaves it more of the work. Every rank
     * gets the slab's triangle, which should not dwarf its share of the slab. */
    const int64_t lines = matrix_extent(call->b, !met_dimension(call));
    if (order <= SOLVE_DEPTH && lines >= 8 * order) { /* a panel, as a factorisation has them */
        return order;
    }
    const int64_t share = lines / grid_size(call->b->distribution.grid);
    const int64_t most = sequence->context->uses_devices ? DEVICE_DEPTH / 2 : SOLVE_DEPTH;
    const int64_t depth = round_up(smaller(order / 4, share), THIN_SOLVE_DEPTH);
    return smaller(order, larger(smaller(depth, most), THIN_SOLVE_DEPTH));
}

/* Narrower slabs fetch A again, so they come last. */
static void choose_slabs(const Sequence *sequence, const Triangular *call, int64_t *depth,
                         int64_t *width) {
    *depth = best_depth(sequence, call);
    *width = matrix_extent(call->b, !met_dimension(call));
    while (!sequence_can_hold(sequence,
                              (int64_t)fmin(held_bytes(call, *depth, *width), (double)SATURATED))) {
        int64_t *halved = *depth > BLAS_DEPTH || *depth >= *width ? depth : width;
        if (tile_halved(*halved) >= *halved) {
            return;
        }
        *halved = tile_halved(*halved);
    }
}

weft_status triangular_run(Sequence *sequence, const Triangular *call) {
    const int64_t order = call->a->layout.rows;
    const int64_t lines = matrix_extent(call->b, !met_dimension(call));
    if (scalar_is(call->alpha, 0) || order == 0 || lines == 0) {
        return sequence_clear(sequence, call->b);
    }
    const int64_t held = sequence->budget.held_bytes;
    int64_t depth = 0;
    int64_t width = 0;
    choose_slabs(sequence, call, &depth, &width);
    const int64_t slabs = divide_up(order, depth);
    for (int64_t start = 0; start < lines; start += width) {
        for (int64_t turn = 0; turn < slabs; turn++) {
            const int64_t number = reaches_on(call) == call->solves ? turn : slabs - 1 - turn;
            const Range own = {number * depth, smaller((number + 1) * depth, order)};
            const Slab slab = {own,
                               {start, smaller(start + width, lines)},
                               reaches_on(call) ? (Range){own.end, order} : (Range){0, own.begin},
                               turn == 0};
            TRY(call->solves ? solve_slab(sequence, call, &slab)
                             : multiply_slab(sequence, call, &slab));
            sequence_release(sequence, held);
        }
    }
    return WEFT_OK;
}

static weft_status run(Sequence *sequence, const void *call) {
    return triangular_run(sequence, call);
}

Script triangular_script(const Triangular *call) {
    return (Script){run, call, matrix_smallest_bytes(call->a) + matrix_smallest_bytes(call->b)};
}

static weft_status check_and_run(weft_context *context, const Triangular *call) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    const weft_status status = triangular_check(context, call);
    if (status != WEFT_OK) {
        return context_cross_check(context, status, 0);
    }
    uint64_t hash = context_signature(context);
    hash = hash_add(hash_add(hash, (int64_t)matrix_signature(call->a)), call->op);
    hash = hash_add(hash_add(hash, (int64_t)matrix_signature(call->b)), call->side);
    const Script script = triangular_script(call);
    return sequence_run(context, operands_hash_scalars(hash, call->alpha, weft_real(call->solves)),
                        &script);
}

weft_status weft_multiply_in_place(weft_context *context, weft_side side, weft_op op,
                                   weft_scalar alpha, const weft_matrix *a, weft_matrix *b) {
    return check_and_run(context, &(Triangular){false, side, op, alpha, a, b});
}

weft_status weft_solve(weft_context *context, weft_side side, weft_op op, weft_scalar alpha,
                       const weft_matrix *a, weft_matrix *b) {
    return check_and_run(context, &(Triangular){true, side, op, alpha, a, b});
}
