/* The checks that sparse operations make before ranks agree to run them. */
#pragma once

#include "sparse/matrix/storage.h"

/* An input and C exist, are different, belong to the context and have one type. */
weft_status sparse_check_input(const weft_context *context, const char *name, weft_op op,
                               const weft_sparse *input, const weft_sparse *c);

/* The rows or columns of op(matrix). */
static inline const Blocking *blocking_of_op(const weft_sparse *matrix, weft_op op, int dimension) {
    return &matrix->blockings[op == WEFT_OP_N ? dimension : !dimension];
}

/* `meeting` says which two they are. */
weft_status sparse_check_sizes(const Blocking *a, const Blocking *b, const char *meeting);
