/* A step's blocks of op(A) or op(B), by rows. */
#pragma once

#include "sparse/exchange/counts.h"

/* Rows and columns are numbered from 0 within the step's scope. The blocks' values lie where their
 * messages have them, or in the rank's own matrix. */
typedef struct {
    int row_count;
    int *starts; /* of each row in `blocks`, and one more */
    Block *blocks;
    int64_t bytes; /* of their values */
} Panel;

static inline int panel_blocks(const Panel *panel) {
    return panel->starts[panel->row_count];
}

/* The places in the panel of a row's blocks in some columns. */
static inline Range panel_row(const Panel *panel, int64_t row, Range columns) {
    Range places = {panel->starts[row], panel->starts[row + 1]};
    const Block *first = panel->blocks + places.begin;
    const int count = (int)(places.end - places.begin);
    if (count > 0 && first[count - 1].column >= columns.end) {
        places.end = places.begin + blocks_find(first, count, columns.end);
    }
    if (count > 0 && first->column < columns.begin) {
        places.begin += blocks_find(first, count, columns.begin);
    }
    return places;
}

/* The messages that make a panel. */
typedef struct {
    Loads loads;
    const char **messages;
    Block *spare; /* as long as the panel's blocks, if there are several messages */
} Arrivals;

/* Sorts the messages' blocks into the panel, which has room for them and for two more starts than
 * rows. */
void panel_index(Panel *panel, const Product *product, int input, const Scope *scope,
                 const Arrivals *arrivals);
