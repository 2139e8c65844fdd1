/* Random ScaLAPACK arrays, in pairs: one for Weft and its twin for the reference. */
#pragma once

#include "scalapack/reference.h"
#include "support/values.h"

typedef struct {
    int context;
    int shape[2], position[2]; /* the shape is also known outside the grid */
} TestGrid;

typedef struct {
    weft_type type;
    int descriptor[11];
    int stride;
    int64_t count;
    void *twins[2];
} Array;

enum { REFERENCE, WEFT };

/* The routine for the `twin` that is in scope. */
#define TWIN(routine) (twin == WEFT ? weft_##routine : routine##_)

/* Collective over all ranks. A random subset of them, in row, column or shuffled order. */
TestGrid random_grid(bool of_all_ranks);
void grid_free(const TestGrid *grid);

/* A plain one has a short descriptor and no replication. Values are small whole numbers, so that
 * every order of summation gives the same bits. All ranks draw the same numbers. */
Array random_array(const TestGrid *grid, weft_type type, const int whole[2], int usual_block,
                   bool is_plain);
void array_fill(Array *array, double value);

/* Compares the twins, padding and all, and frees them. */
void array_compare_and_free(Array *array);
