/* A dense call's arguments, their checks, and the steps that they make. Nothing here sends. */
#pragma once

#include "dense/algorithms/sequence.h"

typedef enum {
    CALL_MULTIPLY,
    CALL_COPY,
    CALL_FILL_OTHER_TRIANGLE,
    CALL_RANK_2K,
    CALL_TRMM,
    CALL_TRSM,
    CALL_SOLVER,
} CallKind;

typedef struct {
    CallKind kind;
    /* NULL if unused. Every call writes C, and one that works in place has its triangle as A. */
    const weft_matrix *matrices[OPERANDS];
    weft_op ops[2];
    weft_scalar alpha, beta;
    weft_side side;
    weft_solver solver;
} DenseCall;

/* `factor` is left out unless the solver takes one. */
DenseCall dense_call_of_solver(weft_solver solver, const weft_matrix *a, const weft_matrix *factor);

weft_status dense_call_check(const weft_context *context, const DenseCall *call);

/* The others take a checked call. */
bool dense_call_is_one_step(const DenseCall *call);

/* Fills the sequence with planned steps. */
weft_status dense_call_list_steps(const DenseCall *call, Sequence *sequence);
