#include "sparse/matrix/blocking.h"

#include "base/integers.h"
#include "base/status.h"

#include <stdlib.h>

static weft_status check(const weft_blocking *given, const char *name, int parts) {
    if (!given || given->count < 0 || (given->count > 0 && !given->sizes)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the block %ss need a count of 0 or more, and sizes",
                    name);
    }
    for (int block = 0; block < given->count; block++) {
        if (given->sizes[block] < 0 || given->sizes[block] > WEFT_MAX_BLOCK) {
            return FAIL(WEFT_ERROR_ARGUMENT, "block %s %d has size %d: it must be from 0 to %d",
                        name, block, given->sizes[block], WEFT_MAX_BLOCK);
        }
        if (given->owners && (given->owners[block] < 0 || given->owners[block] >= parts)) {
            return FAIL(WEFT_ERROR_ARGUMENT, "block %s %d has owner %d, but the grid has %d %ss",
                        name, block, given->owners[block], parts, name);
        }
    }
    return WEFT_OK;
}

static void fill(Blocking *blocking, const weft_blocking *given, int parts, int own_part,
                 int pooled, int *counts) {
    for (int block = 0; block < given->count; block++) {
        const int size = given->sizes[block];
        const int owner = (given->owners ? given->owners[block] : block % parts) / pooled;
        blocking->sizes[block] = size;
        blocking->starts[block + 1] = blocking->starts[block] + size;
        blocking->largest = (int)larger(blocking->largest, size);
        blocking->owners[block] = owner;
        blocking->locals[block] = counts[owner]++;
        if (own_part >= 0 && owner == own_part / pooled) {
            blocking->own[blocking->own_count++] = block;
            blocking->own_extent += size;
        }
        blocking->sizes_signature = hash_add(blocking->sizes_signature, size);
        blocking->signature = hash_add(hash_add(blocking->signature, size), owner);
    }
    kinds_find(&blocking->kinds, blocking->sizes, blocking->count, blocking->kind_of);
}

weft_status blocking_create(Blocking *blocking, const weft_blocking *given, const char *name,
                            int parts, int own_part, int pooled) {
    TRY(check(given, name, parts));
    const size_t room = (size_t)given->count + 1;
    *blocking = (Blocking){.count = given->count,
                           .sizes = calloc(room, sizeof(int)),
                           .starts = calloc(room, sizeof(int64_t)),
                           .owners = calloc(room, sizeof(int)),
                           .locals = calloc(room, sizeof(int)),
                           .kind_of = calloc(room, 1),
                           .own = calloc(room, sizeof(int))};
    int *counts = calloc((size_t)parts, sizeof(int));
    const bool complete = blocking->sizes && blocking->starts && blocking->owners &&
                          blocking->locals && blocking->kind_of && blocking->own && counts;
    if (complete) {
        fill(blocking, given, parts, own_part, pooled, counts);
    }
    free(counts);
    return complete
               ? WEFT_OK
               : FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of %d blocks", given->count);
}

void blocking_free(Blocking *blocking) {
    free(blocking->sizes);
    free(blocking->starts);
    free(blocking->owners);
    free(blocking->locals);
    free(blocking->kind_of);
    free(blocking->own);
}

int blocking_find(const Blocking *blocking, int64_t element) {
    /* This guess is right if the blocks have one size, which makes a conversion twice as fast. */
    const int64_t guess = element / larger(blocking->largest, 1);
    const bool is_right =
        element >= 0 && guess < blocking->count && element < blocking->starts[guess + 1];
    return is_right ? (int)guess : range_holding(blocking->starts, blocking->count, element);
}

/* ---- Owners that balance mixed sizes ---- */

/* A block or a part. */
typedef struct {
    int64_t weight;
    int number;
} Weighted;

static int compare_weights(const void *first, const void *second) {
    const Weighted *a = first;
    const Weighted *b = second;
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->number - b->number;
}

/* The blocks of one size are distributed cyclically, so that every part has them from all over the
 * dimension. The largest go first, and each size starts with the parts that have the least so far.
 * The blocks' weights are their negated sizes. */
static void distribute(const Weighted *blocks, int count, Weighted *parts, int part_count,
                       int *owners) {
    for (int i = 0, turn = 0; i < count; i++, turn = (turn + 1) % part_count) {
        if (i > 0 && blocks[i].weight != blocks[i - 1].weight) {
            qsort(parts, (size_t)part_count, sizeof *parts, compare_weights);
            turn = 0;
        }
        owners[blocks[i].number] = parts[turn].number;
        parts[turn].weight -= blocks[i].weight;
    }
}

weft_status weft_sparse_balance(int count, const int *sizes, int parts, int *owners) {
    if (parts < 1 || (count > 0 && !owners)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "balancing needs 1 part or more, and room for the owners");
    }
    TRY(check(&(weft_blocking){count, sizes, NULL}, "row", parts));
    Weighted *blocks = calloc((size_t)count + (size_t)parts, sizeof *blocks);
    if (!blocks) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of %d blocks", count);
    }
    for (int block = 0; block < count; block++) {
        blocks[block] = (Weighted){-sizes[block], block};
    }
    for (int part = 0; part < parts; part++) {
        blocks[(int64_t)count + part].number = part;
    }
    qsort(blocks, (size_t)count, sizeof *blocks, compare_weights);
    distribute(blocks, count, blocks + count, parts, owners);
    free(blocks);
    return WEFT_OK;
}
