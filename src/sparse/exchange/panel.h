/* Brings the blocks of one input to the ranks that multiply them, a step or two ahead. A step that
 * has the same blocks as the one before keeps its panel. */
#pragma once

#include "sparse/exchange/counts.h"

/* A step's blocks of op(A) or op(B), by rows. Rows and columns are numbered from 0 within the
 * step's scope. The blocks' values lie where their messages have them, or in the input itself. */
typedef struct {
    int row_count;
    int *starts; /* of each row in `blocks`, and one more */
    Block *blocks;
    int64_t bytes;    /* of their values */
    float least_norm; /* a lower bound for them all */
} SparsePanel;

static inline int panel_blocks(const SparsePanel *panel) {
    return panel->starts[panel->row_count];
}

/* The places in the panel of a row's blocks in some columns. */
static inline Range panel_row(const SparsePanel *panel, int64_t row, Range columns) {
    const int start = panel->starts[row];
    const Range places = blocks_in(panel->blocks + start, panel->starts[row + 1] - start, columns);
    return (Range){start + places.begin, start + places.end};
}

typedef struct {
    const SparseSchedule *schedule;
    const MessageCounts *counts;
    int input;

    Pipeline pipeline;
    char *own_message;
    Loads loads;           /* the messages that make the panel, */
    const char **messages; /* and where they lie */
    Block *spare;          /* as long as the panel's blocks, if its rows must be merged */
    SparsePanel panel;
    int64_t started, taken; /* which blocks were last started, and which are held; 0 for none */
} PanelExchange;

/* The first three fields must be set. If the workspace is not shared, neighbours' messages also
 * need room. */
void panels_lay_out(PanelExchange *panels, Bump *bump, const Workspace *workspace);

/* Packs and sends, then posts the step's receives. */
void panels_start(PanelExchange *panels, const SparseStep *step);

/* Waits for the oldest step, whose panel then holds until panels_return. */
void panels_take(PanelExchange *panels, const SparseStep *step);

/* Gives up the panel that was last taken, if a step with other blocks has been started since. */
void panels_return(PanelExchange *panels);

/* After the last step. Waits until no other rank needs this one's buffers. */
void panels_close(PanelExchange *panels);
