/* The lists that a multiply makes beside its workspace. They count against the memory limit too.
 *
 * They are allocated once, before ranks agree on the call, as large as they would be if every index
 * were live. Only what the live ones need is then laid out, and touched. */
#pragma once

#include "sparse/exchange/counts.h"

typedef struct {
    char *memory;
    /* Bits for the rows of op(A), the columns of op(B), and the summed dimension of either. */
    uint64_t *marks[4];
    int64_t mark_words;
    uint64_t *presence; /* all of the product's, end to end */
    int64_t presence_words;
    uint64_t *own_words[2];
    Tallies tallies;
} Tables;

/* Gives the product its sets of live indices, with no members. False without memory. */
bool tables_allocate(Tables *tables, Product *product);

/* Once those are counted: lays out the rest, and zeroes what patterns will be added to. */
void tables_lay_out(Tables *tables, Product *product);

/* What that takes on a rank with so many threads, with the counters by shape. */
int64_t tables_bytes(const Product *product, int64_t threads);

/* Fills in what follows from the product's layers: the classes, and the rank's live rows and
 * columns.
 */
void tables_follow_layers(const Tables *tables, Product *product);
