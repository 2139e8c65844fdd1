/* Brings the blocks of one input to the ranks that multiply them, a tick ahead. */
#pragma once

#include "base/carver.h"
#include "sparse/manifest.h"

/* A tick's blocks of op(A) or op(B), by rows. Rows and columns are numbered from 0 within the tick:
 * C's by their local order, the summed dimension's by their order in the class. */
typedef struct {
    int row_count;
    int *starts; /* of each row in `blocks`, and one more */
    Block *blocks;
} Panel;

/* What a tick covers on this rank. */
typedef struct {
    int first[2], count[2];                     /* local rows and columns of C */
    int fine_class, first_summed, summed_count; /* by place in the class */
} Scope;

Scope scope_of(const Product *product, const Tick *tick);

/* How far packing has come with a parcel. */
typedef struct {
    char *start;
    Label *label;
    int64_t offset;
    bool stays_in_place;
} Packing;

typedef struct {
    const Product *product;
    int input;
    Manifest manifest;
    Channel channel;
    Lane *lane;
    char *outboxes[SLOTS], *inboxes[SLOTS], *own;
    Packing *packings;    /* by rank; without a start between ticks */
    const char **parcels; /* of the oldest tick, in the manifest's order */
    int outbox;
    int64_t started, taken;
    Panel panel;
} Supply;

/* The manifest must be there. `most_rows` bounds the rows of a panel. With `copies`, neighbours'
 * parcels also need room in the inboxes. */
void supply_carve(Supply *supply, Carver *carver, int most_rows, bool copies);

/* Posts the tick's receives, then packs and sends. */
void supply_start(Supply *supply, const Tick *tick);

/* Waits for the oldest tick, whose panel then holds until supply_return. */
void supply_take(Supply *supply, const Tick *tick);
void supply_return(Supply *supply);
