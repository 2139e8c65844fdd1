/* Freivalds' check: for random vectors x, C x must equal alpha op(A) (op(B) x) + beta C0 x.
 *
 * The two sides are computed almost exactly, so their difference in a row is that row's rounding
 * errors, weighted by x. The signs of x are random, so the errors add up like a 2-norm. Each is a
 * random walk of k roundings, about sqrt(k) epsilon times the partial sums that were rounded. Their
 * size is estimated from the row's terms, its results, and the partial sums seen here. */
#include "verify/probe.h"

#include "run/generate.h"
#include "verify/sums.h"
#include "verify/tolerance.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Covers a six-sigma draw of x, and constant data, whose roundings all lean one way. */
#define SAFETY 3.0

typedef struct {
    const Case *run;
    int rank;
    Stretch x, inner;              /* x, and op(B) x */
    Stretch product, initial, got; /* for a stretch of C's rows */
    Findings findings;             /* the same on every rank */
} Probe;

static void draw(const Job *job, Stretch *x) {
    for (int64_t j = 0; j < x->count; j++) {
        x->sums[j].squares = 1;
        for (int probe = 0; probe < PROBES; probe++) {
            x->sums[j].values[probe].real = probe_weight(job, (x->start + j) * PROBES + probe);
        }
    }
}

static void multiply_by_x(Probe *probe, const Matrix *matrix, weft_op op, Stretch *output) {
    const Job *job = probe->run->job;
    for (int64_t j = 0; stretch_move(&probe->x, j, job->sizes[N]); j += SUMS_AT_ONCE) {
        draw(job, &probe->x);
        stretch_multiply(&matrix->part, probe->rank, op, &probe->x, output);
    }
    stretch_combine(output, probe->run->ranks);
}

static void compute_product(Probe *probe) {
    const Case *run = probe->run;
    const Job *job = run->job;
    if (!job_uses(job, B)) {
        multiply_by_x(probe, &run->matrices[A], job_op(job, A), &probe->product);
        return;
    }
    for (int64_t l = 0; stretch_move(&probe->inner, l, job->sizes[K]); l += SUMS_AT_ONCE) {
        multiply_by_x(probe, &run->matrices[B], job_op(job, B), &probe->inner);
        stretch_multiply(&run->matrices[A].part, probe->rank, job_op(job, A), &probe->inner,
                         &probe->product);
    }
    stretch_combine(&probe->product, run->ranks);
}

static weft_scalar narrow(Wide value) {
    return (weft_scalar){(double)value.real, (double)value.imaginary};
}

static void judge_row(Probe *probe, int64_t i) {
    const Job *job = probe->run->job;
    const int64_t *offset = job->matrices[C].offset;
    const double columns = (double)job->sizes[N];
    const Sum *product = &probe->product.sums[i];
    const Sum *initial = &probe->initial.sums[i];
    const Sum *got = &probe->got.sums[i];
    const long double rounded =
        sqrtl(wide_square(widen(job->alpha)) * (product->squares + product->peaks) +
              wide_square(widen(job->beta)) * initial->squares + got->squares);
    const long double scale = rounded + underflow_scale(job, job->type) * sqrt(columns);
    for (int p = 0; p < PROBES; p++) {
        const Wide expected =
            wide_add_product(wide_add_product((Wide){0}, widen(job->alpha), product->values[p]),
                             widen(job->beta), initial->values[p]);
        const Wide value = got->values[p];
        if (!isfinite(wide_square(expected)) && !isfinite(wide_square(value))) {
            probe->findings.skipped += columns;
            return;
        }
        const Wide miss = {value.real - expected.real, value.imaginary - expected.imaginary};
        const Finding finding = {{offset[ROW] + probe->got.start + i, offset[COLUMN]},
                                 columns,
                                 narrow(value),
                                 narrow(expected),
                                 scale};
        findings_judge(&probe->findings, &finding, sqrtl(wide_square(miss)));
    }
    findings_count(&probe->findings, columns, rounded > 0 ? scale / LEAST_WEIGHT : 0, got->squares);
}

static void probe_rows(Probe *probe) {
    const Case *run = probe->run;
    const Job *job = run->job;
    for (int64_t i = 0; stretch_move(&probe->got, i, job->sizes[M]); i += SUMS_AT_ONCE) {
        stretch_move(&probe->product, i, job->sizes[M]);
        stretch_move(&probe->initial, i, job->sizes[M]);
        multiply_by_x(probe, &run->matrices[C], WEFT_OP_N, &probe->got);
        if (!is_zero(job->alpha)) {
            compute_product(probe);
        }
        if (!is_zero(job->beta)) {
            multiply_by_x(probe, &run->initial_c, WEFT_OP_N, &probe->initial);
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
    const int64_t grid_row =
        dealt_owner(&probe->run->matrices[C].part.dealt[ROW], c->source[ROW], row);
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

Outcome verify_by_probe(const Case *run, Verdict *verdict) {
    const Job *job = run->job;
    Probe probe = {.run = run,
                   .rank = rank_in(run->ranks),
                   .x = stretch_allocate(job->sizes[N]),
                   .inner = stretch_allocate(verify_terms(job)),
                   .product = stretch_allocate(job->sizes[M]),
                   .initial = stretch_allocate(job->sizes[M]),
                   .got = stretch_allocate(job->sizes[M])};
    if (job->sizes[N] > 0) {
        probe_rows(&probe);
    }
    free(probe.x.sums);
    free(probe.inner.sums);
    free(probe.product.sums);
    free(probe.initial.sums);
    free(probe.got.sums);
    /* The 8 stands for the roundings that come with alpha, beta and complex products. */
    verdict->tolerance = SAFETY * epsilon(job->type) * sqrt((double)verify_terms(job) + 8);
    const bool has_worst = findings_conclude(&probe.findings, run, (weft_type)job->type, verdict);
    return agree(run->ranks, has_worst ? name_wrong_row(&probe, verdict) : SUCCESS);
}
