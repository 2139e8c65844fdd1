#include "sparse/matrix/provision.h"

#include "base/status.h"
#include "base/traps.h"
#include "sparse/matrix/walk.h"

#include <stdlib.h>

/* Returns how many there are. The lists may be NULL. */
static int64_t list_promised(const weft_sparse *matrix, int *rows, int *columns) {
    int64_t count = 0;
    for (Walk walk = walk_all(matrix); walk_next_row(&walk);) {
        for (; walk.block < walk.end; walk.block++) {
            if (rows && !walk.block->values) {
                rows[count] = walk.global_row;
                columns[count] = walk.block->column;
            }
            count += !walk.block->values;
        }
    }
    return count;
}

/* The provider is the caller's code, and runs with the caller's floating-point traps. */
static weft_status ask(weft_sparse *matrix, const Provider *provider) {
    const weft_context *context = matrix->grid->context;
    const int64_t count = list_promised(matrix, NULL, NULL);
    int *rows = malloc(sizeof(int) * (size_t)(2 * count + 1));
    if (!rows) {
        return sparse_out_of_memory(matrix);
    }
    list_promised(matrix, rows, rows + count);
    traps_resume(context->backend.threads);
    const weft_status status = provider->provide(matrix, count, rows, rows + count, provider->user);
    traps_suspend(context->backend.threads);
    free(rows);
    sparse_put_in_order(matrix);
    return status == WEFT_OK
               ? WEFT_OK
               : FAIL(status, "the provider of C's memory failed on rank %d", context->comm.rank);
}

static bool has_promises(const BlockRow *row) {
    int place = 0;
    while (place < row->count && row->blocks[place].values) {
        place++;
    }
    return place < row->count;
}

weft_status provision_run(weft_sparse *matrix, const Provider *provider, weft_status status) {
    status = status == WEFT_OK ? ask(matrix, provider) : status;
    EACH_OCCUPIED_ROW(matrix, row) {
        if (status != WEFT_OK) {
            sparse_break_promises(matrix, row);
        } else if (has_promises(&matrix->rows[row]) &&
                   !sparse_keep_promises(matrix, 0, row, (Range){0, matrix->rows[row].count})) {
            status = sparse_out_of_memory(matrix);
        }
    }
    return status;
}
