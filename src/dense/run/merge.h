/* The columns of several messages as one list, in the order of their target. With short blocks
 * they alternate there, and a message on its own would fill only parts of the target's lines. */
#pragma once

#include "layout/redistribution.h"
#include "weft.h"

typedef struct {
    const Axis *axes; /* of the columns, by Side */
    const Packed *messages;
    int count, element_bytes;
    Range left; /* of the target's local indices */
} Merge;

/* The messages have the same rows. */
Merge merge_start(const Axis axes[2], const Packed *messages, int count, weft_type type);

/* Lists up to COPY_MOST_RUNS further columns, each a run from the element that it starts at,
 * counted from the first message's data. False when none was left. */
bool merge_next(Merge *merge, RunList *list);
