/* C = alpha op(A) op(B) + alpha op(B) op(A) + beta C. With an op of C, the second alpha is
 * conjugated. */
#include "base/element.h"
#include "dense/algorithms/algorithms.h"
#include "dense/algorithms/panels.h"
#include "dense/plan/candidates.h"
#include "dense/plan/tuning.h"

static Step second_of(Step first) {
    Step second = first;
    second.views[A] = first.views[B];
    second.views[B] = first.views[A];
    second.alpha.imaginary *= first.ops[A] == WEFT_OP_C || first.ops[B] == WEFT_OP_C ? -1 : 1;
    second.beta = weft_real(1);
    return second;
}

/* A dimension that lies whole on the ranks that own some of another. */
static Dimension terms_beside(const Dimension *other, int64_t extent) {
    return other->axis.parts > 1 && dimension_has_one_owner(other)
               ? dimension_on_source(other, extent)
               : dimension_replicated(extent);
}

/* The op that transposes, or N unless just one does. */
static weft_op transposing_op(Step step) {
    return step.ops[A] == WEFT_OP_N   ? step.ops[B]
           : step.ops[B] == WEFT_OP_N ? step.ops[A]
                                      : WEFT_OP_N;
}

static View half_of(View panel, Operand input, int half) {
    Range *terms = &panel.ranges[input == A ? COLUMNS : ROWS];
    const int64_t k = range_length(*terms) / 2;
    *terms = (Range){half * k, (half + 1) * k};
    return panel;
}

/* On a single row or column of ranks, each gets all of one panel. The other is its transpose, so it
 * need not travel too, which saves a third of the bytes. */
static void fill_panels(Sequence *sequence, Step first, const View panels[2]) {
    const Step products[2] = {first, second_of(first)};
    const Operand early = view_dimension(panels[B], COLUMNS).axis.parts == 1 ? B : A;
    const Operand late = early == A ? B : A;
    const bool is_whole = early == B || view_dimension(panels[A], ROWS).axis.parts == 1;
    const weft_op op = is_whole ? transposing_op(first) : WEFT_OP_N;
    for (int i = 0; i < 2; i++) {
        sequence_append(sequence,
                        copy_step(first.ops[early], weft_real(1), products[i].views[early],
                                  weft_real(0), half_of(panels[early], early, i)));
    }
    for (int i = 0; i < 2; i++) {
        const View source =
            op == WEFT_OP_N ? products[i].views[late] : half_of(panels[early], early, !i);
        sequence_append(sequence,
                        copy_step(op == WEFT_OP_N ? first.ops[late] : op, products[i].alpha, source,
                                  weft_real(0), half_of(panels[late], late, i)));
    }
}

/* C = [op(A) op(B)] [alpha op(B); alpha op(A)] + beta C, with both panels on the ranks whose part
 * of C needs them. Shallow products spend their time on C, and this passes over it once: at order
 * 2000, the other ways take 3 times as long for k = 16, and 1.4 times for k = 64. */
static bool try_joined(Sequence *sequence, Step first, int64_t k) {
    const weft_context *context = sequence->context;
    const View c = first.views[C];
    if (2 * k > smaller(BLAS_DEPTH, view_extent(c, ROWS)) ||
        context->algorithm != WEFT_ALGORITHM_AUTO || context->layers != 0) {
        return false;
    }
    const Dimension rows = view_dimension(c, ROWS);
    const Dimension columns = view_dimension(c, COLUMNS);
    const Dimension panels[2][2] = {
        [A] = {rows, terms_beside(&columns, 2 * k)}, [B] = {terms_beside(&rows, 2 * k), columns}};
    if (!sequence_can_hold(sequence,
                           sequence_bytes_of(sequence, c, rows, panels[A][COLUMNS]) +
                               sequence_bytes_of(sequence, c, panels[B][ROWS], columns))) {
        return false;
    }
    Step joined = {
        STEP_MULTIPLY, {WEFT_OP_N, WEFT_OP_N}, .alpha = weft_real(1), first.beta, .views[C] = c};
    for (Operand input = A; input <= B; input++) {
        joined.views[input] =
            sequence_allocate(sequence, c, panels[input][ROWS], panels[input][COLUMNS]);
    }
    fill_panels(sequence, first, joined.views);
    sequence_append(sequence, joined);
    return true;
}

/* Whether each rank has all rows of op(A) and op(B)^T, for its own share of the terms. */
static bool only_terms_are_split(const Sequence *sequence, Step first) {
    const View a = view_op(first.ops[A], first.views[A]);
    const View b = view_op(first.ops[A], first.views[B]);
    const Dimension rows = view_dimension(a, ROWS);
    const Dimension terms = view_dimension(a, COLUMNS);
    return transposing_op(first) != WEFT_OP_N && rows.axis.parts == 1 &&
           axis_is_balanced(&terms.axis) && sequence_lies_right(sequence, b, a.grid, rows, terms);
}

