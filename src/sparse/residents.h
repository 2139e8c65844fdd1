/* The blocks of C for which a device holds sums, found by the address of the host's values. */
#pragma once

#include "backend/device/stack_engine.h"

typedef struct {
    List blocks; /* of Piece, in the device's order */
    int64_t count;
    List table; /* open addressing: a block's number and 1, or 0 */
    int64_t slots;
} Residents;

/* The block's place in the device's C, which it gets if it had none. -1 if there is no room, which
 * residents_collect makes, or after a failure. */
int64_t residents_place(Residents *residents, StackEngine *engine, char *values,
                        int64_t element_count);

/* Adds the sums to the host's blocks, and forgets them. */
void residents_collect(Residents *residents, StackEngine *engine);

void residents_free(Residents *residents);
