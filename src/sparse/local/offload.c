/* Which steps go to the device, and in what pieces.
 *
 * A band of A stays there while B passes in strips. If all of A fits, it is the only band, and each
 * block is uploaded once. Blocks of k are cut into slabs only if a band or strip would be too thin.
 */
#include "sparse/local/offload.h"

#include "sparse/local/offload_state.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As on the CPU: each block of A must meet a few of a strip's, or walking A costs too much. */
enum { LEAST_BLOCKS_PER_K_BLOCK = 6 };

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

/* A step, as if the filter left nothing out. */
typedef struct {
    double elements[STORES]; /* C's are a bound */
    double products, flops;
    int64_t largest[3], totals[2]; /* of the blocks' sizes */
} StepSizes;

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
            sizes.products += b->starts[t + 1] - b->starts[t];
            sizes.flops += height * work->k_blocks[t].size * widths[t];
        }
        sizes.elements[STORE_C] += height * fmin(width, (double)sizes.totals[COLUMNS]);
    }
    sizes.flops *= elements[work->product->type].flops;
    return sizes;
}

/* The blocks of C that the step's rows and columns will get, if all their steps are like this one.
 */
static double expected_c(const Work *work, const StepSizes *sizes) {
    const SparsePlan *plan = &work->schedule->plan;
    const double steps = (double)plan->shifts * plan->cuts.windows[SUMMED];
    const double full = (double)sizes->totals[ROWS] * (double)sizes->totals[COLUMNS];
    return fmin(sizes->elements[STORE_C] * steps, full);
}

static bool pays(const Offload *offload, const StepSizes *sizes) {
    const StackSettings *settings = &offload->engine.settings;
    const SparseProduct *product = offload->work->product;
    const double moved = sizes->elements[STORE_A] + sizes->elements[STORE_B] +
                         expected_c(offload->work, sizes) / offload->work->schedule->plan.shifts;
    return sizes->flops >= (double)settings->least_flops &&
           sizes->flops >= (double)settings->intensity * moved * elements[product->type].bytes;
}

static bool holds_largest_blocks(const StackRooms *rooms, const StepSizes *sizes) {
    const int64_t *largest = sizes->largest;
    return rooms->products > 0 && largest[ROWS] * largest[SUMMED] <= rooms->elements[STORE_A] &&
           largest[SUMMED] * largest[COLUMNS] <= rooms->elements[STORE_B] &&
           largest[ROWS] * largest[COLUMNS] <= rooms->elements[STORE_C];
}

/* Leaves some slack, since growing sends C back to the host. */
static bool grow(int64_t *room, double need, int64_t most) {
    const bool is_short = (double)*room < need && *room < most;
    *room = larger(*room, (int64_t)fmin(1.5 * need, (double)most));
    return is_short;
}

static void provide_rooms(Offload *offload, const StepSizes *sizes, int edge) {
    StackEngine *engine = &offload->engine;
    const int64_t *largest = sizes->largest;
    const double needs[STORES] = {
        fmax(sizes->elements[STORE_A], (double)(largest[ROWS] * largest[SUMMED])),
        fmax(sizes->elements[STORE_B], (double)(largest[SUMMED] * largest[COLUMNS])),
        fmax(expected_c(offload->work, sizes), (double)(largest[ROWS] * largest[COLUMNS]))};
    StackRooms rooms = engine->rooms;
    /* Slabs and strips are cut so that a row of A with every block would fit a batch. */
    const SparsePanel *b = offload->work->b;
    const double products = fmax(sizes->products, fmax(b->row_count, b->starts[b->row_count]));
    bool is_short = grow(&rooms.products, products, engine->most.products);
    for (Store store = STORE_A; store < STORES; store++) {
        is_short |= grow(&rooms.elements[store], needs[store], engine->most.elements[store]);
    }
    is_short |= rooms.edge < edge;
    rooms.edge = larger(rooms.edge, edge);
    if (is_short) {
        residents_collect(&offload->residents, engine);
        stack_engine_provide(engine, &rooms);
    }
}

