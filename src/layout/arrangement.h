/* A grid's ranks, rearranged as a stack of smaller grids: the layers of a 2.5D or 3D multiply.
 *
 * A rank's grid row is read as three digits, and so is its grid column. Each new coordinate is made
 * of one digit of each. Since an owner is a block's number modulo the grid's side, a digit of the
 * owner is a digit of the block's number too: blocks can be dealt by a new coordinate in such a way
 * that they stay with their owners as far as that digit goes. */
#pragma once

enum { ROWS, COLUMNS, LAYERS, DIRECTIONS };

/* (position / stride) mod radix. */
typedef struct {
    int stride, radix;
} Digit;

typedef struct {
    Digit digits[2]; /* of the grid row and of the grid column */
    int lead;        /* ROWS or COLUMNS: the digit that counts fastest */
} Coordinate;

typedef struct {
    Coordinate coordinates[DIRECTIONS];
} Arrangement;

static inline int coordinate_extent(const Coordinate *coordinate) {
    return coordinate->digits[ROWS].radix * coordinate->digits[COLUMNS].radix;
}

/* From a position in the grid to coordinates in the arrangement, and back. */
void arrangement_coordinates(const Arrangement *arrangement, const int position[2],
                             int coordinates[DIRECTIONS]);
void arrangement_position(const Arrangement *arrangement, const int coordinates[DIRECTIONS],
                          int position[2]);
