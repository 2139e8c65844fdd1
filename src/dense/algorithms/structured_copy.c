/* A copy from or into a view with a structure, as copies of bands. */
#include "base/element.h"
#include "dense/algorithms/algorithms.h"

/* What C takes of a band of A, which it gets as it is or transposed. */
static void copy_band(Sequence *sequence, Step copy, Band band, bool transposes, bool conjugates) {
    const Band written = band_written(&copy.views[C].band);
    const Band wanted = transposes ? band_transposed(&written) : written;
    copy.views[A].band = band_intersection(&band, &wanted);
    copy.ops[A] = transposes ? WEFT_OP_T : WEFT_OP_N;
    copy.conjugates = conjugates;
    if (copy.views[A].band.least <= copy.views[A].band.most) {
        sequence_append(sequence, copy);
    }
}

static void add_input(Sequence *sequence, Step copy) {
    const View a = copy.views[A];
    const bool transposes = copy.ops[A] != WEFT_OP_N;
    const bool conjugates = copy.ops[A] == WEFT_OP_C;
    copy_band(sequence, copy, a.band, transposes, conjugates);
    if (structure_has_mirror(a.structure)) {
        copy_band(sequence, copy, band_without_diagonal(&a.band), !transposes,
                  conjugates != (a.structure == WEFT_HERMITIAN));
    } else if (a.band.is_partial) { /* C = beta C where op(A) has zeros */
        const Band stored = band_complement(&a.band);
        const Band zeros = transposes ? band_transposed(&stored) : stored;
        const Band written = band_written(&copy.views[C].band);
        sequence_scale(sequence, copy.beta,
                       view_with_band(copy.views[C], band_intersection(&zeros, &written)));
    }
}

static void make_diagonal_real(Sequence *sequence, View c) {
    if (c.band.diagonal == DIAGONAL_REAL) {
        c.band = band_diagonal(&c.band);
        sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(1), c, weft_real(0), c));
    }
}

void append_structured_copy(Sequence *sequence, Step copy) {
    const View c = copy.views[C];
    make_diagonal_real(sequence, c); /* whatever beta is, since a forecast does not know it */
    if (scalar_is(copy.alpha, 0) || view_extent(c, ROWS) == 0 || view_extent(c, COLUMNS) == 0) {
        sequence_scale(sequence, copy.beta, c);
    } else {
        add_input(sequence, copy);
    }
    make_diagonal_real(sequence, c);
}

void append_fill_other_triangle(Sequence *sequence, View a) {
    if (a.band.is_partial) {
        sequence_append(sequence,
                        copy_step(a.structure == WEFT_HERMITIAN ? WEFT_OP_C : WEFT_OP_T,
                                  weft_real(structure_has_mirror(a.structure)),
                                  view_with_band(a, band_without_diagonal(&a.band)), weft_real(0),
                                  view_with_band(a, band_complement(&a.band))));
    }
}
