/* One dimension of a block-sparse matrix: the sizes and owners of all its blocks. */
#pragma once

#include "base/integers.h"
#include "base/shapes.h"

typedef struct {
    int count;
    int *sizes, largest;
    int64_t *starts; /* in elements; one more than there are blocks */
    int *owners;
    int *locals; /* a block's number among those of its owner */
    unsigned char *kind_of;
    Kinds kinds;
    int *own; /* the blocks of this rank's part, rising */
    int own_count;
    int64_t own_extent;                  /* their sizes together */
    uint64_t sizes_signature, signature; /* without and with the owners */
} Blocking;

/* `name` is "row" or "column", and `own_part` is -1 outside the grid. Every `pooled` of the `parts`
 * owners become one. Free the blocking whatever the status. */
weft_status blocking_create(Blocking *blocking, const weft_blocking *given, const char *name,
                            int parts, int own_part, int pooled);
void blocking_free(Blocking *blocking);

static inline weft_blocking blocking_as_given(const Blocking *blocking) {
    return (weft_blocking){blocking->count, blocking->sizes, blocking->owners};
}

static inline bool blockings_have_same_sizes(const Blocking *a, const Blocking *b) {
    return a->count == b->count && a->sizes_signature == b->sizes_signature;
}

/* The memory of its lists. */
static inline int64_t blocking_bytes(const Blocking *blocking) {
    return (blocking->count + 1L) * (int64_t)(4 * sizeof(int) + sizeof(int64_t) + 1);
}

static inline int64_t blocking_extent(const Blocking *blocking) {
    return blocking->starts[blocking->count];
}

/* 0 without blocks. */
static inline double blocking_mean_size(const Blocking *blocking) {
    return (double)blocking_extent(blocking) / (double)larger(blocking->count, 1);
}

/* The block that holds an element; the number of blocks for one past the last. */
int blocking_find(const Blocking *blocking, int64_t element);

/* How many of this rank's blocks come before a block. */
static inline int blocking_own_before(const Blocking *blocking, int64_t block) {
    return count_below(blocking->own, blocking->own_count, block);
}
