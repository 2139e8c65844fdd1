/* What ranks learn of each other's patterns before a multiply is planned. */
#pragma once

#include "sparse/matrix/call.h"
#include "sparse/plan/plan.h"

/* For each block row of a matrix, a bit for each grid column in which the row has a block, or
 * likewise for its columns. With it a sender knows who can use its blocks. Without, a diagonal
 * matrix travels although it need not, and a thin one sends 1.14 times the bytes, or 2.5 times with
 * its pattern retained. */
typedef struct {
    int width;      /* bits for an index */
    int coarseness; /* 2 to this power of neighbouring parts share one */
    uint64_t *bits; /* by the index's number among the live ones; NULL stands for all set */
} Presence;

/* Which grid columns can use a block of A, or rows one of B. */
typedef struct {
    Presence partners; /* those with a partner for it in the other input, by its block of k */
    Presence targets;  /* and with a block of C for it to reach, by its free index */
    IndexSet live;     /* of the free dimension */
} BlockUsers;

typedef struct {
    bool has_products; /* false if alpha is 0, or no blocks meet; nothing else is then set */
    Census census;
    IndexSet live[3];
    int *row_blocks; /* with a filter: how many op(A) has in each live row, on all ranks */
    BlockUsers users[2];
    int threads[2]; /* for a pass over this rank's blocks of each input */

    char *memory;        /* of the tables; free it whatever the status */
    int64_t table_bytes; /* what is used of it, with the counters by shape, on any rank */
    int64_t *layer_counts;
} Survey;

/* Collective. The ranks first agree on the call, as in sparse_agree: the product is read only with
 * a `status` of OK. */
weft_status survey_take(Survey *survey, const SparseCall *call, const SparseProduct *product,
                        weft_status status);

/* Collective. Counts what it takes to choose among several candidates. */
void survey_layers(const Survey *survey, const SparseProduct *product, LayerChoice *choice);

static inline uint64_t presence_bit(const Presence *presence, int number, int part) {
    return (uint64_t)number * (uint64_t)presence->width + (uint64_t)(part >> presence->coarseness);
}

/* Whether an index has a block in any of `count` parts from `first` on. */
static inline bool presence_has_any(const Presence *presence, int number, int first, int count) {
    uint64_t bit = presence_bit(presence, number, first);
    const uint64_t last = count == 1 ? bit : presence_bit(presence, number, first + count - 1);
    while (presence->bits && bit <= last && !bits_test(presence->bits, bit)) {
        bit++;
    }
    return bit <= last;
}

/* Whether any of `count` grid columns from `first` on can use a block of A; rows, for B. The
 * block's place in k is given by its number among the live ones. */
static inline bool is_wanted(const BlockUsers *users, int free, int summed_number, int first,
                             int count) {
    return presence_has_any(&users->partners, summed_number, first, count) &&
           (!users->targets.bits ||
            presence_has_any(&users->targets, index_set_number(&users->live, free), first, count));
}