/* S = a rank's own terms of both products, for these rows and columns of C. */
static void sum_own_terms(Sequence *sequence, Step first, Range rows, Range columns, View sums) {
    const Step products[2] = {first, second_of(first)};
    sequence_clear(sequence, sums);
    for (const Step *product = products; product < products + 2; product++) {
        const View a = view_op(product->ops[A], product->views[A]);
        const View b = view_op(product->ops[B], product->views[B]);
        const Range terms = view_all(a, COLUMNS);
        sequence_append(sequence, product_step(product->alpha, view_part(a, rows, terms),
                                               view_part(b, terms, columns), sums));
    }
}

/* The inputs stay, and only the ranks' sums of C's triangle travel: one block column while the next
 * is computed. At order 2048 on two ranks, that sends 8 MiB where mirroring sends 20. */
static bool try_summed(Sequence *sequence, Step first, int64_t k) {
    const View c = first.views[C];
    const int64_t n = view_extent(c, ROWS);
    const int64_t width = n < 8L * BLAS_DEPTH ? FAR_GROUP_WIDTH : BLAS_DEPTH;
    const View model = first.views[A];
    const Dimension shape[2] = {dimension_replicated(n), dimension_replicated(width)};
    const int layers = grid_size(&sequence_grid(sequence, &model)->map);
    if (!sequence_crosses_network(sequence) || !c.band.is_partial || layers == 1 || n > 2 * k ||
        n <= MOST_SOLVE_ORDER ||
        !panels_are_allowed(sequence, c, n, WEFT_ALGORITHM_LAYERED, layers) ||
        !only_terms_are_split(sequence, first) ||
        !sequence_can_hold(sequence,
                           2 * sequence_bytes_of(sequence, model, shape[ROWS], shape[COLUMNS]))) {
        return false;
    }
    const View turns[2] = {sequence_allocate(sequence, model, shape[ROWS], shape[COLUMNS]),
                           sequence_allocate(sequence, model, shape[ROWS], shape[COLUMNS])};
    sequence_note_method(sequence, WEFT_ALGORITHM_LAYERED, layers);
    append_structured_copy(sequence, copy_step(WEFT_OP_N, weft_real(0), c, first.beta, c));
    Step add = {0};
    for (int64_t start = 0; start < n; start += width) {
        const Range columns = {start, smaller(start + width, n)};
        const Range rows = view_is_lower(c) ? (Range){start, n} : (Range){0, columns.end};
        const View target = view_part(c, rows, columns);
        const View room =
            view_part(turns[start / width % 2], view_all(target, ROWS), view_all(target, COLUMNS));
        const View sums = view_with_band(room, band_as_stored(&target.band));
        sum_own_terms(sequence, first, rows, columns, sums);
        if (start > 0) {
            append_structured_copy(sequence, add);
        }
        add = copy_step(WEFT_OP_N, weft_real(1), sums, weft_real(1), target);
        add.sums = add.is_panel = true;
    }
    append_structured_copy(sequence, add);
    return true;
}

/* P = alpha op(A) op(B), and C = P + P^T + beta C, if just one op transposes. One whole product has
 * the flops of two triangles, and its panels travel once. Two multiplies take 1.1 times as long for
 * a cube of order 1500, and 1.3 times for order 400 with k = 10,000. */
static bool try_mirrored(Sequence *sequence, Step first) {
    const View c = first.views[C];
    const weft_op op = transposing_op(first);
    if (op == WEFT_OP_N || !sequence_can_hold_like(sequence, c)) {
        return false;
    }
    Step whole = first;
    const View p = whole.views[C] = sequence_allocate_like(sequence, c);
    whole.beta = weft_real(0);
    sequence_append(sequence, whole);
    append_structured_copy(sequence, copy_step(WEFT_OP_N, weft_real(1), p, first.beta, c));
    append_structured_copy(sequence, copy_step(op, weft_real(1), p, weft_real(1), c));
    return true;
}

void append_rank_2k(Sequence *sequence, Step first) {
    const View *views = first.views;
    const int64_t k = view_extent(views[A], first.ops[A] == WEFT_OP_N ? COLUMNS : ROWS);
    bool is_plain = !scalar_is(first.alpha, 0) && k > 0 && view_extent(views[C], ROWS) > 0;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        is_plain = is_plain && (operand == C || !views[operand].band.is_partial) &&
                   !(sequence->operands[operand] && sequence->operands[operand]->is_on_device);
    }
    const int64_t mark = sequence_mark(sequence);
    if (!is_plain || !(try_joined(sequence, first, k) || try_summed(sequence, first, k) ||
                       try_mirrored(sequence, first))) {
        sequence_append(sequence, first);
        sequence_append(sequence, second_of(first));
    }
    sequence_release(sequence, mark);
}
