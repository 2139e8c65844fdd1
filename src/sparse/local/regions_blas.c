/* Regions on the processor: gathering plain matrices, calling BLAS, and scattering its result. */
#include "dense/run/local.h"
#include "sparse/local/regions.h"
#include "sparse/local/stacks.h"

#include <omp.h>
#include <string.h>

/* Copies that wait for one call to the back end. */
typedef struct {
    const SparseProduct *product;
    bool adds;
    int count;
    BlockCopy *copies;
} BlockCopies;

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

/* A plain matrix holds an input's blocks the way round that the panel has them, and BLAS gets the
 * op. */
typedef struct {
    char *values;
    weft_op op;
    bool runs_along_k;
    int64_t stride, element_bytes;
    BlockCopies list;
} PlainMatrix;

static PlainMatrix plain_of(const Region *region, int input, int depth) {
    const SparseProduct *product = region->work->product;
    const weft_op op = product_kernel_op(product, input);
    const bool runs_along_k = (op == WEFT_OP_N) != (input == INPUT_A);
    return (PlainMatrix){region->regions->plain[input],
                         op,
                         runs_along_k,
                         runs_along_k ? depth : region->extents[input],
                         elements[product->type].bytes,
                         {.product = product}};
}

static inline void gather_block(void *user, const Block *block, int row, int column, int rows,
                                int columns) {
    PlainMatrix *plain = user;
    const bool is_plain = plain->op == WEFT_OP_N;
    const int64_t corner = is_plain ? row + column * plain->stride : column + row * plain->stride;
    const int height = is_plain ? rows : columns;
    copies_add(&plain->list,
               (BlockCopy){block->values, plain->values + corner * plain->element_bytes, height,
                           plain->stride, height, is_plain ? columns : rows});
}

/* Zeroes some rows of op(A), or columns of op(B). */
static void clear(const PlainMatrix *plain, int64_t begin, int64_t end, int64_t depth) {
    const int64_t length = plain->runs_along_k ? depth : 1;
    for (int64_t l = 0; l < depth; l += length) {
        memset(plain->values + (begin * length + l * plain->stride) * plain->element_bytes, 0,
               (size_t)((end - begin) * length * plain->element_bytes));
    }
}

/* Threads divide A by rows and B by columns, as they do in BLAS, so that each finds most of what it
 * multiplies in its own cache. */
static inline __attribute__((always_inline)) void
gather(int share, int shares, const Region *region, const RegionCall *call, int input) {
    const Range own = share_of(range_length(region->lines[input]), share, shares);
    const Range lines = {region->lines[input].begin + own.begin,
                         region->lines[input].begin + own.end};
    BlockCopy copies[COPIES_AT_ONCE];
    PlainMatrix plain = plain_of(region, input, call->depth);
    plain.list.copies = copies;
    if (call->padding > 0 && lines.begin < lines.end) {
        clear(&plain, region_offset(region, input, lines.begin),
              region_offset(region, input, lines.end - 1) +
                  work_size(region->work, input, lines.end - 1),
              call->depth);
    }
    region_visit(region, call, input, lines, gather_block, &plain);
    copies_flush(&plain.list);
}

static void multiply_call(const Region *region, const RegionCall *call) {
    const SparseProduct *product = region->work->product;
    weft_context *context = product->context;
    weft_event event = meter_start(WEFT_EVENT_COPY);
    EACH_SHARE(context, region->work->team, gather, region, call, INPUT_A);
    EACH_SHARE(context, region->work->team, gather, region, call, INPUT_B);
    meter_stop(&context->meter, &event);
    const PlainMatrix a = plain_of(region, INPUT_A, call->depth);
    const PlainMatrix b = plain_of(region, INPUT_B, call->depth);
    const int m = region->extents[ROWS];
    const GemmTask task = {product->type,
                           a.op,
                           b.op,
                           m,
                           region->extents[COLUMNS],
                           call->depth,
                           product->alpha,
                           weft_real(call->k_blocks.begin > 0),
                           a.values,
                           b.values,
                           region->regions->plain[PLAIN_C],
                           a.stride,
                           b.stride,
                           m};
    local_gemm(context, &task, gemm_products(&task), NULL);
    context->meter.counters[WEFT_COUNTER_FLOPS] -= call->padding * elements[product->type].flops;
}

static void scatter_row(const Region *region, const ThreadLists *scratch, int row) {
    const Work *work = region->work;
    const int64_t height = region->extents[ROWS];
    const int rows = work->rows[row].size;
    const int count = region_find_blocks(region, scratch, row);
    BlockCopy copies[2][COPIES_AT_ONCE];
    BlockCopies lists[2] = {{work->product, false, 0, copies[0]},
                            {work->product, true, 0, copies[1]}};
    for (int i = 0; i < count && scratch->blocks[i]; i++) {
        const int column = scratch->reached[i];
        const int64_t corner =
            region_offset(region, ROWS, row) + region_offset(region, COLUMNS, column) * height;
        const char *sums =
            region->regions->plain[PLAIN_C] + corner * elements[work->product->type].bytes;
        copies_add(&lists[!block_claim(scratch->blocks[i])],
                   (BlockCopy){sums, scratch->blocks[i]->values, height, rows, rows,
                               work->columns[column].size});
    }
    copies_flush(&lists[false]);
    copies_flush(&lists[true]);
}

/* Returns whether any products are left for stacks. */
static bool multiply_region(Region region) {
    const Work *work = region.work;
    if (!region_choose(&region)) {
        return true;
    }
    for (RegionCall call = {0}; region_next_call(&region, &call);) {
        multiply_call(&region, &call);
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    masks_count(work, region.lines[ROWS], REGION_ON_BLAS);
#pragma omp parallel for num_threads(work->team)
    for (int64_t row = region.lines[ROWS].begin; row < region.lines[ROWS].end; row++) {
        scatter_row(&region, &work->scratches[omp_get_thread_num()], (int)row);
    }
    meter_stop(&work->product->context->meter, &event);
    return region.has_rest;
}

/* What the regions leave may be most of the work, so it has its slabs: else it takes up to 1.3
 * times as long. */
void regions_multiply(Regions *regions, Work *work, int edge) {
    const TileCounts slabs = {stacks_choose_tiles(work).slabs, 1};
    for (EvenParts columns = work_parts(work, COLUMNS, work_all(work, COLUMNS));
         work_next_part(work, &columns, edge);) {
        work_enter_tile(work, work_all(work, SUMMED), columns.part);
        for (EvenParts rows = work_parts(work, ROWS, work_all(work, ROWS));
             work_next_part(work, &rows, edge);) {
            if (multiply_region((Region){regions, work, .lines = {rows.part, columns.part}})) {
                stacks_multiply(work, rows.part, slabs);
            }
        }
    }
}
