/* A block-sparse multiply on a device.
 *
 * The host still finds the products and makes C's blocks. The device gets the step's panels and
 * lists of products, and keeps sums of its own for the blocks of C, which are added to the host's
 * in the end. What the CPU computes meanwhile goes straight into the host's. */
#pragma once

#include "backend/device/stack_engine.h"
#include "sparse/local/regions.h"

/* The host's lists, which grow as they are needed. The first two are by input. */
enum {
    PLACES_OF_A, /* where the blocks of a panel lie on the device */
    PLACES_OF_B,
    UPLOADS,
    RESIDENTS, /* the blocks of C for which the device holds sums, in its order */
    BY_ROW,
    BY_COLUMN,
    BY_SHAPE,
    PLACEMENTS,
    PAIRS,
    KEYS,
    PAIR_RUNS,
    PRODUCTS,
    RUNS,
    SORTED_RUNS,
    OFFLOAD_LISTS
};

/* A step, as if the filter left nothing out. */
typedef struct {
    double elements[STORES]; /* C's are a bound, for all steps of its window */
    double flops;
    int64_t largest[3], totals[2]; /* of the blocks' sizes */
} StepSizes;

/* Start with zeros. */
typedef struct {
    Work *work; /* NULL until the rank's device is started */
    StackEngine engine;
    bool has_sums;
    int64_t residents;
    StepSizes sizes;
    Regions regions; /* the CPU's lists, with the device's sizes */
    Range slab;      /* the blocks of k that are on the device */
    List lists[OFFLOAD_LISTS];
} Offload;

/* ---- offload.c: which steps go to the device ---- */

/* Opens the rank's device, if it has one, and says whether it can multiply in this type. Local. */
weft_status offload_check(weft_context *context, weft_type type);

/* Starts the work's present step on the device. False if all of it is left to the CPU. After a
 * failure, steps are taken and dropped. */
bool offload_step(Offload *offload, Work *work, const Regions *regions);

/* Frees all that the steps took, and gives their first failure. Local. */
weft_status offload_finish(Offload *offload);

/* One of the lists, with room for so many items. NULL if memory ran out or anything else has
 * failed. */
static inline void *offload_list(Offload *offload, int list, int64_t count, int64_t size) {
    return device_note(offload->engine.device, list_reserve(&offload->lists[list], count, size))
               ? offload->lists[list].items
               : NULL;
}

static inline bool offload_is_well(const Offload *offload) {
    return device_is_well(offload->engine.device) && !offload->work->has_failed;
}

/* ---- tiling.c: cutting a step to fit the device, with regions of an edge, or 0 for none ---- */

void offload_tiles(Offload *offload, int edge);

/* ---- transfers.c: the blocks that lie on the device ---- */

/* Uploads some rows and columns of an input's panel, in place of those before. */
void offload_upload(Offload *offload, int input, Range rows, Range columns);

static inline uint32_t offload_place(const Offload *offload, int input, int64_t block) {
    return ((const uint32_t *)offload->lists[input].items)[block];
}

/* A block's place in the device's C, which it gets if it had none. -1 after a failure, or if there
 * is no room, which offload_download makes. */
int64_t offload_place_in_c(Offload *offload, Block *block, int64_t element_count);

/* As block_claim, for the CPU while the device holds sums. Threads may call it for different
 * blocks. */
bool offload_claim(const Offload *offload, Block *block);

/* Adds the device's sums to the host's blocks, and forgets them. */
void offload_download(Offload *offload);

/* The same after the last step of a window of m and n. */
void offload_collect(Offload *offload);

/* ---- stacks.c and regions.c: products of uploaded rows of A with the uploaded tile ---- */

/* Returns whether any products are left for stacks. */
bool offload_region(Offload *offload, Range rows, Range columns);
void offload_stacks(Offload *offload, Range rows);
