#include "sparse/local/regions.h"

#include "dense/run/local.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <string.h>

/* In less than this, copying in and out costs more than BLAS gains. */
enum { LEAST_EDGE = 32, LEAST_DEPTH = 16 };

enum { CPU_HANDICAP = 8 };

void regions_lay_out(Regions *regions, const Work *work, Bump *bump, int most_k_blocks) {
    const Product *product = work->product;
    const int bytes = elements[product->c->type].bytes;
    const int64_t edge = regions->edge;
    const int64_t k_blocks = edge > 0 ? most_k_blocks : 0;
    regions->handicap = CPU_HANDICAP;
    regions->a = bump_take(bump, edge * regions->depth, bytes);
    regions->b = bump_take(bump, edge * regions->depth, bytes);
    regions->c = bump_take(bump, edge * edge, bytes);
    regions->fills = bump_take(bump, k_blocks, sizeof(KBlockFill));
    regions->shares =
        bump_take(bump, k_blocks * product->blockings[COLUMNS]->kinds.count, sizeof(KindShare));
    regions->row_offsets = bump_take(bump, edge > 0 ? work->batch : 0, sizeof(int));
    regions->column_offsets = bump_take(bump, edge > 0 ? work->batch : 0, sizeof(int));
}

/* The share of a region's products that must be real for BLAS to win. It is the stacks' speed as a
 * share of BLAS's, which grows with the size of the blocks. */
static double least_fill(const Regions *regions, double block_size) {
    return block_size / (block_size + regions->handicap);
}

/* A full panel gets the widest regions. Otherwise the stretches of neighbouring blocks in B's rows
 * tell how wide its dense parts are, such as a band or a corner. */
int regions_choose_edge(const Regions *regions, const Work *work) {
    const Panel *b = work->b;
    const int blocks = b->starts[b->row_count];
    double widths = 0;
    double squares = 0;
    for (int k_block = 0; regions->edge > 0 && k_block < b->row_count; k_block++) {
        double run = 0;
        for (int i = b->starts[k_block]; i < b->starts[k_block + 1]; i++) {
            run += work->columns[b->blocks[i].column].size;
            if (i + 1 == b->starts[k_block + 1] ||
                b->blocks[i + 1].column != b->blocks[i].column + 1) {
                widths += run;
                squares += run * run;
                run = 0;
            }
        }
    }
    if (widths == 0) {
        return 0;
    }
    const double block_size = widths / blocks;
    if (work->b_fill >= least_fill(regions, block_size)) {
        return regions->edge;
    }
    /* Every strip costs a pass over A, which B's rows must be long enough to pay for. */
    const double edge = fmin(squares / widths / 3, regions->edge);
    const double strips = work->scope.count[COLUMNS] * block_size / edge;
    const bool pays =
        edge >= fmax(LEAST_EDGE, 2 * block_size) && strips <= 8 + 4.0 * blocks / b->row_count;
    return pays ? (int)edge : 0;
}

/* False if the region does not fit the buffers, or is too small to pay. */
static bool lay_out(Region *region) {
    const Work *work = region->work;
    for (int64_t row = region->band.begin; row < region->band.end; row++) {
        region->regions->row_offsets[row - region->band.begin] = region->height;
        region->height += work_row_size(work, (int)row);
    }
    for (int64_t column = region->strip.begin; column < region->strip.end; column++) {
        region->regions->column_offsets[column - region->strip.begin] = region->width;
        region->width += work->columns[column].size;
    }
    return smaller(region->height, region->width) >= LEAST_EDGE &&
           larger(region->height, region->width) <= region->regions->edge;
}

/* When C's pattern is fixed, products for its absent blocks must not be counted. */
static bool c_takes_everything(const Region *region) {
    const Work *work = region->work;
    const Range strip = region->strip;
    for (int64_t row = region->band.begin;
         work->product->retains_sparsity && row < region->band.end; row++) {
        const BlockRow *list = &work->product->c->rows[work->scope.first[ROWS] + row];
        const int first = blocks_find(list->blocks, list->count, work->columns[strip.begin].global);
        const int end =
            blocks_find(list->blocks, list->count, work->columns[strip.end - 1].global + 1L);
        if (end - first < strip.end - strip.begin) {
            return false;
        }
    }
    return true;
}

/* Filled-in zeros would turn an infinity into NaN in blocks that it does not belong to. */
static bool is_tame(float norm) {
    return norm <= FLT_MAX;
}

