/* Reading ScaLAPACK's array descriptors, and finding a submatrix in a local array. */
#pragma once

#include "layout/axis.h"
#include "scalapack/call.h"

enum { SHORT_DESCRIPTOR = 1, LONG_DESCRIPTOR = 2 };

/* The entries of a long descriptor, counted from 1 as error codes do. Pairs go by dimension. */
enum {
    ENTRY_TYPE = 1,
    ENTRY_CONTEXT = 2,
    ENTRY_WHOLE = 3,
    ENTRY_FIRST_BLOCK = 5,
    ENTRY_BLOCK = 7,
    ENTRY_SOURCE = 9,
    ENTRY_STRIDE = 11
};

static inline WEFT_INT descriptor_context(const WEFT_INT *descriptor) {
    return descriptor[ENTRY_CONTEXT - 1];
}

Placement placement_in(WEFT_INT context);

static inline bool placement_is_member(const Placement *placement) {
    return placement->position[ROW] >= 0;
}

/* Any type of descriptor but the long one is read as the short one. */
void operand_read(Submatrix *operand, MatrixArguments arguments);

/* From the call's sizes and ops. */
void operand_set_extents(Call *call, int operand);

/* Gives the operands of a call on one grid their placement and extents. */
void call_place(Call *call);

/* How many of the whole matrix's rows or columns this rank holds. */
int64_t operand_held(const Submatrix *operand, int dimension);

/* Which of those lie in the submatrix. */
Range operand_local_range(const Submatrix *operand, int dimension);

static inline bool operand_is_empty(const Submatrix *operand) {
    return operand->axes[ROW].extent == 0 || operand->axes[COLUMN].extent == 0;
}

/* Describes the submatrix as a matrix of its own. Gives the element of the local array at which
 * this rank's part of it starts, if it has one. */
int64_t operand_locate(const Submatrix *operand, weft_layout *layout);
