#include "dense/operands.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"

#include <string.h>

weft_status operands_check_op(const char *name, weft_op op) {
    if (op != WEFT_OP_N && op != WEFT_OP_T && op != WEFT_OP_C) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the op of %s is %d, not WEFT_OP_N, _T or _C", name,
                    (int)op);
    }
    return WEFT_OK;
}

weft_status operands_check_alone(const weft_context *context, const char *name,
                                 const weft_matrix *matrix) {
    if (!matrix) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL on rank %d", name, context->comm.rank);
    }
    if (matrix->grid->context != context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s belongs to another context", name);
    }
    return operands_check_residence(matrix, matrix);
}

weft_status operands_check_pair(const weft_context *context, const char *name, weft_op op,
                                const weft_matrix *input, const char *result_name,
                                const weft_matrix *result) {
    TRY(operands_check_alone(context, name, input));
    TRY(operands_check_alone(context, result_name, result));
    TRY(operands_check_op(name, op));
    if (input->type != result->type) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is %s, but %s is %s", name, elements[input->type].name,
                    result_name, elements[result->type].name);
    }
    if (weft_matrix_overlaps(input, result)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s overlaps %s in memory on rank %d", result_name, name,
                    context->comm.rank);
    }
    return operands_check_residence(input, result);
}

weft_status operands_check_residence(const weft_matrix *first, const weft_matrix *second) {
    if ((first->band.is_partial || second->band.is_partial) &&
        (first->is_on_device || second->is_on_device)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a call with a symmetric, Hermitian or triangular view needs all "
                    "of its matrices on the host");
    }
    return WEFT_OK;
}

weft_status operands_check_scalars(weft_type type, weft_scalar alpha, weft_scalar beta) {
    if (!elements[type].is_complex && (alpha.imaginary != 0 || beta.imaginary != 0)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is complex, but the matrices are %s",
                    alpha.imaginary != 0 ? "alpha" : "beta", elements[type].name);
    }
    return WEFT_OK;
}

uint64_t operands_hash_scalars(uint64_t hash, weft_scalar alpha, weft_scalar beta) {
    const double values[] = {alpha.real, alpha.imaginary, beta.real, beta.imaginary};
    for (int i = 0; i < 4; i++) {
        const double value = values[i] + 0.0; /* -0 is 0 */
        int64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        hash = hash_add(hash, bits);
    }
    return hash;
}

uint64_t operands_signature(const weft_matrix *const matrices[3], const weft_op ops[2]) {
    uint64_t hash = hash_add(hash_add(0, ops[0]), ops[1]);
    for (int i = 0; i < 3; i++) {
        hash = hash_add(hash, matrices[i] ? (int64_t)matrix_signature(matrices[i]) : 0);
    }
    return hash;
}

Machine operands_machine(const weft_context *context, const weft_matrix *const matrices[3],
                         Budget budget) {
    int64_t bytes = 0;
    for (int i = 0; i < 3 && budget.memory_limit == 0; i++) {
        bytes += matrices[i] ? matrix_smallest_bytes(matrices[i]) : 0;
    }
    Machine machine = context_machine(context, bytes);
    machine.memory_limit = budget.memory_limit > 0 ? budget.memory_limit : machine.memory_limit;
    machine.held_bytes = budget.held_bytes;
    return machine;
}

uint64_t operands_plan_key(const weft_context *context, Budget budget, uint64_t signature) {
    const uint64_t hash = hash_add(context_signature(context), (int64_t)signature);
    return hash_add(hash_add(hash, budget.memory_limit), budget.held_bytes);
}
