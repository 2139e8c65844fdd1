/* Brings the blocks of one input to the ranks that multiply them, a step ahead. A step that has the
 * same blocks as the one before keeps its panel. */
#pragma once

#include "sparse/exchange/panel.h"

typedef struct {
    const Product *product;
    const Counts *counts;
    Tallies tallies;
    int input;

    Pipeline pipeline;
    char *own_box;
    Arrivals arrivals;
    Panel panel;
    int64_t started, taken; /* which blocks were last started and taken; 0 for none */
} PanelExchange;

/* Takes the boxes and the panel's lists, and returns the bytes of one slot of boxes. The first four
 * fields must be set. With `copies`, neighbours' messages also need room in the inboxes. */
int64_t panels_lay_out(PanelExchange *panels, Bump *bump, bool copies);

/* Posts the step's receives, then packs and sends. */
void panels_start(PanelExchange *panels, const SparseStep *step);

/* Waits for the oldest step, whose panel then holds until panels_return. */
void panels_take(PanelExchange *panels, const SparseStep *step);

/* Gives up the panel that was last taken, if a step with other blocks has been started since. */
void panels_return(PanelExchange *panels);

/* After the last step. Waits until no other rank needs this one's boxes. */
void panels_close(PanelExchange *panels);
