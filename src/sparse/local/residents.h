/* The blocks of C for which a device holds sums.
 *
 * A block's `mark` is its number in the list. It counts only if that entry leads back to the
 * block, so nothing has to be reset. A block that the multiply has just made is left unset on the
 * host, and its sums are then copied there, which saves a pass that zeroes it and one that reads
 * it.
 */
#pragma once

#include "backend/device/stack_engine.h"
#include "sparse/matrix/storage.h"

typedef struct {
    List blocks; /* of Piece, in the device's order */
    int64_t count;
} Residents;

/* The block's place in the device's C, which it gets if it had none. -1 if there is no room, which
 * residents_collect makes, or after a failure. */
int64_t residents_place(Residents *residents, StackEngine *engine, Block *block,
                        int64_t element_count);

/* For the CPU, before it writes to a block. True if the values are unset, and the caller must then
 * set them all. Threads may call it for different blocks. */
bool residents_claim(const Residents *residents, Block *block);

/* Brings the sums into the host's blocks, and forgets them. */
void residents_collect(Residents *residents, StackEngine *engine);
