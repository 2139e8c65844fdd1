/* Brings the blocks of one input to the ranks that multiply them, a step ahead. */
#pragma once

#include "base/bump.h"
#include "sparse/exchange/counts.h"

/* A step's blocks of op(A) or op(B), by rows. Rows and columns are numbered from 0 within the step:
 * C's by their local order, the summed dimension's by their order in the class. */
typedef struct {
    int row_count;
    int *starts; /* of each row in `blocks`, and one more */
    Block *blocks;
} Panel;

/* What a step covers on this rank. */
typedef struct {
    int first[2], count[2];                     /* local rows and columns of C */
    int fine_class, first_summed, summed_count; /* by place in the class */
} Scope;

Scope scope_of(const Product *product, const SparseStep *step);

/* How far packing has come with a message. */
typedef struct {
    char *start;
    Label *label;
    int64_t offset;
    bool stays_in_place;
} Packing;

typedef struct {
    const Product *product;
    int input;
    Counts counts;
    Channel channel;
    Lane *lane;
    char *outboxes[SLOTS], *inboxes[SLOTS], *own;
    Packing *packings;     /* by rank; without a start between steps */
    const char **messages; /* of the oldest step, in the order of the counts */
    int outbox;
    int64_t started, taken;
    Panel panel;
} PanelExchange;

/* The counts must be there. `most_rows` bounds the rows of a panel. With `copies`, neighbours'
 * messages also need room in the inboxes. */
void panels_lay_out(PanelExchange *panels, Bump *bump, int most_rows, bool copies);

/* Posts the step's receives, then packs and sends. */
void panels_start(PanelExchange *panels, const SparseStep *step);

/* Waits for the oldest step, whose panel then holds until panels_return. */
void panels_take(PanelExchange *panels, const SparseStep *step);
void panels_return(PanelExchange *panels);
