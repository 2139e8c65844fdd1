/* Checking a block-sparse C, block by block: against the sketches of its products, or element by
 * element against a reference. A block that is absent counts as zeros, so one that is wrongly
 * missing is found too. Filtering may put a block off by twice filter_eps, which is allowed for. */
#include "verify/sketches.h"
#include "verify/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* What the products say of one block of C. */
typedef struct {
    long double complex weighted; /* u' A B v */
    long double squares;          /* of the products of their norms */
    int64_t terms;
    bool is_listed;
} Expected;

typedef struct {
    const Sparse *sparse;
    const weft_sparse *reference; /* or NULL, for the probe */
    double fixed_scale;           /* for a tolerance from the user */
    double *weights[2];
    Sketches sketches[2];
    Expected *expected; /* by block column, for the present row */
    int *listed;
    int listed_count;

    double error;
    int64_t worst[2];
    weft_scalar worst_got, worst_expected;
} Checker;

/* A block that is absent has no data, and reads as zeros. */
static Piece block_of(const Checker *checker, const weft_sparse *matrix, int row, int column) {
    return (Piece){.type = (weft_type)checker->sparse->job->type,
                   .data = weft_sparse_get(matrix, row, column),
                   .stride = checker->sparse->cuts[M].sizes[row]};
}

static double complex element(const Piece *block, int i, int j) {
    const weft_scalar value = block->data ? piece_get(block, i, j) : weft_real(0);
    return value.real + value.imaginary * I;
}

static long double squared(double complex value) {
    return (long double)creal(value) * creal(value) + (long double)cimag(value) * cimag(value);
}

/* u' X v, and the norm of X. */
static long double complex weigh(const Checker *checker, const Piece *block, int row, int column,
                                 double *norm) {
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

static void judge(Checker *checker, double complex got, double complex expected, double slack,
                  double allowed, int64_t row, int64_t column) {
    const bool got_finite = isfinite(squared(got));
    if (got == expected || (!got_finite && !isfinite(squared(expected)))) {
        return;
    }
    const double ratio = ((double)sqrtl(squared(got - expected)) - slack) / allowed;
    const double error = got_finite && !isnan(ratio) ? fmin(ratio, DBL_MAX) : DBL_MAX;
    if (error > checker->error) {
        checker->error = error;
        checker->worst[ROW] = row;
        checker->worst[COLUMN] = column;
        checker->worst_got = (weft_scalar){creal(got), cimag(got)};
        checker->worst_expected = (weft_scalar){creal(expected), cimag(expected)};
    }
}

static void check_block(Checker *checker, int row, int column) {
    const Sparse *sparse = checker->sparse;
    const Job *job = sparse->job;
    const int rows = sparse->cuts[M].sizes[row];
    const int columns = sparse->cuts[N].sizes[column];
    const Piece got = block_of(checker, sparse->matrices[C], row, column);
    const Piece initial = block_of(checker, sparse->initial_c, row, column);
    const bool is_masked = job->operation == MULTIPLY && job->retain_sparsity && !initial.data;
    const Expected expected = is_masked ? (Expected){0} : checker->expected[column];
    const double complex alpha = job->alpha.real + job->alpha.imaginary * I;
    const double complex beta = job->beta.real + job->beta.imaginary * I;
    double norm = 0;
    double initial_norm = 0;
    const long double complex weighted = weigh(checker, &got, row, column, &norm);
    const long double complex from_initial =
        beta == 0 ? 0 : beta * weigh(checker, &initial, row, column, &initial_norm);
    const double scale = cabs(alpha) * (double)sqrtl(expected.squares) + cabs(beta) * initial_norm +
                         norm + smallest_normal(job->type) * rows * columns;
    const double allowed = checker->fixed_scale > 0
                               ? checker->fixed_scale
                               : scale * sqrt((double)(expected.terms + rows + columns + 8));
    const double slack = job->operation == MULTIPLY ? 2 * job->filter_eps : 0;
    if (!checker->reference) {
        /* Random signs make the weighted sum about as large as the norm, and never 16 times. */
        judge(checker, (double complex)weighted,
              (double complex)(alpha * expected.weighted + from_initial),
              slack * fmin(sqrt((double)rows * columns), 16), allowed, row, column);
        return;
    }
    const Piece reference =
        is_masked ? (Piece){0} : block_of(checker, checker->reference, row, column);
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < rows; i++) {
            judge(checker, element(&got, i, j), element(&reference, i, j), slack, allowed,
                  sparse->cuts[M].starts[row] + i, sparse->cuts[N].starts[column] + j);
        }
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
            expected->squares += squared(left->norm * right->norm);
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
    int *owners = cut_deal(cut, (int)sparse->job->matrices[C].grid[dimension]);
    bool *is_wanted = allocate((size_t)cut->count, sizeof *is_wanted);
    for (int block = 0; block < cut->count; block++) {
        is_wanted[block] = owners[block] == position[dimension];
    }
    checker->weights[dimension] = sketch_weights(sparse->job, dimension);
    checker->sketches[input] =
        sketches_gather(sparse, input, checker->weights[dimension], is_wanted, ranks);
    free(owners);
    free(is_wanted);
}

