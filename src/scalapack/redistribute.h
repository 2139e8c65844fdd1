/* p?gemr2d: a copy between two grids, which only their own members can describe. */
#pragma once

#include "scalapack/call.h"

/* A matrix's four arguments. Outside its grid, only the descriptor's context is read. */
typedef struct {
    const void *data;
    int row, column;
    const int *descriptor;
} MatrixArguments;

/* Collective over `context`. */
void redistribute(const char *name, weft_type type, int m, int n, MatrixArguments source,
                  MatrixArguments target, int context);
