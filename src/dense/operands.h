/* The checks that every dense operation makes before ranks agree to run it. */
#pragma once

#include "dense/matrix.h"

/* An input and the result exist, belong to the context, have one type and share no memory. */
weft_status operands_check_pair(const weft_context *context, const char *name, weft_op op,
                                const weft_matrix *input, const char *result_name,
                                const weft_matrix *result);

/* The same for the only matrix of a call. */
weft_status operands_check_alone(const weft_context *context, const char *name,
                                 const weft_matrix *matrix);

/* If one has a structure, both are on the host. */
weft_status operands_check_residence(const weft_matrix *first, const weft_matrix *second);

weft_status operands_check_op(const char *name, weft_op op);
weft_status operands_check_scalars(weft_type type, weft_scalar alpha, weft_scalar beta);

uint64_t operands_hash_scalars(uint64_t hash, weft_scalar alpha, weft_scalar beta);

/* These take A, B and C, with NULL for one that is unused. Both are the same on every rank. */
uint64_t operands_signature(const weft_matrix *const matrices[3], const weft_op ops[2]);
Machine operands_machine(const weft_context *context, const weft_matrix *const matrices[3],
                         Budget budget);

/* The key under which a plan for operands with this signature is cached. */
uint64_t operands_plan_key(const weft_context *context, Budget budget, uint64_t signature);

/* The rows or columns of op(matrix). */
static inline int64_t operand_extent(const weft_matrix *matrix, weft_op op, int dimension) {
    return matrix_extent(matrix, op == WEFT_OP_N ? dimension : !dimension);
}
