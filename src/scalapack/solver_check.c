#include "scalapack/solver_check.h"

#include "base/integers.h"
#include "scalapack/descriptor.h"
#include "scalapack/host.h"

#include <string.h>

/* The entries of a short descriptor, counted from 1. Pairs go by dimension. */
enum { SHORT_BLOCK = 5, SHORT_SOURCE = 7, PER_ARGUMENT = 100, WORK_LENGTH_CODE = -13 };

static WEFT_INT block_of(const MatrixArguments *matrix, int dimension) {
    return matrix->descriptor[SHORT_BLOCK - 1 + dimension];
}

static WEFT_INT offset_of(const MatrixArguments *matrix, int dimension) {
    return (dimension == ROW ? matrix->row : matrix->column) - 1;
}

static bool starts_a_block(const MatrixArguments *matrix, int dimension) {
    return offset_of(matrix, dimension) % block_of(matrix, dimension) == 0;
}

static WEFT_INT owner_of(const MatrixArguments *matrix, int dimension, const Placement *placement) {
    return (offset_of(matrix, dimension) / block_of(matrix, dimension) +
            matrix->descriptor[SHORT_SOURCE - 1 + dimension]) %
           placement->shape[dimension];
}

static WEFT_INT check_first(const SolverArguments *arguments) {
    const MatrixArguments *a = arguments->matrices;
    for (int i = 0; i < arguments->flag_count; i++) {
        if (!arguments->flags_are_right[i]) {
            return -(i + 1);
        }
    }
    return !starts_a_block(a, ROW)      ? arguments->row_code
           : !starts_a_block(a, COLUMN) ? arguments->column_code
           : block_of(a, ROW) != block_of(a, COLUMN)
               ? -(arguments->descriptor_positions[0] * PER_ARGUMENT + SHORT_BLOCK + COLUMN)
               : 0;
}

/* Right-hand sides need only match by rows, but their block is then reported as that of columns. */
static WEFT_INT check_second(const SolverArguments *arguments, const Placement *placement) {
    const MatrixArguments *a = arguments->matrices;
    const MatrixArguments *b = a + 1;
    const WEFT_INT position = arguments->descriptor_positions[1];
    const bool is_square = arguments->has_square_second;
    for (int d = ROW; d <= is_square; d++) {
        if (!starts_a_block(b, d) || owner_of(b, d, placement) != owner_of(a, d, placement)) {
            return -(position - 2 + d);
        }
    }
    for (int d = ROW; d <= is_square; d++) {
        if (block_of(b, d) != block_of(a, d)) {
            return -(position * PER_ARGUMENT + SHORT_BLOCK + (is_square ? d : COLUMN));
        }
    }
    return descriptor_context(b->descriptor) == descriptor_context(a->descriptor)
               ? 0
               : -(position * PER_ARGUMENT + ENTRY_CONTEXT);
}

/* Weft needs none of the workspace, but a program must get the answers that it is used to. */
static bool has_enough_work(const Call *call, const SolverArguments *arguments,
                            const Placement *placement) {
    const int64_t block = block_of(arguments->matrices, ROW);
    int64_t most[2];
    for (int d = ROW; d <= COLUMN; d++) {
        const Submatrix first = {.axes = {{arguments->sizes[0], block, block, .source = 0}},
                                 .placement.shape = {placement->shape[d]}};
        most[d] = operand_held(&first, ROW);
    }
    const int64_t least = block * larger(most[ROW] + 1, 3);
    const int64_t best = call->solver == WEFT_REDUCE_BY_INVERSE && call->triangle == WEFT_LOWER
                             ? block * (2 * most[ROW] + most[COLUMN] + block)
                             : least;
    write_real(call->type, arguments->work, (double)best);
    return *arguments->work_length == -1 || *arguments->work_length >= least;
}

#define AS_LISTED(arguments, i)                                                                    \
    &(arguments)->sizes[0], &(arguments)->size_positions[0], &(arguments)->sizes[i],               \
        &(arguments)->size_positions[i], &(arguments)->matrices[i].row,                            \
        &(arguments)->matrices[i].column, (arguments)->matrices[i].descriptor,                     \
        &(arguments)->descriptor_positions[i]

/* The program's ScaLAPACK has routines for each descriptor, and for the ranks' agreement. */
static WEFT_INT check_on_grid(const Call *call, const SolverArguments *arguments,
                              const Placement *placement) {
    static const WEFT_INT flag_positions[] = {1, 2};
    const bool has_second = arguments->matrices[1].descriptor;
    WEFT_INT info = 0;
    for (int i = 0; i <= has_second; i++) {
        HOST_CALL(chk1mat_, AS_LISTED(arguments, i), &info);
    }
    if (info == 0) {
        const bool has_work =
            !arguments->work_length || has_enough_work(call, arguments, placement);
        info = check_first(arguments);
        info = info == 0 && has_second ? check_second(arguments, placement) : info;
        info = info == 0 && !has_work ? WORK_LENGTH_CODE : info;
    }
    if (has_second) {
        HOST_CALL(pchk2mat_, AS_LISTED(arguments, 0), AS_LISTED(arguments, 1),
                  &arguments->flag_count, arguments->flags, flag_positions, &info);
    } else {
        HOST_CALL(pchk1mat_, AS_LISTED(arguments, 0), &arguments->flag_count, arguments->flags,
                  flag_positions, &info);
    }
    return info;
}

WEFT_INT solver_check_arguments(const Call *call, const SolverArguments *arguments) {
    const Placement *placement = &call->operands[A].placement;
    const WEFT_INT info =
        placement_is_member(placement)
            ? check_on_grid(call, arguments, placement)
            : -(arguments->descriptor_positions[0] * PER_ARGUMENT + ENTRY_CONTEXT);
    if (info != 0) {
        HOST_CALL(pxerbla_, &call->context, call->name, &(WEFT_INT){-info}, strlen(call->name));
    }
    return info;
}