/* How wide the step's regions should be; 0 for none. */
static int choose_edge(Offload *offload, const Regions *regions, const StepSizes *sizes) {
    const StackEngine *engine = &offload->engine;
    const int64_t longest = larger(sizes->totals[ROWS], sizes->totals[COLUMNS]);
    const int64_t edge = smaller(engine->most.edge, round_up(longest + longest / 8, 16));
    offload->regions = *regions;
    offload->regions.edge = regions->edge > 0 ? (int)edge : 0;
    offload->regions.depth = stack_plain_depth(edge);
    offload->regions.handicap = (int)engine->settings.region_block;
    const int chosen = regions_choose_edge(&offload->regions, offload->work);
    const int64_t shortest = smaller(sizes->totals[ROWS], sizes->totals[COLUMNS]);
    const bool is_wide = smaller(chosen, shortest) >= engine->settings.least_edge;
    const bool lacks_gemm = offload->work->product->context->devices.lacks & ABILITY_GEMM;
    return is_wide && !lacks_gemm && stack_engine_open_gemm(engine) ? chosen : 0;
}

/* Notes where the block will lie on the device, and returns the number of pieces with it. */
static int64_t list_block(Offload *offload, int input, int64_t index, int64_t element_count,
                          int64_t count) {
    const SparsePanel *panel = input == INPUT_A ? offload->work->a : offload->work->b;
    const int bytes = elements[offload->engine.type].bytes;
    Piece *pieces = offload->pieces.items;
    pieces[count] = piece_after(pieces, count, panel->blocks[index].values, element_count * bytes);
    ((uint32_t *)offload->places[input].items)[index] = (uint32_t)(pieces[count].start / bytes);
    return count + 1;
}

static void upload(Offload *offload, Store store, int64_t count) {
    weft_context *context = offload->work->product->context;
    weft_event event = meter_start(WEFT_EVENT_COPY);
    stack_engine_upload(&offload->engine, store, offload->pieces.items, count);
    meter_stop(&context->meter, &event);
}

/* Uploads as many rows from `first` on as fit. */
static Range upload_band(Offload *offload, int64_t first) {
    const Work *work = offload->work;
    Range band = {first, first};
    int64_t used = 0;
    int64_t count = 0;
    for (; band.end < work->a->row_count; band.end++) {
        const Range blocks = panel_row(work->a, band.end, offload->k_blocks);
        int64_t listed = count;
        for (int64_t i = blocks.begin; i < blocks.end; i++) {
            const int64_t size =
                (int64_t)work->rows[band.end].size * work->k_blocks[work->a->blocks[i].column].size;
            listed = list_block(offload, INPUT_A, i, size, listed);
            used += size;
        }
        if (used > offload->engine.rooms.elements[STORE_A]) {
            break;
        }
        count = listed;
    }
    upload(offload, STORE_A, count);
    return band;
}

static void upload_strip(Offload *offload, Range strip) {
    Work *work = offload->work;
    work_enter_tile(work, offload->k_blocks, strip);
    int64_t count = 0;
    for (int64_t t = offload->k_blocks.begin; t < offload->k_blocks.end; t++) {
        const KBlock *k_block = &work->k_blocks[t];
        for (int i = k_block->begin; i < k_block->end; i++) {
            const int64_t size =
                (int64_t)k_block->size * work->columns[work->b->blocks[i].column].size;
            count = list_block(offload, INPUT_B, i, size, count);
        }
    }
    upload(offload, STORE_B, count);
}

/* B's blocks in a column of the slab. */
typedef struct {
    int64_t bytes, blocks;
} ColumnLoad;

/* Blocks of k outside the slab get no products. */
static void enter_slab(const Offload *offload) {
    const Work *work = offload->work;
    const SparsePanel *b = work->b;
    ColumnLoad *loads = offload->column_loads.items;
    memset(loads, 0, sizeof *loads * (size_t)work->scope.count[COLUMNS]);
    work_enter_tile(work, work_all(work, SUMMED), (Range){0, 0});
    for (int64_t t = offload->k_blocks.begin; t < offload->k_blocks.end; t++) {
        for (const Block *block = b->blocks + b->starts[t]; block < b->blocks + b->starts[t + 1];
             block++) {
            loads[block->column].blocks++;
            loads[block->column].bytes += (int64_t)work->k_blocks[t].size *
                                          work->columns[block->column].size *
                                          elements[offload->engine.type].bytes;
        }
    }
}

