/* trsm and trmm, with A on the left. Row 1 is the panel, and 0 and 2 are all before and after it.
 * The columns of B are the right-hand sides, or sides for short. */
#include "base/element.h"
#include "dense/algorithms/algorithms.h"
#include "dense/algorithms/panels.h"
#include "dense/plan/tuning.h"

#include <math.h>

enum { MOST_SLABS = 8 };

typedef struct {
    StepKind kind; /* STEP_TRSM or STEP_TRMM */
    View a, b;
} Triangular;

typedef enum {
    B_STAYS,   /* the panels of A and B travel */
    A_STAYS,   /* B is laid out like A's columns, and partial sums like its rows */
    B_DIVIDED, /* each rank gets whole sides, and all of A */
    SCHEMES
} Scheme;

static void append_in_scheme(Sequence *sequence, const Triangular *call, Scheme scheme);

static Triangular oriented(Triangular call, bool is_lower) {
    return view_is_lower(call.a) == is_lower
               ? call
               : (Triangular){call.kind, view_reversed(call.a), view_reversed(call.b)};
}

/* ---- B stays ---- */

enum { OF_A, OF_B }; /* the rooms */

/* For a lower A:  B1 = A11^-1 B1;  B2 -= A21 B1 */
static void solve_panel(const Panels *p, View a11, View b) {
    const Range sides = view_all(b, COLUMNS);
    panel_fetch(p, OF_A, p->after);
    panel_gather(p, OF_B, sides);
    sequence_append(p->sequence, triangular_step(STEP_TRSM, a11, panel_workplace(p, OF_B, sides)));
    panel_share(p, OF_B, sides);
    panel_update(p, -1, panel_room(p, OF_A), panel_room(p, OF_B), b, sides);
}

/* For an upper A:  B0 += A01 B1;  B1 = A11 B1 */
static void multiply_panel(const Panels *p, View a11, View b) {
    const Range sides = view_all(b, COLUMNS);
    const View home = panel_home(p, OF_B, sides);
    View x = panel_workplace(p, OF_B, sides);
    panel_fetch(p, OF_A, p->before);
    (p->k.begin > 0 ? panel_fetch : panel_gather)(p, OF_B, sides);
    panel_update_before(p, panel_room(p, OF_A), panel_room(p, OF_B), b, sides);
    if (p->k.begin > 0 && !views_are_same(&x, &home)) { /* the group's update needs the room */
        x = sequence_allocate_like(p->sequence, x);
        panel_move(p, panel_kept(p, OF_B, sides), x);
    }
    sequence_append(p->sequence, triangular_step(STEP_TRMM, a11, x));
    panel_move(p, x, home);
}

static bool leave_b(Sequence *sequence, const Triangular *given) {
    const Triangular call = oriented(*given, given->kind == STEP_TRSM);
    const View b = call.b;
    Panels p = panels_of(sequence, b, ROWS, PANELS_SOLVED);
    panels_add_room(&p, call.a, COLUMNS, view_dimension(b, ROWS), b.grid, false);
    panels_add_room(&p, b, ROWS, view_dimension(b, COLUMNS), b.grid, false);
    if (!panels_open(&p, WEFT_ALGORITHM_STATIONARY_C, 1)) {
        return false;
    }
    while (panels_next(&p)) {
        const View x = panel_workplace(&p, OF_B, view_all(b, COLUMNS));
        const View a11 = panel_fetch_block(&p, view_part(call.a, p.k, p.k), x);
        (call.kind == STEP_TRSM ? solve_panel : multiply_panel)(&p, a11, b);
    }
    return true;
}

/* ---- A stays ---- */

/* X and the result lie like A's columns. The ranks in a row of A each have their own sums. */
typedef struct {
    View x, result, sums;
} Beside;

static void add_sums(const Panels *p, View sums, View c) {
    Step step = copy_step(WEFT_OP_N, weft_real(1), sums, weft_real(1), c);
    step.sums = step.is_panel = true;
    if (p->k.begin > 0) {
        sequence_append(p->sequence, step);
    }
}

