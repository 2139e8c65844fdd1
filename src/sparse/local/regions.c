#include "sparse/local/regions.h"

#include <string.h>

void regions_lay_out(Regions *regions, const SparseSchedule *schedule, Bump *bump,
                     int64_t most_k_blocks) {
    const SparseProduct *product = schedule->product;
    const int bytes = elements[product->type].bytes;
    const int64_t edge = schedule->plan.buffers.region_edge;
    const int64_t k_blocks = edge > 0 ? most_k_blocks : 0;
    const int lines = edge > 0 ? schedule->plan.buffers.batch : 0;
    *regions = (Regions){(int)edge, (int)smaller(edge, REGION_DEPTH),
                         .half_speed_block = HALF_SPEED_BLOCK};
    regions->plain[INPUT_A] = bump_take(bump, edge * regions->depth, bytes);
    regions->plain[INPUT_B] = bump_take(bump, edge * regions->depth, bytes);
    regions->plain[PLAIN_C] = bump_take(bump, edge * edge, bytes);
    regions->fills = bump_take(bump, k_blocks, sizeof(KBlockFill));
    regions->offsets[ROWS] = bump_take(bump, lines, sizeof(int));
    regions->offsets[COLUMNS] = bump_take(bump, lines, sizeof(int));
}

/* The share of a region's products that must be real for BLAS to win. It is the stacks' speed as a
 * share of BLAS's, which grows with the size of the blocks. */
static double least_fill(const Regions *regions, double block_size) {
    return block_size / (block_size + regions->half_speed_block);
}

/* A full panel gets the widest regions. Otherwise the stretches of neighbouring blocks in B's rows
 * tell how wide its dense parts are, such as a band or a corner. */
int regions_choose_edge(const Regions *regions, const Work *work) {
    if (regions->edge == 0) {
        return 0;
    }
    const SparsePanel *b = work->b;
    const int blocks = panel_blocks(b);
    double widths = 0;
    double squares = 0;
    int sampled = 0;
    const int apart = blocks / SAMPLED_BLOCKS | 1;
    for (int k_block = apart / 2; k_block < b->row_count; k_block += apart) {
        double run = 0;
        for (int i = b->starts[k_block]; i < b->starts[k_block + 1]; i++, sampled++) {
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
    const double block_size = widths / sampled;
    if ((double)blocks / b->row_count / work->scope.count[COLUMNS] >=
        least_fill(regions, block_size)) {
        return regions->edge;
    }
    /* Every strip costs a pass over A, which B's rows must be long enough to pay for. */
    const double edge = fmin(squares / widths / DENSE_WIDTH_OVER_EDGE, regions->edge);
    const double strips = work->scope.count[COLUMNS] * block_size / edge;
    const bool pays = edge >= fmax(SMALLEST_REGION, 2 * block_size) &&
                      strips <= 8 + (double)STRIPS_PER_BLOCK * blocks / b->row_count;
    return pays ? (int)edge : 0;
}

/* False if the region does not fit the buffers, or is too small to pay. */
static bool lay_out(Region *region) {
    int *extents = region->extents;
    for (int d = ROWS; d <= COLUMNS; d++) {
        for (int64_t i = 0; i < range_length(region->lines[d]); i++) {
            region->regions->offsets[d][i] = extents[d];
            extents[d] += work_size(region->work, d, region->lines[d].begin + i);
        }
    }
    return smaller(extents[ROWS], extents[COLUMNS]) >= SMALLEST_REGION &&
           larger(extents[ROWS], extents[COLUMNS]) <= region->regions->edge;
}

/* When C's pattern is retained, products for its absent blocks must not be counted. A row may also
 * have blocks between the region's columns, in those that are not live. */
static bool c_has_all_blocks(const Region *region) {
    const Work *work = region->work;
    const Range columns = region->lines[COLUMNS];
    for (int64_t row = region->lines[ROWS].begin; row < region->lines[ROWS].end; row++) {
        const BlockRow list = work->c->rows[work->rows[row].local];
        int place = blocks_find(list.blocks, list.count, work->columns[columns.begin].global);
        for (int64_t column = columns.begin; column < columns.end; place++) {
            if (place == list.count || list.blocks[place].column > work->columns[column].global) {
                return false;
            }
            column += list.blocks[place].column == work->columns[column].global;
        }
    }
    return true;
}

/* Each thread takes some blocks of k. */
static void measure_fills(int share, int shares, const Region *region) {
    const Work *work = region->work;
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    KBlockFill *fills = region->regions->fills;
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        fills[t] = (KBlockFill){0};
        for (int b = work->k_blocks[t].begin; b < work->k_blocks[t].end; b++) {
            fills[t].width += work->columns[work->b->blocks[b].column].size;
        }
    }
    for (int64_t row = region->lines[ROWS].begin; row < region->lines[ROWS].end; row++) {
        const Range places = panel_row(work->a, row, k_blocks);
        for (int64_t place = places.begin; place < places.end; place++) {
            fills[work->a->blocks[place].column].height += work->rows[row].size;
        }
    }
}

static float norm_in(const Region *region, Block *block, int rows, int columns) {
    return region->trusts_bounds ? fabsf(block->norm)
                                 : exact_norm(region->work->product, block, rows, columns);
}

/* A norm costs a pass over its block, so it is computed only while its block of k may still be
 * taken. It must be finite: filled-in zeros would turn an infinity into NaN in blocks that it does
 * not belong to. */
static void check_norms(int share, int shares, const Region *region) {
    const Work *work = region->work;
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        KBlock *k_block = &work->k_blocks[t];
        float least_norm = FLT_MAX;
        for (int b = k_block->begin; k_block->is_in_region && b < k_block->end; b++) {
            Block *block = &work->b->blocks[b];
            const float norm =
                norm_in(region, block, k_block->size, work->columns[block->column].size);
            least_norm = norm < least_norm ? norm : least_norm;
            k_block->is_in_region = norm <= FLT_MAX;
        }
        region->regions->fills[t].least_norm = least_norm;
    }
    for (int64_t index = region->lines[ROWS].begin; index < region->lines[ROWS].end; index++) {
        const RowOfStep row = work->rows[index];
        const Range places = panel_row(work->a, index, k_blocks);
        for (Block *a = work->a->blocks + places.begin; a < work->a->blocks + places.end; a++) {
            KBlock *k_block = &work->k_blocks[a->column];
            if (k_block->is_in_region) {
                const float norm = norm_in(region, a, row.size, k_block->size);
                k_block->is_in_region =
                    norm <= FLT_MAX && !filter_drops(filter_for(work->product, norm, row.threshold),
                                                     region->regions->fills[a->column].least_norm);
            }
        }
    }
}

