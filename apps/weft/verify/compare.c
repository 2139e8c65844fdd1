/* Comparing C with a reference, element by element.
 *
 * An element of a product may be tiny through cancellation while its rounding error is not, so the
 * difference is measured against the norms of the row of A and the column of B that made it, which
 * bound every partial sum. A tolerance from the user is measured against the largest element. */
#include "verify/sums.h"
#include "verify/verify.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Case *run;
    long double *norms[2];   /* of op(A) by local row of C, and of op(B) by local column; or NULL */
    long double fixed_scale; /* for a user's tolerance */
    double smallest;

    double error;
    int64_t worst[2];
} Comparison;

static long double magnitude(weft_scalar value) {
    return value.imaginary == 0 ? fabsl(value.real) : sqrtl(wide_square(widen(value)));
}

static long double *find_norms(const Case *run, int operand) {
    const Job *job = run->job;
    const int dimension = operand == A ? ROW : COLUMN;
    const Dealt *dealt = &run->matrices[C].piece.dealt[dimension];
    const bool by_stored_rows = (job_op(job, operand) == WEFT_OP_N) == (operand == A);
    long double *norms = allocate((size_t)dealt->count, sizeof *norms);
    Stretch lines = stretch_allocate(dealt->extent);
    Stretch ones = stretch_allocate(job->sizes[K]);
    for (int64_t start = 0; stretch_move(&lines, start, dealt->extent); start += SUMS_AT_ONCE) {
        for (int64_t l = 0; stretch_move(&ones, l, job->sizes[K]); l += SUMS_AT_ONCE) {
            for (int64_t i = 0; i < ones.count; i++) {
                ones.sums[i].squares = 1;
            }
            stretch_multiply(&run->matrices[operand].piece, rank_in(run->ranks),
                             by_stored_rows ? WEFT_OP_N : WEFT_OP_T, &ones, &lines);
        }
        stretch_combine(&lines, run->ranks);
        const int64_t first = dealt->offset + start;
        const int64_t end = dealt_before(dealt, first + lines.count);
        for (int64_t i = dealt_before(dealt, first); i < end; i++) {
            norms[i] = sqrtl(lines.sums[dealt_global(dealt, i) - first].squares);
        }
    }
    free(lines.sums);
    free(ones.sums);
    return norms;
}

static long double largest_magnitude(const Case *run) {
    const Piece *piece = &run->other_c.piece;
    long double largest = 0;
    for (int64_t j = 0; j < piece->dealt[COLUMN].count; j++) {
        for (int64_t i = 0; i < piece->dealt[ROW].count; i++) {
            const long double size = magnitude(piece_get(piece, i, j));
            largest = isfinite(size) && size > largest ? size : largest;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_LONG_DOUBLE, MPI_MAX, run->ranks);
    return largest > 0 ? largest : 1;
}

static long double scale_at(const Comparison *comparison, int64_t i, int64_t j,
                            weft_scalar expected) {
    const Case *run = comparison->run;
    if (comparison->fixed_scale > 0) {
        return comparison->fixed_scale;
    }
    long double scale = magnitude(expected) + comparison->smallest;
    if (comparison->norms[ROW]) {
        scale +=
            magnitude(run->job->alpha) * comparison->norms[ROW][i] * comparison->norms[COLUMN][j];
    }
    if (!is_zero(run->job->beta)) {
        scale += magnitude(run->job->beta) * magnitude(piece_get(&run->initial_c.piece, i, j));
    }
    return scale;
}

/* Whether a sum ends as infinity or as NaN depends on its order, so either matches the other. */
static double error_at(const Comparison *comparison, int64_t i, int64_t j) {
    const weft_scalar got = piece_get(&comparison->run->matrices[C].piece, i, j);
    const weft_scalar expected = piece_get(&comparison->run->other_c.piece, i, j);
    if (got.real == expected.real && got.imaginary == expected.imaginary) {
        return 0;
    }
    const bool got_finite = isfinite(got.real) && isfinite(got.imaginary);
    const bool expected_finite = isfinite(expected.real) && isfinite(expected.imaginary);
    if (!got_finite || !expected_finite) {
        return got_finite == expected_finite ? 0 : DBL_MAX;
    }
    const weft_scalar miss = {got.real - expected.real, got.imaginary - expected.imaginary};
    const double error = (double)(magnitude(miss) / scale_at(comparison, i, j, expected));
    return isfinite(error) ? error : DBL_MAX;
}

static void find_worst(Comparison *comparison) {
    const Dealt *dealt = comparison->run->matrices[C].piece.dealt;
    for (int64_t j = 0; j < dealt[COLUMN].count; j++) {
        for (int64_t i = 0; i < dealt[ROW].count; i++) {
            const double error = error_at(comparison, i, j);
            if (error > comparison->error) {
                comparison->error = error;
                comparison->worst[ROW] = i;
                comparison->worst[COLUMN] = j;
            }
        }
    }
}

static Outcome name_wrong_element(const Comparison *comparison, const Verdict *verdict) {
    const Case *run = comparison->run;
    const Piece *c = &run->matrices[C].piece;
    const int64_t i = comparison->worst[ROW];
    const int64_t j = comparison->worst[COLUMN];
    const int64_t place[2] = {dealt_global(&c->dealt[ROW], i), dealt_global(&c->dealt[COLUMN], j)};
    return wrong_element(place, rank_in(run->ranks), piece_get(c, i, j),
                         piece_get(&run->other_c.piece, i, j), c->type, verdict);
}

Outcome verify_by_comparing(const Case *run, weft_type precision, Verdict *verdict) {
    const Job *job = run->job;
    Comparison comparison = {.run = run, .smallest = smallest_normal(precision)};
    if (isnan(job->tolerance)) {
        /* Both results have their roundings: k in a random walk, and a few with alpha and beta. */
        verdict->tolerance = 4 * epsilon(precision) * sqrt((double)verify_terms(job) + 4);
        if (verify_terms(job) > 0) {
            comparison.norms[ROW] = find_norms(run, A);
            comparison.norms[COLUMN] = find_norms(run, B);
        }
    } else {
        verdict->tolerance = job->tolerance;
        comparison.fixed_scale = largest_magnitude(run);
    }
    find_worst(&comparison);
    free(comparison.norms[ROW]);
    free(comparison.norms[COLUMN]);
    MPI_Allreduce(&comparison.error, &verdict->error, 1, MPI_DOUBLE, MPI_MAX, run->ranks);
    const bool has_worst =
        comparison.error == verdict->error && verdict->error > verdict->tolerance;
    return agree(run->ranks, has_worst ? name_wrong_element(&comparison, verdict) : SUCCESS);
}
