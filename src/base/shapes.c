#include "base/shapes.h"

#include <stdlib.h>

void kinds_find(Kinds *kinds, const int *sizes, int count, unsigned char *kind_of) {
    unsigned char by_size[WEFT_MAX_BLOCK + 1] = {0};
    int largest = 0;
    for (int i = 0; i < count; i++) {
        by_size[sizes[i]] = sizes[i] > 0;
        largest = sizes[i] > largest ? sizes[i] : largest;
    }
    *kinds = (Kinds){0};
    for (int size = 1; size <= largest; size++) {
        if (by_size[size]) {
            kinds->count += kinds->count < MOST_KINDS;
            kinds->sizes[kinds->count - 1] = kinds->count < MOST_KINDS ? size : 0;
            by_size[size] = (unsigned char)(kinds->count - 1);
        }
    }
    for (int i = 0; i < count; i++) {
        kind_of[i] = by_size[sizes[i]];
    }
}

/* Two unused entries fill a cache line. */
static int64_t table_stride(const Kinds *m, const Kinds *n, const Kinds *k) {
    return (int64_t)m->count * n->count * k->count + 2;
}

int64_t shape_table_bytes(const Kinds *m, const Kinds *n, const Kinds *k, int64_t threads) {
    return table_stride(m, n, k) * threads * (int64_t)sizeof(ShapeCounts);
}

bool shape_table_reset(ShapeTable *table, const Kinds *m, const Kinds *n, const Kinds *k,
                       int threads) {
    shape_table_free(table);
    *table = (ShapeTable){{*m, *n, *k},
                          threads,
                          table_stride(m, n, k),
                          calloc((size_t)shape_table_bytes(m, n, k, threads), 1)};
    return table->counts;
}

void shape_table_free(ShapeTable *table) {
    free(table->counts);
    table->counts = NULL;
}

static int64_t one_count(const ShapeCounts *counts, weft_shape_counter counter) {
    switch (counter) {
    case WEFT_SHAPE_PRODUCTS:
        return counts->on_kernel + counts->on_blas + counts->on_device;
    case WEFT_SHAPE_FLOPS:
        return counts->flops;
    case WEFT_SHAPE_FILTERED:
        return counts->filtered;
    case WEFT_SHAPE_UNIFORM:
        return counts->uniform;
    case WEFT_SHAPE_ON_KERNEL:
        return counts->on_kernel;
    case WEFT_SHAPE_ON_BLAS:
        return counts->on_blas;
    case WEFT_SHAPE_ON_DEVICE:
        return counts->on_device;
    default:
        return 0;
    }
}

int64_t shape_table_read(const ShapeTable *table, int shape, weft_shape_counter counter) {
    const int shapes = shape_table_count(table);
    if (shape < 0 || shape >= shapes || (unsigned)counter > WEFT_SHAPE_ON_DEVICE) {
        return -1;
    }
    if (counter <= WEFT_SHAPE_K) {
        for (int faster = WEFT_SHAPE_K; faster > (int)counter; faster--) {
            shape /= table->kinds[faster].count;
        }
        return table->kinds[counter].sizes[shape % table->kinds[counter].count];
    }
    int64_t sum = 0;
    for (int64_t thread = 0; thread < table->threads; thread++) {
        sum += one_count(&table->counts[thread * table->stride + shape], counter);
    }
    return sum;
}
