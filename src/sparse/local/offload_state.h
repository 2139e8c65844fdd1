/* What the files behind offload.h share. */
#pragma once

#include "backend/device/stack_engine.h"
#include "sparse/local/regions.h"
#include "sparse/local/residents.h"

struct Offload {
    Work *work;
    StackEngine engine;
    Residents residents;
    Regions regions; /* the CPU's lists, with the device's sizes */
    bool has_sums;

    /* The part of the step that is on the device: these blocks of k of a band of A and a strip of
     * B. */
    Range k_blocks;
    List places[2]; /* of uint32_t: where the blocks of each panel lie there */

    List pieces, placements, column_loads;
    List rows, pairs, pair_runs, products, runs, sorted_runs, shapes;
};

/* False if memory ran out or anything else has failed. */
static inline bool offload_reserve(Offload *offload, List *list, int64_t count, int64_t size) {
    return device_note(offload->engine.device, list_reserve(list, count, size));
}

static inline bool offload_is_well(const Offload *offload) {
    return device_is_well(offload->engine.device) && !offload->work->has_failed;
}

static inline uint32_t offload_place(const Offload *offload, int input, int64_t block) {
    return ((const uint32_t *)offload->places[input].items)[block];
}

/* Multiplies some rows of the band with the strip, but for the merged blocks of k. */
void offload_stacks(Offload *offload, Range rows);

/* As regions_multiply. */
bool offload_region(Offload *offload, Range rows, Range strip);
