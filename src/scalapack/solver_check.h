/* The checks of ScaLAPACK's solvers, which unlike PBLAS's report through INFO and PXERBLA. */
#pragma once

#include "scalapack/call.h"

/* What one routine demands. Its matrices are C and, if it has two, the other operand that it reads.
 * A code is the INFO for a matrix that does not start at a block's first row, or column. */
typedef struct {
    MatrixArguments matrices[2]; /* in the order of the list; the second may have no descriptor */
    WEFT_INT sizes[2];           /* the order, and the second matrix's columns */
    WEFT_INT size_positions[2], descriptor_positions[2];
    int row_code, column_code;
    bool has_square_second;
    WEFT_INT flags[2], flag_count; /* the first arguments */
    bool flags_are_right[2];
    const WEFT_INT *work_length; /* or NULL */
    void *work;
} SolverArguments;

/* Collective. It gives INFO, the same on every rank, and has reported any that is not 0. */
WEFT_INT solver_check_arguments(const Call *call, const SolverArguments *arguments);