/* For a lower A, with S for the sums. One rank collects them, and takes the diagonal block.
 *
 *     trsm:  X1 = A11^-1 (X1 + S1);  S2 -= A21 X1
 *     trmm:  R1 = A11 X1 + S1;       S2 += A21 X1 */
static void sum_panel(const Panels *p, const Triangular *call, const Beside *beside, Range sides) {
    const View a11 = view_part(call->a, p->k, p->k);
    const View result = view_part(beside->result, p->k, sides);
    const View sums = view_part(beside->sums, p->k, sides);
    const Dimension rows = view_dimension(a11, ROWS);
    const Dimension columns = view_dimension(a11, COLUMNS);
    const View y = rows.axis.parts == 1 && dimension_has_one_owner(&columns)
                       ? result
                       : sequence_allocate(p->sequence, result,
                                           dimension_on_source(&columns, range_length(p->k)),
                                           dimension_on_source(&rows, range_length(sides)));
    const Step diagonal = triangular_step(call->kind, panel_fetch_block(p, a11, y), y);
    panel_move(p, view_part(beside->x, p->k, sides), y);
    if (call->kind == STEP_TRSM) {
        add_sums(p, sums, y);
        sequence_append(p->sequence, diagonal);
    } else {
        sequence_append(p->sequence, diagonal);
        add_sums(p, sums, y);
    }
    panel_move(p, y, result);
    panel_update(p, call->kind == STEP_TRSM ? -1 : 1, call->a, beside->x, beside->sums, sides);
}

static int layers_of(const Triangular *call) {
    return call->a.dimensions[view_stored(&call->a, COLUMNS)].axis.parts;
}

static weft_algorithm algorithm_of(const Triangular *call, Scheme scheme) {
    return scheme == B_STAYS         ? WEFT_ALGORITHM_STATIONARY_C
           : scheme == B_DIVIDED     ? WEFT_ALGORITHM_LAYERED
           : call->b.op == WEFT_OP_N ? WEFT_ALGORITHM_STATIONARY_A
                                     : WEFT_ALGORITHM_STATIONARY_B;
}

/* Across a network, half of the sides follow one panel behind, so that two owners send at once. */
static bool leave_a(Sequence *sequence, const Triangular *given) {
    const Triangular call = oriented(*given, true);
    const int64_t sides = view_extent(call.b, COLUMNS);
    const Dimension all = dimension_replicated(sides);
    const Dimension rows = view_dimension(call.a, ROWS);
    const Dimension columns = view_dimension(call.a, COLUMNS);
    View model = call.b;
    model.grid = call.a.grid;
    const bool b_lies_right = sequence_lies_right(sequence, call.b, model.grid, columns, all);
    const int copies_of_b = !b_lies_right + (call.kind == STEP_TRMM);
    if (!sequence_can_hold(sequence,
                           sequence_bytes_of(sequence, model, rows, all) +
                               copies_of_b * sequence_bytes_of(sequence, model, columns, all))) {
        return false;
    }
    const int64_t mark = sequence_mark(sequence);
    Beside beside = {.sums = sequence_allocate(sequence, model, rows, all)};
    beside.result = b_lies_right ? call.b : sequence_allocate(sequence, model, columns, all);
    beside.x =
        call.kind == STEP_TRSM ? beside.result : sequence_allocate(sequence, model, columns, all);
    Panels p = panels_of(sequence, call.a, COLUMNS, PANELS_SOLVED_BY_ONE);
    const bool fits = panels_open(&p, algorithm_of(&call, A_STAYS), layers_of(&call));
    if (fits) {
        panel_move(&p, call.b, beside.x);
        sequence_clear(sequence, beside.sums);
        const bool lags = sequence_crosses_network(sequence) && sides >= STAGGERED_SIDES;
        const Range ahead = {0, lags ? round_up(sides / 2, TILE_MULTIPLE) : sides};
        for (Panels behind = p; panels_next(&p); behind = p) {
            sum_panel(&p, &call, &beside, ahead);
            if (lags && p.k.begin > 0) {
                sum_panel(&behind, &call, &beside, (Range){ahead.end, sides});
            }
            if (lags && range_length(p.after) == 0) {
                sum_panel(&p, &call, &beside, (Range){ahead.end, sides});
            }
        }
        panel_move(&p, beside.result, call.b);
    }
    sequence_release(sequence, mark);
    return fits;
}

