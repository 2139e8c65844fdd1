/* Well-filled regions on a device. Their blocks are there already, so kernels copy them into plain
 * matrices for the vendor's GEMM, and add its result to the device's blocks of C. */
#include "sparse/local/offload_state.h"

#include <omp.h>

static int64_t list_a(const Offload *offload, const Region *region, Range k_blocks) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    DevicePlacement *placements = offload->placements.items;
    int64_t count = 0;
    for (int64_t row = region->band.begin; row < region->band.end; row++) {
        const Range blocks = panel_row(work->a, row, k_blocks);
        for (int64_t i = blocks.begin; i < blocks.end; i++) {
            const int t = work->a->blocks[i].column;
            if (work->k_blocks[t].is_merged) {
                const int corner = regions->row_offsets[row - region->band.begin] +
                                   regions->fills[t].offset * region->height;
                placements[count++] =
                    (DevicePlacement){offload_place(offload, INPUT_A, i), (uint32_t)corner,
                                      work->rows[row].size, work->k_blocks[t].size};
            }
        }
    }
    return count;
}

static int64_t list_b(const Offload *offload, const Region *region, const RegionCall *call) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    DevicePlacement *placements = offload->placements.items;
    int64_t count = 0;
    for (int64_t t = call->k_blocks.begin; t < call->k_blocks.end; t++) {
        const KBlock *k_block = &work->k_blocks[t];
        for (int i = k_block->begin; k_block->is_merged && i < k_block->end; i++) {
            const int column = work->b->blocks[i].column;
            const int corner = regions->fills[t].offset +
                               regions->column_offsets[column - region->strip.begin] * call->depth;
            placements[count++] =
                (DevicePlacement){offload_place(offload, INPUT_B, i), (uint32_t)corner,
                                  k_block->size, work->columns[column].size};
        }
    }
    return count;
}

static void multiply_some(Offload *offload, const Region *region, const RegionCall *call) {
    StackEngine *engine = &offload->engine;
    weft_context *context = region->work->product->context;
    const int flops = elements[engine->type].flops;
    weft_event event = meter_start(WEFT_EVENT_GEMM);
    if (call->padding > 0) {
        stack_engine_clear_plain(engine, STORE_A, (int64_t)region->height * call->depth);
        stack_engine_clear_plain(engine, STORE_B, (int64_t)region->width * call->depth);
    }
    stack_engine_move(engine, STORE_A, offload->placements.items,
                      list_a(offload, region, call->k_blocks), region->height);
    stack_engine_move(engine, STORE_B, offload->placements.items, list_b(offload, region, call),
                      call->depth);
    stack_engine_gemm(engine, region->height, region->width, call->depth);
    event.m = region->height;
    event.n = region->width;
    event.k = call->depth;
    event.flops = event.m * event.n * event.k * flops;
    meter_stop(&context->meter, &event);
    context->meter.counters[WEFT_COUNTER_FLOPS] -= call->padding * flops;
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += event.flops - call->padding * flops;
    work_progress(region->work);
}

/* `reached` gets the host's blocks by rows, with NULL where no product reaches one. */
static void insert_blocks(const Region *region, Block **reached) {
    Work *work = region->work;
    const int64_t columns = region->strip.end - region->strip.begin;
#pragma omp parallel for num_threads(work->team)
    for (int64_t row = region->band.begin; row < region->band.end; row++) {
        const Scratch *scratch = &work->scratches[omp_get_thread_num()];
        Block **of_row = reached + (row - region->band.begin) * columns;
        for (int64_t column = 0; column < columns; column++) {
            of_row[column] = NULL;
        }
        const int count = region_admit_row(region, scratch, (int)row, true);
        for (int i = 0; i < count && scratch->blocks[i]; i++) {
            of_row[scratch->reached[i] - region->strip.begin] = scratch->blocks[i];
        }
    }
}

static void add_to_blocks(Offload *offload, const Region *region, Block *const *reached) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    const int64_t columns = region->strip.end - region->strip.begin;
    const int64_t blocks = (region->band.end - region->band.begin) * columns;
    DevicePlacement *placements = offload->placements.items;
    for (int64_t i = 0; i < blocks && offload_is_well(offload);) {
        int64_t count = 0;
        for (; i < blocks; i++) {
            if (!reached[i]) {
                continue;
            }
            const int m = work->rows[region->band.begin + i / columns].size;
            const int n = work->columns[region->strip.begin + i % columns].size;
            const int64_t place =
                residents_place(&offload->residents, &offload->engine, reached[i], (int64_t)m * n);
            if (place < 0) {
                break;
            }
            const int corner = regions->row_offsets[i / columns] +
                               regions->column_offsets[i % columns] * region->height;
            placements[count++] = (DevicePlacement){(uint32_t)place, (uint32_t)corner, m, n};
        }
        stack_engine_move(&offload->engine, STORE_C, placements, count, region->height);
        if (i < blocks) {
            residents_collect(&offload->residents, &offload->engine);
        }
    }
}

bool offload_region(Offload *offload, Range rows, Range strip) {
    Work *work = offload->work;
    Region region = {.regions = &offload->regions, .work = work, .band = rows, .strip = strip};
    if (!region_choose(&region)) {
        return true;
    }
    const int64_t counts[2] = {rows.end - rows.begin, strip.end - strip.begin};
    const int64_t k_blocks = smaller(offload->regions.depth, work->scope.count[SUMMED]);
    const int64_t most = larger(counts[0] * counts[1], larger(counts[0], counts[1]) * k_blocks);
    if (!offload_reserve(offload, &offload->placements, most, sizeof(DevicePlacement)) ||
        !offload_reserve(offload, &offload->rows, counts[0] * counts[1], sizeof(Block *))) {
        return false;
    }
    stack_engine_clear_plain(&offload->engine, STORE_C, (int64_t)region.height * region.width);
    for (RegionCall call = region_plan_call(&region, 0); call.depth > 0;
         call = region_plan_call(&region, call.k_blocks.end)) {
        multiply_some(offload, &region, &call);
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    insert_blocks(&region, offload->rows.items);
    add_to_blocks(offload, &region, offload->rows.items);
    meter_stop(&work->product->context->meter, &event);
    return region.has_rest;
}
