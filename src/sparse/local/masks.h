/* Which products a block of A has with its row of B, as a mask with a bit for each block of B.
 *
 * A product is dropped if |alpha|^2 |A_ik|^2 |B_kj|^2 < (eps / n_i)^2. The test is made in float
 * and in one order, so that all paths agree. The back end makes it for a vector of B's norms at a
 * time. If only half of C is computed, a second mask leaves out the other half. */
#pragma once

#include "sparse/local/work.h"

/* Takes the tables that follow so many blocks of an input's panel. */
void masks_lay_out(MaskTables *tables, const SparseProduct *product, Bump *bump, int input,
                   int64_t blocks);

/* Fills the tables for the work's step, and measures the blocks whose bounds leave a doubt. */
void masks_prepare(Work *work);

/* Measures a panel's block, unless that has been done. */
static inline float exact_norm(const SparseProduct *product, Block *block, int rows, int columns) {
    if (signbit(block->norm)) {
        block->norm = norm_of(&product->context->backend, product->type, block->values,
                              (int64_t)rows * columns);
    }
    return block->norm;
}

static inline BlockFilter filter_for(const SparseProduct *product, float a_norm, float threshold) {
    return (BlockFilter){filter_factor(product->alpha_squared * fabsf(a_norm)), threshold};
}

/* With bounds for norms, false is sure and true is not. */
static inline bool filter_drops(BlockFilter filter, float b_norm) {
    return filter.factor * fabsf(b_norm) < filter.threshold;
}

/* Goes through the products that one block of A has with the tile. */
typedef struct {
    int first;     /* the place in B's panel of the mask's lowest bit */
    uint64_t mask; /* the products that are computed and pass the filter */
    int row, a;
    int next, end; /* the places that are left */
    BlockFilter filter;
    bool is_tested; /* false if all products pass */
    bool follows_c; /* the walk leaves out the products for which a retained C has no block */
} MaskWalk;

/* Stands before the first mask. A retained row of C that is short beside the row of B is searched
 * for in that row. Dropped products must be counted, so only if there are none. */
static inline MaskWalk masks_start(const Work *work, int row, int a) {
    const Block *block = &work->a->blocks[a];
    const KBlock *k_block = &work->k_blocks[block->column];
    MaskWalk walk = {.row = row, .a = a, .next = k_block->begin, .end = k_block->end};
    if (work->may_drop) {
        walk.filter = filter_for(work->product, block->norm, work->rows[row].threshold);
        walk.is_tested = filter_drops(walk.filter, k_block->least_norm);
    }
    if (work->product->retains_sparsity && !walk.is_tested) {
        const int *start = work->b->starts + block->column;
        walk.follows_c =
            work->c->rows[work->rows[row].local].count < (start[1] - start[0]) / SEARCH_RATIO;
    }
    return walk;
}

/* The first place from the walk's next on whose product passes the filter, or has a block of C if
 * the walk follows that; else its end. The time hardly depends on how many are passed over. */
int masks_skip(const Work *work, const MaskWalk *walk);

/* A mask of so many bits. Fewer than 0 count as 0, and more than 64 as 64. */
static inline uint64_t lowest_bits(int count) {
    return ((((uint64_t)1 << (count & 63)) - 1) | -(uint64_t)(count >= MASK_BITS)) &
           -(uint64_t)(count > 0);
}

static inline uint64_t mask_of_half(const Work *work, const MaskWalk *walk) {
    const MaskTables *tables = &work->tables;
    const uint64_t *words = tables->odd_columns + walk->first / 64U;
    const unsigned shift = walk->first % 64U;
    const uint64_t odd_columns = words[0] >> shift | words[1] << 1 << (63 - shift);
    const uint64_t odd = odd_columns ^ -(uint64_t)(work->rows[walk->row].global & 1);
    const uint64_t left = lowest_bits(tables->diagonals[walk->a] - walk->first);
    const uint64_t(*computed)[2] = tables->computed;
    return (left & ((~odd & computed[LEFT][0]) | (odd & computed[LEFT][1]))) |
           (~left & ((~odd & computed[RIGHT][0]) | (odd & computed[RIGHT][1])));
}

/* Gives the walk its next mask, which may be 0. False after the last. */
static inline __attribute__((always_inline)) bool masks_next(const Work *work, MaskWalk *walk) {
    if (walk->follows_c || (walk->is_tested && walk->end - walk->next > LONG_ROW)) {
        const MaskWalk copy = *walk; /* the caller's stays in registers */
        walk->next = masks_skip(work, &copy);
    }
    if (walk->next >= walk->end) {
        return false;
    }
    const int length = walk->follows_c ? 1 : (int)smaller(walk->end - walk->next, MASK_BITS);
    walk->first = walk->next;
    walk->next += length;
    walk->mask = ~(uint64_t)0 >> (MASK_BITS - length);
    if (walk->is_tested) {
        walk->mask &= backend_filter_mask(&work->product->context->backend, walk->filter,
                                          work->tables.norms[0] + walk->first);
    }
    if (work->product->computes_half) {
        walk->mask &= mask_of_half(work, walk);
    }
    return true;
}

/* An estimate of the step's products that are computed and pass the filter. */
double masks_estimate_products(const Work *work);

/* ---- Counting products without listing them ----
 *
 * A step that may drop products first counts them all as filtered. Whoever then finds some that
 * pass takes them off that count. */

typedef enum { AS_FILTERED, REGION_ON_BLAS, REGION_ON_DEVICE } Counting;

/* Counts what some rows have with the tile, before the filter: all of it, or the region's. */
void masks_count(const Work *work, Range rows, Counting counting);
