#include "sparse/local/region_products.h"

#include "dense/run/local.h"

#include <omp.h>
#include <string.h>

enum { COPIES_AT_ONCE = 32 };

/* A plain matrix holds an input's blocks the way round that the panel has them, and BLAS gets the
 * op.
 */
typedef struct {
    char *values;
    weft_op op;
    bool runs_along_k;
    int64_t stride, element_bytes;
} Plain;

typedef struct {
    const Region *region;
    const RegionCall *call;
    Plain plains[2];
} Gathering;

static Plain plain_of(const Region *region, int input, int depth) {
    const weft_op op = product_kernel_op(region->work->product, input);
    const int side = input == INPUT_A ? region->height : region->width;
    const bool runs_along_k = (op == WEFT_OP_N) != (input == INPUT_A);
    return (Plain){input == INPUT_A ? region->regions->a : region->regions->b, op, runs_along_k,
                   runs_along_k ? depth : side, elements[region->work->product->type].bytes};
}

/* Some rows of op(A), or columns of op(B). */
static void clear(Plain plain, Range lines, int depth) {
    const int64_t bytes = (lines.end - lines.begin) * plain.element_bytes;
    if (plain.runs_along_k) {
        memset(plain.values + lines.begin * depth * plain.element_bytes, 0,
               (size_t)(bytes * depth));
        return;
    }
    for (int64_t l = 0; l < depth; l++) {
        memset(plain.values + (lines.begin + l * plain.stride) * plain.element_bytes, 0,
               (size_t)bytes);
    }
}

/* Copies that wait for one call to the back end. */
typedef struct {
    const SparseProduct *product;
    bool adds;
    int count;
    BlockCopy copies[COPIES_AT_ONCE];
} BlockCopies;

static void copies_start(BlockCopies *list, const SparseProduct *product, bool adds) {
    list->product = product;
    list->adds = adds;
    list->count = 0;
}

static void copies_flush(BlockCopies *list) {
    backend_copy_blocks(&list->product->context->backend, list->product->type, list->copies,
                        list->count, list->adds);
    list->count = 0;
}

static inline void copies_add(BlockCopies *list, BlockCopy copy) {
    list->copies[list->count++] = copy;
    if (list->count == COPIES_AT_ONCE) {
        copies_flush(list);
    }
}

/* The sizes and the corner are those of op(block). */
static inline BlockCopy into_plain(const Block *block, int rows, int columns, Plain plain,
                                   int64_t row, int64_t column) {
    const bool is_plain = plain.op == WEFT_OP_N;
    const int64_t corner = is_plain ? row + column * plain.stride : column + row * plain.stride;
    const int height = is_plain ? rows : columns;
    return (BlockCopy){block->values, plain.values + corner * plain.element_bytes,
                       height,        plain.stride,
                       height,        is_plain ? columns : rows};
}

static void gather_row_of_a(const Region *region, BlockCopies *list, Plain plain, int64_t row,
                            Range k_blocks) {
    const Work *work = region->work;
    const KBlockFill *fills = region->regions->fills;
    const int top = region->regions->row_offsets[row - region->band.begin];
    const int height = work->rows[row].size;
    const Range places = panel_row(work->a, row, k_blocks);
    for (const Block *a = work->a->blocks + places.begin, *end = work->a->blocks + places.end;
         a < end; a++) {
        const KBlock *k_block = &work->k_blocks[a->column];
        if (k_block->is_merged) {
            copies_add(list,
                       into_plain(a, height, k_block->size, plain, top, fills[a->column].offset));
        }
    }
}

static void gather_row_of_b(const Region *region, BlockCopies *list, Plain plain, int64_t t,
                            Range columns) {
    const Work *work = region->work;
    const KBlock k_block = work->k_blocks[t];
    const int top = region->regions->fills[t].offset;
    const int *offsets = region->regions->column_offsets;
    const Range places = k_block.is_merged ? panel_row(work->b, t, columns) : (Range){0, 0};
    for (const Block *b = work->b->blocks + places.begin, *end = work->b->blocks + places.end;
         b < end; b++) {
        copies_add(list, into_plain(b, k_block.size, work->columns[b->column].size, plain, top,
                                    offsets[b->column - region->strip.begin]));
    }
}

/* One of so many shares of the band's rows of A, or of the strip's columns of B. If the call has
 * absent blocks, the share's part of the plain matrix is set to zero. */
