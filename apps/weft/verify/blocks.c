/* Checking a block-sparse C, block by block: against the sketches of its products, or element by
 * element against a reference. A block that is absent counts as zeros, so one that is wrongly
 * missing is found too. Filtering may put a block off by twice filter_eps, which is allowed for. */
#include "verify/methods.h"

#include "run/generate.h"
#include "verify/sketches.h"
#include "verify/sums.h"
#include "verify/tolerance.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* What the products say of one block of C. */
typedef struct {
    long double complex weighted; /* u' A B v */
    long double squares; /* of the products of their norms, or for a reference their lines' */
    int64_t terms;
    bool is_listed;
} Expected;

typedef struct {
    const Sparse *sparse;
    const weft_sparse *reference; /* or NULL, for the probe */
    double fixed_scale;           /* for a tolerance from the user */
    double *weights[2];
    Sketches sketches[2];
    Expected *expected;            /* by block column, for the present row */
    long double complex *diagonal; /* by block row: what the probe expects of a triangle's */
    int *listed;
    int listed_count;
    bool
        *is_tainted[2]; /* by block row of op(A) and block column of op(B): holds NaN or infinity */
    long double underflow;

    Findings findings;
    int worst_block[2];
} Checker;

/* A block that is absent has no data, and reads as zeros. */
static LocalPart block_of(const Checker *checker, const weft_sparse *matrix, int row, int column) {
    return (LocalPart){.type = (weft_type)checker->sparse->job->type,
                       .data = weft_sparse_get(matrix, row, column),
                       .stride = checker->sparse->cuts[M].sizes[row]};
}

static weft_scalar value_at(const LocalPart *block, int i, int j) {
    return block->data ? part_get(block, i, j) : weft_real(0);
}

static double complex element(const LocalPart *block, int i, int j) {
    const weft_scalar value = value_at(block, i, j);
    return value.real + value.imaginary * I;
}

static long double squared(double complex value) {
    return (long double)creal(value) * creal(value) + (long double)cimag(value) * cimag(value);
}

/* u' X v, and the norm of X. */
static long double complex weigh(const Checker *checker, const LocalPart *block, int row,
                                 int column, double *norm) {
    const Cut *cuts = checker->sparse->cuts;
    long double complex sum = 0;
    long double squares = 0;
    for (int j = 0; block->data && j < cuts[N].sizes[column]; j++) {
        double complex down = 0;
        for (int i = 0; i < cuts[M].sizes[row]; i++) {
            down += checker->weights[ROW][cuts[M].starts[row] + i] * element(block, i, j);
            squares += squared(element(block, i, j));
        }
        sum += down * checker->weights[COLUMN][cuts[N].starts[column] + j];
    }
    *norm = (double)sqrtl(squares);
    return sum;
}

static weft_scalar as_scalar(double complex value) {
    return (weft_scalar){creal(value), cimag(value)};
}

static void probe_block(Checker *checker, int row, int column, const Expected *expected) {
    const Sparse *sparse = checker->sparse;
    const Job *job = sparse->job;
    Findings *findings = &checker->findings;
    const int rows = sparse->cuts[M].sizes[row];
    const int columns = sparse->cuts[N].sizes[column];
    const double elements = (double)rows * columns;
    const LocalPart got = block_of(checker, sparse->matrices[C], row, column);
    const LocalPart initial = block_of(checker, sparse->initial_c, row, column);
    const double complex alpha = job->alpha.real + job->alpha.imaginary * I;
    const double complex beta = job->beta.real + job->beta.imaginary * I;
    double norm = 0;
    double initial_norm = 0;
    const weft_scalar weighted =
        as_scalar((double complex)weigh(checker, &got, row, column, &norm));
    const long double complex from_initial =
        beta == 0 ? 0 : beta * weigh(checker, &initial, row, column, &initial_norm);
    const weft_scalar due = as_scalar((double complex)(alpha * expected->weighted + from_initial));
    if (!is_finite(weighted) && !is_finite(due)) {
        findings->skipped += elements;
        return;
    }
    const long double rounded =
        cabs(alpha) * sqrtl(expected->squares) + cabs(beta) * initial_norm + norm;
    const long double scale = (rounded + checker->underflow * elements) *
                              sqrt((double)(expected->terms + rows + columns + 8));
    findings_count(findings, elements, rounded > 0 ? scale / (LEAST_WEIGHT * LEAST_WEIGHT) : 0,
                   squared(norm));
    const double error_before = findings->error;
    const Finding finding = {{sparse->cuts[M].starts[row], sparse->cuts[N].starts[column]},
                             elements,
                             weighted,
                             due,
                             scale};
    /* Random signs make the weighted sum about as large as the norm, and never 16 times. */
    findings_judge(findings, &finding,
                   distance(weighted, due) - findings->slack * fmin(sqrt(elements), 16));
    if (findings->error > error_before) {
        checker->worst_block[ROW] = row;
        checker->worst_block[COLUMN] = column;
    }
}

