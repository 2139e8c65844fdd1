#include "scalapack/check.h"

#include "scalapack/descriptor.h"
#include "scalapack/host.h"

#include <string.h>

enum { KEYS_PER_ARGUMENT = 100 };

static int key_of(int position, int entry) {
    return position * KEYS_PER_ARGUMENT + entry;
}

static void require(Fault *fault, bool holds, int key, int operand, const char *cause,
                    int64_t value) {
    if (!holds && (fault->key == 0 || key < fault->key)) {
        *fault = (Fault){key, operand, cause, value};
    }
}

Fault fault_in_context(const Call *call, int position) {
    return (Fault){key_of(position, 0), -1, "this rank is not in the grid of context",
                   call->context};
}

static void check_blocks(const Submatrix *matrix, int operand, int position, Fault *fault) {
    for (int d = ROW; d <= COLUMN; d++) {
        const Subaxis *axis = &matrix->axes[d];
        require(fault, axis->first_block >= 1, key_of(position, ENTRY_FIRST_BLOCK + d), operand,
                "a block size must be at least 1, not", axis->first_block);
        require(fault, axis->block >= 1, key_of(position, ENTRY_BLOCK + d), operand,
                "a block size must be at least 1, not", axis->block);
        require(fault, axis->source >= WEFT_REPLICATED && axis->source < matrix->placement.shape[d],
                key_of(position, ENTRY_SOURCE + d), operand,
                "a source must be -1 or inside the grid, not", axis->source);
    }
}

/* An empty submatrix may lie anywhere. */
static void check_bounds(const Submatrix *matrix, int operand, int position, Fault *fault) {
    const bool is_empty = operand_is_empty(matrix);
    const bool has_elements = matrix->axes[ROW].whole >= 1 && matrix->axes[COLUMN].whole >= 1;
    for (int d = ROW; d <= COLUMN; d++) {
        const Subaxis *axis = &matrix->axes[d];
        require(fault, axis->whole >= (is_empty ? 0 : 1), key_of(position, ENTRY_WHOLE + d),
                operand, "the descriptor's global size is too small:", axis->whole);
        require(fault, is_empty || !has_elements || axis->offset + axis->extent <= axis->whole,
                key_of(position - 2 + d, 0), operand,
                d == ROW ? "the submatrix ends outside the matrix, at row"
                         : "the submatrix ends outside the matrix, at column",
                axis->offset + axis->extent);
    }
}

/* Local sizes can be worked out only if nothing else is wrong. */
static void check_stride(const Submatrix *matrix, int operand, int position, Fault *fault) {
    const bool is_empty = operand_is_empty(matrix);
    if (!is_empty && fault->key != 0) {
        return;
    }
    const bool holds_rows = is_empty || matrix->stride >= operand_held(matrix, ROW) ||
                            operand_held(matrix, COLUMN) == 0;
    require(fault, matrix->stride >= 1 && holds_rows, key_of(position, ENTRY_STRIDE), operand,
            "the leading dimension is too small for this rank:", matrix->stride);
}

static void check_sizes_and_corner(const Call *call, int operand, Fault *fault) {
    for (int size = M; size < SIZES; size++) {
        require(fault, call->sizes[size] >= 0, key_of(call->positions->sizes[size], 0), -1,
                "a size must be at least 0, not", call->sizes[size]);
    }
    const Subaxis *axes = call->operands[operand].axes;
    for (int d = ROW; d <= COLUMN; d++) {
        require(fault, axes[d].offset >= 0,
                key_of(call->positions->descriptors[operand] - 2 + d, 0), operand,
                "rows and columns start at 1, not", axes[d].offset + 1);
    }
}

void check_operand(const Call *call, int operand, Fault *fault) {
    check_sizes_and_corner(call, operand, fault);
    const Submatrix *matrix = &call->operands[operand];
    const int position = call->positions->descriptors[operand];
    check_blocks(matrix, operand, position, fault);
    check_bounds(matrix, operand, position, fault);
    check_stride(matrix, operand, position, fault);
}

/* The rest of a descriptor means nothing if its type or context is wrong. */
static void check_on_shared_grid(const Call *call, int operand, Fault *fault) {
    const Submatrix *matrix = &call->operands[operand];
    const int position = call->positions->descriptors[operand];
    const WEFT_INT type = matrix->descriptor_type;
    const bool is_known = type == SHORT_DESCRIPTOR || type == LONG_DESCRIPTOR;
    if (is_known && matrix->context == call->context) {
        check_operand(call, operand, fault);
        return;
    }
    check_sizes_and_corner(call, operand, fault);
    require(fault, is_known, key_of(position, ENTRY_TYPE), operand,
            "the descriptor's type must be 1 or 2, not", type);
    require(fault, matrix->context == call->context, key_of(position, ENTRY_CONTEXT), operand,
            "its context differs from A's and is", matrix->context);
}

Fault check_call(const Call *call) {
    if (!placement_is_member(&call->operands[A].placement)) {
        Fault fault = fault_in_context(call, call->positions->descriptors[call->first]);
        fault.key += ENTRY_CONTEXT;
        return fault;
    }
    Fault fault = {0};
    for (int i = 0; i < MOST_FLAGS && call->flags[i].kind; i++) {
        const Flag *flag = &call->flags[i];
        const bool is_known = flag->letter && strchr(flag->kind->letters, flag->letter);
        fault = !is_known && flag->overrules ? (Fault){0} : fault;
        require(&fault, is_known, key_of(i + 1, 0), -1, flag->kind->complaint,
                (unsigned char)flag->letter);
    }
    const int in_order[OPERANDS] = {call->first, !call->first, C};
    for (const int *operand = in_order; operand < in_order + OPERANDS; operand++) {
        if (operation_uses(call->operation, *operand)) {
            check_on_shared_grid(call, *operand, &fault);
        }
    }
    return fault;
}

void fault_report(const Call *call, const Fault *fault) {
    static const char *const names[] = {"", "first matrix: ", "second matrix: ", "result: "};
    const bool is_input = fault->operand == A || fault->operand == B;
    const int place = is_input ? fault->operand != call->first : fault->operand;
    HOST_CALL(PB_Cwarn, call->context, -1, call->name, "%s%s %lld", names[place + 1], fault->cause,
              (long long)fault->value);
    const bool is_entry = fault->key % KEYS_PER_ARGUMENT != 0;
    HOST_CALL(PB_Cabort, call->context, call->name,
              is_entry ? -fault->key : -fault->key / KEYS_PER_ARGUMENT);
}
