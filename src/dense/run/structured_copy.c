#include "dense/run/structured_copy.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/operands.h"

/* What C takes of a band of A, which it gets as it is or transposed. */
static weft_status copy_band(Sequence *sequence, const Copy *whole, const Band *band,
                             bool transposes, bool conjugates) {
    const Band written = matrix_written(whole->c);
    const Band wanted = transposes ? band_transposed(&written) : written;
    weft_matrix a = *whole->a;
    a.band = band_intersection(band, &wanted);
    Copy part = *whole;
    part.op = transposes ? WEFT_OP_T : WEFT_OP_N;
    part.conjugates = conjugates;
    part.a = &a;
    return a.band.least <= a.band.most ? sequence_copy(sequence, part) : WEFT_OK;
}

/* Where op(A) has zeros. */
static weft_status scale_the_rest(Sequence *sequence, const Copy *whole) {
    const Band stored = band_complement(&whole->a->band);
    const Band zeros = whole->op == WEFT_OP_N ? stored : band_transposed(&stored);
    const Band written = matrix_written(whole->c);
    weft_matrix c = *whole->c;
    c.band = band_intersection(&zeros, &written);
    return sequence_copy(sequence, (Copy){WEFT_OP_N, .beta = whole->beta, .a = &c, .c = &c});
}

static weft_status make_diagonal_real(Sequence *sequence, const weft_matrix *whole) {
    weft_matrix c = *whole;
    c.band = band_diagonal(&whole->band);
    return c.band.diagonal == DIAGONAL_REAL ? sequence_move(sequence, &c, &c) : WEFT_OK;
}

static weft_status add_input(Sequence *sequence, const Copy *copy) {
    const weft_matrix *a = copy->a;
    const bool transposes = copy->op != WEFT_OP_N;
    const bool conjugates = copy->op == WEFT_OP_C;
    TRY(copy_band(sequence, copy, &a->band, transposes, conjugates));
    if (matrix_has_mirror(a)) {
        const Band strict = band_without_diagonal(&a->band);
        return copy_band(sequence, copy, &strict, !transposes,
                         conjugates != (a->structure == WEFT_HERMITIAN));
    }
    return a->band.is_partial ? scale_the_rest(sequence, copy) : WEFT_OK;
}

weft_status structured_copy(Sequence *sequence, const Copy *copy) {
    TRY(scalar_is(copy->beta, 0) ? WEFT_OK : make_diagonal_real(sequence, copy->c));
    TRY(copy_only_scales(copy) ? sequence_copy(sequence, *copy) : add_input(sequence, copy));
    return make_diagonal_real(sequence, copy->c);
}

static weft_status run(Sequence *sequence, const void *call) {
    return structured_copy(sequence, call);
}

Script structured_copy_script(const Copy *copy) {
    return (Script){run, copy, matrix_smallest_bytes(copy->a) + matrix_smallest_bytes(copy->c)};
}

static weft_status run_fill(Sequence *sequence, const void *matrix) {
    weft_matrix stored = *(const weft_matrix *)matrix;
    weft_matrix rest = stored;
    rest.band = band_complement(&stored.band);
    stored.band = band_without_diagonal(&stored.band);
    const weft_op op = stored.structure == WEFT_HERMITIAN ? WEFT_OP_C : WEFT_OP_T;
    return sequence_copy(
        sequence, (Copy){op, weft_real(matrix_has_mirror(&stored)), .a = &stored, .c = &rest});
}

weft_status weft_fill_other_triangle(weft_context *context, weft_matrix *a) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    const weft_status status = operands_check_alone(context, "A", a);
    if (status != WEFT_OK) {
        return context_cross_check(context, status, 0);
    }
    const uint64_t hash = hash_add(context_signature(context), (int64_t)matrix_signature(a));
    return a->band.is_partial
               ? sequence_run(context, hash, &(Script){run_fill, a, matrix_smallest_bytes(a)})
               : context_cross_check(context, WEFT_OK, hash);
}
