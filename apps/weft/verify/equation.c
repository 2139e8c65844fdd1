/* The probe for the Cholesky family. A result's error grows with the condition of its inputs, but
 * what it leaves over in its defining equation does not. Both sides of that are products of up to
 * three matrices, which are applied to random vectors in turn. */
#include "verify/methods.h"

#include "run/generate.h"
#include "run/in_place.h"
#include "verify/sums.h"
#include "verify/tolerance.h"

#include <inttypes.h>
#include <stdlib.h>

/* As the multiply's probe has, and as much again for the further products. */
#define SAFETY 6.0

/* A side has a letter for each matrix, and a ' after one that is conjugated and transposed. */
typedef struct {
    const char *left, *right;
} Equation;

static Equation equation_of(const Job *job) {
    static const Equation by_triangle[][2] = {
        [WEFT_CHOLESKY] = {{"CC'", "A"}, {"C'C", "A"}},
        [WEFT_CHOLESKY_SOLVE] = {{"AA'C", "B"}, {"A'AC", "B"}},
        [WEFT_CHOLESKY_INVERT] = {{"CAA'", ""}, {"CA'A", ""}},
        [WEFT_INVERT_TRIANGLE] = {{"CA", ""}, {"CA", ""}},
        [WEFT_INVERT_DEFINITE] = {{"CA", ""}, {"CA", ""}},
        [WEFT_SQUARE_TRIANGLE] = {{"C", "A'A"}, {"C", "AA'"}},
        [WEFT_REDUCE_BY_INVERSE] = {{"BCB'", "A"}, {"B'CB", "A"}},
        [WEFT_REDUCE_BY_FACTOR] = {{"C", "B'AB"}, {"C", "BAB'"}}};
    return by_triangle[in_place_solver(job)][job_triangle(job, A) == WEFT_UPPER];
}

/* Collective. The caller frees it. */
static SumRange apply(const Case *run, const char *side, const LocalPart *c) {
    SumRange x = segment_whole(run->job->sizes[N]);
    segment_draw(run->job, &x);
    for (const char *letter = side + strlen(side); letter > side;) {
        const weft_op op = *--letter == '\'' ? WEFT_OP_C : WEFT_OP_N;
        letter -= op == WEFT_OP_C;
        SumRange product = segment_whole(run->job->sizes[M]);
        segment_multiply(*letter == 'C' ? c : &run->matrices[*letter - 'A'].part,
                         rank_in(run->ranks), op, NULL, &x, &product);
        segment_combine(&product, run->ranks);
        free(x.sums);
        x = product;
    }
    return x;
}

static long double rounded_squares(const Sum *got, const Sum *wanted) {
    return got->squares + got->peaks + wanted->squares + wanted->peaks;
}

/* Only a factorisation and a plain product keep each row's error to that row's size. The others
 * bound it by norms, so no row's allowance is less than the mean. */
static long double least_squares(const Job *job, const SumRange *got, const SumRange *wanted) {
    long double mean = 0;
    for (int64_t i = 0;
         i < got->count && job->operation != CHOLESKY && job->operation != SQUARE_TRIANGLE; i++) {
        const long double squares = rounded_squares(&got->sums[i], &wanted->sums[i]);
        mean += isfinite(squares) ? squares / (long double)got->count : 0;
    }
    return mean;
}

static Findings judge(const Case *run, const SumRange *got, const SumRange *wanted,
                      bool excuses_infinity) {
    const Job *job = run->job;
    const double columns = (double)job->sizes[N];
    const long double least = least_squares(job, got, wanted);
    Findings findings = {0};
    for (int64_t i = 0; i < got->count && columns > 0; i++) {
        const long double squares = rounded_squares(&got->sums[i], &wanted->sums[i]);
        if (excuses_infinity && !isfinite(squares)) {
            findings.skipped += columns;
            continue;
        }
        const long double scale =
            sqrtl(fmaxl(squares, least)) + underflow_scale(job, job->type) * sqrt(columns);
        for (int p = 0; p < PROBES; p++) {
            const Wide value = got->sums[i].values[p];
            const Wide expected = wanted->sums[i].values[p];
            const Wide miss = {value.real - expected.real, value.imaginary - expected.imaginary};
            findings_judge(&findings,
                           &(Finding){{i}, columns, narrow(value), narrow(expected), scale},
                           sqrtl(wide_square(miss)));
        }
        findings_count(&findings, columns, squares > 0 ? scale / LEAST_WEIGHT : 0,
                       columns * wide_square(wanted->sums[i].values[0]));
    }
    return findings;
}

static Outcome compare_sides(const Case *run, const SumRange *got, SumRange wanted,
                             const char *name, weft_type precision, bool excuses_infinity,
                             Verdict *verdict) {
    const Job *job = run->job;
    const Findings findings = judge(run, got, &wanted, excuses_infinity);
    free(wanted.sums);
    verdict->tolerance = SAFETY * epsilon(precision) * sqrt((double)job->sizes[M] + 8);
    const Finding *worst = &findings.worst;
    const bool has_worst = findings_conclude(&findings, run, precision, verdict);
    return agree(run->ranks,
                 has_worst
                     ? FAILURE(WRONG_RESULT,
                               "row %" PRId64 " of %s, times a random vector, is %s, but %s gives "
                               "%s; the error is %.3g and the tolerance %.3g",
                               worst->place[ROW], equation_of(job).left,
                               scalar_text(worst->got, job->type).text, name,
                               scalar_text(worst->expected, job->type).text, verdict->error,
                               verdict->tolerance)
                     : SUCCESS);
}

Outcome verify_by_equation(const Case *run, const Matrix *reference, weft_type precision,
                           Verdict *verdict) {
    const Job *job = run->job;
    const Equation equation = equation_of(job);
    const SumRange got = apply(run, equation.left, &run->matrices[C].part);
    const bool excuses_infinity = run->reads_nan;
    Outcome outcome = compare_sides(run, &got, apply(run, equation.right, NULL),
                                    *equation.right ? equation.right : "the identity",
                                    (weft_type)job->type, excuses_infinity, verdict);
    if (outcome == SUCCESS && reference) {
        LocalPart triangle = reference->part; /* the other need not have been written */
        triangle.structure = in_place_structure_after(job);
        triangle.is_lower = job_triangle(job, A) == WEFT_LOWER;
        triangle.has_mirror = triangle.structure == WEFT_HERMITIAN;
        outcome = compare_sides(run, &got, apply(run, equation.left, &triangle), verdict->reference,
                                precision, excuses_infinity, verdict);
    }
    free(got.sums);
    return outcome;
}
