/* Well-filled regions on a device. Their blocks are there already, so kernels copy them into plain
 * matrices for the vendor's GEMM, and add its result to the device's blocks of C. */
#include "sparse/device/offload.h"

#include <omp.h>
#include <string.h>

typedef struct {
    const Offload *offload;
    int input, stride;
    DevicePlacement *next;
} PlacementList;

static inline void place_block(void *user, const Block *block, int row, int column, int rows,
                               int columns) {
    PlacementList *placing = user;
    const Work *work = placing->offload->work;
    const int64_t index = block - (placing->input == INPUT_A ? work->a : work->b)->blocks;
    *placing->next++ = (DevicePlacement){offload_place(placing->offload, placing->input, index),
                                         (uint32_t)(row + column * placing->stride), rows, columns};
}

static void multiply_call(Offload *offload, const Region *region, const RegionCall *call,
                          DevicePlacement *placements) {
    StackEngine *engine = &offload->engine;
    weft_context *context = region->work->product->context;
    const int flops = elements[engine->type].flops;
    weft_event event = meter_start(WEFT_EVENT_GEMM);
    event.m = region->extents[ROWS];
    event.n = region->extents[COLUMNS];
    event.k = call->depth;
    event.flops = event.m * event.n * event.k * flops;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        PlacementList placing = {
            offload, input, input == INPUT_A ? region->extents[ROWS] : call->depth, placements};
        if (call->padding > 0) {
            stack_engine_clear_plain(engine, (Store)input, region->extents[input] * event.k);
        }
        region_visit(region, call, input, region->lines[input], place_block, &placing);
        stack_engine_move(engine, (Store)input, placements, placing.next - placements,
                          placing.stride);
    }
    stack_engine_gemm(engine, region->extents[ROWS], region->extents[COLUMNS], call->depth);
    meter_stop(&context->meter, &event);
    context->meter.counters[WEFT_COUNTER_FLOPS] -= call->padding * flops;
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += event.flops - call->padding * flops;
    context_progress(context);
}

/* `reached` gets the host's blocks by rows, with NULL where no product reaches one. */
static void find_blocks(const Region *region, Block **reached) {
    const Range rows = region->lines[ROWS];
    const Range columns = region->lines[COLUMNS];
#pragma omp parallel for num_threads(region->work->team)
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const ThreadLists *scratch = &region->work->scratches[omp_get_thread_num()];
        Block **of_row = memset(reached + (row - rows.begin) * range_length(columns), 0,
                                sizeof(Block *) * (size_t)range_length(columns));
        const int count = region_find_blocks(region, scratch, (int)row);
        for (int i = 0; i < count; i++) {
            of_row[scratch->reached[i] - columns.begin] = scratch->blocks[i];
        }
    }
}

/* If the device's C fills up on the way, its sums go to the host. */
static void add_to_blocks(Offload *offload, const Region *region, Block *const *reached,
                          DevicePlacement *placements) {
    const int height = region->extents[ROWS];
    const int64_t columns = range_length(region->lines[COLUMNS]);
    const int64_t blocks = range_length(region->lines[ROWS]) * columns;
    for (int64_t i = 0; i < blocks && offload_is_well(offload);) {
        int64_t count = 0;
        for (; i < blocks; i++) {
            const int64_t row = region->lines[ROWS].begin + i / columns;
            const int64_t column = region->lines[COLUMNS].begin + i % columns;
            const int m = region->work->rows[row].size;
            const int n = region->work->columns[column].size;
            const int64_t place =
                reached[i] ? offload_place_in_c(offload, reached[i], (int64_t)m * n) : 0;
            if (place < 0) {
                break;
            }
            const int corner =
                region_offset(region, ROWS, row) + region_offset(region, COLUMNS, column) * height;
            placements[count] = (DevicePlacement){(uint32_t)place, (uint32_t)corner, m, n};
            count += reached[i] != NULL;
        }
        stack_engine_move(&offload->engine, STORE_C, placements, count, height);
        if (i < blocks) {
            offload_download(offload);
        }
    }
}

bool offload_region(Offload *offload, Range rows, Range columns) {
    Region region = {&offload->regions, offload->work, .lines = {rows, columns}};
    if (!region_choose(&region)) {
        return true;
    }
    const int64_t blocks = range_length(rows) * range_length(columns);
    const int64_t k_blocks = smaller(offload->regions.depth, offload->work->scope.count[SUMMED]);
    const int64_t most =
        larger(blocks, larger(range_length(rows), range_length(columns)) * k_blocks);
    DevicePlacement *placements = offload_list(offload, PLACEMENTS, most, sizeof *placements);
    Block **reached = offload_list(offload, BY_ROW, blocks, sizeof(Block *));
    if (!placements || !reached) {
        return false;
    }
    stack_engine_clear_plain(&offload->engine, STORE_C,
                             (int64_t)region.extents[ROWS] * region.extents[COLUMNS]);
    for (RegionCall call = {0}; region_next_call(&region, &call);) {
        multiply_call(offload, &region, &call, placements);
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    masks_count(region.work, rows, REGION_ON_DEVICE);
    find_blocks(&region, reached);
    add_to_blocks(offload, &region, reached, placements);
    meter_stop(&offload->work->product->context->meter, &event);
    return region.has_rest;
}
