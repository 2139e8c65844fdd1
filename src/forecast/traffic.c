/* A message is the product of two overlaps, and a round of two windows. So what two ranks trade in
 * all rounds is the product of what their parts share along each dimension, and what a rank trades
 * with all ranks is the product of two sums. Its messages to itself are then taken off.
 *
 * A band is no such product, so there the same amounts come from tables.
 *
 * The near side is that of a multiply's panels, or else the target. The far one is a stored matrix.
 */
#include "base/status.h"
#include "forecast/counts.h"

#include <math.h>
#include <stdlib.h>

#define MOST_PIECES ((int64_t)1 << 28) /* blocks and windows along a dimension */
#define MOST_BAND_WINDOWS ((int64_t)1 << 26)
#define MOST_BAND_PAIRS ((int64_t)1 << 24)

/* Along one dimension, indices and the windows that they lie in. In both, elements and messages. */
typedef struct {
    double size, count;
} Amount;

/* What a near part and a far part share in one window and shift. */
typedef struct {
    Overlap overlap;
    int64_t previous; /* of the same two parts, or -1 */
} SharedWindow;

/* What they share in all. */
typedef struct {
    int far_part;
    int64_t last_round, last_window;
    Amount amount;
} PartPair;

/* The pairs of near part p are those from starts[p] up to starts[p + 1], by rising far part. */
typedef struct {
    int parts[2];        /* by Side */
    List pairs, windows; /* only a band needs the windows */
    int64_t count, window_count;
    int64_t *starts;
    int64_t *latest; /* by far part, its last pair so far */
    Amount *sums[2]; /* by Side and part: with all parts of the other side */
} PartPairs;

typedef struct {
    const Redistribution *redistribution;
    Side near;
    PartPairs dimensions[2];
    /* Of a band: for a pair of each dimension, and by Side for a part of each. */
    Amount *band_pairs, *band_sums[2];
    const double *repeats;
    Traffic *traffic;
} TrafficCount;

static PartPair *pair_at(const TrafficCount *tally, int d, int64_t index) {
    return (PartPair *)tally->dimensions[d].pairs.items + index;
}

static SharedWindow *window_at(const TrafficCount *tally, int d, int64_t index) {
    return (SharedWindow *)tally->dimensions[d].windows.items + index;
}

static void add_amount(Amount *sum, Amount amount) {
    sum->size += amount.size;
    sum->count += amount.count;
}

static weft_status need(bool has_memory) {
    return has_memory ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan");
}

/* ---- Each dimension ---- */

/* Adds some indices that two parts share in a round. */
static weft_status add_piece(TrafficCount *tally, int d, int near_part, int64_t round,
                             Overlap piece) {
    PartPairs *pairs = &tally->dimensions[d];
    const int far_part = piece.parts[!tally->near];
    int64_t *latest = &pairs->latest[far_part];
    if (*latest < pairs->starts[near_part] || *latest >= pairs->count ||
        pair_at(tally, d, *latest)->far_part != far_part) {
        TRY(list_reserve(&pairs->pairs, pairs->count + 1, sizeof(PartPair)));
        *latest = pairs->count++;
        *pair_at(tally, d, *latest) = (PartPair){far_part, -1, .last_window = -1};
    }
    PartPair *pair = pair_at(tally, d, *latest);
    const bool is_new = pair->last_round != round;
    pair->last_round = round;
    add_amount(&pair->amount, (Amount){(double)piece.count, is_new});
    if (!tally->redistribution->band.is_partial) {
        return WEFT_OK;
    }
    if (is_new) {
        TRY(list_reserve(&pairs->windows, pairs->window_count + 1, sizeof(SharedWindow)));
        *window_at(tally, d, pairs->window_count) = (SharedWindow){piece, pair->last_window};
        pair->last_window = pairs->window_count++;
    } else {
        Overlap *overlap = &window_at(tally, d, pair->last_window)->overlap;
        overlap->range.end = piece.range.end;
        overlap->count += piece.count;
    }
    return WEFT_OK;
}

/* Walks through one of a near part's classes, in pieces that lie in one block of either axis and
 * in one window. If the whole class has one far part, a piece is a window. */
