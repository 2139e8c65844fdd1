/* From blocks to compressed rows. The blocks travel whole to the rank that wants their rows. */
#include "base/status.h"
#include "base/traps.h"
#include "rows/rows.h"

#include <limits.h>
#include <stdlib.h>

/* Every element is written, and a zero is then overwritten by the next. */
static inline __attribute__((always_inline)) void unpack(const weft_sparse *slab, weft_csr *csr,
                                                         weft_type type, int index_bytes) {
    const Blocking *columns = &slab->blockings[COLUMNS];
    void *indices = csr->columns;
    void *values = csr->values;
    const int base = csr->base;
    int64_t count = 0;
    int64_t rows = 0;
    for (int own = 0; own < sparse_row_count(slab); own++) {
        const BlockRow row = slab->rows[own];
        const int64_t height = sparse_height(slab, own);
        for (int64_t i = 0; i < height; i++) {
            index_store(csr->starts, index_bytes, rows++, count + base);
            for (const Block *block = row.blocks; block != row.blocks + row.count; block++) {
                const char *source = block->values;
                const int64_t end = columns->starts[block->column + 1];
                for (int64_t j = columns->starts[block->column], at = i; j < end;
                     j++, at += height) {
                    const weft_scalar value = element_load(type, source, at);
                    index_store(indices, index_bytes, count, j + base);
                    element_store(type, values, count, value);
                    count += !scalar_is(value, 0);
                }
            }
        }
    }
    index_store(csr->starts, index_bytes, rows, count + base);
    csr->entries = count;
}

/* There is room for all elements of the blocks. Pages that zeros leave unused are never touched. */
static weft_status allocate(const weft_sparse *slab, weft_csr *csr) {
    const int64_t bytes = elements[slab->type].bytes;
    const int64_t most = sparse_value_bytes(slab) / bytes;
    const bool is_narrow = larger(most, weft_sparse_columns(slab)) < INT_MAX;
    if (csr->index_bytes == sizeof(int) && !is_narrow) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the rows of rank %d need indices of 8 bytes",
                    slab->grid->context->comm.rank);
    }
    csr->index_bytes = csr->index_bytes ? csr->index_bytes : is_narrow ? 4 : 8;
    for (Bump bump = {0};; bump = (Bump){.memory = memory_allocate(bump.used)}) {
        csr->starts = bump_take(&bump, csr->rows + 1, csr->index_bytes);
        csr->columns = bump_take(&bump, most, csr->index_bytes);
        csr->values = bump_take(&bump, most, bytes);
        if (csr->owned_bytes > 0) {
            return bump.memory ? WEFT_OK : sparse_out_of_memory(slab);
        }
        csr->owned_bytes = bump.used;
    }
}

static weft_status get_by_slab(const weft_sparse *matrix, weft_sparse *slab, weft_csr *csr) {
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = slab}));
    delivery.borrows = true;
    TRY(delivery_of_sparse(&delivery, matrix, false, 0, 0));
    TRY(comm_agree(&slab->grid->context->comm, allocate(slab, csr)));
    sparse_sort(slab);
    traps_suspend(1);
    if (slab->type == WEFT_FLOAT64 && csr->index_bytes == sizeof(int)) {
        unpack(slab, csr, WEFT_FLOAT64, sizeof(int));
    } else {
        unpack(slab, csr, slab->type, csr->index_bytes);
    }
    traps_resume(1);
    return WEFT_OK;
}

weft_status weft_sparse_get_rows(const weft_sparse *matrix, weft_csr *csr) {
    TRY(matrix && csr ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "the matrix or its rows are NULL"));
    *csr = (weft_csr){csr->rows, .index_bytes = csr->index_bytes, .base = csr->base};
    const bool is_known =
        (csr->index_bytes == 0 || csr->index_bytes == 4 || csr->index_bytes == 8) &&
        (csr->base == 0 || csr->base == 1);
    int64_t *starts = NULL;
    weft_sparse *slab = NULL;
    weft_status status = rows_share(
        &matrix->grid->context->comm,
        is_known ? WEFT_OK
                 : FAIL(WEFT_ERROR_ARGUMENT, "indices have 4 or 8 bytes, and a base of 0 or 1"),
        csr->rows, weft_sparse_rows(matrix), sparse_signature(matrix), &starts);
    if (status == WEFT_OK) {
        status = slab_create((AnyMatrix){.sparse = (weft_sparse *)matrix}, false, starts, &slab);
    }
    status = status == WEFT_OK ? get_by_slab(matrix, slab, csr) : status;
    if (status != WEFT_OK) {
        weft_csr_free(csr);
    }
    weft_sparse_free(slab);
    free(starts);
    return status;
}

void weft_csr_free(weft_csr *csr) {
    if (csr && csr->owned_bytes > 0) {
        memory_release(csr->starts, csr->owned_bytes);
        *csr = (weft_csr){csr->rows, .index_bytes = csr->index_bytes, .base = csr->base};
    }
}
