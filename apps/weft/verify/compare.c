/* Comparing C with a reference, element by element.
 *
 * An element of a product may be tiny through cancellation while its rounding error is not. So the
 * difference is measured against the element and the 2-norm of its terms, which is the size of a
 * sum with random signs. By Cauchy and Schwarz, the 4-norms of the row of A and the column of B
 * bound that norm. A tolerance from the user is measured against the largest element. */
#include "verify/methods.h"

#include "verify/sums.h"
#include "verify/tolerance.h"

#include <stdlib.h>

/* Random data gives a resolution of 2 or 3 tolerances. */
#define LOOSE 100

typedef struct {
    const Case *run;
    /* For each product, of op(A) by local row of C, and of op(B) by local column; or NULL. */
    long double *norms[2][2];
    long double fixed_scale; /* for a user's tolerance */
    long double underflow;
    Findings findings;
} Differences;

static void balance(const Case *run, int input, SumRange *weights);

/* Collective. For a segment of an input's stored rows or columns. */
static void sum_fourths(const Case *run, int input, int dimension, bool balances, SumRange *lines) {
    const int64_t length = job_extent(run->job, input, !dimension);
    SumRange weights = segment_allocate(length);
    for (int64_t start = 0; segment_move(&weights, start, length); start += SUMS_AT_ONCE) {
        for (int64_t l = 0; l < weights.count; l++) {
            weights.sums[l].squares = 1;
        }
        if (balances) {
            balance(run, input, &weights);
        }
        segment_add_fourths(&run->matrices[input].part, rank_in(run->ranks), dimension, &weights,
                            lines);
    }
    segment_combine(lines, run->ranks);
    free(weights.sums);
}

/* A factor can move from a column of op(A) to its row of op(B) without changing any term. These
 * weights, for a segment of k, give the two the same norm. */
static void balance(const Case *run, int input, SumRange *weights) {
    const int64_t k = run->job->sizes[K];
    SumRange fourths[2];
    for (int side = A; side <= B; side++) {
        fourths[side] = segment_allocate(k);
        segment_move(&fourths[side], weights->start, k);
        sum_fourths(run, side, summed_dimension(run->job, side), false, &fourths[side]);
    }
    for (int64_t l = 0; l < weights->count; l++) {
        const long double own = fourths[input].sums[l].squares;
        weights->sums[l].squares = own > 0 ? sqrtl(fourths[!input].sums[l].squares / own) : 0;
    }
    free(fourths[A].sums);
    free(fourths[B].sums);
}

static long double *find_norms(const Case *run, int input, bool balances) {
    const LocalAxis *axis = &run->matrices[C].part.axes[input == A ? ROW : COLUMN];
    long double *norms = allocate((size_t)axis->count, sizeof *norms);
    SumRange lines = segment_allocate(axis->extent);
    for (int64_t start = 0; segment_move(&lines, start, axis->extent); start += SUMS_AT_ONCE) {
        sum_fourths(run, input, !summed_dimension(run->job, input), balances, &lines);
        const int64_t first = axis->offset + start;
        const int64_t end = local_axis_before(axis, first + lines.count);
        for (int64_t i = local_axis_before(axis, first); i < end; i++) {
            norms[i] = sqrtl(sqrtl(lines.sums[local_axis_global(axis, i) - first].squares));
        }
    }
    free(lines.sums);
    return norms;
}

