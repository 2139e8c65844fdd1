/* One dimension of a block-sparse matrix: its blocks' sizes and owners. Every rank has all of it.
 */
#pragma once

#include "base/shapes.h"

typedef struct {
    int count;
    int *sizes;
    int64_t *starts; /* in elements; one more than there are blocks */
    int *owners;
    int *locals; /* a block's number among those of its owner */
    unsigned char *kind_of;
    Kinds kinds;
    int *own; /* the blocks of this rank's part, rising */
    int own_count;
    uint64_t signature;
} Blocking;

/* `own_part` is -1 outside the grid. Free it whatever the status. */
weft_status blocking_create(Blocking *blocking, const weft_blocking *given, const char *name,
                            int parts, int own_part);
void blocking_free(Blocking *blocking);

/* The same blocks, with every `pooled` of the `parts` owners made one. Free it whatever the status.
 */
weft_status blocking_pool(Blocking *blocking, const Blocking *source, int parts, int own_part,
                          int pooled);

/* The memory of its lists. */
static inline int64_t blocking_bytes(const Blocking *blocking) {
    return (blocking->count + 1L) * (int64_t)(4 * sizeof(int) + sizeof(int64_t) + 1);
}

static inline int64_t blocking_extent(const Blocking *blocking) {
    return blocking->starts[blocking->count];
}

/* The elements in some of this rank's blocks, by local number. */
int64_t blocking_own_extent(const Blocking *blocking, int begin, int end);

bool blocking_same_sizes(const Blocking *a, const Blocking *b);

/* The block that holds an element; the number of blocks for one past the last. */
int blocking_find(const Blocking *blocking, int64_t element);

int count_below(const int *rising, int count, int64_t value);

/* How many of this rank's blocks come before a block. */
static inline int blocking_own_before(const Blocking *blocking, int64_t block) {
    return count_below(blocking->own, blocking->own_count, block);
}
