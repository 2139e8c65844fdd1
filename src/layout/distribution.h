/* Which rank holds which part of two axes: the layout of a matrix, or of a multiply's panels. */
#pragma once

#include "layout/axis.h"

enum { ROWS, COLUMNS };

typedef struct {
    int shape[2];
    bool column_major;
    const int *cells;   /* NULL, or for each rank row * columns + column, and -1 outside */
    uint64_t signature; /* equal for grids that place ranks alike */
} Grid;

Grid grid_make(int rows, int columns, bool column_major, const int *cells, int ranks);

/* False for a rank outside the grid. */
bool grid_position(const Grid *grid, int rank, int position[2]);

/* How a rank's grid position gives its part of an axis. */
typedef enum {
    BY_GRID_ROW = ROWS,
    BY_GRID_COLUMN = COLUMNS,
    REPLICATED, /* the axis has one part, and every rank has it */
    IN_TURNS    /* part (row + column + turn) mod parts: neighbours never want the same owner */
} Dealing;

typedef struct {
    Axis axis;
    Dealing dealing;
} Dimension;

int dimension_part(const Dimension *dimension, const int position[2], int turn);

typedef struct {
    const Grid *grid;
    Dimension dimensions[2];
} Distribution;

Distribution distribution_transposed(const Distribution *distribution);

/* Whether ranks that differ only in this grid direction hold different parts, or copies. */
bool distribution_divides(const Distribution *distribution, int direction);

/* How many ranks hold each element of a matrix. */
int distribution_copies(const Distribution *distribution);

/* Whether every rank has in `stored` all that `wanted` gives it. */
bool distribution_covers(const Distribution *stored, const Distribution *wanted);

uint64_t distribution_signature(const Distribution *distribution);
