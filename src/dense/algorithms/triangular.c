/* trsm and trmm, block row by block row. For a lower A on the left,
 *
 *     trsm, from the top:     B1 = A11^-1 B1;  B2 -= A21 B1
 *     trmm, from the bottom:  T = B1;  B1 = A11 T;  B2 += A21 T
 *
 * where B1 is the block row and B2 is all below it. The code is written for this case. On the right
 * the "rows" of B are its columns, and an upper op(A) reverses the order. */
#include "base/element.h"
#include "dense/algorithms/algorithms.h"
#include "dense/plan/tuning.h"

#include <math.h>

typedef struct {
    bool solves;
    weft_side side;
    weft_op op;
    weft_scalar alpha;
    View a, b;
} Triangular;

/* A block row, in some of the right-hand sides. */
typedef struct {
    Range rows, sides;
    Range rest; /* the rows of B2 */
    bool is_first;
} TriangularBlock;

/* The dimension of B that A meets. The other one counts the right-hand sides. */
static int row_dimension(const Triangular *call) {
    return call->side == WEFT_LEFT ? ROWS : COLUMNS;
}

static View part_of_b(const Triangular *call, Range rows, Range sides) {
    return call->side == WEFT_LEFT ? view_part(call->b, rows, sides)
                                   : view_part(call->b, sides, rows);
}

static View part_of_a(const Triangular *call, Range rows, Range columns) {
    return (call->side == WEFT_LEFT) == (call->op == WEFT_OP_N) ? view_part(call->a, rows, columns)
                                                                : view_part(call->a, columns, rows);
}

/* C = alpha op(A) X + beta C, with A on the call's side. */
static void update(Sequence *sequence, const Triangular *call, weft_scalar alpha, View a, View x,
                   weft_scalar beta, View c) {
    const Operand side = call->side == WEFT_LEFT ? A : B;
    Step step = {STEP_MULTIPLY, {WEFT_OP_N, WEFT_OP_N}, .alpha = alpha, beta, .views = {x, x, c}};
    step.ops[side] = call->op;
    step.views[side] = a;
    sequence_append(sequence, step);
}

static void multiply_block_row(Sequence *sequence, const Triangular *call,
                               const TriangularBlock *block) {
    const int64_t mark = sequence_mark(sequence);
    const View b1 = part_of_b(call, block->rows, block->sides);
    const View t = sequence_allocate_like(sequence, b1);
    sequence_move(sequence, b1, t);
    sequence_scale(sequence, weft_real(0), b1);
    const Range both = {smaller(block->rows.begin, block->rest.begin),
                        larger(block->rows.end, block->rest.end)};
    update(sequence, call, call->alpha, part_of_a(call, both, block->rows), t, weft_real(1),
           part_of_b(call, both, block->sides));
    sequence_release(sequence, mark);
}

/* A thin block row is not worth spreading, even if only one row of the grid has it: that takes 5 to
 * 8% longer at order 1000. */
static bool is_solved_in_place(const weft_matrix *b1, int d) {
    const Axis *axis = &b1->distribution.dimensions[d].axis;
    return distribution_copies(&b1->distribution) == 1 &&
           (axis->parts == 1 || axis->extent <= smaller(axis->first, THIN_SOLVE_DEPTH));
}

/* Gives all of A11 to the ranks in one row of B's grid, or with WEFT_REPLICATED in all rows. */
static View replicate(Sequence *sequence, View a11, int d, int owner) {
    const int64_t order = view_extent(a11, ROWS);
    const weft_layout layout = {order,
                                order,
                                order,
                                order,
                                .source_row = d == ROWS ? owner : WEFT_REPLICATED,
                                .source_column = d == ROWS ? WEFT_REPLICATED : owner};
    const weft_matrix stored = sequence_matrix(sequence, a11);
    weft_matrix wanted;
    matrix_lay_out(sequence->operands[C]->grid, stored.type, &layout, &wanted);
    if (input_lies_right(&stored.distribution, (const Dimension *[2]){NULL},
                         &wanted.distribution)) {
        return a11;
    }
    const View copy = view_with_band(sequence_allocate(sequence, AS_STORED, &layout), a11.band);
    sequence_move(sequence, a11, copy);
    return copy;
}

/* Room for B1 with an equal share of whole right-hand sides on each rank. */
static View allocate_shares(Sequence *sequence, View b1, int d) {
    const GridForm form = d == ROWS ? AS_ROW : AS_COLUMN;
    const int *shape = sequence->flat_grids[form].map.shape;
    const int64_t rows = view_extent(b1, ROWS);
    const int64_t columns = view_extent(b1, COLUMNS);
    return sequence_allocate(sequence, form,
                             &(weft_layout){rows, columns, divide_up(rows, shape[ROWS]),
                                            .block_columns = divide_up(columns, shape[COLUMNS])});
}

