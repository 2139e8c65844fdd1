#include "layout/distribution.h"

#include "base/integers.h"

#include <math.h>
#include <stddef.h>

Grid grid_make(int rows, int columns, bool column_major, const int *cells, int ranks) {
    Grid grid = {.shape = {rows, columns},
                 .column_major = column_major && rows > 1 && columns > 1,
                 .cells = cells,
                 .ranks = cells ? cells + ranks : NULL};
    grid.signature = hash_add(hash_add(hash_add(0, rows), columns), grid.column_major);
    for (int rank = 0; cells && rank < ranks; rank++) {
        grid.signature = hash_add(grid.signature, cells[rank]);
    }
    return grid;
}

bool grid_position(const Grid *grid, int rank, int position[2]) {
    const int cell = grid->cells ? grid->cells[rank] : rank;
    if (cell < 0 || cell >= grid_size(grid)) {
        position[ROWS] = position[COLUMNS] = -1;
        return false;
    }
    const int fast = grid->column_major ? ROWS : COLUMNS;
    position[fast] = cell % grid->shape[fast];
    position[!fast] = cell / grid->shape[fast];
    return true;
}

int grid_rank(const Grid *grid, const int position[2]) {
    const int cell = position[ROWS] * grid_cell_step(grid, ROWS) +
                     position[COLUMNS] * grid_cell_step(grid, COLUMNS);
    return grid->ranks ? grid->ranks[cell] : cell;
}

static int digit_value(const Coordinate *coordinate, int direction, const int position[2]) {
    const Digit *digit = &coordinate->digits[direction];
    return position[direction] / digit->stride % digit->radix;
}

static void arrangement_coordinates(const Arrangement *arrangement, const int position[2],
                                    int coordinates[DIRECTIONS]) {
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        const Coordinate *coordinate = &arrangement->coordinates[direction];
        const int lead = coordinate->lead;
        coordinates[direction] =
            digit_value(coordinate, lead, position) +
            coordinate->digits[lead].radix * digit_value(coordinate, !lead, position);
    }
}

static void arrangement_position(const Arrangement *arrangement, const int coordinates[DIRECTIONS],
                                 int position[2]) {
    position[ROWS] = position[COLUMNS] = 0;
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        const Coordinate *coordinate = &arrangement->coordinates[direction];
        const int lead = coordinate->lead;
        const Digit *digits = coordinate->digits;
        position[lead] += coordinates[direction] % digits[lead].radix * digits[lead].stride;
        position[!lead] += coordinates[direction] / digits[lead].radix * digits[!lead].stride;
    }
}

int distribution_side(const Distribution *distribution, int direction) {
    if (distribution->arrangement) {
        return coordinate_extent(&distribution->arrangement->coordinates[direction]);
    }
    return direction == LAYERS ? 1 : distribution->grid->shape[direction];
}

bool distribution_coordinates(const Distribution *distribution, int rank,
                              int coordinates[DIRECTIONS]) {
    coordinates[LAYERS] = 0;
    const bool is_inside = grid_position(distribution->grid, rank, coordinates);
    if (is_inside && distribution->arrangement) {
        arrangement_coordinates(distribution->arrangement,
                                (int[]){coordinates[ROWS], coordinates[COLUMNS]}, coordinates);
    }
    return is_inside;
}

int distribution_rank(const Distribution *distribution, const int coordinates[DIRECTIONS]) {
    int position[2] = {coordinates[ROWS], coordinates[COLUMNS]};
    if (distribution->arrangement) {
        arrangement_position(distribution->arrangement, coordinates, position);
    }
    return grid_rank(distribution->grid, position);
}

/* Nodes lie as far apart as they can, so that all owners are asked alike. Those that want the same
 * panels are neighbours, or evenly spaced. A stride near the root of their number parts both kinds,
 * so that an owner does not pack in one step after another. */
static int64_t node_phase(const Distribution *distribution, const int coordinates[DIRECTIONS],
                          int classes) {
    const int64_t nodes = divide_up(grid_size(distribution->grid), distribution->phase_ranks);
    int64_t stride = (int64_t)sqrt((double)nodes);
    while (least_common_multiple(stride, nodes) != stride * nodes) {
        stride++;
    }
    const int node = distribution_rank(distribution, coordinates) / distribution->phase_ranks;
    return node * stride % nodes * larger(classes / nodes, 1);
}

int distribution_part(const Distribution *distribution, const Dimension *dimension,
                      const int coordinates[DIRECTIONS], int shift) {
    if (dimension->mapping != ROTATING) {
        return dimension_part(dimension, coordinates);
    }
    const int layers = distribution_side(distribution, LAYERS);
    const int64_t phase =
        distribution->phase_ranks > 0
            ? node_phase(distribution, coordinates, dimension->axis.parts / layers)
            : (int64_t)coordinates[ROWS] + coordinates[COLUMNS];
    return (int)((coordinates[LAYERS] + (phase + shift) * layers) % dimension->axis.parts);
}

Distribution distribution_transposed(const Distribution *distribution) {
    Distribution transposed = *distribution;
    transposed.dimensions[ROWS] = distribution->dimensions[COLUMNS];
    transposed.dimensions[COLUMNS] = distribution->dimensions[ROWS];
    return transposed;
}

bool distribution_divides(const Distribution *distribution, int direction) {
    return distribution->dimensions[ROWS].mapping == (Mapping)direction ||
           distribution->dimensions[COLUMNS].mapping == (Mapping)direction;
}

int distribution_copies(const Distribution *distribution) {
    int copies = 1;
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        if (!distribution_divides(distribution, direction)) {
            copies *= distribution_side(distribution, direction);
        }
    }
    return copies;
}

double distribution_largest_part(const Distribution *distribution) {
    return (double)axis_largest_count(&distribution->dimensions[ROWS].axis) *
           (double)axis_largest_count(&distribution->dimensions[COLUMNS].axis);
}

Digit distribution_alignment(const Distribution *stored, const Distribution *wanted,
                             int dimension) {
    const Digit none = {1, 1};
    const Dimension *held = &stored->dimensions[dimension];
    const Dimension *needed = &wanted->dimensions[dimension];
    if (held->axis.parts == 1 || needed->mapping == REPLICATED ||
        stored->grid->signature != wanted->grid->signature) {
        return none;
    }
    if (!wanted->arrangement) {
        const bool same =
            held->mapping == needed->mapping && axis_equal(&held->axis, &needed->axis);
        return same ? (Digit){1, held->axis.parts} : none;
    }
    const Coordinate *coordinate = &wanted->arrangement->coordinates[needed->mapping];
    const Digit digit = coordinate->digits[held->mapping];
    const Axis aligned = axis_grouped(&held->axis, digit.stride, needed->axis.parts);
    return coordinate->lead == (int)held->mapping && axis_equal(&aligned, &needed->axis) ? digit
                                                                                         : none;
}

bool distribution_covers(const Distribution *stored, const Distribution *wanted) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (distribution_alignment(stored, wanted, d).radix < stored->dimensions[d].axis.parts) {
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
        hash = hash_add(hash, (int64_t)axis->source * 4 + dimension->mapping);
    }
    return hash;
}
