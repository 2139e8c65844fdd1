/* Owners that balance mixed block sizes. The blocks of one size are dealt in turn, so that every
 * part has them from all over the dimension. The largest go first, and each size starts with the
 * parts that have the least so far. */
#include "base/status.h"
#include "sparse/matrix/blocking.h"

#include <stdlib.h>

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

/* The blocks' weights are their negated sizes. */
static void deal(const Weighted *blocks, int count, Weighted *parts, int part_count, int *owners) {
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
    TRY(blocking_check(&(weft_blocking){count, sizes, NULL}, "row", parts));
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
    deal(blocks, count, blocks + count, parts, owners);
    free(blocks);
    return WEFT_OK;
}
