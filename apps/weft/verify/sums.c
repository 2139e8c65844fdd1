#include "verify/sums.h"

#include <stdlib.h>
#include <string.h>

/* Terms are added a few at a time for all outputs, so that their lines stay in cache whichever way
 * the matrix is stored. */
enum { TERMS_AT_ONCE = 32 };

Stretch stretch_allocate(int64_t length) {
    return (Stretch){
        .sums = allocate((size_t)(length < SUMS_AT_ONCE ? length : SUMS_AT_ONCE), sizeof(Sum))};
}

bool stretch_move(Stretch *stretch, int64_t start, int64_t length) {
    if (start >= length) {
        return false;
    }
    stretch->start = start;
    stretch->count = length - start < SUMS_AT_ONCE ? length - start : SUMS_AT_ONCE;
    memset(stretch->sums, 0, (size_t)stretch->count * sizeof(Sum));
    return true;
}

/* The local indices that fall in a stretch, and the element of it that each one is. */
typedef struct {
    int64_t first, count;
    Sum **sums;
} Share;

static Share find_share(const Dealt *dealt, const Stretch *stretch) {
    const int64_t start = dealt->offset + stretch->start;
    Share share = {.first = dealt_before(dealt, start)};
    share.count = dealt_before(dealt, start + stretch->count) - share.first;
    share.sums = allocate((size_t)share.count, sizeof(Sum *));
    for (int64_t i = 0; i < share.count; i++) {
        share.sums[i] = &stretch->sums[dealt_global(dealt, share.first + i) - start];
    }
    return share;
}

static void add_terms(Sum *total, const weft_scalar *elements, Sum *const *inputs, int count,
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

void stretch_multiply(const LocalPart *part, int rank, weft_op op, const Stretch *input,
                      Stretch *output) {
    if (part->original != rank) {
        return;
    }
    const bool plain = op == WEFT_OP_N;
    const Share outputs = find_share(&part->dealt[plain ? ROW : COLUMN], output);
    const Share inputs = find_share(&part->dealt[plain ? COLUMN : ROW], input);
    for (int64_t done = 0; done < inputs.count; done += TERMS_AT_ONCE) {
        const int count =
            (int)(inputs.count - done < TERMS_AT_ONCE ? inputs.count - done : TERMS_AT_ONCE);
        for (int64_t o = 0; o < outputs.count; o++) {
            weft_scalar elements[TERMS_AT_ONCE];
            for (int t = 0; t < count; t++) {
                const int64_t i = inputs.first + done + t;
                elements[t] = plain ? part_get(part, outputs.first + o, i)
                                    : part_get(part, i, outputs.first + o);
                elements[t].imaginary *= op == WEFT_OP_C ? -1 : 1;
            }
            add_terms(outputs.sums[o], elements, inputs.sums + done, count, is_complex(part->type));
        }
    }
    free(outputs.sums);
    free(inputs.sums);
}

void stretch_add_fourths(const LocalPart *part, int rank, int dimension, const Stretch *weights,
                         Stretch *lines) {
    if (part->original != rank) {
        return;
    }
    const Share across = find_share(&part->dealt[dimension], lines);
    const Share along = find_share(&part->dealt[!dimension], weights);
    for (int64_t done = 0; done < along.count; done += TERMS_AT_ONCE) {
        for (int64_t line = 0; line < across.count; line++) {
            long double sum = 0;
            for (int64_t l = done; l < along.count && l < done + TERMS_AT_ONCE; l++) {
                const int64_t i = dimension == ROW ? across.first + line : along.first + l;
                const int64_t j = dimension == ROW ? along.first + l : across.first + line;
                const long double square = wide_square(widen(part_get(part, i, j)));
                sum += isfinite(square) ? square * square * along.sums[l]->squares : 0;
            }
            across.sums[line]->squares += sum;
        }
    }
    free(across.sums);
    free(along.sums);
}

void stretch_combine(Stretch *stretch, MPI_Comm ranks) {
    const int numbers = (int)((size_t)stretch->count * sizeof(Sum) / sizeof(long double));
    MPI_Allreduce(MPI_IN_PLACE, stretch->sums, numbers, MPI_LONG_DOUBLE, MPI_SUM, ranks);
}
