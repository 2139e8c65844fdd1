#include "layout/distribution.h"

#include "base/integers.h"

Grid grid_make(int rows, int columns, bool column_major, const int *cells, int ranks) {
    Grid grid = {{rows, columns}, column_major && rows > 1 && columns > 1, cells, 0};
    grid.signature = hash_add(hash_add(hash_add(0, rows), columns), grid.column_major);
    for (int rank = 0; cells && rank < ranks; rank++) {
        grid.signature = hash_add(grid.signature, cells[rank]);
    }
    return grid;
}

bool grid_position(const Grid *grid, int rank, int position[2]) {
    const int cell = grid->cells ? grid->cells[rank] : rank;
    if (cell < 0 || cell >= grid->shape[ROWS] * grid->shape[COLUMNS]) {
        position[ROWS] = position[COLUMNS] = -1;
        return false;
    }
    const int fast = grid->column_major ? ROWS : COLUMNS;
    position[fast] = cell % grid->shape[fast];
    position[!fast] = cell / grid->shape[fast];
    return true;
}

int dimension_part(const Dimension *dimension, const int position[2], int turn) {
    switch (dimension->dealing) {
    case REPLICATED:
        return 0;
    case IN_TURNS:
        return (position[ROWS] + position[COLUMNS] + turn) % dimension->axis.parts;
    default:
        return position[dimension->dealing];
    }
}

Distribution distribution_transposed(const Distribution *distribution) {
    return (Distribution){distribution->grid,
                          {distribution->dimensions[COLUMNS], distribution->dimensions[ROWS]}};
}

bool distribution_divides(const Distribution *distribution, int direction) {
    return distribution->dimensions[ROWS].dealing == (Dealing)direction ||
           distribution->dimensions[COLUMNS].dealing == (Dealing)direction;
}

int distribution_copies(const Distribution *distribution) {
    int copies = 1;
    for (int direction = ROWS; direction <= COLUMNS; direction++) {
        if (!distribution_divides(distribution, direction)) {
            copies *= distribution->grid->shape[direction];
        }
    }
    return copies;
}

bool distribution_covers(const Distribution *stored, const Distribution *wanted) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *held = &stored->dimensions[d];
        const Dimension *needed = &wanted->dimensions[d];
        const bool same =
            held->dealing == needed->dealing && axis_equal(&held->axis, &needed->axis);
        if (held->axis.parts > 1 && !same) {
            return false;
        }
    }
    return stored->grid->signature == wanted->grid->signature;
}

uint64_t distribution_signature(const Distribution *distribution) {
    uint64_t hash = distribution->grid->signature;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *dimension = &distribution->dimensions[d];
        const Axis *axis = &dimension->axis;
        hash = hash_add(hash_add(hash_add(hash, axis->extent), axis->first), axis->block);
        hash = hash_add(hash, (int64_t)axis->source * 4 + dimension->dealing);
    }
    return hash;
}
