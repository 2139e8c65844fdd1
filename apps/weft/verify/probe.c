/* Freivalds' check: for random vectors x, C x must equal alpha op(A) (op(B) x) + beta C0 x.
 *
 * The two sides are computed almost exactly, so their difference in a row is that row's rounding
 * errors, weighted by x. The signs of x are random, so the errors add up like a 2-norm. Each is a
 * random walk of k roundings, about sqrt(k) epsilon times the partial sums that were rounded. Their
 * size is estimated from the row's terms, its results, and the partial sums seen here. */
#include "verify/methods.h"

#include "run/generate.h"
#include "verify/tolerance.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Covers a six-sigma draw of x, and constant data, whose roundings all lean one way. */
#define SAFETY 3.0

typedef struct {
    const Case *run;
    const Case *second;    /* a further product, or NULL */
    const Case *reference; /* whose product stands in for C, or NULL */
    bool is_residual;
    bool excuses_infinity; /* a row is passed over if just the expected side is not finite */
    int rank;
    SumRange x, inner;                  /* x, and op(B) x */
    SumRange products[2], initial, got; /* for a segment of C's rows */
    Findings findings;                  /* the same on every rank */
} Probe;

static void multiply_by_x(Probe *probe, const Matrix *matrix, weft_op op, const LocalPart *like,
                          SumRange *output) {
    const Job *job = probe->run->job;
    /* A copy puts each NaN or infinity in one place, so 1 in A and alpha in C can stand for it. */
    const weft_scalar one = weft_real(1);
    LocalPart part = matrix->part;
    if (probe->run->reads_nan && !job_has_products(job) && is_zero(job->beta)) {
        part.for_nan = matrix == &probe->run->matrices[C] ? &job->alpha : &one;
    }
    for (int64_t j = 0; segment_move(&probe->x, j, job->sizes[N]); j += SUMS_AT_ONCE) {
        segment_draw(job, &probe->x);
        segment_multiply(&part, probe->rank, op, like, &probe->x, output);
    }
    segment_combine(output, probe->run->ranks);
}

static void compute_product(Probe *probe, const Case *run, SumRange *product) {
    const Job *job = run->job;
    const LocalPart *triangle =
        job_structure(job, C) != WEFT_GENERAL ? &run->matrices[C].part : NULL;
    if (!job_uses(job, B)) {
        multiply_by_x(probe, &run->matrices[A], job_op(job, A), triangle, product);
        return;
    }
    if (triangle) {
        triangle_multiply(run, product);
    }
    for (int64_t l = 0; !triangle && segment_move(&probe->inner, l, job->sizes[K]);
         l += SUMS_AT_ONCE) {
        multiply_by_x(probe, &run->matrices[B], job_op(job, B), NULL, &probe->inner);
        segment_multiply(&run->matrices[A].part, probe->rank, job_op(job, A), NULL, &probe->inner,
                         product);
    }
    segment_combine(product, run->ranks);
}

/* The columns that a row of C has. */
static IndexRange columns_of(const Job *job, int64_t row) {
    const int64_t n = job->sizes[N];
    if (job_structure(job, C) == WEFT_GENERAL) {
        return (IndexRange){0, n};
    }
    return job_triangle(job, C) == WEFT_LOWER ? (IndexRange){0, row < n ? row + 1 : n}
                                              : (IndexRange){row < n ? row : n, n};
}

static void add_scaled(Sum *total, weft_scalar factor, const Sum *sum, bool has_partial_sums) {
    total->squares +=
        wide_square(widen(factor)) * (sum->squares + (has_partial_sums ? sum->peaks : 0));
    for (int p = 0; p < PROBES; p++) {
        total->values[p] = wide_add_product(total->values[p], widen(factor), sum->values[p]);
    }
}

static void judge_row(Probe *probe, int64_t i) {
    const Job *job = probe->run->job;
    const int64_t *offset = job->matrices[C].offset;
    const IndexRange range = columns_of(job, probe->got.start + i);
    const double columns = (double)(range.end - range.begin);
    Sum wanted = {0};
    Sum got = {0};
    add_scaled(&wanted, job->alpha, &probe->products[0].sums[i], true);
    if (probe->second) {
        add_scaled(&wanted, probe->second->job->alpha, &probe->products[1].sums[i], true);
    }
    add_scaled(&wanted, job->beta, &probe->initial.sums[i], false);
    add_scaled(&got, probe->reference ? job->alpha : weft_real(1), &probe->got.sums[i],
               probe->reference);
    const long double rounded = sqrtl(wanted.squares + got.squares);
    const long double scale = rounded + underflow_scale(job, job->type) * sqrt(columns);
    for (int p = 0; p < PROBES; p++) {
        const Wide expected = wanted.values[p];
        const Wide value = got.values[p];
        if (!isfinite(wide_square(expected)) &&
            (probe->excuses_infinity || !isfinite(wide_square(value)))) {
            probe->findings.skipped += columns;
            return;
        }
        const Wide miss = {value.real - expected.real, value.imaginary - expected.imaginary};
        const Finding finding = {{offset[ROW] + probe->got.start + i, offset[COLUMN] + range.begin},
                                 columns,
                                 narrow(value),
                                 narrow(expected),
                                 scale};
        findings_judge(&probe->findings, &finding, sqrtl(wide_square(miss)));
    }
    /* A product's squares are those of its terms, which may cancel. */
    const long double size = probe->reference ? wide_square(got.values[0]) : got.squares;
    findings_count(&probe->findings, columns, rounded > 0 ? scale / LEAST_WEIGHT : 0, size);
}