static weft_status add_class(TrafficCount *tally, int d, int near_part, int class) {
    const Side near = tally->near;
    const Side cut = tally->redistribution->cut[d];
    const int64_t tile = tally->redistribution->tile[d];
    Axis axes[2];
    redistribution_axes(tally->redistribution, d, axes);
    int parts[2];
    parts[near] = class;
    const bool has_one_far_part = cut == near && axis_refines(&axes[near], &axes[!near]);
    for (int64_t index = 0;;) {
        const Range block = axis_block_from(&axes[near], class, index);
        index = larger(index, block.begin);
        if (index >= axes->extent) {
            return WEFT_OK;
        }
        parts[!near] = axis_owner(&axes[!near], index);
        const int64_t local = axis_count_below(&axes[cut], parts[cut], index);
        Overlap piece = {.parts = {parts[SOURCE], parts[TARGET]}};
        if (has_one_far_part) {
            piece.range = axis_window(&axes[near], class, tile, local / tile);
            piece.count = axis_count_in(&axes[near], class, piece.range);
        } else {
            const int64_t far_end = axis_block_from(&axes[!near], parts[!near], index).end;
            piece.range =
                (Range){index, smaller(smaller(block.end, far_end),
                                       smaller(index + tile - local % tile, axes->extent))};
            piece.count = range_length(piece.range);
        }
        TRY(add_piece(tally, d, near_part, local / tile * axes[near].parts + class, piece));
        index = piece.range.end;
    }
}

static int compare_pairs(const void *a, const void *b) {
    return ((const PartPair *)a)->far_part - ((const PartPair *)b)->far_part;
}

static weft_status list_pairs(TrafficCount *tally, int d) {
    const Side near = tally->near;
    const Distribution *sides = tally->redistribution->sides;
    const Dimension *dimension = &sides[near].dimensions[d];
    PartPairs *pairs = &tally->dimensions[d];
    /* A rank's classes lie as far apart as there are layers. */
    const int parts = pairs->parts[near] = dimension->mapping == ROTATING
                                               ? distribution_side(&sides[near], LAYERS)
                                               : dimension->axis.parts;
    pairs->parts[!near] = sides[!near].dimensions[d].axis.parts;
    pairs->starts = calloc((size_t)parts + 1, sizeof *pairs->starts);
    pairs->latest = calloc((size_t)pairs->parts[!near], sizeof *pairs->latest);
    pairs->sums[SOURCE] = calloc((size_t)pairs->parts[SOURCE], sizeof(Amount));
    pairs->sums[TARGET] = calloc((size_t)pairs->parts[TARGET], sizeof(Amount));
    TRY(need(pairs->starts && pairs->latest && pairs->sums[SOURCE] && pairs->sums[TARGET]));
    TRY(list_reserve(&pairs->pairs, parts, sizeof(PartPair)));
    for (int part = 0; part < parts; part++) {
        for (int class = part; class < dimension->axis.parts; class += parts) {
            TRY(add_class(tally, d, part, class));
        }
        PartPair *first = pair_at(tally, d, pairs->starts[part]);
        const PartPair *end = pair_at(tally, d, pairs->starts[part + 1] = pairs->count);
        qsort(first, (size_t)(end - first), sizeof *first, compare_pairs);
        for (const PartPair *pair = first; pair < end; pair++) {
            add_amount(&pairs->sums[near][part], pair->amount);
            add_amount(&pairs->sums[!near][pair->far_part], pair->amount);
        }
    }
    return WEFT_OK;
}

/* ---- Both dimensions ---- */

static Amount count_band(const TrafficCount *tally, const PartPair *rows, const PartPair *columns) {
    Amount amount = {0};
    for (int64_t i = rows->last_window; i >= 0; i = window_at(tally, ROWS, i)->previous) {
        for (int64_t j = columns->last_window; j >= 0; j = window_at(tally, COLUMNS, j)->previous) {
            const Overlap overlaps[2] = {window_at(tally, ROWS, i)->overlap,
                                         window_at(tally, COLUMNS, j)->overlap};
            const double size = redistribution_count(tally->redistribution, overlaps);
            add_amount(&amount, (Amount){size, size > 0});
        }
    }
    return amount;
}

static Amount *band_sum_at(const TrafficCount *tally, Side side, int row_part, int column_part) {
    return &tally->band_sums[side][row_part * tally->dimensions[COLUMNS].parts[side] + column_part];
}