/* A row has at most one product for each block of the strip, so any row fits a batch. */
static int64_t end_of_strip(const Offload *offload, Range columns, bool has_regions) {
    const Work *work = offload->work;
    const StackEngine *engine = &offload->engine;
    const int64_t room = engine->rooms.elements[STORE_B] * elements[engine->type].bytes;
    const int64_t least_blocks =
        LEAST_BLOCKS_PER_K_BLOCK * (offload->k_blocks.end - offload->k_blocks.begin);
    const ColumnLoad *loads = offload->column_loads.items;
    int64_t bytes = 0;
    int64_t blocks = 0;
    int64_t end = columns.begin;
    for (; end < smaller(columns.end, columns.begin + work->batch) &&
           (has_regions || bytes < engine->settings.strip_bytes || blocks < least_blocks);
         end++) {
        bytes += loads[end].bytes;
        blocks += loads[end].blocks;
        if (bytes > room || blocks > engine->rooms.products) {
            break;
        }
    }
    return end;
}

static void multiply_with_regions(Offload *offload, Range band, Range strip, int edge) {
    const Work *work = offload->work;
    int64_t left = work_total_size(work, ROWS, band);
    for (Range rows = {0, band.begin}; rows.end < band.end && offload_is_well(offload);) {
        rows =
            (Range){rows.end, work_even_piece(work, ROWS, (Range){rows.end, band.end}, edge, left)};
        left -= work_total_size(work, ROWS, rows);
        if (offload_region(offload, rows, strip)) {
            offload_stacks(offload, rows);
        }
    }
}

static void multiply_band(Offload *offload, Range band, const StepSizes *sizes, int edge) {
    const Work *work = offload->work;
    int64_t left = sizes->totals[COLUMNS];
    for (Range strip = {0, 0};
         strip.end < work->scope.count[COLUMNS] && offload_is_well(offload);) {
        strip = (Range){strip.end, work->scope.count[COLUMNS]};
        strip.end = edge > 0 ? work_even_piece(work, COLUMNS, strip, edge, left) : strip.end;
        strip.end = end_of_strip(offload, strip, edge > 0);
        left -= work_total_size(work, COLUMNS, strip);
        upload_strip(offload, strip);
        if (edge > 0) {
            multiply_with_regions(offload, band, strip, edge);
        } else {
            offload_stacks(offload, band);
        }
    }
}

/* So many blocks of k that any one row of A and column of B fit, or a region's if there are
 * regions. */
static Range next_slab(const Offload *offload, const StepSizes *sizes, int edge, int64_t first) {
    const Work *work = offload->work;
    const StackRooms *rooms = &offload->engine.rooms;
    int64_t depth = INT64_MAX;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        if (sizes->elements[input] > (double)rooms->elements[input]) {
            depth = smaller(depth, rooms->elements[input] /
                                       larger(sizes->largest[input], larger(edge, 1)));
        }
    }
    depth = larger(depth, sizes->largest[SUMMED]);
    const int64_t all = work->scope.count[COLUMNS];
    const int64_t columns = smaller(edge * all / larger(sizes->totals[COLUMNS], 1) + 1, all);
    const int64_t end =
        smaller(work->scope.count[SUMMED], first + larger(rooms->products / columns, 1));
    Range slab = {first, first};
    for (; slab.end < end && work->k_blocks[slab.end].size <= depth; slab.end++) {
        depth -= work->k_blocks[slab.end].size;
    }
    return slab;
}

static void multiply_step(Offload *offload, const Regions *regions, const StepSizes *sizes) {
    const Work *work = offload->work;
    const int64_t blocks[2] = {work->a->starts[work->a->row_count],
                               work->b->starts[work->b->row_count]};
    const int edge = choose_edge(offload, regions, sizes);
    provide_rooms(offload, sizes, edge > 0 ? offload->regions.edge : 0);
    offload_reserve(offload, &offload->places[INPUT_A], blocks[INPUT_A], sizeof(uint32_t));
    offload_reserve(offload, &offload->places[INPUT_B], blocks[INPUT_B], sizeof(uint32_t));
    offload_reserve(offload, &offload->pieces, larger(blocks[0], blocks[1]), sizeof(Piece));
    offload_reserve(offload, &offload->column_loads, work->scope.count[COLUMNS],
                    sizeof(ColumnLoad));
    offload->has_sums = true;
    offload->k_blocks = (Range){0, 0};
    while (offload->k_blocks.end < work->scope.count[SUMMED] && offload_is_well(offload)) {
        offload->k_blocks = next_slab(offload, sizes, edge, offload->k_blocks.end);
        enter_slab(offload);
        for (Range band = {0, 0}; band.end < work->a->row_count && offload_is_well(offload);) {
            band = upload_band(offload, band.end);
            multiply_band(offload, band, sizes, edge);
        }
    }
}

