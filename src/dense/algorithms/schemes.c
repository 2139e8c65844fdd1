#include "dense/algorithms/schemes.h"

#include "base/element.h"
#include "dense/algorithms/panels.h"
#include "dense/plan/tuning.h"

#include <math.h>

enum { MOST_SLABS = 8 };

int scheme_layers(const Triangular *call) {
    return call->a.dimensions[view_stored(&call->a, COLUMNS)].axis.parts;
}

weft_algorithm scheme_algorithm(const Triangular *call, Scheme scheme) {
    return scheme == B_STAYS         ? WEFT_ALGORITHM_STATIONARY_C
           : scheme == B_DIVIDED     ? WEFT_ALGORITHM_LAYERED
           : call->b.op == WEFT_OP_N ? WEFT_ALGORITHM_STATIONARY_A
                                     : WEFT_ALGORITHM_STATIONARY_B;
}

Dimension scheme_divided_sides(const Sequence *sequence, View b) {
    const int ranks = grid_size(&sequence->flat_grid.map);
    return (Dimension){axis_blocked(view_extent(b, COLUMNS), ranks), BY_GRID_COLUMN};
}

/* The share of a dimension that its busiest owner has. */
static double largest_share(const Dimension *dimension) {
    return (double)axis_largest_count(&dimension->axis) / (double)dimension->axis.extent;
}

/* Of a matrix that is wanted with some dimensions, the elements that the busiest rank gets from
 * others, as a share of all. */
static double share_fetched(const Sequence *sequence, View view, int grid, Dimension rows,
                            Dimension columns) {
    if (sequence_lies_right(sequence, view, grid, rows, columns)) {
        return 0;
    }
    double own = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension held = view_dimension(view, d);
        const Dimension *wanted = d == ROWS ? &rows : &columns;
        const bool is_alike =
            held.mapping == wanted->mapping && axis_equal(&held.axis, &wanted->axis);
        own /= is_alike ? 1 : held.axis.parts;
    }
    return largest_share(&rows) * largest_share(&columns) * (1 - own);
}

/* What the busiest rank has to do in a scheme, as shares of a whole matrix. */
typedef struct {
    Dimension rows, columns; /* that distribute the products */
    double of_a, of_b;       /* which it gets */
    double aside;            /* of B, which it holds */
} Shares;

/* A panel that has several owners costs its diagonal block, and a rank that collects it also gets
 * their parts of X. Diagonal blocks with different owners are done one after the other, and this
 * gives their share of the products. */
static double add_panels(Sequence *sequence, View view, int d, PanelKind kind, Shares *shares) {
    const Dimension chain = view_dimension(view, d);
    if (dimension_has_one_owner(&chain)) {
        return 0;
    }
    const Panels panels = panels_of(sequence, view, d, kind);
    const double diagonal = (double)panels.width / (double)chain.axis.extent;
    if (!panels.follows_blocks) {
        shares->of_a += fmin(diagonal, 1) * (1 - 1.0 / chain.axis.parts);
        shares->of_b += kind == PANELS_SOLVED_BY_ONE;
    }
    return fmin(fmax((double)chain.axis.first, LEAST_GROUP_WIDTH) / (double)chain.axis.extent, 1);
}