static long double largest_magnitude(const Case *run) {
    const LocalPart *part = &run->other_c.part;
    long double largest = 0;
    for (int64_t j = 0; j < part_columns(part); j++) {
        for (int64_t i = 0; i < part->axes[ROW].count; i++) {
            const long double size = magnitude(part_get(part, i, j));
            largest = isfinite(size) && size > largest ? size : largest;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_LONG_DOUBLE, MPI_MAX, run->ranks);
    return largest > 0 ? largest : 1;
}

static long double scale_at(const Differences *comparison, int64_t i, int64_t j,
                            weft_scalar expected) {
    const Case *run = comparison->run;
    if (comparison->fixed_scale > 0) {
        return comparison->fixed_scale;
    }
    long double scale = magnitude(expected);
    for (int product = 0; product < 2 && comparison->norms[product][ROW]; product++) {
        long double *const *norms = comparison->norms[product];
        scale += magnitude(run->job->alpha) * norms[ROW][i] * norms[COLUMN][j];
    }
    if (!is_zero(run->job->beta)) {
        scale += magnitude(run->job->beta) * magnitude(part_get(&run->initial_c.part, i, j));
    }
    return scale;
}

/* Whether a sum ends as infinity or as NaN depends on its order, so either matches the other. */
static void compare_element(Differences *comparison, int64_t i, int64_t j, bool is_in_operand) {
    const Case *run = comparison->run;
    const weft_scalar got = part_get(&run->matrices[C].part, i, j);
    const weft_scalar expected = part_get(&run->other_c.part, i, j);
    if (!is_finite(got) && !is_finite(expected)) {
        return;
    }
    const long double rounded = scale_at(comparison, i, j, expected);
    const long double scale = rounded + comparison->underflow;
    if (is_in_operand) {
        findings_count(&comparison->findings, 1, rounded > 0 ? scale : 0,
                       wide_square(widen(expected)));
    }
    findings_judge(&comparison->findings, &(Finding){{i, j}, 1, got, expected, scale},
                   distance(got, expected));
}

static void compare_elements(Differences *comparison) {
    const LocalPart *c = &comparison->run->matrices[C].part;
    const LocalAxis *axes = c->axes;
    const IndexRange rows = local_axis_operand(&axes[ROW]);
    const IndexRange columns = local_axis_operand(&axes[COLUMN]);
    for (int64_t j = 0; j < part_columns(c); j++) {
        const IndexRange computed = part_stored_rows(c, j);
        for (int64_t i = 0; i < axes[ROW].count; i++) {
            /* A reference may have anything in the other triangle. */
            if (range_has(computed, i) || !range_has(rows, i) || !range_has(columns, j)) {
                compare_element(comparison, i, j, range_has(computed, i));
            }
        }
    }
    /* It was local until now, which spares each element two divisions. */
    int64_t *place = comparison->findings.worst.place;
    for (int d = ROW; d <= COLUMN; d++) {
        place[d] = local_axis_global(&axes[d], place[d]);
    }
}

static Outcome compare(const Case *run, weft_type precision, bool balances, Verdict *verdict) {
    const Job *job = run->job;
    Differences comparison = {.run = run};
    if (isnan(job->tolerance)) {
        verdict->tolerance = walk_tolerance(precision, (double)verify_terms(job));
        comparison.underflow = underflow_scale(job, precision);
        Recast second;
        recast_exchanged(run, &second);
        for (int product = 0; verify_terms(job) > 0 && product < job_operation(job)->multiply_adds;
             product++) {
            comparison.norms[product][ROW] = find_norms(product ? &second.run : run, A, balances);
            comparison.norms[product][COLUMN] =
                find_norms(product ? &second.run : run, B, balances);
        }
    } else {
        verdict->tolerance = job->tolerance;
        comparison.fixed_scale = largest_magnitude(run);
    }
    compare_elements(&comparison);
    for (int product = 0; product < 2; product++) {
        free(comparison.norms[product][ROW]);
        free(comparison.norms[product][COLUMN]);
    }
    const bool has_worst = findings_conclude(&comparison.findings, run, precision, verdict);
    return agree(run->ranks,
                 has_worst ? wrong_element(run, &comparison.findings.worst, verdict) : SUCCESS);
}

/* The bound is loose where large columns of op(A) meet small rows of op(B), as in a badly scaled
 * matrix times its inverse. Balancing cures that, but costs four more passes and may loosen it
 * elsewhere. */
Outcome verify_by_comparing(const Case *run, weft_type precision, Verdict *verdict) {
    CHECK(compare(run, precision, false, verdict));
    const bool is_loose =
        verdict->resolution > LOOSE * verdict->tolerance || verdict_is_inconclusive(verdict);
    if (!is_loose || verify_terms(run->job) == 0 || !isnan(run->job->tolerance)) {
        return SUCCESS;
    }
    Verdict balanced = *verdict;
    const Outcome outcome = compare(run, precision, true, &balanced);
    if (outcome != SUCCESS || balanced.resolution < verdict->resolution) {
        *verdict = balanced;
    }
    return outcome;
}