/* Marks the blocks of k that the region takes, and returns their depth. */
static int64_t take_k_blocks(Region *region) {
    const Work *work = region->work;
    const KBlockFill *fills = region->regions->fills;
    const double area = (double)region->extents[ROWS] * region->extents[COLUMNS];
    const double blocks =
        (double)range_length(region->lines[ROWS]) * (double)range_length(region->lines[COLUMNS]);
    const double least_area = area * least_fill(region->regions, sqrt(area / blocks));
    for (int t = 0; t < work->scope.count[SUMMED]; t++) {
        work->k_blocks[t].is_in_region = work->k_blocks[t].size <= region->regions->depth &&
                                         (double)(fills[t].height * fills[t].width) >= least_area;
    }
    EACH_SHARE(work->product->context, work->team, check_norms, region);
    region->has_rest = false;
    int64_t depth = 0;
    for (int t = 0; t < work->scope.count[SUMMED]; t++) {
        depth += work->k_blocks[t].is_in_region ? work->k_blocks[t].size : 0;
        region->has_rest |= !work->k_blocks[t].is_in_region && fills[t].height * fills[t].width > 0;
    }
    return depth;
}

bool region_next_call(const Region *region, RegionCall *call) {
    const Work *work = region->work;
    const int64_t area = (int64_t)region->extents[ROWS] * region->extents[COLUMNS];
    *call = (RegionCall){.k_blocks = {call->k_blocks.end, call->k_blocks.end}};
    for (int64_t *t = &call->k_blocks.end; *t < work->scope.count[SUMMED]; ++*t) {
        KBlockFill *fill = &region->regions->fills[*t];
        const int size = work->k_blocks[*t].is_in_region ? work->k_blocks[*t].size : 0;
        if (call->depth + size > region->regions->depth) {
            break;
        }
        fill->offset = call->depth;
        call->depth += size;
        call->padding += (area - fill->height * fill->width) * size;
    }
    return call->depth > 0;
}

int region_find_blocks(const Region *region, const ThreadLists *scratch, int row) {
    const int reached = symbolic_reach(region->work, scratch, row, true);
    symbolic_find_blocks(region->work, scratch, row, reached);
    return reached;
}

bool region_choose(Region *region) {
    const Work *work = region->work;
    int64_t depth = 0;
    if (lay_out(region) && (!work->product->retains_sparsity || c_has_all_blocks(region))) {
        /* Full panels get no filled-in zeros, and then the norms' bounds may be enough. Without
         * that, they take 1.03 to 1.13 times as long. */
        const int *counts = work->scope.count;
        region->trusts_bounds =
            work->products ==
            saturating_product((int64_t)counts[ROWS] * counts[COLUMNS], counts[SUMMED]);
        EACH_SHARE(work->product->context, work->team, measure_fills, region);
        depth = take_k_blocks(region);
        if (region->trusts_bounds && region->has_rest) {
            region->trusts_bounds = false;
            depth = take_k_blocks(region);
        }
    }
    if (depth < LEAST_REGION_DEPTH) {
        for (int t = 0; t < work->scope.count[SUMMED]; t++) {
            work->k_blocks[t].is_in_region = false;
        }
        return false;
    }
    return true;
}