static Shares shares_in(const Sequence *sequence, const Triangular *call, Scheme scheme) {
    const View a = call->a;
    const View b = call->b;
    const Dimension all_rows = dimension_replicated(view_extent(b, ROWS));
    const Dimension all_sides = dimension_replicated(view_extent(b, COLUMNS));
    const Dimension rows = view_dimension(scheme == A_STAYS ? a : b, ROWS);
    const Dimension columns = scheme == B_DIVIDED
                                  ? scheme_divided_sides(sequence, b)
                                  : view_dimension(scheme == A_STAYS ? a : b, COLUMNS);
    if (scheme == B_STAYS) {
        const Dimension terms = dimension_has_one_owner(&columns)
                                    ? dimension_on_source(&columns, all_rows.axis.extent)
                                    : all_rows;
        return (Shares){rows, columns, share_fetched(sequence, a, b.grid, rows, terms),
                        .of_b = share_fetched(sequence, b, b.grid, all_rows, columns) *
                                !dimension_has_one_owner(&rows)};
    }
    if (scheme == B_DIVIDED) {
        return (Shares){
            all_rows, columns, share_fetched(sequence, a, FLAT_GRID, all_rows, all_rows),
            (call->is_potrs ? 1 : 2) * share_fetched(sequence, b, FLAT_GRID, all_rows, columns),
            largest_share(&columns)};
    }
    const bool has_sums = columns.axis.parts > 1;
    return (Shares){rows, columns, 0,
                    2 * share_fetched(sequence, b, a.grid, has_sums ? columns : rows, all_sides) +
                        largest_share(&rows) * (1 - 1.0 / columns.axis.parts) +
                        largest_share(&columns) * (1 - 1.0 / rows.axis.parts),
                    largest_share(&rows) + has_sums * largest_share(&columns)};
}

/* Roughly the time of the busiest rank. Sides that do not fit the memory limit together go in
 * slabs, and a scheme that needs many is left out. */
static double scheme_seconds(Sequence *sequence, const Triangular *call, Scheme scheme) {
    const double order = (double)view_extent(call->b, ROWS);
    const double sides = (double)view_extent(call->b, COLUMNS);
    Shares shares = shares_in(sequence, call, scheme);
    const double own_columns = largest_share(&shares.columns);
    double serial = 0;
    if (scheme == B_STAYS) {
        serial = add_panels(sequence, call->b, ROWS, PANELS_SOLVED, &shares) * own_columns;
    } else if (scheme == A_STAYS && call->kind == STEP_TRSM && shares.columns.axis.parts > 1) {
        serial = add_panels(sequence, call->a, COLUMNS, PANELS_SOLVED_BY_ONE, &shares);
    } else if (scheme == A_STAYS && call->kind == STEP_TRSM) {
        const Range like_b = {0, smaller(view_extent(call->b, COLUMNS), (int64_t)order)};
        serial = add_panels(sequence, view_part(call->a, view_all(call->a, ROWS), like_b), ROWS,
                            PANELS_SOLVED, &shares);
    }
    int slabs = 1;
    const double bytes = shares.aside * order * sides * elements[sequence->operands[C]->type].bytes;
    while (order > MOST_SOLVE_ORDER && slabs <= MOST_SLABS &&
           !sequence_can_hold(sequence, (int64_t)fmin(bytes / slabs, (double)SATURATED))) {
        slabs *= 2;
    }
    const double share = serial + (1 - serial) * largest_share(&shares.rows) * own_columns;
    const double triangle = order * order / 2;
    const double fetched = slabs * shares.of_a * triangle + shares.of_b * order * sides;
    return slabs > MOST_SLABS ? INFINITY
                              : panels_seconds(sequence, share * triangle * sides, fetched) +
                                    (scheme == B_STAYS ? 0 : 2 * SECONDS_PER_STEP);
}

Scheme scheme_choose(Sequence *sequence, const Triangular *call) {
    const int64_t order = view_extent(call->a, ROWS);
    Scheme best = SCHEMES;
    double least = INFINITY;
    for (Scheme scheme = B_STAYS; scheme < SCHEMES; scheme++) {
        const int layers = scheme == A_STAYS ? scheme_layers(call) : 1;
        if (panels_are_allowed(sequence, call->b, order, scheme_algorithm(call, scheme), layers) &&
            (scheme != A_STAYS || !sequence_has_copies(sequence, call->a))) {
            const double seconds = scheme_seconds(sequence, call, scheme);
            best = seconds < least ? scheme : best;
            least = fmin(seconds, least);
        }
    }
    return best;
}
