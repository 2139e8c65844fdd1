/* Which rank holds which part of two axes: the layout of a matrix, or of a multiply's panels. */
#pragma once

#include "layout/axis.h"

typedef struct {
    int shape[2];
    bool column_major;
    const int *cells;   /* NULL, or for each rank row * columns + column, and -1 outside */
    const int *ranks;   /* with `cells`: each cell's rank */
    uint64_t signature; /* equal for grids that place ranks alike */
} Grid;

/* `cells` is NULL, or lists each rank's cell and then each cell's rank. */
Grid grid_make(int rows, int columns, bool column_major, const int *cells, int ranks);

static inline int grid_size(const Grid *grid) {
    return grid->shape[ROWS] * grid->shape[COLUMNS];
}

/* False for a rank outside the grid. */
bool grid_position(const Grid *grid, int rank, int position[2]);
/* How far apart the cells of neighbours in a direction are. */
static inline int grid_cell_step(const Grid *grid, int direction) {
    return direction == (grid->column_major ? ROWS : COLUMNS) ? 1 : grid->shape[!direction];
}

int grid_rank(const Grid *grid, const int position[2]);

/* (position / stride) mod radix. */
typedef struct {
    int stride, radix;
} Digit;

typedef struct {
    Digit digits[2]; /* of the grid row and of the grid column */
    int lead;        /* ROWS or COLUMNS: the digit that counts fastest */
} Coordinate;

/* A grid's ranks, rearranged as a stack of smaller grids: the layers of a 2.5D or 3D multiply.
 *
 * A rank's grid row is read as three digits, and so is its grid column. Each new coordinate is made
 * of one digit of each. Since an owner is a block's number modulo the grid's side, a digit of the
 * owner is a digit of the block's number too: blocks can be distributed by a new coordinate in such
 * a way that they stay with their owners as far as that digit goes. */
typedef struct {
    Coordinate coordinates[DIRECTIONS];
} Arrangement;

static inline int coordinate_extent(const Coordinate *coordinate) {
    return coordinate->digits[ROWS].radix * coordinate->digits[COLUMNS].radix;
}

/* How a rank's coordinates give its part of an axis. */
typedef enum {
    BY_GRID_ROW = ROWS,
    BY_GRID_COLUMN = COLUMNS,
    /* Each layer has its own classes of parts. At a shift, a rank has class (phase + shift) mod
     * classes of its layer. */
    ROTATING = LAYERS,
    REPLICATED /* the axis has one part, and every rank has it */
} Mapping;

typedef struct {
    Axis axis;
    Mapping mapping;
} Dimension;

/* For a dimension that does not rotate. */
static inline int dimension_part(const Dimension *dimension, const int position[2]) {
    return dimension->mapping == REPLICATED ? 0 : position[dimension->mapping];
}

typedef struct {
    const Grid *grid;
    Dimension dimensions[2];
    const Arrangement *arrangement; /* NULL: a single layer, in which coordinates are a position */
    /* With 0, a rank's phase is row + column, so that no two want the same panel at once. Otherwise
     * the ranks of each node of this size have one phase, so that they fetch a panel together. */
    int phase_ranks;
} Distribution;

/* How many rows, columns or layers of ranks there are. */
int distribution_side(const Distribution *distribution, int direction);

/* False for a rank outside the grid. */
bool distribution_coordinates(const Distribution *distribution, int rank,
                              int coordinates[DIRECTIONS]);
int distribution_rank(const Distribution *distribution, const int coordinates[DIRECTIONS]);

/* The part of a dimension that some coordinates have at a shift. It may be the one that the
 * distribution lacks. */
int distribution_part(const Distribution *distribution, const Dimension *dimension,
                      const int coordinates[DIRECTIONS], int shift);

Distribution distribution_transposed(const Distribution *distribution);

/* Whether ranks whose coordinates differ only in this direction hold different parts, or copies. */
bool distribution_divides(const Distribution *distribution, int direction);

/* How many ranks hold each element of a matrix. */
int distribution_copies(const Distribution *distribution);

/* Whether a position of the grid has the first of those copies. */
static inline bool distribution_is_first_copy(const Distribution *distribution,
                                              const int position[2]) {
    return (position[ROWS] == 0 || distribution_divides(distribution, ROWS)) &&
           (position[COLUMNS] == 0 || distribution_divides(distribution, COLUMNS));
}

/* The most elements that a rank holds. */
double distribution_largest_part(const Distribution *distribution);

/* The digit of its owner's position that an index of a stored dimension has in common with every
 * rank that wants it. Its radix is 1 if the two have nothing to do with each other. */
Digit distribution_alignment(const Distribution *stored, const Distribution *wanted, int dimension);

/* Whether every rank has in `stored` all that `wanted` gives it. */
bool distribution_covers(const Distribution *stored, const Distribution *wanted);

uint64_t distribution_signature(const Distribution *distribution);
