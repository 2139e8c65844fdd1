/* trsm and trmm, with A on the left. Row 1 is the panel, and 0 and 2 are all before and after it.
 * The columns of B are the right-hand sides, or sides for short. */
#include "dense/algorithms/algorithms.h"
#include "dense/algorithms/panels.h"
#include "dense/algorithms/schemes.h"
#include "dense/plan/tuning.h"

static void append_in_scheme(Sequence *sequence, const Triangular *call, Scheme scheme);

static Triangular oriented(Triangular call, bool is_lower) {
    return view_is_lower(call.a) == is_lower
               ? call
               : (Triangular){call.kind, view_reversed(call.a), .b = view_reversed(call.b)};
}

/* ---- B stays ---- */

enum { OF_A, OF_B }; /* the rooms */

/* For a lower A:  B1 = A11^-1 B1;  B2 -= A21 B1 */
static void solve_panel(const Panels *p, View a11, View b) {
    const Range sides = view_all(b, COLUMNS);
    panel_fetch(p, OF_A, p->after);
    panel_gather(p, OF_B, sides);
    sequence_append(p->sequence, triangular_step(STEP_TRSM, a11, panel_workplace(p, OF_B, sides)));
    panel_share_with_users(p, OF_B, sides);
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
        const Range updated = call.kind == STEP_TRSM ? p.after : p.before;
        panel_note_update(&p, view_part(b, updated, view_all(b, COLUMNS)));
        const View x = panel_workplace(&p, OF_B, view_all(b, COLUMNS));
        const View a11 = panel_fetch_block(&p, view_part(call.a, p.k, p.k), x);
        (call.kind == STEP_TRSM ? solve_panel : multiply_panel)(&p, a11, b);
    }
    return true;
}

/* The same for a copy of B with other dimensions, which goes back in the end. */
static bool move_b(Sequence *sequence, const Triangular *call, Scheme scheme, int grid,
                   Dimension rows, Dimension columns) {
    Triangular moved = {call->kind, call->a, .b = call->b};
    moved.b.grid = grid;
    if (!sequence_can_hold(sequence, sequence_bytes_of(sequence, moved.b, rows, columns))) {
        return false;
    }
    const int64_t mark = sequence_mark(sequence);
    moved.b = sequence_allocate(sequence, moved.b, rows, columns);
    sequence_note_method(sequence, scheme_algorithm(call, scheme), 1);
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), call->b, weft_real(0), moved.b));
    append_in_scheme(sequence, &moved, B_STAYS);
    if (call->is_potrs) {
        moved.a = view_adjoint(moved.a);
        append_in_scheme(sequence, &moved, B_STAYS);
    }
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), moved.b, weft_real(0), call->b));
    sequence_release(sequence, mark);
    return true;
}

/* ---- A stays ---- */

/* For a lower A. X lies like A's columns, and the ranks in a row of A each have their own sums S.
 * One rank collects them, and takes the diagonal block:
 *
 *     X1 = A11^-1 (X1 + S1);  S2 -= A21 X1 */
static void solve_with_sums(const Panels *p, View a, View x, View sums, Range sides) {
    const View a11 = view_part(a, p->k, p->k);
    const View x1 = view_part(x, p->k, sides);
    const Dimension rows = view_dimension(a11, ROWS);
    const Dimension columns = view_dimension(a11, COLUMNS);
    const View y =
        rows.axis.parts == 1 && dimension_has_one_owner(&columns)
            ? x1
            : sequence_allocate(p->sequence, x1, dimension_on_source(&columns, range_length(p->k)),
                                dimension_on_source(&rows, range_length(sides)));
    const Step solve = triangular_step(STEP_TRSM, panel_fetch_block(p, a11, y), y);
    panel_move(p, x1, y);
    if (p->k.begin > 0) {
        Step add =
            copy_step(WEFT_OP_N, weft_real(1), view_part(sums, p->k, sides), weft_real(1), y);
        add.sums = add.is_panel = true;
        sequence_append(p->sequence, add);
    }
    sequence_append(p->sequence, solve);
    panel_move(p, y, x1);
    panel_update(p, -1, a, x, sums, sides);
}

static void move_rows(const Panels *p, View source, View target, Range rows) {
    const Range sides = view_all(source, COLUMNS);
    panel_move(p, view_part(source, rows, sides), view_part(target, rows, sides));
}

/* Half of the sides follow one panel behind, so that two owners send at once. B comes and goes in
 * panels too, which arithmetic can hide. */
static void solve_staggered(Panels *p, const Triangular *call, View x, View sums) {
    const int64_t sides = view_extent(x, COLUMNS);
    const Range ahead = {0, round_up(sides / 2, TILE_MULTIPLE)};
    const Range rest = {ahead.end, sides};
    Range solved = {0, 0};
    for (Panels behind = *p; panels_next(p); behind = *p) {
        move_rows(p, call->b, x, p->k);
        solve_with_sums(p, call->a, x, sums, ahead);
        move_rows(p, x, call->b, solved);
        if (p->k.begin > 0) {
            solve_with_sums(&behind, call->a, x, sums, rest);
        }
        solved = behind.k;
        if (range_length(p->after) == 0) {
            solve_with_sums(p, call->a, x, sums, rest);
            move_rows(p, x, call->b, (Range){solved.begin, p->k.end});
        }
    }
}

