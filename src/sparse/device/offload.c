/* Which steps go to the device, and how much of its memory they get. */
#include "sparse/device/offload.h"

#include <inttypes.h>
#include <stdlib.h>

static weft_status read_settings(const Device *device, StackSettings *settings) {
    TRY(stack_settings_read(settings, getenv("WEFT_STACKS")));
    if (device->settings.takes_all) {
        settings->least_flops = settings->intensity = 0;
    }
    return WEFT_OK;
}

weft_status offload_check(weft_context *context, weft_type type) {
    Device *device = NULL;
    StackSettings settings;
    TRY(context_device(context, type, ABILITY_KERNELS, &device));
    return device ? read_settings(device, &settings) : WEFT_OK;
}

/* `widths` has room for those of B's rows. */
static StepSizes measure_step(const Work *work, double *widths) {
    const SparsePanel *a = work->a;
    const SparsePanel *b = work->b;
    StepSizes sizes = {0};
    for (int t = 0; t < b->row_count; t++) {
        widths[t] = 0;
        for (int i = b->starts[t]; i < b->starts[t + 1]; i++) {
            widths[t] += work->columns[b->blocks[i].column].size;
        }
        sizes.elements[STORE_B] += widths[t] * work->k_blocks[t].size;
        sizes.largest[SUMMED] = larger(sizes.largest[SUMMED], work->k_blocks[t].size);
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        for (int index = 0; index < work->scope.count[d]; index++) {
            sizes.largest[d] = larger(sizes.largest[d], work_size(work, d, index));
            sizes.totals[d] += work_size(work, d, index);
        }
    }
    for (int row = 0; row < a->row_count; row++) {
        const double height = work->rows[row].size;
        double width = 0;
        for (int i = a->starts[row]; i < a->starts[row + 1]; i++) {
            const int t = a->blocks[i].column;
            width += widths[t];
            sizes.elements[STORE_A] += height * work->k_blocks[t].size;
            sizes.flops += height * work->k_blocks[t].size * widths[t];
        }
        sizes.elements[STORE_C] += height * fmin(width, (double)sizes.totals[COLUMNS]);
    }
    const SparsePlan *plan = &work->schedule->plan;
    sizes.elements[STORE_C] =
        fmin(sizes.elements[STORE_C] * plan->shifts * plan->cuts.windows[SUMMED],
             (double)sizes.totals[ROWS] * (double)sizes.totals[COLUMNS]);
    sizes.flops *= elements[work->product->type].flops;
    return sizes;
}

static bool pays(const Offload *offload) {
    const StackSettings *settings = &offload->engine.settings;
    const StepSizes *sizes = &offload->sizes;
    const double moved = sizes->elements[STORE_A] + sizes->elements[STORE_B] +
                         sizes->elements[STORE_C] / offload->work->schedule->plan.shifts;
    return sizes->flops >= (double)settings->least_flops &&
           sizes->flops >=
               (double)settings->intensity * moved * elements[offload->engine.type].bytes;
}

/* In elements. */
static int64_t largest_block(const StepSizes *sizes, Store store) {
    return sizes->largest[store == STORE_B ? SUMMED : ROWS] *
           sizes->largest[store == STORE_A ? SUMMED : COLUMNS];
}

static bool holds_largest_blocks(const StackRooms *rooms, const StepSizes *sizes) {
    bool holds = rooms->products > 0;
    for (Store store = STORE_A; store < STORES; store++) {
        holds &= largest_block(sizes, store) <= rooms->elements[store];
    }
    return holds;
}

static bool grow(int64_t *room, double need, int64_t most) {
    const bool is_short = (double)*room < need && *room < most;
    *room = larger(*room, (int64_t)fmin(DEVICE_SLACK * need, (double)most));
    return is_short;
}

