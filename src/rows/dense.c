/* Rows that list every element. */
#include "base/status.h"
#include "dense/segments.h"
#include "rows/rows.h"

#include <inttypes.h>
#include <stdlib.h>

static weft_status check(const weft_matrix *matrix, int64_t count, weft_order order,
                         const void *values, int64_t stride) {
    TRY(matrix_check_on_host(matrix));
    if (order != WEFT_ROW_MAJOR && order != WEFT_COLUMN_MAJOR) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no order %d", (int)order);
    }
    const int64_t least = order == WEFT_ROW_MAJOR ? matrix->layout.columns : count;
    if (count > 0 && matrix->layout.columns > 0 && (!values || stride < least)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the rows need values, and a stride of %" PRId64 " or more", least);
    }
    return WEFT_OK;
}

static weft_status share(const weft_matrix *matrix, int64_t count, weft_order order,
                         const void *values, int64_t stride, int64_t **starts) {
    TRY(matrix ? WEFT_OK : matrix_check_on_host(matrix));
    return rows_share(&matrix->grid->context->comm, check(matrix, count, order, values, stride),
                      count, matrix->layout.rows, matrix_signature(matrix), starts);
}

static void add_patch(Delivery *delivery, const void *patch) {
    delivery_add(delivery, patch);
}

weft_status weft_matrix_set_rows(weft_matrix *matrix, int64_t count, weft_order order,
                                 const void *values, int64_t stride) {
    int64_t *starts = NULL;
    Delivery delivery;
    weft_status status = share(matrix, count, order, values, stride, &starts);
    status = status == WEFT_OK ? delivery_open(&delivery, (AnyMatrix){.dense = matrix}) : status;
    if (status == WEFT_OK) {
        delivery.beta = weft_real(1);
        status = delivery_run(&delivery, add_patch,
                              &(Patch){{starts[matrix->grid->context->comm.rank], 0},
                                       {count, matrix->layout.columns},
                                       values,
                                       stride,
                                       {.transposes = order == WEFT_ROW_MAJOR}});
    }
    free(starts);
    return status;
}

weft_status weft_matrix_get_rows(const weft_matrix *matrix, int64_t count, weft_order order,
                                 void *values, int64_t stride) {
    int64_t *starts = NULL;
    weft_status status = share(matrix, count, order, values, stride, &starts);
    if (status == WEFT_OK) {
        weft_matrix rows = *matrix;
        rows.data = values;
        rows.stride = stride;
        Delivery delivery;
        status = delivery_open(&delivery, (AnyMatrix){.dense = &rows});
        delivery.beta = weft_real(1);
        delivery.row_starts = starts;
        delivery.is_by_rows = order == WEFT_ROW_MAJOR;
        status = status == WEFT_OK ? delivery_of_dense(&delivery, matrix, false, 0, 0) : status;
    }
    free(starts);
    return status;
}