static bool solve_beside_a(Sequence *sequence, const Triangular *given) {
    const Triangular call = oriented(*given, true);
    const int64_t sides = view_extent(call.b, COLUMNS);
    const Dimension all = dimension_replicated(sides);
    const Dimension rows = view_dimension(call.a, ROWS);
    const Dimension columns = view_dimension(call.a, COLUMNS);
    View model = call.b;
    model.grid = call.a.grid;
    const bool b_lies_right = sequence_lies_right(sequence, call.b, model.grid, columns, all);
    const int64_t x_bytes = b_lies_right ? 0 : sequence_bytes_of(sequence, model, columns, all);
    if (!sequence_can_hold(sequence, sequence_bytes_of(sequence, model, rows, all) + x_bytes)) {
        return false;
    }
    const int64_t mark = sequence_mark(sequence);
    const View sums = sequence_allocate(sequence, model, rows, all);
    const View x = b_lies_right ? call.b : sequence_allocate(sequence, model, columns, all);
    Panels p = panels_of(sequence, call.a, COLUMNS, PANELS_SOLVED_BY_ONE);
    const bool fits = panels_open(&p, scheme_algorithm(&call, A_STAYS), scheme_layers(&call));
    if (fits) {
        sequence_clear(sequence, sums);
    }
    if (fits && sequence_crosses_network(sequence) && sides >= STAGGERED_SIDES) {
        solve_staggered(&p, &call, x, sums);
    } else if (fits) {
        panel_move(&p, call.b, x);
        while (panels_next(&p)) {
            solve_with_sums(&p, call.a, x, sums, (Range){0, sides});
        }
        panel_move(&p, x, call.b);
    }
    sequence_release(sequence, mark);
    return fits;
}

/* No row of a product waits for another, so it needs no panels:  X = B;  B = A X */
static bool multiply_copy(Sequence *sequence, const Triangular *call) {
    if (!sequence_can_hold_like(sequence, call->b)) {
        return false;
    }
    const int64_t mark = sequence_mark(sequence);
    const View x = sequence_allocate_like(sequence, call->b);
    sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), call->b, weft_real(0), x));
    sequence_append(sequence, multiply_step(weft_real(1), call->a, x, weft_real(0), call->b));
    sequence_release(sequence, mark);
    return true;
}

/* If each rank has whole rows of A, there are no partial sums, and B only has to lie like those. */
static bool leave_a(Sequence *sequence, const Triangular *call) {
    const Dimension rows = view_dimension(call->a, ROWS);
    const Dimension columns = view_dimension(call->a, COLUMNS);
    return call->kind == STEP_TRMM ? multiply_copy(sequence, call)
           : columns.axis.parts > 1
               ? solve_beside_a(sequence, call)
               : move_b(sequence, call, A_STAYS, call->a.grid, rows,
                        dimension_on_source(&columns, view_extent(call->b, COLUMNS)));
}

/* ---- B is divided ---- */

static bool divide_b(Sequence *sequence, const Triangular *call) {
    const Dimension rows = {axis_blocked(view_extent(call->b, ROWS), 1), BY_GRID_ROW};
    return move_b(sequence, call, B_DIVIDED, FLAT_GRID, rows,
                  scheme_divided_sides(sequence, call->b));
}

/* ---- Any scheme ---- */

static void append_triangular(Sequence *sequence, const Triangular *call) {
    append_in_scheme(sequence, call, scheme_choose(sequence, call));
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
        append_triangular(sequence, &(Triangular){call->kind, a.x11, .b = b1});
        sequence_append(sequence, solves
                                      ? multiply_step(weft_real(-1), a.x21, b1, weft_real(1), b2)
                                      : multiply_step(weft_real(1), a.x12, b2, weft_real(1), b1));
        append_triangular(sequence, &(Triangular){call->kind, a.x22, .b = b2});
    }
}

void append_trmm(Sequence *sequence, View a, View b) {
    append_triangular(sequence, &(Triangular){STEP_TRMM, a, .b = b});
}

void append_trsm(Sequence *sequence, View a, View b) {
    append_triangular(sequence, &(Triangular){STEP_TRSM, a, .b = b});
}

void append_potrs(Sequence *sequence, View factor, View b) {
    const Triangular first = {STEP_TRSM, view_adjoint(view_upper(factor)), b, .is_potrs = true};
    if (scheme_choose(sequence, &first) != B_DIVIDED || !divide_b(sequence, &first)) {
        append_trsm(sequence, first.a, b);
        append_trsm(sequence, view_upper(factor), b);
    }
}