static void provide_rooms(Offload *offload, int edge) {
    StackEngine *engine = &offload->engine;
    const Work *work = offload->work;
    StackRooms rooms = engine->rooms;
    /* Slabs and strips are cut so that a row of A with every block would fit a batch. */
    const int64_t products =
        larger(work->products, larger(work->b->row_count, panel_blocks(work->b)));
    bool is_short =
        grow(&rooms.products, (double)products, engine->most.products) || rooms.edge < edge;
    for (Store store = STORE_A; store < STORES; store++) {
        const double need =
            fmax(offload->sizes.elements[store], (double)largest_block(&offload->sizes, store));
        is_short |= grow(&rooms.elements[store], need, engine->most.elements[store]);
    }
    rooms.edge = larger(rooms.edge, edge);
    if (is_short) {
        offload_download(offload);
        stack_engine_provide(engine, &rooms);
    }
}

/* How wide the step's regions should be; 0 for none. */
static int choose_edge(Offload *offload, const Regions *regions) {
    const StepSizes *sizes = &offload->sizes;
    const StackEngine *engine = &offload->engine;
    const int64_t longest = larger(sizes->totals[ROWS], sizes->totals[COLUMNS]);
    const int64_t edge = smaller(engine->most.edge, round_up(longest + longest / 8, 16));
    offload->regions = *regions;
    offload->regions.edge = regions->edge > 0 ? (int)edge : 0;
    offload->regions.depth = stack_plain_depth(edge);
    offload->regions.half_speed_block = (int)engine->settings.region_block;
    const int chosen = regions_choose_edge(&offload->regions, offload->work);
    const int64_t shortest = smaller(sizes->totals[ROWS], sizes->totals[COLUMNS]);
    const bool is_wide = smaller(chosen, shortest) >= engine->settings.least_edge;
    const bool lacks_gemm = offload->work->product->context->devices.lacks & ABILITY_GEMM;
    return is_wide && !lacks_gemm && stack_engine_open_gemm(engine) ? chosen : 0;
}

/* False if the rank has no device for this type. */
static bool start(Offload *offload, Work *work) {
    const SparseProduct *product = work->product;
    Device *device = NULL;
    if (context_device(product->context, product->type, ABILITY_KERNELS, &device) != WEFT_OK ||
        !device) {
        return false;
    }
    StackSettings settings;
    device_note(device, read_settings(device, &settings));
    offload->work = work;
    stack_engine_start(&offload->engine, device, &settings, product->type, product->alpha);
    return true;
}

bool offload_step(Offload *offload, Work *work, const Regions *regions) {
    if (!offload->work && !start(offload, work)) {
        return false;
    }
    Device *device = offload->engine.device;
    double *widths = offload_list(offload, BY_ROW, work->b->row_count, sizeof *widths);
    if (!widths) {
        return true;
    }
    offload->sizes = measure_step(work, widths);
    const int64_t *largest = offload->sizes.largest;
    /* Once the device holds sums, the CPU could only go on after they had all come down. */
    if (!offload->has_sums && !pays(offload)) {
        return false;
    }
    if (holds_largest_blocks(&offload->engine.most, &offload->sizes)) {
        const int edge = choose_edge(offload, regions);
        provide_rooms(offload, edge > 0 ? offload->regions.edge : 0);
        offload->has_sums = true;
        offload_tiles(offload, edge);
    } else if (device->settings.takes_all) {
        device_note(device, FAIL(WEFT_ERROR_MEMORY,
                                 "its memory is too small for blocks of up to %" PRId64
                                 " x %" PRId64 " x %" PRId64,
                                 largest[ROWS], largest[COLUMNS], largest[SUMMED]));
    } else {
        offload_collect(offload);
        return false;
    }
    return true;
}

weft_status offload_finish(Offload *offload) {
    const weft_status status = offload->work ? stack_engine_stop(&offload->engine) : WEFT_OK;
    for (int list = 0; list < OFFLOAD_LISTS; list++) {
        free(offload->lists[list].items);
    }
    return status;
}