/* By substitution: no block is inverted. Alpha goes with the first step that meets an element. */
static void solve_block_row(Sequence *sequence, const Triangular *call,
                            const TriangularBlock *block) {
    const int d = row_dimension(call);
    const weft_scalar alpha = block->is_first ? call->alpha : weft_real(1);
    const View b1 = part_of_b(call, block->rows, block->sides);
    const weft_matrix stored = sequence_matrix(sequence, b1);
    const bool is_in_place = is_solved_in_place(&stored, d);
    const int owner = is_in_place ? stored.distribution.dimensions[d].axis.source : WEFT_REPLICATED;

    const int64_t mark = sequence_mark(sequence);
    const View x = is_in_place ? b1 : allocate_shares(sequence, b1, d);
    const View a11 = replicate(sequence, part_of_a(call, block->rows, block->rows), d, owner);
    if (!is_in_place) {
        sequence_move(sequence, b1, x);
    }
    sequence_append(
        sequence,
        (Step){STEP_TRSM, {call->op}, call->side, .alpha = alpha, .views = {[A] = a11, [C] = x}});
    if (!is_in_place) {
        sequence_move(sequence, x, b1);
    }
    sequence_release(sequence, mark);

    if (range_length(block->rest) > 0) {
        const View a21 = view_as(sequence, part_of_a(call, block->rest, block->rows), WEFT_GENERAL);
        update(sequence, call, weft_real(-1), a21, b1, alpha,
               part_of_b(call, block->rest, block->sides));
    }
}

/* Roughly the temporaries of a rank, for `depth` rows of `width` right-hand sides. */
static int64_t temporary_bytes(const Sequence *sequence, const Triangular *call, int64_t depth,
                               int64_t width) {
    const weft_matrix b1 =
        sequence_matrix(sequence, part_of_b(call, (Range){0, depth}, (Range){0, width}));
    const double share = (double)divide_up(width, grid_size(b1.distribution.grid));
    const double count = call->solves ? (double)depth * ((double)depth + share)
                                      : distribution_largest_part(&b1.distribution);
    return (int64_t)fmin(elements[b1.type].bytes * count, (double)SATURATED);
}

/* A deep block row keeps the update fast, and a shallow one leaves it more of the work. Every rank
 * gets A11, which should not dwarf its share of B1. */
static int64_t solve_depth(const Sequence *sequence, int64_t order, int64_t sides) {
    if (order <= SOLVE_DEPTH && sides >= 8 * order) { /* a factorisation's panel: 5% faster */
        return order;
    }
    const int64_t share = sides / grid_size(&sequence->operands[C]->grid->map);
    const int64_t most = sequence->context->uses_devices ? DEVICE_DEPTH / 2 : SOLVE_DEPTH;
    const int64_t depth = round_up(smaller(order / 4, share), THIN_SOLVE_DEPTH);
    return smaller(order, larger(smaller(depth, most), THIN_SOLVE_DEPTH));
}

/* Fewer right-hand sides at a time make A travel again, so the depth shrinks first. */
static void fit_into_limit(const Sequence *sequence, const Triangular *call, int64_t *depth,
                           int64_t *width) {
    while (!sequence_can_hold(sequence, temporary_bytes(sequence, call, *depth, *width))) {
        int64_t *halved = *depth > BLAS_DEPTH || *depth >= *width ? depth : width;
        if (tile_halved(*halved) >= *halved) {
            return;
        }
        *halved = tile_halved(*halved);
    }
}

static void append_block_rows(Sequence *sequence, const Triangular *call) {
    const int64_t order = view_extent(call->a, ROWS);
    const int64_t sides = view_extent(call->b, !row_dimension(call));
    if (scalar_is(call->alpha, 0) || order == 0 || sides == 0) {
        sequence_scale(sequence, weft_real(0), call->b);
        return;
    }
    int64_t depth = call->solves ? solve_depth(sequence, order, sides) : order;
    int64_t width = sides;
    fit_into_limit(sequence, call, &depth, &width);
    const int64_t count = divide_up(order, depth);
    const bool is_lower =
        (band_is_lower(&call->a.band) == (call->op == WEFT_OP_N)) == (call->side == WEFT_LEFT);
    for (int64_t start = 0; start < sides && sequence->status == WEFT_OK; start += width) {
        for (int64_t i = 0; i < count && sequence->status == WEFT_OK; i++) {
            const int64_t number = is_lower == call->solves ? i : count - 1 - i;
            const Range rows = {number * depth, smaller((number + 1) * depth, order)};
            const TriangularBlock block = {rows,
                                           {start, smaller(start + width, sides)},
                                           is_lower ? (Range){rows.end, order}
                                                    : (Range){0, rows.begin},
                                           i == 0};
            (call->solves ? solve_block_row : multiply_block_row)(sequence, call, &block);
        }
    }
}

void append_trmm(Sequence *sequence, weft_side side, weft_op op, weft_scalar alpha, View a,
                 View b) {
    append_block_rows(sequence, &(Triangular){false, side, op, alpha, a, b});
}

void append_trsm(Sequence *sequence, weft_side side, weft_op op, weft_scalar alpha, View a,
                 View b) {
    append_block_rows(sequence, &(Triangular){true, side, op, alpha, a, b});
}
