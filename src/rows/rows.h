/* Matrices to and from the ranks' own consecutive rows: the first rank has the first, and so on. */
#pragma once

#include "sparse/exchange/delivery.h"

/* Collective. Where each rank's rows start, and where the last end. Fails if `status` does on a
 * rank, or if the counts do not add up to `extent`. The caller frees the list in any case. */
weft_status rows_share(const Communicator *comm, weft_status status, int64_t count, int64_t extent,
                       uint64_t signature, int64_t **starts);

static inline __attribute__((always_inline)) int64_t index_load(const void *list, int index_bytes,
                                                                int64_t place) {
    return index_bytes == sizeof(int) ? ((const int *)list)[place] : ((const int64_t *)list)[place];
}

static inline __attribute__((always_inline)) void index_store(void *list, int index_bytes,
                                                              int64_t place, int64_t index) {
    if (index_bytes == sizeof(int)) {
        ((int *)list)[place] = (int)index;
    } else {
        ((int64_t *)list)[place] = index;
    }
}

/* The entries, or blocks, of one of the rows. */
static inline Range csr_row(const weft_csr *csr, int64_t row) {
    return (Range){index_load(csr->starts, csr->index_bytes, row) - csr->base,
                   index_load(csr->starts, csr->index_bytes, row + 1) - csr->base};
}

/* All but its columns. */
weft_status csr_check(const weft_csr *csr);

/* Collective. A block-sparse matrix of the target's shape, or of its transpose's, in which each
 * rank has the rows from its start on. Its blocks are the target's, cut where ranks meet. */
weft_status slab_create(AnyMatrix target, bool is_transposed, const int64_t *starts,
                        weft_sparse **slab);

/* Collective. weft_sparse_set_rows for any target. With `is_transposed`, the rows are its columns.
 */
weft_status rows_set_compressed(AnyMatrix target, bool is_transposed, const weft_csr *csr);