static Range start_share(const Gathering *gathering, int input, int share, int shares) {
    const Region *region = gathering->region;
    const Range all = input == INPUT_A ? region->band : region->strip;
    const Range own = share_of(all.end - all.begin, share, shares);
    const Range lines = {all.begin + own.begin, all.begin + own.end};
    if (gathering->call->padding > 0 && own.begin < own.end) {
        const int *offsets =
            input == INPUT_A ? region->regions->row_offsets : region->regions->column_offsets;
        const int64_t end =
            offsets[own.end - 1] +
            work_size(region->work, input == INPUT_A ? ROWS : COLUMNS, lines.end - 1);
        clear(gathering->plains[input], (Range){offsets[own.begin], end}, gathering->call->depth);
    }
    return lines;
}

/* Threads divide A by rows and B by columns, as they do in BLAS, so that each finds most of what it
 * multiplies in its own cache. */
static void gather_share(const void *user, int share, int shares) {
    const Gathering *gathering = user;
    const Region *region = gathering->region;
    const Range k_blocks = gathering->call->k_blocks;
    BlockCopies list;
    copies_start(&list, region->work->product, false);
    const Range rows = start_share(gathering, INPUT_A, share, shares);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        gather_row_of_a(region, &list, gathering->plains[INPUT_A], row, k_blocks);
    }
    const Range columns = start_share(gathering, INPUT_B, share, shares);
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        gather_row_of_b(region, &list, gathering->plains[INPUT_B], t, columns);
    }
    copies_flush(&list);
}

static void multiply_some(const Region *region, const RegionCall *call) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    weft_context *context = work->product->context;
    const Element *element = &elements[work->product->type];
    const int depth = call->depth;
    const Plain a = plain_of(region, INPUT_A, depth);
    const Plain b = plain_of(region, INPUT_B, depth);
    weft_event event = meter_start(WEFT_EVENT_COPY);
    each_share(context, work->team, gather_share, &(Gathering){region, call, {a, b}});
    meter_stop(&context->meter, &event);
    const GemmTask task = {work->product->type,
                           a.op,
                           b.op,
                           region->height,
                           region->width,
                           depth,
                           work->product->alpha,
                           weft_real(call->k_blocks.begin > 0),
                           a.values,
                           b.values,
                           regions->c,
                           a.stride,
                           b.stride,
                           region->height};
    local_gemm(context, &task, gemm_products(&task), NULL);
    context->meter.counters[WEFT_COUNTER_FLOPS] -= call->padding * element->flops;
    work_progress(work);
}

static void scatter_row(const Region *region, const Scratch *scratch, int row) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    const weft_type type = work->product->type;
    const int rows = work->rows[row].size;
    const int count = region_admit_row(region, scratch, row, false);
    BlockCopies lists[2];
    copies_start(&lists[false], work->product, false);
    copies_start(&lists[true], work->product, true);
    for (int i = 0; i < count && scratch->blocks[i]; i++) {
        const int column = scratch->reached[i];
        const int64_t corner =
            regions->row_offsets[row - region->band.begin] +
            (int64_t)regions->column_offsets[column - region->strip.begin] * region->height;
        copies_add(&lists[!block_claim(scratch->blocks[i])],
                   (BlockCopy){regions->c + corner * elements[type].bytes,
                               scratch->blocks[i]->values, region->height, rows, rows,
                               work->columns[column].size});
    }
    copies_flush(&lists[false]);
    copies_flush(&lists[true]);
    /* One element is nearly always enough to show the final filter that a block stays. */
    for (int i = 0; i < count && scratch->blocks[i]; i++) {
        const double first = element_load(type, scratch->blocks[i]->values, 0).real;
        scratch->blocks[i]->norm_bound = (float)(first * first);
    }
}

bool regions_multiply(Regions *regions, Work *work, Range band, Range strip) {
    Region region = {.regions = regions, .work = work, .band = band, .strip = strip};
    if (!region_choose(&region)) {
        return true;
    }
    for (RegionCall call = region_plan_call(&region, 0); call.depth > 0;
         call = region_plan_call(&region, call.k_blocks.end)) {
        multiply_some(&region, &call);
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
#pragma omp parallel for num_threads(work->team)
    for (int64_t row = band.begin; row < band.end; row++) {
        scatter_row(&region, &work->scratches[omp_get_thread_num()], (int)row);
    }
    meter_stop(&work->product->context->meter, &event);
    return region.has_rest;
}
