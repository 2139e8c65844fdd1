#include "sparse/local/regions.h"

#include "sparse/local/filter.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LEAST_DEPTH = 16, CPU_HANDICAP = 8 };

void regions_lay_out(Regions *regions, const SparseSchedule *schedule, Bump *bump,
                     int64_t most_k_blocks) {
    const SparseProduct *product = schedule->product;
    const int bytes = elements[product->type].bytes;
    const int64_t edge = schedule->plan.buffers.region_edge;
    const int64_t k_blocks = edge > 0 ? most_k_blocks : 0;
    const int lines = edge > 0 ? schedule->plan.buffers.batch : 0;
    *regions = (Regions){(int)edge, (int)smaller(edge, REGION_DEPTH), .handicap = CPU_HANDICAP};
    regions->a = bump_take(bump, edge * regions->depth, bytes);
    regions->b = bump_take(bump, edge * regions->depth, bytes);
    regions->c = bump_take(bump, edge * edge, bytes);
    regions->fills = bump_take(bump, k_blocks, sizeof(KBlockFill));
    regions->shares =
        bump_take(bump, k_blocks * product->c->blockings[COLUMNS].kinds.count, sizeof(KindShare));
    regions->row_offsets = bump_take(bump, lines, sizeof(int));
    regions->column_offsets = bump_take(bump, lines, sizeof(int));
}

/* The share of a region's products that must be real for BLAS to win. It is the stacks' speed as a
 * share of BLAS's, which grows with the size of the blocks. */
static double least_fill(const Regions *regions, double block_size) {
    return block_size / (block_size + regions->handicap);
}

/* A full panel gets the widest regions. Otherwise the stretches of neighbouring blocks in B's rows
 * tell how wide its dense parts are, such as a band or a corner. */
int regions_choose_edge(const Regions *regions, const Work *work) {
    const SparsePanel *b = work->b;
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
    if ((double)blocks / b->row_count / work->scope.count[COLUMNS] >=
        least_fill(regions, block_size)) {
        return regions->edge;
    }
    /* Every strip costs a pass over A, which B's rows must be long enough to pay for. */
    const double edge = fmin(squares / widths / 3, regions->edge);
    const double strips = work->scope.count[COLUMNS] * block_size / edge;
    const bool pays =
        edge >= fmax(SMALLEST_REGION, 2 * block_size) && strips <= 8 + 4.0 * blocks / b->row_count;
    return pays ? (int)edge : 0;
}

/* False if the region does not fit the buffers, or is too small to pay. */
static bool lay_out(Region *region) {
    const Work *work = region->work;
    for (int64_t row = region->band.begin; row < region->band.end; row++) {
        region->regions->row_offsets[row - region->band.begin] = region->height;
        region->height += work->rows[row].size;
    }
    for (int64_t column = region->strip.begin; column < region->strip.end; column++) {
        region->regions->column_offsets[column - region->strip.begin] = region->width;
        region->width += work->columns[column].size;
    }
    return smaller(region->height, region->width) >= SMALLEST_REGION &&
           larger(region->height, region->width) <= region->regions->edge;
}

/* The row may also have blocks between the strip's columns, in those that are not live. */
static bool row_has_strip(const Work *work, const BlockRow *list, Range strip) {
    int64_t column = strip.begin;
    for (int place = blocks_find(list->blocks, list->count, work->columns[column].global);
         place < list->count && column < strip.end &&
         list->blocks[place].column <= work->columns[column].global;
         place++) {
        column += list->blocks[place].column == work->columns[column].global;
    }
    return column == strip.end;
}

/* When C's pattern is fixed, products for its absent blocks must not be counted. */
static bool c_takes_everything(const Region *region) {
    const Work *work = region->work;
    for (int64_t row = region->band.begin;
         work->product->retains_sparsity && row < region->band.end; row++) {
        if (!row_has_strip(work, &work->c->rows[work->rows[row].local], region->strip)) {
            return false;
        }
    }
    return true;
}

/* Filled-in zeros would turn an infinity into NaN in blocks that it does not belong to. */
static bool is_tame(float norm) {
    return norm <= FLT_MAX;
}

static void measure_strip(const Region *region) {
    const Work *work = region->work;
    const int kinds = work->c->blockings[COLUMNS].kinds.count;
#pragma omp parallel for num_threads(work->team)
    for (int t = 0; t < work->scope.count[SUMMED]; t++) {
        const KBlock *k_block = &work->k_blocks[t];
        KBlockFill fill = {0};
        KindShare *shares = memset(region->regions->shares + (int64_t)t * kinds, 0,
                                   sizeof(KindShare) * (size_t)kinds);
        for (Block *b = work->b->blocks + k_block->begin; b < work->b->blocks + k_block->end; b++) {
            const Column *column = &work->columns[b->column];
            fill.width += column->size;
            shares[column->kind].blocks++;
            shares[column->kind].width += column->size;
        }
        region->regions->fills[t] = fill;
    }
}

/* Each thread takes some blocks of k. */
static void measure_band(const void *user, int share, int shares) {
    const Region *region = user;
    const Work *work = region->work;
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    for (int64_t row = region->band.begin; row < region->band.end; row++) {
        const Range places = panel_row(work->a, row, k_blocks);
        for (int64_t place = places.begin; place < places.end; place++) {
            region->regions->fills[work->a->blocks[place].column].height += work->rows[row].size;
        }
    }
}

static float norm_in(const Region *region, Block *block, int rows, int columns) {
    return region->trusts_bounds ? fabsf(block->norm)
                                 : exact_norm(region->work->product, block, rows, columns);
}