/* `from_inputs` is the part of its scale that the terms and the initial C give it. */
static void compare_element(Checker *checker, Finding finding, long double from_inputs,
                            double walk) {
    const long double rounded = from_inputs + magnitude(finding.expected);
    const bool is_fixed = checker->fixed_scale > 0;
    finding.scale = is_fixed ? checker->fixed_scale : (rounded + checker->underflow) * walk;
    findings_count(&checker->findings, 1, is_fixed || rounded > 0 ? finding.scale : 0,
                   wide_square(widen(finding.expected)));
    findings_judge(&checker->findings, &finding,
                   distance(finding.got, finding.expected) - checker->findings.slack);
}

/* A dense reference multiplies NaN by the zeros of absent blocks too, so it has more of it. Where
 * this block's own products meet one, though, the result must show it. */
static bool excuses_finite_values(const Checker *checker, int row, int column,
                                  const Expected *expected) {
    const LocalPart got = block_of(checker, checker->sparse->matrices[C], row, column);
    if (!checker->is_tainted[ROW][row] && !checker->is_tainted[COLUMN][column]) {
        return false;
    }
    double norm = 0;
    weigh(checker, &got, row, column, &norm);
    return isfinite(cabsl(expected->weighted)) || !isfinite(norm);
}

static void compare_block(Checker *checker, int row, int column, const Expected *expected,
                          const LocalPart *reference) {
    const Sparse *sparse = checker->sparse;
    const Job *job = sparse->job;
    const Cut *cuts = sparse->cuts;
    const LocalPart got = block_of(checker, sparse->matrices[C], row, column);
    const LocalPart initial =
        is_zero(job->beta) ? (LocalPart){0} : block_of(checker, sparse->initial_c, row, column);
    const long double from_terms = magnitude(job->alpha) * sqrtl(expected->squares);
    const double walk = sqrt((double)expected->terms + 4);
    const bool is_excused = excuses_finite_values(checker, row, column, expected);
    for (int j = 0; j < cuts[N].sizes[column]; j++) {
        for (int i = 0; i < cuts[M].sizes[row]; i++) {
            const Finding finding = {.place = {cuts[M].starts[row] + i, cuts[N].starts[column] + j},
                                     .elements = 1,
                                     .got = value_at(&got, i, j),
                                     .expected = value_at(reference, i, j)};
            if (is_finite(finding.expected) || (is_finite(finding.got) && !is_excused)) {
                const long double from_initial =
                    magnitude(job->beta) * magnitude(value_at(&initial, i, j));
                compare_element(checker, finding, from_terms + from_initial, walk);
            } else if (is_finite(finding.got)) {
                checker->findings.skipped++;
            } else {
                findings_count(&checker->findings, 1, 0, 0);
            }
        }
    }
}

static void check_block(Checker *checker, int row, int column) {
    const Sparse *sparse = checker->sparse;
    const Job *job = sparse->job;
    const LocalPart c = sparse_block_part(job, C, NULL, 0);
    if (!part_stores(&c, row, column)) {
        return;
    }
    const bool is_masked = job->retain_sparsity && !weft_sparse_get(sparse->initial_c, row, column);
    Expected expected = is_masked ? (Expected){0} : checker->expected[column];
    if (checker->diagonal && row == column && !is_masked) {
        expected.weighted = checker->diagonal[row];
    }
    if (checker->reference) {
        const LocalPart reference =
            is_masked ? (LocalPart){0} : block_of(checker, checker->reference, row, column);
        compare_block(checker, row, column, &expected, &reference);
    } else {
        probe_block(checker, row, column, &expected);
    }
}

static Expected *list_column(Checker *checker, int column) {
    Expected *expected = &checker->expected[column];
    if (!expected->is_listed) {
        expected->is_listed = true;
        checker->listed[checker->listed_count++] = column;
    }
    return expected;
}

static void add_products(Checker *checker, int row) {
    const Sketches *a = &checker->sketches[A];
    const Sketches *b = &checker->sketches[B];
    const Cut *summed = sketch_summed_cut(checker->sparse);
    for (int64_t i = a->starts[row]; i < a->starts[row + 1]; i++) {
        const Sketch *left = a->list[i];
        const int depth = summed->sizes[left->summed];
        for (int64_t j = b->starts[left->summed]; j < b->starts[left->summed + 1]; j++) {
            const Sketch *right = b->list[j];
            double complex dot = 0;
            for (int l = 0; l < depth; l++) {
                dot += left->numbers[l] * right->numbers[l];
            }
            Expected *expected = list_column(checker, right->free);
            expected->weighted += dot;
            expected->squares += squared(checker->reference ? left->line_norm * right->line_norm
                                                            : left->norm * right->norm);
            expected->terms += depth;
        }
    }
}

