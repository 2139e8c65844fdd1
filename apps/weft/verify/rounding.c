/* The methods allow for a random walk of roundings, on partial sums no larger than the terms' norm
 * and the result. Two kinds of data break that, and nothing short of the terms shows them:
 *
 * - Partial sums drift far from zero and cancel in the end. How far depends on the order, so they
 *   are followed in three: as the terms come, by the ranks that hold them, and by vector lanes.
 * - Terms are alike, so that their roundings lean one way. That is measured, by adding them in the
 *   working precision a few at a time, which rounds more often than a multiply does. */
#include "verify/findings.h"

#include "verify/sums.h"
#include "verify/tolerance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every usual count of accumulators divides the lanes. */
enum { LANES = 48, OWNER_PAIRS = 4096, TRIALS = 4 };

/* One trial may lean little by luck, and so may all of them against the true order. */
#define LEAN_SAFETY 3

/* Terms that are added up before they join the sum. BLAS gets panels of 32 and more, while the
 * kernels for blocks may add each term to C. */
static const int dense_batches[TRIALS] = {11, 13, 17, 19};
static const int sparse_batches[TRIALS] = {1, 2, 3, 5};

/* A running sum of the real or the imaginary parts of some terms. */
typedef struct {
    long double exact, peak;
    long double lean; /* the furthest that a trial has been from the exact sum */
    double batch[TRIALS], rounded[TRIALS];
    int batched[TRIALS];
} RoundedSum;

/* The tallies of the three orders, one after the other. */
static const int order_starts[] = {0, 1, 1 + LANES, 1 + LANES + OWNER_PAIRS};
enum { ORDERS = 3 };

typedef struct {
    const Case *run;
    bool is_single;
    const int *batches;
    int *block_owners[2]; /* of a block-sparse A and B, along k */
    RoundedSum (*tallies)[2];
    long double squares;
    double terms; /* that are not zero */
} Examination;

/* A segment of a row of op(A) or of a column of op(B), as stored. */
typedef struct {
    int input, summed; /* the stored dimension along k */
    int64_t index, start, count;
    weft_scalar *values;
} Line;

static void enter_element(const int64_t place[2], weft_scalar value, void *user) {
    const Line *line = user;
    line->values[place[line->summed] - line->start] = value;
}

static void copy_dense_part(const Case *run, Line line) {
    IndexRange window[2];
    window[line.summed] = (IndexRange){line.start, line.start + line.count};
    window[!line.summed] = (IndexRange){line.index, line.index + 1};
    part_visit(&run->matrices[line.input].part, rank_in(run->ranks), window, enter_element, &line);
}

/* The last block that starts at the index or before. */
static int block_at(const Cut *cut, int64_t index) {
    int low = 0;
    for (int high = cut->count - 1; low < high;) {
        const int middle = high - (high - low) / 2;
        low = cut->starts[middle] <= index ? middle : low;
        high = cut->starts[middle] <= index ? high : middle - 1;
    }
    return low;
}

/* An element is stored at its place or at its mirror image's, and counts as 0 at the other. */
static void copy_sparse_part(const Sparse *sparse, const Line *line, bool mirrored) {
    const Cut *cuts[] = {sparse_cut(sparse, line->input, ROW),
                         sparse_cut(sparse, line->input, COLUMN)};
    for (int64_t l = 0; l < line->count; l++) {
        int64_t place[2] = {line->index, line->index};
        place[line->summed != mirrored] = line->start + l;
        const int row = block_at(cuts[ROW], place[ROW]);
        const int column = block_at(cuts[COLUMN], place[COLUMN]);
        const LocalPart block = sparse_block_part(
            sparse->job, line->input, weft_sparse_get(sparse->matrices[line->input], row, column),
            cuts[ROW]->sizes[row]);
        if (block.data) {
            const weft_scalar value = part_element(&block, place[ROW] - cuts[ROW]->starts[row],
                                                   place[COLUMN] - cuts[COLUMN]->starts[column],
                                                   place[ROW], place[COLUMN], mirrored);
            line->values[l].real += value.real;
            line->values[l].imaginary += value.imaginary;
        }
    }
}

/* Only the first rank gets it. */
static void gather_line(const Case *run, const Line *line) {
    memset(line->values, 0, (size_t)line->count * sizeof(weft_scalar));
    if (job_is_sparse(run->job)) {
        for (int side = 0; side <= job_has_mirror(run->job, line->input); side++) {
            copy_sparse_part(&run->sparse, line, side);
        }
    } else {
        copy_dense_part(run, *line);
    }
    MPI_Reduce(rank_in(run->ranks) == 0 ? MPI_IN_PLACE : line->values, line->values,
               (int)(2 * line->count), MPI_DOUBLE, MPI_SUM, 0, run->ranks);
    for (int64_t l = 0; job_op(run->job, line->input) == WEFT_OP_C && l < line->count; l++) {
        line->values[l].imaginary *= -1;
    }
}