static double largest_element(const Job *job, const weft_sparse *matrix, MPI_Comm ranks) {
    double largest = 0;
    for (weft_block block = {0}; weft_sparse_next(matrix, &block);) {
        const Piece values = {.type = (weft_type)job->type, .data = block.values};
        for (int i = 0; i < block.rows * block.columns; i++) {
            const double size = cabs(element(&values, i, 0));
            largest = isfinite(size) ? fmax(largest, size) : largest;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, ranks);
    return largest > 0 ? largest : 1;
}

static Outcome name_wrong_place(const Checker *checker, const Verdict *verdict, int rank) {
    const Job *job = checker->sparse->job;
    if (checker->reference) {
        return wrong_element(checker->worst, rank, checker->worst_got, checker->worst_expected,
                             job->type, verdict);
    }
    return FAILURE(WRONG_RESULT,
                   "block (%" PRId64 ", %" PRId64 ") of C, from row %" PRId64 " and column %" PRId64
                   " on, owned by rank %d, "
                   "between two random vectors is %s, but should be %s; the error is %.3g and the "
                   "tolerance %.3g",
                   checker->worst[ROW], checker->worst[COLUMN],
                   checker->sparse->cuts[M].starts[checker->worst[ROW]],
                   checker->sparse->cuts[N].starts[checker->worst[COLUMN]], rank,
                   scalar_text(checker->worst_got, job->type).text,
                   scalar_text(checker->worst_expected, job->type).text, verdict->error,
                   verdict->tolerance);
}

Outcome verify_by_blocks(const Case *run, const weft_sparse *reference, weft_type precision,
                         Verdict *verdict) {
    const Sparse *sparse = &run->sparse;
    const Job *job = run->job;
    const size_t columns = (size_t)sparse->cuts[N].count;
    Checker checker = {.sparse = sparse,
                       .reference = reference,
                       .expected = allocate(columns, sizeof(Expected)),
                       .listed = allocate(columns, sizeof(int))};
    const bool has_tolerance = reference && !isnan(job->tolerance);
    checker.fixed_scale = has_tolerance ? largest_element(job, reference, run->ranks) : 0;
    verdict->tolerance = has_tolerance ? job->tolerance : 4 * epsilon(precision);
    gather(&checker, A, run->ranks);
    gather(&checker, B, run->ranks);
    check_rows(&checker);
    for (int input = A; input <= B; input++) {
        sketches_free(&checker.sketches[input]);
        free(checker.weights[input]);
    }
    free(checker.expected);
    free(checker.listed);
    MPI_Allreduce(&checker.error, &verdict->error, 1, MPI_DOUBLE, MPI_MAX, run->ranks);
    const bool has_worst = checker.error == verdict->error && verdict->error > verdict->tolerance;
    return agree(run->ranks,
                 has_worst ? name_wrong_place(&checker, verdict, rank_in(run->ranks)) : SUCCESS);
}