static void check_rows(Checker *checker) {
    const Sparse *sparse = checker->sparse;
    const weft_sparse *matrices[] = {sparse->matrices[C], sparse->initial_c, checker->reference};
    weft_block blocks[3] = {{0}};
    bool has_block[3];
    for (int i = 0; i < 3; i++) {
        has_block[i] = matrices[i] && weft_sparse_next(matrices[i], &blocks[i]);
    }
    for (int row = 0; row < sparse->cuts[M].count; row++) {
        add_products(checker, row);
        for (int i = 0; i < 3; i++) {
            for (; has_block[i] && blocks[i].row == row;
                 has_block[i] = weft_sparse_next(matrices[i], &blocks[i])) {
                list_column(checker, blocks[i].column);
            }
        }
        for (; checker->listed_count > 0; checker->listed_count--) {
            const int column = checker->listed[checker->listed_count - 1];
            check_block(checker, row, column);
            checker->expected[column] = (Expected){0};
        }
    }
}

static void gather(Checker *checker, int input, MPI_Comm ranks) {
    const Sparse *sparse = checker->sparse;
    const int dimension = input == A ? ROW : COLUMN;
    const Cut *cut = sparse_cut(sparse, C, dimension);
    int position[2];
    weft_grid_position(sparse->grids[C], &position[ROW], &position[COLUMN]);
    int *owners = cut_owners(cut, (int)sparse->job->matrices[C].grid[dimension]);
    bool *is_wanted = allocate((size_t)cut->count, sizeof *is_wanted);
    for (int block = 0; block < cut->count; block++) {
        is_wanted[block] = owners[block] == position[dimension];
    }
    checker->weights[dimension] = sketch_weights(sparse->job, dimension);
    checker->sketches[input] =
        sketches_gather(sparse, input, checker->weights[dimension], is_wanted, ranks);
    const Sketches *sketches = &checker->sketches[input];
    const int rows = input == A ? cut->count : sketch_summed_cut(sparse)->count;
    checker->is_tainted[dimension] = allocate((size_t)cut->count, sizeof(bool));
    for (int64_t i = 0; i < sketches->starts[rows]; i++) {
        checker->is_tainted[dimension][sketches->list[i]->free] |=
            !isfinite(sketches->list[i]->norm);
    }
    free(owners);
    free(is_wanted);
}

static double largest_element(const Job *job, const weft_sparse *matrix, MPI_Comm ranks) {
    double largest = 0;
    for (weft_block block = {0}; weft_sparse_next(matrix, &block);) {
        const LocalPart values = {.type = (weft_type)job->type, .data = block.values};
        for (int i = 0; i < block.rows * block.columns; i++) {
            const double size = cabs(element(&values, i, 0));
            largest = isfinite(size) ? fmax(largest, size) : largest;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, ranks);
    return largest > 0 ? largest : 1;
}

static Outcome name_wrong_place(const Checker *checker, const Case *run, const Verdict *verdict) {
    const Finding *worst = &checker->findings.worst;
    if (checker->reference) {
        return wrong_element(run, worst, verdict);
    }
    return FAILURE(
        WRONG_RESULT,
        "block (%d, %d) of C, from row %" PRId64 " and column %" PRId64 " on, owned by rank %d, "
        "between two random vectors is %s, but should be %s; the error is %.3g and the "
        "tolerance %.3g",
        checker->worst_block[ROW], checker->worst_block[COLUMN], worst->place[ROW],
        worst->place[COLUMN], rank_in(run->ranks), scalar_text(worst->got, run->job->type).text,
        scalar_text(worst->expected, run->job->type).text, verdict->error, verdict->tolerance);
}

Outcome verify_by_blocks(const Case *run, const weft_sparse *reference, weft_type precision,
                         Verdict *verdict) {
    const Sparse *sparse = &run->sparse;
    const Job *job = run->job;
    const size_t columns = (size_t)sparse->cuts[N].count;
    Checker checker = {.sparse = sparse,
                       .reference = reference,
                       .underflow = underflow_scale(job, precision),
                       .findings.slack = 2 * job->filter_eps,
                       .expected = allocate(columns, sizeof(Expected)),
                       .listed = allocate(columns, sizeof(int))};
    const bool has_tolerance = reference && !isnan(job->tolerance);
    checker.fixed_scale = has_tolerance ? largest_element(job, reference, run->ranks) : 0;
    verdict->tolerance = has_tolerance ? job->tolerance : 4 * epsilon(precision);
    gather(&checker, A, run->ranks);
    gather(&checker, B, run->ranks);
    if (!reference && job_structure(job, C) != WEFT_GENERAL) {
        checker.diagonal = allocate(columns, sizeof *checker.diagonal);
        sketches_sum_diagonal(sparse, checker.weights, run->ranks, checker.diagonal);
    }
    check_rows(&checker);
    for (int input = A; input <= B; input++) {
        sketches_free(&checker.sketches[input]);
        free(checker.weights[input]);
        free(checker.is_tainted[input]);
    }
    free(checker.expected);
    free(checker.listed);
    free(checker.diagonal);
    const bool has_worst = findings_conclude(&checker.findings, run, precision, verdict);
    return agree(run->ranks, has_worst ? name_wrong_place(&checker, run, verdict) : SUCCESS);
}