static void probe_rows(Probe *probe) {
    const Case *run = probe->run;
    const Job *job = run->job;
    for (int64_t i = 0; segment_move(&probe->got, i, job->sizes[M]); i += SUMS_AT_ONCE) {
        segment_move(&probe->products[0], i, job->sizes[M]);
        segment_move(&probe->initial, i, job->sizes[M]);
        if (probe->reference) {
            compute_product(probe, probe->reference, &probe->got);
        } else {
            multiply_by_x(probe, &run->matrices[C], WEFT_OP_N, NULL, &probe->got);
        }
        if (!is_zero(job->alpha)) {
            compute_product(probe, run, &probe->products[0]);
        }
        if (probe->second) {
            segment_move(&probe->products[1], i, job->sizes[M]);
            compute_product(probe, probe->second, &probe->products[1]);
        }
        if (!is_zero(job->beta)) {
            multiply_by_x(probe, &run->initial_c, WEFT_OP_N, NULL, &probe->initial);
        }
        for (int64_t row = 0; row < probe->got.count; row++) {
            judge_row(probe, row);
        }
    }
}

static Outcome name_wrong_row(const Probe *probe, const Verdict *verdict) {
    const Job *job = probe->run->job;
    const JobMatrix *c = &job->matrices[C];
    const Finding *worst = &probe->findings.worst;
    const int64_t row = worst->place[ROW];
    if (probe->is_residual) {
        return FAILURE(WRONG_RESULT,
                       "in row %" PRId64 " of B, times a random vector, the solution gives %s, but "
                       "%s gives %s; the error is %.3g and the tolerance %.3g",
                       row, scalar_text(worst->expected, job->type).text,
                       probe->reference ? verdict->reference : "B itself",
                       scalar_text(worst->got, job->type).text, verdict->error, verdict->tolerance);
    }
    const int64_t grid_row =
        local_axis_owner(&probe->run->matrices[C].part.axes[ROW], c->source[ROW], row);
    const int first = operand_rank_at(job, C, grid_row, 0);
    const int last = operand_rank_at(job, C, grid_row, c->grid[COLUMN] - 1);
    char owners[48];
    snprintf(owners, sizeof owners, first == last ? "rank %d" : "from rank %d to rank %d", first,
             last);
    return FAILURE(
        WRONG_RESULT,
        "row %" PRId64 " of C, owned by grid row %" PRId64 " (%s), times a random vector "
        "is %s, but should be %s; the error is %.3g and the tolerance %.3g",
        row, grid_row, owners, scalar_text(worst->got, job->type).text,
        scalar_text(worst->expected, job->type).text, verdict->error, verdict->tolerance);
}

static Outcome run_probe(Probe probe, weft_type precision, Verdict *verdict) {
    const Case *run = probe.run;
    const Job *job = run->job;
    probe.rank = rank_in(run->ranks);
    SumRange *segments[] = {&probe.x,           &probe.inner,   &probe.products[0],
                            &probe.products[1], &probe.initial, &probe.got};
    const int64_t rows = job->sizes[M];
    const int64_t lengths[] = {
        job->sizes[N], verify_terms(job), rows, probe.second ? rows : 0, rows, rows};
    enum { STRETCHES = sizeof lengths / sizeof *lengths };
    for (int i = 0; i < STRETCHES; i++) {
        *segments[i] = segment_allocate(lengths[i]);
    }
    if (job->sizes[N] > 0) {
        probe_rows(&probe);
    }
    for (int i = 0; i < STRETCHES; i++) {
        free(segments[i]->sums);
    }
    /* The 8 stands for the roundings that come with alpha, beta and complex products. */
    verdict->tolerance = SAFETY * epsilon(precision) * sqrt((double)verify_terms(job) + 8);
    const bool has_worst = findings_conclude(&probe.findings, run, precision, verdict);
    return agree(run->ranks, has_worst ? name_wrong_row(&probe, verdict) : SUCCESS);
}

/* A triangle's zeros times infinity are NaN here, but a multiply leaves most of them out. */
Outcome verify_by_probe(const Case *run, Verdict *verdict) {
    const Job *job = run->job;
    Recast second;
    recast_exchanged(run, &second);
    return run_probe(
        (Probe){run, job->operation == RANK_2K && !is_zero(job->alpha) ? &second.run : NULL,
                .excuses_infinity = job_is_triangular(job, A) || job_is_triangular(job, B)},
        (weft_type)job->type, verdict);
}

Outcome verify_by_residual(const Case *run, const Matrix *reference, weft_type precision,
                           Verdict *verdict) {
    Recast own;
    Recast other;
    recast_solved(run, &run->matrices[C], &own);
    recast_solved(run, reference ? reference : &run->matrices[C], &other);
    return run_probe((Probe){&own.run, NULL, reference ? &other.run : NULL, true,
                             .excuses_infinity = run->reads_nan},
                     precision, verdict);
}