static void survey_strip(const Region *region) {
    const Work *work = region->work;
    const int kinds = work->product->blockings[COLUMNS]->kinds.count;
#pragma omp parallel for num_threads(work->threads)
    for (int t = 0; t < work->scope.summed_count; t++) {
        const KBlock *k_block = &work->k_blocks[t];
        KBlockFill fill = {.least_norm = FLT_MAX,
                           .is_eligible = k_block->size <= region->regions->depth};
        KindShare *shares = memset(region->regions->shares + (int64_t)t * kinds, 0,
                                   sizeof(KindShare) * (size_t)kinds);
        for (const Block *b = work->b->blocks + k_block->begin; b < work->b->blocks + k_block->end;
             b++) {
            const Column *column = &work->columns[b->column];
            fill.width += column->size;
            fill.least_norm = b->norm < fill.least_norm ? b->norm : fill.least_norm;
            fill.is_eligible &= is_tame(b->norm);
            shares[column->kind].blocks++;
            shares[column->kind].width += column->size;
        }
        region->regions->fills[t] = fill;
    }
}

static void survey_band(const Region *region) {
    const Work *work = region->work;
    const Panel *a = work->a;
    for (int row = (int)region->band.begin; row < region->band.end; row++) {
        const int size = work_row_size(work, row);
        for (const Block *block = a->blocks + a->starts[row];
             block < a->blocks + a->starts[row + 1]; block++) {
            KBlockFill *fill = &region->regions->fills[block->column];
            fill->height += size;
            fill->is_eligible &=
                is_tame(block->norm) &&
                !filter_drops(work_filter(work, row, block->norm), fill->least_norm);
        }
    }
}

/* Returns the merged depth, and says whether products remain. */
static int64_t choose_k_blocks(const Region *region, bool *has_rest) {
    const Work *work = region->work;
    const double area = (double)region->height * region->width;
    const double blocks = (double)(region->band.end - region->band.begin) *
                          (double)(region->strip.end - region->strip.begin);
    const double least_area = area * least_fill(region->regions, sqrt(area / blocks));
    int64_t depth = 0;
    for (int t = 0; t < work->scope.summed_count; t++) {
        const KBlockFill *fill = &region->regions->fills[t];
        const int64_t real_area = fill->height * fill->width;
        work->k_blocks[t].is_merged = fill->is_eligible && (double)real_area >= least_area;
        depth += work->k_blocks[t].is_merged ? work->k_blocks[t].size : 0;
        *has_rest |= !work->k_blocks[t].is_merged && real_area > 0;
    }
    return depth;
}

static void place_block(const Work *work, const Block *block, int rows, int columns, char *plain,
                        int64_t row, int64_t column, int64_t stride) {
    const weft_type type = work->product->c->type;
    const BlockCopy copy = {block->values, plain + (row + column * stride) * elements[type].bytes,
                            rows,          stride,
                            rows,          columns};
    backend_copy_block(&work->product->context->backend, type, &copy, false, &UPDATE_MOVE);
}

static void gather(const Region *region, Range k_blocks, int depth) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    const Panel *a = work->a;
#pragma omp parallel num_threads(work->threads)
    {
#pragma omp for nowait
        for (int64_t row = region->band.begin; row < region->band.end; row++) {
            const Block *block = a->blocks + a->starts[row];
            const Block *end = a->blocks + a->starts[row + 1];
            const int size = work_row_size(work, (int)row);
            for (block += blocks_find(block, (int)(end - block), k_blocks.begin);
                 block < end && block->column < k_blocks.end; block++) {
                if (work->k_blocks[block->column].is_merged) {
                    place_block(work, block, size, work->k_blocks[block->column].size, regions->a,
                                regions->row_offsets[row - region->band.begin],
                                regions->fills[block->column].offset, region->height);
                }
            }
        }
#pragma omp for nowait
        for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
            const KBlock *k_block = &work->k_blocks[t];
            for (const Block *b = work->b->blocks + k_block->begin;
                 k_block->is_merged && b < work->b->blocks + k_block->end; b++) {
                place_block(work, b, k_block->size, work->columns[b->column].size, regions->b,
                            regions->fills[t].offset,
                            regions->column_offsets[b->column - region->strip.begin], depth);
            }
        }
    }
}

RegionCall region_plan_call(const Region *region, int64_t first) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    RegionCall call = {.k_blocks = {first, first}};
    for (; call.k_blocks.end < work->scope.summed_count; call.k_blocks.end++) {
        const KBlock *k_block = &work->k_blocks[call.k_blocks.end];
        KBlockFill *fill = &regions->fills[call.k_blocks.end];
        const int size = k_block->is_merged ? k_block->size : 0;
        if (call.depth >= region->call_depth || call.depth + size > regions->depth) {
            break;
        }
        fill->offset = call.depth;
        call.depth += size;
        call.padding +=
            ((int64_t)region->height * region->width - fill->height * fill->width) * size;
    }
    return call;
}

