/* A block-sparse call as the keys of a job, with random patterns that are as full as the call's. */
#include "dropin/failure.h"
#include "dropin/record.h"
#include "dropin/sparse_call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A job repeats its list of sizes. A longer one is replaced by a sample. */
enum { MOST_SIZES = 128 };

static int64_t extent_of(const weft_blocking *blocking) {
    int64_t extent = 0;
    for (int block = 0; block < blocking->count; block++) {
        extent += blocking->sizes[block];
    }
    return extent;
}

/* The shortest list that gives these sizes when it is repeated, or one more than the most. */
static int period_of(const weft_blocking *blocking) {
    int period = 1;
    while (period <= MOST_SIZES && period < blocking->count &&
           memcmp(blocking->sizes, blocking->sizes + period,
                  sizeof(int) * (size_t)(blocking->count - period)) != 0) {
        period++;
    }
    return period;
}

static int compare_sizes(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* Sizes at even steps through the sorted list, of which the last is the largest. They are then
 * shuffled, so that a part of the list is like the whole. */
static void sample_sizes(const Call *call, const weft_blocking *blocking, int sample[MOST_SIZES]) {
    enum { SHUFFLING_STEP = 49 };
    int *sorted = call_allocate(call, blocking->count, sizeof *sorted);
    memcpy(sorted, blocking->sizes, sizeof *sorted * (size_t)blocking->count);
    qsort(sorted, (size_t)blocking->count, sizeof *sorted, compare_sizes);
    for (int64_t i = 0; i < MOST_SIZES; i++) {
        sample[i * SHUFFLING_STEP % MOST_SIZES] =
            sorted[(i + 1) * blocking->count / MOST_SIZES - 1];
    }
    free(sorted);
}

/* A job's list must not be all zeros. */
static void write_sizes(FILE *text, const Call *call, const weft_blocking *blocking) {
    int sample[MOST_SIZES] = {1};
    const bool is_empty = extent_of(blocking) == 0;
    const int period = is_empty ? 1 : period_of(blocking);
    if (period > MOST_SIZES) {
        sample_sizes(call, blocking, sample);
    }
    const int *sizes = is_empty || period > MOST_SIZES ? sample : blocking->sizes;
    for (int block = 0; block < period && block < MOST_SIZES; block++) {
        fprintf(text, "%s%d", block > 0 ? ", " : "[", sizes[block]);
    }
    fputc(']', text);
}

/* With two digits of the occupancy, the calls of one loop become one job. */
static void write_operand(FILE *text, const Call *call, int operand) {
    const SparseOperand *matrix = &call->operands[operand];
    const double rows = matrix->blockings[ROW].count;
    const bool is_general = matrix->structure == WEFT_GENERAL;
    const double places = rows * (is_general ? matrix->blockings[COLUMN].count : (rows + 1) / 2);
    fprintf(text, ", \"%c\": {\"occupancy\": %.2g", "abc"[operand],
            places > 0 ? (double)matrix->blocks / places : 0);
    if (!is_general && operand != C) {
        fprintf(text, ", \"structure\": \"%s\"", weft_structure_name(matrix->structure));
    }
    fputs(is_general ? "}" : ", \"triangle\": \"upper\"}", text);
}

void call_write_job(FILE *text, const Call *call, int ranks) {
    const SparseOperand *operands = call->operands;
    fprintf(text, "\"name\": \"%s\", \"storage\": \"block-sparse\"", call_name(call));
    for (int size = M; size < SIZES; size++) {
        fprintf(text, ", \"%c\": %" PRId64, "mnk"[size], extent_of(call_blocking(call, size)));
    }
    fprintf(text, ", \"trans_a\": \"%c\", \"trans_b\": \"%c\"", operands[A].op, operands[B].op);
    record_write_scalar(text, "alpha", weft_real(call->alpha));
    record_write_scalar(text, "beta", weft_real(call->beta));
    record_write_scalar(text, "filter_eps", weft_real(call->filter_eps));
    fprintf(text, ", \"retain_sparsity\": %s, \"ranks\": %d, \"grid\": [%d, %d]",
            call->retains_sparsity ? "true" : "false", ranks, operands[C].placement.shape[ROW],
            operands[C].placement.shape[COLUMN]);
    for (int operand = A; operand < OPERANDS; operand++) {
        write_operand(text, call, operand);
    }
    for (int size = M; size < SIZES; size++) {
        fprintf(text, "%s\"%c\": ", size == M ? ", \"block_sizes\": {" : ", ", "mnk"[size]);
        write_sizes(text, call, call_blocking(call, size));
    }
    fputc('}', text);
}