static void check_strip(const Region *region, int t) {
    const Work *work = region->work;
    KBlock *k_block = &work->k_blocks[t];
    float least_norm = FLT_MAX;
    for (int b = k_block->begin; k_block->is_merged && b < k_block->end; b++) {
        Block *block = &work->b->blocks[b];
        const float norm = norm_in(region, block, k_block->size, work->columns[block->column].size);
        least_norm = norm < least_norm ? norm : least_norm;
        k_block->is_merged = is_tame(norm);
    }
    region->regions->fills[t].least_norm = least_norm;
}

/* A norm costs a pass over its block, so it is taken only while its block of k may be merged. */
static void check_norms(const void *user, int share, int shares) {
    const Region *region = user;
    const Work *work = region->work;
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        check_strip(region, (int)t);
    }
    for (int64_t index = region->band.begin; index < region->band.end; index++) {
        const Row row = work->rows[index];
        const Range places = panel_row(work->a, index, k_blocks);
        for (Block *a = work->a->blocks + places.begin; a < work->a->blocks + places.end; a++) {
            KBlock *k_block = &work->k_blocks[a->column];
            if (k_block->is_merged) {
                const float norm = norm_in(region, a, row.size, k_block->size);
                k_block->is_merged =
                    is_tame(norm) && !filter_drops(filter_for(work->product, norm, row.threshold),
                                                   region->regions->fills[a->column].least_norm);
            }
        }
    }
}

/* Marks the blocks of k that are merged, and returns their depth. */
static int64_t merge(Region *region) {
    const Work *work = region->work;
    const KBlockFill *fills = region->regions->fills;
    const double area = (double)region->height * region->width;
    const double blocks = (double)(region->band.end - region->band.begin) *
                          (double)(region->strip.end - region->strip.begin);
    const double least_area = area * least_fill(region->regions, sqrt(area / blocks));
    for (int t = 0; t < work->scope.count[SUMMED]; t++) {
        work->k_blocks[t].is_merged = work->k_blocks[t].size <= region->regions->depth &&
                                      (double)(fills[t].height * fills[t].width) >= least_area;
    }
    each_share(work->product->context, work->team, check_norms, region);
    region->has_rest = false;
    int64_t depth = 0;
    for (int t = 0; t < work->scope.count[SUMMED]; t++) {
        depth += work->k_blocks[t].is_merged ? work->k_blocks[t].size : 0;
        region->has_rest |= !work->k_blocks[t].is_merged && fills[t].height * fills[t].width > 0;
    }
    return depth;
}

RegionCall region_plan_call(const Region *region, int64_t first) {
    const Work *work = region->work;
    const Regions *regions = region->regions;
    RegionCall call = {.k_blocks = {first, first}};
    for (; call.k_blocks.end < work->scope.count[SUMMED]; call.k_blocks.end++) {
        const KBlock *k_block = &work->k_blocks[call.k_blocks.end];
        KBlockFill *fill = &regions->fills[call.k_blocks.end];
        const int size = k_block->is_merged ? k_block->size : 0;
        if (call.depth + size > regions->depth) {
            break;
        }
        fill->offset = call.depth;
        call.depth += size;
        call.padding +=
            ((int64_t)region->height * region->width - fill->height * fill->width) * size;
    }
    return call;
}

int region_admit_row(const Region *region, const Scratch *scratch, int row, bool is_on_device) {
    const Work *work = region->work;
    const int kinds = work->c->blockings[COLUMNS].kinds.count;
    const int64_t flops = (int64_t)work->rows[row].size * elements[work->product->type].flops;
    ShapeCounts *by_kinds = work_counts(work, scratch, row, 0);
    const int64_t kinds_of_k = work->product->summed->kinds.count;
    int reached = 0;
    for (const Block *a = work->a->blocks + work->a->starts[row];
         a < work->a->blocks + work->a->starts[row + 1]; a++) {
        const KBlock *k_block = &work->k_blocks[a->column];
        const KindShare *shares = region->regions->shares + (int64_t)a->column * kinds;
        for (int kind = 0; k_block->is_merged && kind < kinds; kind++) {
            ShapeCounts *counts = &by_kinds[kind * kinds_of_k + k_block->kind];
            *(is_on_device ? &counts->on_device : &counts->on_blas) += shares[kind].blocks;
            counts->flops += flops * k_block->size * shares[kind].width;
        }
        const bool reaches =
            k_block->is_merged && reached < region->strip.end - region->strip.begin;
        for (int i = k_block->begin; reaches && i < k_block->end; i++) {
            reached += scratch_mark(scratch, work->b->blocks[i].column);
        }
    }
    scratch_list_marks(scratch, reached, (int)region->strip.begin);
    symbolic_admit(region->work, scratch, row, reached);
    return reached;
}

bool region_choose(Region *region) {
    const Work *work = region->work;
    int64_t depth = 0;
    if (lay_out(region) && c_takes_everything(region)) {
        /* Full panels get no filled-in zeros, and then the norms' bounds may be enough. */
        const int *counts = work->scope.count;
        region->trusts_bounds =
            work->products ==
            saturating_product((int64_t)counts[ROWS] * counts[COLUMNS], counts[SUMMED]);
        measure_strip(region);
        each_share(work->product->context, work->team, measure_band, region);
        depth = merge(region);
        if (region->trusts_bounds && region->has_rest) {
            region->trusts_bounds = false;
            depth = merge(region);
        }
    }
    if (depth < LEAST_DEPTH) {
        for (int t = 0; t < work->scope.count[SUMMED]; t++) {
            work->k_blocks[t].is_merged = false;
        }
        return false;
    }
    return true;
}
