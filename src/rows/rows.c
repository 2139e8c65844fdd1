#include "rows/rows.h"

#include "base/status.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

weft_status rows_share(const Communicator *comm, weft_status status, int64_t count, int64_t extent,
                       uint64_t signature, int64_t **starts) {
    int64_t *list = *starts = calloc((size_t)comm->ranks + 1, sizeof *list);
    if (status == WEFT_OK && (count < 0 || count > extent)) {
        status = FAIL(WEFT_ERROR_ARGUMENT, "rank %d has %" PRId64 " of a matrix's %" PRId64 " rows",
                      comm->rank, count, extent);
    }
    TRY(comm_agree_on(comm, list ? status : FAIL(WEFT_ERROR_MEMORY, "out of memory"), signature));
    list[comm->rank + 1] = count;
    comm_sum(comm, list, comm->ranks + 1);
    for (int rank = 0; rank < comm->ranks; rank++) {
        list[rank + 1] += list[rank];
    }
    return list[comm->ranks] == extent
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT,
                      "the ranks have %" PRId64 " rows together, but the matrix has %" PRId64,
                      list[comm->ranks], extent);
}

weft_status csr_check(const weft_csr *csr) {
    if (!csr || csr->rows < 0 || (csr->index_bytes != 4 && csr->index_bytes != 8) ||
        (csr->base != 0 && csr->base != 1) || csr->block_rows < 0 || csr->block_columns < 0 ||
        csr->rows % larger(csr->block_rows, 1) != 0 || !csr->starts) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "compressed rows need their starts, indices of 4 or 8 bytes, a base of 0 or 1, "
                    "and whole blocks");
    }
    for (int64_t row = 0; row < csr->rows / larger(csr->block_rows, 1); row++) {
        const Range entries = csr_row(csr, row);
        if (entries.begin < 0 || entries.end < entries.begin || entries.end > csr->entries) {
            return FAIL(WEFT_ERROR_ARGUMENT,
                        "the starts of compressed rows must rise, and stay within the entries");
        }
    }
    return csr->entries == 0 || (csr->columns && csr->values)
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "the columns or values of compressed rows are NULL");
}

/* Of the target's block that holds an index. A dense one gets small blocks, since few are filled.
 */
static int64_t block_end(AnyMatrix target, int d, int64_t index) {
    enum { DENSE_BLOCK = 4 };
    const Blocking *blocking = target.sparse ? &target.sparse->blockings[d] : NULL;
    return blocking ? blocking->starts[blocking_find(blocking, index) + 1] : index + DENSE_BLOCK;
}

/* Cuts a dimension among some parts. The caller frees the sizes, which also hold the owners. */
static weft_status cut(AnyMatrix target, int d, const int64_t *starts, int parts,
                       weft_blocking *blocking) {
    const int64_t most =
        parts + (target.sparse ? target.sparse->blockings[d].count : starts[parts] / 4);
    int *sizes = most < INT_MAX ? malloc(2 * sizeof(int) * (size_t)most) : NULL;
    *blocking = (weft_blocking){0, sizes, sizes ? sizes + most : NULL};
    if (!sizes) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of blocks");
    }
    for (int part = 0; part < parts; part++) {
        for (int64_t index = starts[part]; index < starts[part + 1]; blocking->count++) {
            const int64_t end = smaller(block_end(target, d, index), starts[part + 1]);
            sizes[blocking->count] = (int)(end - index);
            sizes[most + blocking->count] = part;
            index = end;
        }
    }
    return WEFT_OK;
}

weft_status slab_create(AnyMatrix target, bool is_transposed, const int64_t *starts,
                        weft_sparse **slab) {
    weft_context *context = any_grid(target)->context;
    const int down = is_transposed ? COLUMNS : ROWS;
    weft_blocking cuts[2] = {{0}, {0}};
    weft_status status = cut(target, down, starts, context->comm.ranks, &cuts[ROWS]);
    if (status == WEFT_OK) {
        status = cut(target, !down, (int64_t[]){0, any_extent(target, !down)}, 1, &cuts[COLUMNS]);
    }
    status = comm_agree(&context->comm, status);
    *slab = NULL;
    if (status == WEFT_OK) {
        status = weft_sparse_create(&context->column_of_ranks, any_type(target), &cuts[ROWS],
                                    &cuts[COLUMNS], slab);
    }
    free((void *)cuts[ROWS].sizes);
    free((void *)cuts[COLUMNS].sizes);
    return status;
}
