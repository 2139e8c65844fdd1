/* A block-sparse multiply on a device.
 *
 * The host still finds the products and makes C's blocks. The device gets the step's panels and
 * lists of products, and keeps sums of its own for the blocks of C, which are added to the host's
 * in the end. What the CPU computes meanwhile goes straight into the host's. */
#pragma once

#include "sparse/local/regions.h"

/* Opens the rank's device, if it has one, and says whether it can multiply in this type. Local. */
weft_status offload_check(weft_context *context, weft_type type);

/* Starts the work's present step on the device. False if all of it is left to the CPU. After a
 * failure, steps are taken and dropped. */
bool offload_step(Work *work, const Regions *regions);

/* Adds the device's sums to C, after the last step of a window of rows and columns. */
void offload_collect(Work *work);

/* Frees all that the steps took, and gives their first failure. Local. */
weft_status offload_finish(Work *work);