/* NULL if the rank has no device for this type. */
static Offload *start(Work *work) {
    const SparseProduct *product = work->product;
    Device *device = NULL;
    if (context_device(product->context, product->type, ABILITY_KERNELS, &device) != WEFT_OK ||
        !device) {
        return NULL;
    }
    Offload *offload = calloc(1, sizeof *offload);
    if (!offload) {
        work->has_failed = true;
        return NULL;
    }
    StackSettings settings;
    device_note(device, read_settings(device, &settings));
    offload->work = work;
    stack_engine_start(&offload->engine, device, &settings, product->type, product->alpha);
    return offload;
}

bool offload_step(Work *work, const Regions *regions) {
    work->offload = work->offload ? work->offload : start(work);
    Offload *offload = work->offload;
    if (!offload) {
        return work->has_failed;
    }
    Device *device = offload->engine.device;
    if (!offload_reserve(offload, &offload->rows, work->b->row_count, sizeof(double))) {
        return true;
    }
    const StepSizes sizes = measure_step(work, offload->rows.items);
    /* Once the device holds sums, the CPU could only go on after they had all come down. */
    if (sizes.products == 0 || (!offload->has_sums && !pays(offload, &sizes))) {
        return offload->has_sums;
    }
    if (holds_largest_blocks(&offload->engine.most, &sizes)) {
        multiply_step(offload, regions, &sizes);
    } else if (device->settings.takes_all) {
        device_note(device,
                    FAIL(WEFT_ERROR_MEMORY,
                         "its memory is too small for blocks of up to %" PRId64 " x %" PRId64
                         " x %" PRId64,
                         sizes.largest[ROWS], sizes.largest[COLUMNS], sizes.largest[SUMMED]));
    } else {
        offload_collect(work);
        return false;
    }
    return true;
}

/* What the CPU's stacks noted holds for their part of a sum alone. One element is nearly always
 * enough to show the final filter that a block stays. */
static void bound_norms(const Work *work) {
    const weft_sparse *c = work->c;
    const Scope *scope = &work->scope;
    const int last_column = work->columns[scope->count[COLUMNS] - 1].global;
#pragma omp parallel for num_threads(work->team) schedule(guided)
    for (int index = 0; index < scope->count[ROWS]; index++) {
        const int row = work->rows[index].local;
        const BlockRow *list = &c->rows[row];
        for (int place = blocks_find(list->blocks, list->count, work->columns[0].global);
             place < list->count && list->blocks[place].column <= last_column; place++) {
            Block *block = &list->blocks[place];
            if (block->mark != BLOCK_UNSET && sparse_block_elements(c, row, block->column) > 0) {
                const double first = element_load(c->type, block->values, 0).real;
                block->norm_bound = (float)(first * first);
            }
        }
    }
}

void offload_collect(Work *work) {
    Offload *offload = work->offload;
    if (offload && offload->has_sums) {
        weft_event event = meter_start(WEFT_EVENT_STACKS);
        residents_collect(&offload->residents, &offload->engine);
        if (work->product->filter_eps > 0) {
            bound_norms(work);
        }
        offload->has_sums = false;
        meter_stop(&work->product->context->meter, &event);
    }
}

weft_status offload_finish(Work *work) {
    Offload *offload = work->offload;
    if (!offload) {
        return WEFT_OK;
    }
    const weft_status status = stack_engine_stop(&offload->engine);
    const List lists[] = {offload->residents.blocks, offload->places[INPUT_A],
                          offload->places[INPUT_B],  offload->pieces,
                          offload->placements,       offload->rows,
                          offload->products,         offload->runs,
                          offload->sorted_runs,      offload->shapes,
                          offload->column_loads,     offload->pairs,
                          offload->pair_runs};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        free(lists[i].items);
    }
    free(offload);
    work->offload = NULL;
    return status;
}
