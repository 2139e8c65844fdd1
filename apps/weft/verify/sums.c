#include "verify/sums.h"

#include "run/generate.h"

#include <stdlib.h>
#include <string.h>

/* Terms are added a few at a time for all outputs, so that their lines stay in cache whichever way
 * the matrix is stored. */
enum { TERMS_AT_ONCE = 32 };

SumRange segment_allocate(int64_t length) {
    return (SumRange){
        .sums = allocate((size_t)(length < SUMS_AT_ONCE ? length : SUMS_AT_ONCE), sizeof(Sum))};
}

SumRange segment_whole(int64_t length) {
    return (SumRange){0, length, allocate((size_t)length, sizeof(Sum))};
}

bool segment_move(SumRange *segment, int64_t start, int64_t length) {
    if (start >= length) {
        return false;
    }
    segment->start = start;
    segment->count = length - start < SUMS_AT_ONCE ? length - start : SUMS_AT_ONCE;
    memset(segment->sums, 0, (size_t)segment->count * sizeof(Sum));
    return true;
}

void segment_draw(const Job *job, SumRange *x) {
    for (int64_t j = 0; j < x->count; j++) {
        x->sums[j].squares = 1;
        for (int probe = 0; probe < PROBES; probe++) {
            x->sums[j].values[probe].real = probe_weight(job, (x->start + j) * PROBES + probe);
        }
    }
}

/* The local indices that fall in a segment, and the element of it that each one is. */
typedef struct {
    int64_t first, count;
    Sum **sums;
    const SumRange *segment;
} LocalSums;

/* Where one of a share's lines is in the operand. */
static int64_t index_of(const LocalSums *share, int64_t line) {
    return share->segment->start + (share->sums[line] - share->segment->sums);
}

/* The element in one line of each share. `dimension` is the first one's, as stored. */
static inline weft_scalar element_at(const LocalPart *part, int dimension, bool mirrored,
                                     const LocalSums *across, int64_t line, const LocalSums *along,
                                     int64_t l) {
    const int64_t local[2] = {across->first + line, along->first + l};
    if (part->structure == WEFT_GENERAL) {
        return part_get(part, local[dimension], local[!dimension]);
    }
    const int64_t place[2] = {index_of(across, line), index_of(along, l)};
    return part_element(part, local[dimension], local[!dimension], place[dimension],
                        place[!dimension], mirrored);
}

static LocalSums find_share(const LocalAxis *axis, const SumRange *segment) {
    const int64_t start = axis->offset + segment->start;
    LocalSums share = {.first = local_axis_before(axis, start), .segment = segment};
    share.count = local_axis_before(axis, start + segment->count) - share.first;
    share.sums = allocate((size_t)share.count, sizeof(Sum *));
    for (int64_t i = 0; i < share.count; i++) {
        share.sums[i] = &segment->sums[local_axis_global(axis, share.first + i) - start];
    }
    return share;
}

void sum_add_terms(Sum *total, const weft_scalar *elements, Sum *const *inputs, int count,
                   bool complex_values) {
    Sum sum = *total;
    for (int t = 0; t < count && !complex_values; t++) {
        const long double element = elements[t].real;
        sum.squares += element * element * inputs[t]->squares;
        for (int probe = 0; probe < PROBES; probe++) {
            sum.values[probe].real += element * inputs[t]->values[probe].real;
        }
    }
    for (int t = 0; t < count && complex_values; t++) {
        const Wide element = widen(elements[t]);
        sum.squares += wide_square(element) * inputs[t]->squares;
        for (int probe = 0; probe < PROBES; probe++) {
            sum.values[probe] =
                wide_add_product(sum.values[probe], element, inputs[t]->values[probe]);
        }
    }
    for (int probe = 0; probe < PROBES; probe++) {
        const long double square = wide_square(sum.values[probe]);
        sum.peaks = square > sum.peaks ? square : sum.peaks;
    }
    *total = sum;
}

static void multiply_stored(const LocalPart *part, weft_op op, bool mirrored, const LocalPart *like,
                            const SumRange *input, SumRange *output) {
    const int dimension = (op == WEFT_OP_N) != mirrored ? ROW : COLUMN;
    const LocalSums outputs = find_share(&part->axes[dimension], output);
    const LocalSums inputs = find_share(&part->axes[!dimension], input);
    for (int64_t done = 0; done < inputs.count; done += TERMS_AT_ONCE) {
        const int count =
            (int)(inputs.count - done < TERMS_AT_ONCE ? inputs.count - done : TERMS_AT_ONCE);
        for (int64_t o = 0; o < outputs.count; o++) {
            weft_scalar elements[TERMS_AT_ONCE];
            for (int t = 0; t < count; t++) {
                const bool is_kept =
                    !like || part_stores(like, index_of(&outputs, o), index_of(&inputs, done + t));
                elements[t] =
                    is_kept ? element_at(part, dimension, mirrored, &outputs, o, &inputs, done + t)
                            : weft_real(0);
                elements[t] =
                    part->for_nan && !is_finite(elements[t]) ? *part->for_nan : elements[t];
                elements[t].imaginary *= op == WEFT_OP_C ? -1 : 1;
            }
            sum_add_terms(outputs.sums[o], elements, inputs.sums + done, count,
                          is_complex(part->type));
        }
    }
    free(outputs.sums);
    free(inputs.sums);
}

void segment_multiply(const LocalPart *part, int rank, weft_op op, const LocalPart *like,
                      const SumRange *input, SumRange *output) {
    for (int mirrored = 0; mirrored <= part->has_mirror && part->original == rank; mirrored++) {
        multiply_stored(part, op, mirrored, like, input, output);
    }
}

static void add_stored_fourths(const LocalPart *part, int dimension, bool mirrored,
                               const SumRange *weights, SumRange *lines) {
    const LocalSums across = find_share(&part->axes[dimension], lines);
    const LocalSums along = find_share(&part->axes[!dimension], weights);
    for (int64_t done = 0; done < along.count; done += TERMS_AT_ONCE) {
        for (int64_t line = 0; line < across.count; line++) {
            long double sum = 0;
            for (int64_t l = done; l < along.count && l < done + TERMS_AT_ONCE; l++) {
                const long double square = wide_square(
                    widen(element_at(part, dimension, mirrored, &across, line, &along, l)));
                sum += isfinite(square) ? square * square * along.sums[l]->squares : 0;
            }
            across.sums[line]->squares += sum;
        }
    }
    free(across.sums);
    free(along.sums);
}

void segment_add_fourths(const LocalPart *part, int rank, int dimension, const SumRange *weights,
                         SumRange *lines) {
    for (int mirrored = 0; mirrored <= part->has_mirror && part->original == rank; mirrored++) {
        add_stored_fourths(part, dimension != mirrored, mirrored, weights, lines);
    }
}

void segment_combine(SumRange *segment, MPI_Comm ranks) {
    const int numbers = (int)((size_t)segment->count * sizeof(Sum) / sizeof(long double));
    MPI_Allreduce(MPI_IN_PLACE, segment->sums, numbers, MPI_LONG_DOUBLE, MPI_SUM, ranks);
}