static weft_status tabulate_band(TrafficCount *tally) {
    const PartPairs *rows = &tally->dimensions[ROWS];
    const PartPairs *columns = &tally->dimensions[COLUMNS];
    const Side near = tally->near;
    if (saturating_product(rows->count, columns->count) > MOST_BAND_PAIRS) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a plan with a structure takes at most 2^24 pairs of ranks that trade");
    }
    tally->band_pairs = calloc((size_t)(rows->count * columns->count) + 1, sizeof(Amount));
    for (Side side = SOURCE; side <= TARGET; side++) {
        tally->band_sums[side] =
            calloc((size_t)rows->parts[side] * (size_t)columns->parts[side], sizeof(Amount));
    }
    TRY(need(tally->band_pairs && tally->band_sums[SOURCE] && tally->band_sums[TARGET]));
    for (int p = 0; p < rows->parts[near]; p++) {
        for (int64_t i = rows->starts[p]; i < rows->starts[p + 1]; i++) {
            const PartPair *row = pair_at(tally, ROWS, i);
            for (int q = 0; q < columns->parts[near]; q++) {
                for (int64_t j = columns->starts[q]; j < columns->starts[q + 1]; j++) {
                    const PartPair *column = pair_at(tally, COLUMNS, j);
                    const Amount amount = count_band(tally, row, column);
                    tally->band_pairs[i * columns->count + j] = amount;
                    add_amount(band_sum_at(tally, near, p, q), amount);
                    add_amount(band_sum_at(tally, !near, row->far_part, column->far_part), amount);
                }
            }
        }
    }
    return WEFT_OK;
}

static Amount product_of(Amount rows, Amount columns) {
    return (Amount){rows.size * columns.size, rows.count * columns.count};
}

/* Of pair i along the rows and pair j along the columns. */
static Amount amount_between(const TrafficCount *tally, int64_t i, int64_t j) {
    return tally->band_pairs
               ? tally->band_pairs[i * tally->dimensions[COLUMNS].count + j]
               : product_of(pair_at(tally, ROWS, i)->amount, pair_at(tally, COLUMNS, j)->amount);
}

static int part_at(const TrafficCount *tally, Side side, int d, const int coordinates[DIRECTIONS]) {
    return dimension_part(&tally->redistribution->sides[side].dimensions[d], coordinates);
}

static Amount amount_with_all(const TrafficCount *tally, Side side,
                              const int coordinates[DIRECTIONS]) {
    const int row = part_at(tally, side, ROWS, coordinates);
    const int column = part_at(tally, side, COLUMNS, coordinates);
    return tally->band_pairs ? *band_sum_at(tally, side, row, column)
                             : product_of(tally->dimensions[ROWS].sums[side][row],
                                          tally->dimensions[COLUMNS].sums[side][column]);
}

/* ---- Ranks ---- */

static void add_traffic(const TrafficCount *tally, Side side, int rank, Amount amount,
                        double times) {
    Traffic *traffic = &tally->traffic[rank];
    if (side == SOURCE) {
        traffic->sent += times * amount.size;
        traffic->messages += times * amount.count;
    } else {
        traffic->received += times * amount.size;
    }
}

/* The pairs of the near rank at some coordinates. */
static Range pairs_at(const TrafficCount *tally, int d, const int coordinates[DIRECTIONS]) {
    const int64_t *start =
        &tally->dimensions[d].starts[part_at(tally, tally->near, d, coordinates)];
    return (Range){start[0], start[1]};
}

static void take_off_own(const TrafficCount *tally, int rank, const int coordinates[DIRECTIONS],
                         double repeats) {
    const Side far = !tally->near;
    int far_coordinates[DIRECTIONS];
    if (!distribution_coordinates(&tally->redistribution->sides[far], rank, far_coordinates)) {
        return;
    }
    int64_t found[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Range own = pairs_at(tally, d, coordinates);
        const PartPair *pair = bsearch(
            &(PartPair){.far_part = part_at(tally, far, d, far_coordinates)},
            pair_at(tally, d, own.begin), (size_t)range_length(own), sizeof *pair, compare_pairs);
        if (!pair) {
            return;
        }
        found[d] = pair - pair_at(tally, d, 0);
    }
    const Amount amount = amount_between(tally, found[ROWS], found[COLUMNS]);
    add_traffic(tally, SOURCE, rank, amount, -repeats);
    add_traffic(tally, TARGET, rank, amount, -repeats);
}

