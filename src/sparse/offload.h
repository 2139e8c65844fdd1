/* A block-sparse multiply on a device.
 *
 * The host still finds the products and makes C's blocks. The device gets the tick's panels and
 * lists of products, and keeps sums of its own for the blocks of C, which are added to the host's
 * in the end. What the CPU computes meanwhile goes straight into the host's. */
#pragma once

#include "sparse/regions.h"

/* Whether the context's device, if it has one, can multiply in this type as it is set up. */
weft_status offload_check(const weft_context *context, weft_type type);

/* Starts the work's present tick on the device. False if all of it is left to the CPU. After a
 * failure, ticks are taken and dropped. */
bool offload_tick(Work *work, const Regions *regions);

/* Adds the device's sums to C, frees all that the ticks took, and gives their first failure. More
 * ticks may follow. Local. */
weft_status offload_finish(Work *work);
