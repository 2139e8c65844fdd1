#include "sparse/local/tiles.h"

#include "sparse/local/offload.h"
#include "sparse/local/region_products.h"
#include "sparse/local/stacks.h"

#include <math.h>

/* Each strip of columns goes through A again, and each slab of k through C. That costs more than
 * the cache saves, unless a block of A still meets a few of the tile's, and one of C gets a few
 * products.
 */
#define LEAST_PRODUCTS_PER_A 6.0
#define LEAST_PRODUCTS_PER_C 8.0
/* A tile is of no use if its blocks are not used again. */
#define LEAST_PRODUCTS_PER_B 2.0

/* Of a core's share of the last cache, little of which A and C need. */
#define TILE_OVER_SHARE 1.5

enum { LEAST_LONG_BLOCK = 2048, LEAST_K_OVER_M = 7 };

typedef struct {
    int slabs, strips;
} Tiles;

/* What a step's products reach of C, if they lay at random. */
typedef struct {
    double blocks, bytes;
} Footprint;

static Footprint footprint_in_c(const Work *work) {
    const double cells = (double)work->scope.count[ROWS] * work->scope.count[COLUMNS];
    const double share = -expm1(-(double)work->products / cells);
    return (Footprint){share * cells,
                       share * (double)work_total_size(work, ROWS, work_all(work, ROWS)) *
                           (double)work_total_size(work, COLUMNS, work_all(work, COLUMNS)) *
                           elements[work->product->type].bytes};
}

/* A slab costs a visit to each row, and to the blocks of C that it reaches. That is little beside
 * products of long blocks, if all of C stays in cache or its blocks are far smaller than B's. */
static bool are_slabs_cheap(const Work *work, Footprint c, double slabs) {
    const double b_block = (double)work->b->bytes / panel_blocks(work->b);
    if (b_block < LEAST_LONG_BLOCK) {
        return false;
    }
    if (c.bytes <= 2 * (double)hardware_cached_bytes(&work->product->context->hardware)) {
        return true;
    }
    const double m = blocking_mean_size(&work->c->blockings[ROWS]);
    const double k = blocking_mean_size(work->product->summed);
    return k >= LEAST_K_OVER_M * m && (double)work->products >= slabs * work->scope.count[ROWS];
}

/* A tile of B should stay in cache while the rows of A run past. Where slabs are cheap, they are
 * made thin enough for the second level. */
static Tiles choose_tiles(const Work *work) {
    const Hardware *hardware = &work->product->context->hardware;
    const double near = (double)hardware_cached_bytes(hardware);
    const double far = (double)hardware_uncached_bytes(hardware);
    const double products = (double)work->products;
    const double b_bytes = (double)work->b->bytes;
    if (b_bytes <= near || products < LEAST_PRODUCTS_PER_B * panel_blocks(work->b)) {
        return (Tiles){1, 1};
    }
    const Footprint c = footprint_in_c(work);
    const double thin_slabs = fmin(ceil(b_bytes / near), work->scope.count[SUMMED]);
    if (are_slabs_cheap(work, c, thin_slabs)) {
        return (Tiles){(int)thin_slabs, 1};
    }
    const double wanted = ceil(b_bytes / (TILE_OVER_SHARE * far));
    const double most_slabs = fmax(products / c.blocks / LEAST_PRODUCTS_PER_C, 1);
    const double most_strips = fmax(products / panel_blocks(work->a) / LEAST_PRODUCTS_PER_A, 1);
    const double even_slabs = fmax(sqrt(wanted * (double)work->a->bytes / (2 * c.bytes)), 1);
    const double strips = floor(fmin(ceil(wanted / fmin(even_slabs, most_slabs)), most_strips));
    const double slabs = floor(fmin(ceil(wanted / strips), most_slabs));
    return strips * slabs * 4 >= wanted ? (Tiles){(int)slabs, (int)strips} : (Tiles){1, 1};
}

static void multiply_by_stacks(Work *work) {
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    const Tiles tiles = choose_tiles(work);
    for (int strip = 0; strip < tiles.strips; strip++) {
        for (int slab = 0; slab < tiles.slabs; slab++) {
            const Range k_blocks = share_of(work->scope.count[SUMMED], slab, tiles.slabs);
            const Range columns = share_of(work->scope.count[COLUMNS], strip, tiles.strips);
            if (tiles.strips > 1) {
                work_enter_tile(work, k_blocks, columns);
            }
            event.flops += stacks_multiply(work, work_all(work, ROWS), k_blocks);
        }
    }
    meter_stop(&work->product->context->meter, &event);
}

static Range next_piece(const Work *work, int d, int64_t begin, int edge, int64_t *left) {
    const Range rest = {begin, work->scope.count[d]};
    const Range piece = {begin, work_even_piece(work, d, rest, edge, *left)};
    *left -= work_total_size(work, d, piece);
    return piece;
}

/* What the regions leave may be most of the work, so it needs its slabs as much as without them. */
static void multiply_rest(Work *work, Range band, int slabs) {
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    for (int slab = 0; slab < slabs; slab++) {
        event.flops +=
            stacks_multiply(work, band, share_of(work->scope.count[SUMMED], slab, slabs));
    }
    meter_stop(&work->product->context->meter, &event);
}

static void multiply_by_regions(Work *work, Regions *regions, int edge) {
    const int slabs = choose_tiles(work).slabs;
    int64_t columns_left = work_total_size(work, COLUMNS, work_all(work, COLUMNS));
    for (Range strip = {0, 0}; strip.end < work->scope.count[COLUMNS];) {
        strip = next_piece(work, COLUMNS, strip.end, edge, &columns_left);
        work_enter_tile(work, work_all(work, SUMMED), strip);
        int64_t rows_left = work_total_size(work, ROWS, work_all(work, ROWS));
        for (Range band = {0, 0}; band.end < work->scope.count[ROWS];) {
            band = next_piece(work, ROWS, band.end, edge, &rows_left);
            if (regions_multiply(regions, work, band, strip)) {
                multiply_rest(work, band, slabs);
            }
        }
    }
}

void tiles_multiply(Work *work, Regions *regions, const SparseStep *step, SparsePanel *a,
                    SparsePanel *b) {
    if (!work_enter_step(work, step, a, b)) {
        return;
    }
    const SparseProduct *product = work->product;
    if (!step->has_values) {
        symbolic_rows(work, 0, false);
        return;
    }
    /* Batch by batch, a long row of C would be moved aside again and again. */
    if (smaller(work->longest_row, work->scope.count[COLUMNS]) > work->batch &&
        !product->retains_sparsity) {
        symbolic_rows(work, work->batch, true);
    }
    if (offload_step(work, regions)) {
        return;
    }
    const int edge = regions_choose_edge(regions, work);
    if (edge > 0) {
        multiply_by_regions(work, regions, edge);
    } else {
        multiply_by_stacks(work);
    }
}
