/* The block size that suits a pattern: that with the least cost for each entry, in a sample. */
#include "base/status.h"
#include "rows/rows.h"

#include <math.h>

enum {
    LARGEST_BLOCK = 32,
    BLOCK_WITHOUT_ENTRIES = 16,
    /* Finding and keeping a block costs as much as so many of its elements. */
    BLOCK_OVERHEAD = 36,
    /* A sample ends after so many block rows, or entries. */
    SAMPLED_ROWS = 32,
    SAMPLED_ENTRIES = 4096,
    MARKS = 4096
};

/* Block columns that share a mark count as one, which flatters only blocks that lose anyway. */
static double cost_of_entry(const weft_csr *csr, int64_t first_row, int size) {
    unsigned char marks[MARKS] = {0};
    const int64_t skipped = (size - first_row % size) % size;
    const int64_t block_rows = (csr->rows - skipped) / size;
    int64_t blocks = 0;
    int64_t entries = 0;
    for (int sample = 1; sample <= smaller(SAMPLED_ROWS, block_rows) && entries < SAMPLED_ENTRIES;
         sample++) {
        /* Multiples of the golden ratio spread evenly, however few of them are taken. */
        const int64_t row = block_rows <= SAMPLED_ROWS
                                ? sample - 1
                                : (int64_t)(fmod(sample * 0.6180339887, 1) * (double)block_rows);
        const int64_t begin = csr_row(csr, skipped + row * size).begin;
        const int64_t end = csr_row(csr, skipped + (row + 1) * size - 1).end;
        for (int64_t entry = begin; entry < end; entry++) {
            const uint64_t column =
                (uint64_t)(index_load(csr->columns, csr->index_bytes, entry) - csr->base);
            unsigned char *mark = &marks[(uint32_t)column / (uint32_t)size % MARKS];
            blocks += *mark != sample;
            *mark = (unsigned char)sample;
        }
        entries += end - begin;
    }
    return entries > 0 ? (double)(blocks * (BLOCK_OVERHEAD + size * size)) / (double)entries
                       : INFINITY;
}

weft_status weft_csr_choose_block(const weft_csr *csr, int64_t first_row, int *size) {
    TRY(csr_check(csr));
    if (first_row < 0 || csr->block_rows > 1 || csr->block_columns > 1) {
        return FAIL(WEFT_ERROR_ARGUMENT, "choosing blocks needs rows without any, and their place");
    }
    /* Entries that no sample meets lie in few rows. */
    *size = csr->entries > 0 ? 1 : BLOCK_WITHOUT_ENTRIES;
    double least = INFINITY;
    for (int candidate = 1; candidate <= smaller(LARGEST_BLOCK, csr->rows); candidate++) {
        const double cost = cost_of_entry(csr, first_row, candidate);
        *size = cost < least ? candidate : *size;
        least = fmin(least, cost);
    }
    return WEFT_OK;
}