/* The rank that holds two pairs' far parts. `position` says which, if there are copies. */
static int owner_of(const TrafficCount *tally, int64_t i, int64_t j, int position[DIRECTIONS]) {
    const Distribution *source = &tally->redistribution->sides[SOURCE];
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (source->dimensions[d].mapping != REPLICATED) {
            position[source->dimensions[d].mapping] =
                pair_at(tally, d, d == ROWS ? i : j)->far_part;
        }
    }
    return grid_rank(source->grid, position);
}

/* The copies of a replicated source serve different receivers, so each receiver tells its own. */
static void count_servers(const TrafficCount *tally, int rank, const int coordinates[DIRECTIONS],
                          double repeats) {
    const Range rows = pairs_at(tally, ROWS, coordinates);
    const Range columns = pairs_at(tally, COLUMNS, coordinates);
    int server[DIRECTIONS];
    redistribution_server(tally->redistribution, rank, server);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        for (int64_t j = columns.begin; j < columns.end; j++) {
            add_traffic(tally, SOURCE, owner_of(tally, i, j, server), amount_between(tally, i, j),
                        repeats);
        }
    }
}

/* The first hop of a broadcast is its sender's, and the others are not. */
static void move_to_heads(const TrafficCount *tally, const Broadcast *broadcast, Amount amount,
                          double times) {
    int relayed = 0;
    for (int stop = 0; stop < broadcast->stops; stop++) {
        const int count = broadcast_relay_count(broadcast, stop);
        if (count > 0) {
            add_traffic(tally, SOURCE, broadcast_head(broadcast, stop), amount, times * count);
        }
        relayed += count;
    }
    add_traffic(tally, SOURCE, broadcast->sender, amount, -times * relayed);
}

static void count_relays_to(const TrafficCount *tally, const BroadcastGroup *group,
                            const int coordinates[DIRECTIONS], double times) {
    const Range rows = pairs_at(tally, ROWS, coordinates);
    const Range columns = pairs_at(tally, COLUMNS, coordinates);
    int owner[DIRECTIONS] = {0};
    for (int64_t i = rows.begin; i < rows.end; i++) {
        for (int64_t j = columns.begin; j < columns.end; j++) {
            const Broadcast broadcast =
                broadcast_from(owner_of(tally, i, j, owner), group, tally->redistribution->spread);
            move_to_heads(tally, &broadcast, amount_between(tally, i, j), times);
        }
    }
}

static double repeats_of(const TrafficCount *tally, int rank) {
    int coordinates[DIRECTIONS];
    distribution_coordinates(&tally->redistribution->sides[tally->near], rank, coordinates);
    return tally->repeats ? tally->repeats[coordinates[tally->redistribution->mask.mapping]] : 1;
}

/* Ranks with equal parts at one shift have them at all. Those with the fewest repeats drop out of
 * the group first. */
static void count_relays(const TrafficCount *tally, BroadcastGroup *group, int rank,
                         bool *is_counted) {
    const Distribution *near = &tally->redistribution->sides[TARGET];
    int coordinates[DIRECTIONS];
    if (is_counted[rank] || !distribution_coordinates(near, rank, coordinates)) {
        return;
    }
    int parts[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        parts[d] = distribution_part(near, &near->dimensions[d], coordinates, 0);
    }
    int count = redistribution_holders(tally->redistribution, &(Round){.mask_threshold = -1},
                                       TARGET, parts, group->ranks);
    for (double done = 0; count > 0;) {
        double fewest = INFINITY;
        for (int i = 0; i < count; i++) {
            is_counted[group->ranks[i]] = true;
            fewest = fmin(fewest, repeats_of(tally, group->ranks[i]));
        }
        group_sort(group, count);
        count_relays_to(tally, group, coordinates, fewest - done);
        done = fewest;
        count = 0;
        for (int i = 0; i < group->count; i++) {
            group->ranks[count] = group->ranks[i];
            count += repeats_of(tally, group->ranks[i]) > done;
        }
    }
}