static void multiply_some(const Region *region, const RegionCall *call) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    weft_context *context = work->product->context;
    const Element *element = &elements[work->product->c->type];
    const int depth = call->depth;
    weft_event event = meter_start(WEFT_EVENT_COPY);
    if (call->padding > 0) {
        memset(regions->a, 0, (size_t)region->height * (size_t)depth * (size_t)element->bytes);
        memset(regions->b, 0, (size_t)region->width * (size_t)depth * (size_t)element->bytes);
    }
    gather(region, call->k_blocks, depth);
    meter_stop(&context->meter, &event);
    const GemmTask task = {work->product->c->type,
                           WEFT_OP_N,
                           WEFT_OP_N,
                           region->height,
                           region->width,
                           depth,
                           work->product->alpha,
                           weft_real(call->k_blocks.begin > 0),
                           regions->a,
                           regions->b,
                           regions->c,
                           region->height,
                           depth,
                           region->height};
    local_gemm(context, &task, gemm_products(&task), NULL);
    context->meter.counters[WEFT_COUNTER_FLOPS] -= call->padding * element->flops;
    lane_progress(&context->lanes[INPUT_A]);
    lane_progress(&context->lanes[INPUT_B]);
}

void region_account_for_row(const Region *region, Scratch *scratch, int row, bool is_on_device) {
    const Work *work = region->work;
    const int kinds = work->product->blockings[COLUMNS]->kinds.count;
    const int64_t flops =
        (int64_t)work_row_size(work, row) * elements[work->product->c->type].flops;
    ShapeCounts *by_kinds = work_counts(work, scratch, row, 0);
    const int64_t kinds_of_k = work->product->blockings[SUMMED]->kinds.count;
    bool has_all = false;
    for (const Block *a = work->a->blocks + work->a->starts[row];
         a < work->a->blocks + work->a->starts[row + 1]; a++) {
        const KBlock *k_block = &work->k_blocks[a->column];
        const KindShare *shares = region->regions->shares + (int64_t)a->column * kinds;
        for (int kind = 0; k_block->is_merged && kind < kinds; kind++) {
            ShapeCounts *counts = &by_kinds[kind * kinds_of_k + k_block->kind];
            *(is_on_device ? &counts->on_device : &counts->on_blas) += shares[kind].blocks;
            counts->flops += flops * k_block->size * shares[kind].width;
        }
        for (int i = k_block->begin; k_block->is_merged && !has_all && i < k_block->end; i++) {
            scratch_mark(scratch, work->b->blocks[i].column);
        }
        has_all |= k_block->is_merged && region->regions->fills[a->column].width == region->width;
    }
}

static void scatter_row(const Region *region, Scratch *scratch, int row) {
    Work *work = region->work;
    const Regions *regions = region->regions;
    const Backend *backend = &work->product->context->backend;
    const weft_type type = work->product->c->type;
    const int rows = work_row_size(work, row);
    region_account_for_row(region, scratch, row, false);
    const int count = work_insert_marked(work, scratch, row);
    for (int i = 0; i < count && scratch->lookups[i].block; i++) {
        Block *block = scratch->lookups[i].block;
        const int columns = work->columns[scratch->columns[i]].size;
        const int64_t corner =
            regions->row_offsets[row - region->band.begin] +
            (int64_t)regions->column_offsets[scratch->columns[i] - region->strip.begin] *
                region->height;
        const BlockCopy copy = {regions->c + corner * elements[type].bytes,
                                block->values,
                                region->height,
                                rows,
                                rows,
                                columns};
        const Update update = {.alpha = {1, 0}, .beta = {!scratch->lookups[i].is_fresh, 0}};
        backend_copy_block(backend, type, &copy, false, &update);
        /* One element is nearly always enough to show the final filter that the block stays. */
        const double first = element_load(type, block->values, 0).real;
        block->norm_bound = (float)(first * first);
    }
}

bool region_choose(Region *region) {
    const Work *work = region->work;
    int64_t depth = 0;
    if (lay_out(region) && c_takes_everything(region)) {
        survey_strip(region);
        survey_band(region);
        depth = choose_k_blocks(region, &region->has_rest);
    }
    if (depth < LEAST_DEPTH) {
        for (int t = 0; t < work->scope.summed_count; t++) {
            work->k_blocks[t].is_merged = false;
        }
        return false;
    }
    region->call_depth = (int)divide_up(depth, divide_up(depth, region->regions->depth * 7 / 8));
    return true;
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
#pragma omp parallel for num_threads(work->threads)
    for (int64_t row = band.begin; row < band.end; row++) {
        scatter_row(&region, &work->scratches[omp_get_thread_num()], (int)row);
    }
    meter_stop(&work->product->context->meter, &event);
    return region.has_rest;
}