/* ---- B is divided ---- */

static Dimension divided_sides(const Sequence *sequence, View b) {
    const int ranks = grid_size(&sequence->flat_grid.map);
    return (Dimension){axis_blocked(view_extent(b, COLUMNS), ranks), BY_GRID_COLUMN};
}

static bool divide_b(Sequence *sequence, const Triangular *call) {
    const Dimension rows = {axis_blocked(view_extent(call->b, ROWS), 1), BY_GRID_ROW};
    const Dimension columns = divided_sides(sequence, call->b);
    Triangular divided = *call;
    divided.b.grid = FLAT_GRID;
    if (!sequence_can_hold(sequence, sequence_bytes_of(sequence, divided.b, rows, columns))) {
        return false;
    }
    const int64_t mark = sequence_mark(sequence);
    divided.b = sequence_allocate(sequence, divided.b, rows, columns);
    sequence_note_method(sequence, WEFT_ALGORITHM_LAYERED, 1);
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), call->b, weft_real(0), divided.b));
    append_in_scheme(sequence, &divided, B_STAYS);
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), divided.b, weft_real(0), call->b));
    sequence_release(sequence, mark);
    return true;
}

/* ---- The choice ---- */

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

/* Roughly the time of the busiest rank. Sides that do not fit the memory limit together go in
 * slabs, and a scheme that needs many is left out. */
static double scheme_seconds(const Sequence *sequence, const Triangular *call, Scheme scheme) {
    const View a = call->a;
    const View b = call->b;
    const double order = (double)view_extent(b, ROWS);
    const double sides = (double)view_extent(b, COLUMNS);
    const Dimension all_rows = dimension_replicated(view_extent(b, ROWS));
    const Dimension all_sides = dimension_replicated(view_extent(b, COLUMNS));
    Dimension rows = view_dimension(scheme == A_STAYS ? a : b, ROWS);
    Dimension columns = view_dimension(scheme == A_STAYS ? a : b, COLUMNS);
    /* The shares of A and B that a rank gets, and that of B which it holds aside. */
    double of_a = 0;
    double of_b = 0;
    double aside = 0;
    if (scheme == B_STAYS) {
        of_a = share_fetched(sequence, a, b.grid, rows, all_rows);
        of_b =
            share_fetched(sequence, b, b.grid, all_rows, columns) * !dimension_has_one_owner(&rows);
    } else if (scheme == A_STAYS) {
        of_b = 2 * share_fetched(sequence, b, a.grid, columns, all_sides) +
               largest_share(&rows) * (1 - 1.0 / columns.axis.parts) +
               largest_share(&columns) * (1 - 1.0 / rows.axis.parts);
        aside = largest_share(&rows) + largest_share(&columns);
    } else {
        rows = all_rows;
        columns = divided_sides(sequence, b);
        of_a = share_fetched(sequence, a, FLAT_GRID, all_rows, all_rows);
        of_b = 2 * share_fetched(sequence, b, FLAT_GRID, all_rows, columns);
        aside = largest_share(&columns);
    }
    int slabs = 1;
    const double bytes = aside * order * sides * elements[sequence->operands[C]->type].bytes;
    while (order > MOST_SOLVE_ORDER && slabs <= MOST_SLABS &&
           !sequence_can_hold(sequence, (int64_t)fmin(bytes / slabs, (double)SATURATED))) {
        slabs *= 2;
    }
    /* The diagonal blocks of a divided A are done one after the other. */
    const Axis *chain = scheme == A_STAYS ? &columns.axis : &rows.axis;
    const double width = chain->parts > 1 ? fmax((double)chain->first, LEAST_GROUP_WIDTH) : 0;
    const double serial =
        fmin(width / order, 1) * (scheme == A_STAYS ? 1 : largest_share(&columns));
    const double share = serial + (1 - serial) * largest_share(&rows) * largest_share(&columns);
    const double triangle = order * order / 2;
    return slabs > MOST_SLABS ? INFINITY
                              : panels_seconds(sequence, share * triangle * sides,
                                               slabs * of_a * triangle + of_b * order * sides) +
                                    (scheme == B_STAYS ? 0 : 2 * SECONDS_PER_STEP);
}

