/* A call of dbm_multiply. */
#pragma once

#include "base/operations.h"
#include "dbm/library.h"
#include "dropin/session.h"

typedef struct {
    const DbmMatrix *matrix;
    weft_op op;
    weft_blocking blockings[2]; /* as stored; the lists are DBM's */
    MPI_Comm communicator;
    Placement placement;
    const Session *session;
    int64_t blocks; /* on all ranks, before the call; counted only for a record */
} DbmOperand;

struct Call {
    DbmOperand operands[OPERANDS];
    double alpha, beta, filter_eps;
    bool retains_sparsity;
};

/* How op(A), op(B) and C cut m, n or k. */
static inline const weft_blocking *call_blocking(const Call *call, int size) {
    const DbmOperand *a = &call->operands[A];
    return size == K ? &a->blockings[a->op == WEFT_OP_N ? COLUMN : ROW]
                     : &call->operands[C].blockings[size == M ? ROW : COLUMN];
}