static int owner_pair(const Examination *examination, int64_t l) {
    const Case *run = examination->run;
    int64_t pair = 0;
    for (int input = A; input <= B; input++) {
        const JobMatrix *matrix = &run->job->matrices[input];
        const int d = summed_dimension(run->job, input);
        pair *= matrix->grid[d];
        pair += examination->block_owners[input]
                    ? examination->block_owners[input][block_at(&run->sparse.cuts[K], l)]
                    : local_axis_owner(&run->matrices[input].part.axes[d], matrix->source[d],
                                       matrix->offset[d] + l);
    }
    return (int)(pair % OWNER_PAIRS);
}

static double round_to(const Examination *examination, double value) {
    return examination->is_single ? (float)value : value;
}

static void tally_add(const Examination *examination, RoundedSum *tally, long double part) {
    tally->exact += part;
    tally->peak = fabsl(tally->exact) > tally->peak ? fabsl(tally->exact) : tally->peak;
    for (int trial = 0; trial < TRIALS; trial++) {
        tally->batch[trial] += (double)part;
        if (++tally->batched[trial] == examination->batches[trial]) {
            tally->rounded[trial] =
                round_to(examination, tally->rounded[trial] + tally->batch[trial]);
            const long double miss = fabsl(tally->rounded[trial] - tally->exact);
            tally->lean = isfinite(miss) && miss > tally->lean ? miss : tally->lean;
            tally->batch[trial] = 0;
            tally->batched[trial] = 0;
        }
    }
}

static void add_term(Examination *examination, int64_t l, Wide term) {
    const long double square = wide_square(term);
    if (square == 0 || !isfinite(square)) {
        return;
    }
    examination->squares += square;
    examination->terms++;
    const int groups[ORDERS] = {0, (int)(l % LANES), owner_pair(examination, l)};
    for (int order = 0; order < ORDERS; order++) {
        RoundedSum *parts = examination->tallies[order_starts[order] + groups[order]];
        tally_add(examination, &parts[0], term.real);
        if (term.imaginary != 0) {
            tally_add(examination, &parts[1], term.imaginary);
        }
    }
}

static void add_terms(Examination *examination, const int64_t element[2]) {
    const Case *run = examination->run;
    const int64_t k = run->job->sizes[K];
    Line lines[2];
    for (int input = A; input <= B; input++) {
        lines[input] =
            (Line){input, summed_dimension(run->job, input), element[input == A ? ROW : COLUMN],
                   .values = allocate(SUMS_AT_ONCE, sizeof(weft_scalar))};
    }
    const bool adds = rank_in(run->ranks) == 0;
    for (int64_t start = 0; start < k; start += SUMS_AT_ONCE) {
        for (Line *line = lines; line < lines + 2; line++) {
            line->start = start;
            line->count = k - start < SUMS_AT_ONCE ? k - start : SUMS_AT_ONCE;
            gather_line(run, line);
        }
        for (int64_t l = 0; adds && l < lines[A].count; l++) {
            add_term(
                examination, start + l,
                wide_add_product((Wide){0}, widen(lines[A].values[l]), widen(lines[B].values[l])));
        }
    }
    free(lines[A].values);
    free(lines[B].values);
}

static long double sum_up(const Examination *examination, weft_type precision) {
    long double drift = 0;
    long double lean = 0;
    for (int order = 0; order < ORDERS; order++) {
        long double peak_squares = 0;
        long double leans = 0;
        for (int group = order_starts[order]; group < order_starts[order + 1]; group++) {
            const RoundedSum *parts = examination->tallies[group];
            peak_squares += wide_square((Wide){parts[0].peak, parts[1].peak});
            leans += hypotl(parts[0].lean, parts[1].lean);
        }
        drift = fmaxl(drift, sqrtl(peak_squares));
        lean = fmaxl(lean, leans);
    }
    const RoundedSum *whole = examination->tallies[0];
    const long double usual =
        3 * sqrtl(examination->squares) + hypotl(whole[0].exact, whole[1].exact);
    return walk_tolerance(precision, examination->terms) * fmaxl(drift - usual, 0) +
           LEAN_SAFETY * lean;
}

long double rounding_beyond_usual(const Case *run, const int64_t place[2], weft_type precision) {
    const Job *job = run->job;
    int64_t element[2];
    for (int d = ROW; d <= COLUMN; d++) {
        element[d] = place[d] - job->matrices[C].offset[d];
        if (element[d] < 0 || element[d] >= job_extent(job, C, d)) {
            return 0;
        }
    }
    Examination examination = {
        .run = run,
        .is_single = is_single(precision),
        .batches = job_is_sparse(job) ? sparse_batches : dense_batches,
        .tallies = allocate((size_t)order_starts[ORDERS], sizeof *examination.tallies)};
    for (int input = A; input <= B && job_is_sparse(job); input++) {
        const int64_t parts = job->matrices[input].grid[summed_dimension(job, input)];
        examination.block_owners[input] = cut_owners(&run->sparse.cuts[K], (int)parts);
    }
    add_terms(&examination, element);
    long double error = magnitude(job->alpha) * sum_up(&examination, precision);
    MPI_Bcast(&error, 1, MPI_LONG_DOUBLE, 0, run->ranks);
    free(examination.tallies);
    free(examination.block_owners[A]);
    free(examination.block_owners[B]);
    return error;
}