/* SCHEMES if the options allow none. */
static Scheme choose_scheme(const Sequence *sequence, const Triangular *call) {
    const int64_t order = view_extent(call->a, ROWS);
    Scheme best = SCHEMES;
    double least = INFINITY;
    for (Scheme scheme = B_STAYS; scheme < SCHEMES; scheme++) {
        const int layers = scheme == A_STAYS ? layers_of(call) : 1;
        if (panels_are_allowed(sequence, call->b, order, algorithm_of(call, scheme), layers) &&
            (scheme != A_STAYS || !sequence_has_copies(sequence, call->a))) {
            const double seconds = scheme_seconds(sequence, call, scheme);
            best = seconds < least ? scheme : best;
            least = fmin(seconds, least);
        }
    }
    return best;
}

static void append_triangular(Sequence *sequence, const Triangular *call) {
    append_in_scheme(sequence, call, choose_scheme(sequence, call));
}

/* Cuts the sides, or else the triangle, until the scheme's temporaries fit. */
static void append_in_scheme(Sequence *sequence, const Triangular *call, Scheme scheme) {
    static bool (*const schemes[])(Sequence *, const Triangular *) = {leave_b, leave_a, divide_b};
    if (sequence->status != WEFT_OK || (scheme < SCHEMES && schemes[scheme](sequence, call))) {
        return;
    }
    const Range rows = view_all(call->b, ROWS);
    const Range sides = view_all(call->b, COLUMNS);
    const bool is_wide = scheme == B_STAYS ? sides.end > rows.end : sides.end > LEAST_GROUP_WIDTH;
    Triangular parts[2] = {*call, *call};
    if (rows.end <= TILE_MULTIPLE && sides.end <= TILE_MULTIPLE) {
        leave_b(sequence, call);
    } else if (rows.end <= TILE_MULTIPLE || (scheme < SCHEMES && is_wide)) {
        const int64_t half = round_up(sides.end / 2, TILE_MULTIPLE / 2);
        parts[0].b = view_part(call->b, rows, (Range){0, half});
        parts[1].b = view_part(call->b, rows, (Range){half, sides.end});
        append_triangular(sequence, &parts[0]);
        append_triangular(sequence, &parts[1]);
    } else {
        const bool solves = call->kind == STEP_TRSM;
        const Triangular whole = oriented(*call, solves);
        const Blocks a = view_split(whole.a, panels_middle(whole.a));
        const View b1 = view_part(whole.b, a.first, sides);
        const View b2 = view_part(whole.b, a.second, sides);
        append_triangular(sequence, &(Triangular){call->kind, a.x11, b1});
        sequence_append(sequence, solves
                                      ? multiply_step(weft_real(-1), a.x21, b1, weft_real(1), b2)
                                      : multiply_step(weft_real(1), a.x12, b2, weft_real(1), b1));
        append_triangular(sequence, &(Triangular){call->kind, a.x22, b2});
    }
}

void append_trmm(Sequence *sequence, View a, View b) {
    append_triangular(sequence, &(Triangular){STEP_TRMM, a, b});
}

void append_trsm(Sequence *sequence, View a, View b) {
    append_triangular(sequence, &(Triangular){STEP_TRSM, a, b});
}