static weft_status count_all_relays(const TrafficCount *tally, int ranks, Nodes nodes) {
    int *lists = calloc(3 * ((size_t)ranks + 1), sizeof(int));
    for (int rank = 0; lists && rank < ranks; rank++) {
        BroadcastGroup group = {nodes, .ranks = lists, .starts = lists + ranks + 1};
        count_relays(tally, &group, rank, (bool *)(lists + 2 * (ranks + 1L)));
    }
    const weft_status status = need(lists);
    free(lists);
    return status;
}

static void count_ranks(const TrafficCount *tally, int ranks) {
    const double *repeats = tally->repeats;
    const Redistribution *redistribution = tally->redistribution;
    const Side near = tally->near;
    const int far_copies = distribution_copies(&redistribution->sides[!near]);
    const bool has_servers = near == TARGET && far_copies > 1 && !redistribution->sums;
    double all_repeats = repeats ? 0 : distribution_copies(&redistribution->sides[near]);
    for (int part = 0; repeats && part < redistribution->mask.axis.parts; part++) {
        all_repeats += repeats[part];
    }
    for (int rank = 0; rank < ranks; rank++) {
        int coordinates[DIRECTIONS];
        if (!has_servers &&
            distribution_coordinates(&redistribution->sides[!near], rank, coordinates)) {
            add_traffic(tally, !near, rank, amount_with_all(tally, !near, coordinates),
                        all_repeats);
        }
        if (distribution_coordinates(&redistribution->sides[near], rank, coordinates)) {
            const double own_repeats = repeats_of(tally, rank);
            add_traffic(tally, near, rank, amount_with_all(tally, near, coordinates),
                        own_repeats * (has_servers ? 1 : far_copies));
            take_off_own(tally, rank, coordinates, own_repeats);
            if (has_servers) {
                count_servers(tally, rank, coordinates, own_repeats);
            }
        }
    }
}

static weft_status check_size(const Redistribution *redistribution) {
    int64_t windows = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        redistribution_axes(redistribution, d, axes);
        const int64_t tile = redistribution->tile[d];
        int64_t shortest = tile;
        for (Side side = SOURCE; side <= TARGET; side++) {
            shortest = axes[side].parts > 1 ? smaller(shortest, axes[side].block) : shortest;
        }
        const int64_t regular = axes->extent - smaller(axes[SOURCE].first, axes[TARGET].first);
        if (regular / shortest + axes->extent / tile > MOST_PIECES) {
            return FAIL(WEFT_ERROR_ARGUMENT,
                        "a plan takes at most 2^28 blocks or tiles a dimension");
        }
        windows = saturating_product(windows, divide_up(axes->extent, tile));
    }
    return redistribution->band.is_partial && windows > MOST_BAND_WINDOWS
               ? FAIL(WEFT_ERROR_ARGUMENT,
                      "a plan takes at most 2^26 tiles of a matrix with a structure")
               : WEFT_OK;
}

static weft_status count_all(TrafficCount *tally, int ranks, Nodes nodes) {
    const Redistribution *redistribution = tally->redistribution;
    TRY(check_size(redistribution));
    TRY(list_pairs(tally, ROWS));
    TRY(list_pairs(tally, COLUMNS));
    TRY(redistribution->band.is_partial ? tabulate_band(tally) : WEFT_OK);
    count_ranks(tally, ranks);
    return redistribution->spread == TO_EACH_RANK ? WEFT_OK : count_all_relays(tally, ranks, nodes);
}

weft_status traffic_count(RankCounts *counts, const Redistribution *redistribution,
                          const double *repeats) {
    TrafficCount tally = {redistribution, repeats ? redistribution->masked : TARGET,
                          .repeats = repeats, .traffic = counts->traffic};
    const weft_status status =
        count_all(&tally, counts->context->comm.ranks, context_nodes(counts->context));
    for (int i = 0; i < 2; i++) {
        PartPairs *pairs = &tally.dimensions[i];
        free(pairs->pairs.items);
        free(pairs->windows.items);
        free(pairs->starts);
        free(pairs->latest);
        free(pairs->sums[SOURCE]);
        free(pairs->sums[TARGET]);
        free(tally.band_sums[i]);
    }
    free(tally.band_pairs);
    return status;
}
