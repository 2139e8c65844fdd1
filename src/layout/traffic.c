/* A message is the product of two overlaps, and a round of two windows. So what two ranks trade in
 * all rounds is the product of what their parts share along each dimension, and what a rank trades
 * with all ranks is the product of two sums. Its messages to itself are then taken off. */
#include "layout/traffic.h"

#include "base/integers.h"

#include <stdlib.h>

/* What some parts share along a dimension, in all their shifts. */
typedef struct {
    double indices;
    double rounds; /* the windows and shifts in which they share any */
} Share;

/* The near side is that of the panels, or else the target. The far one is a stored matrix. */
typedef struct {
    int far_part;
    int64_t last_round;
    Share share;
} Tie;

/* The ties of near part p are those from starts[p] up to starts[p + 1], by rising far part. */
typedef struct {
    Tie *ties;
    int64_t count, capacity;
    int64_t *starts;
    int64_t *tie_of; /* by far part: its latest */
    Share *sums[2];  /* by Side and part: with all parts of the other side */
} Ties;

typedef struct {
    const Redistribution *redistribution;
    Side near;
    Ties dimensions[2];
    Traffic *traffic;
} TrafficCount;

bool traffic_is_countable(const Redistribution *redistribution) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        redistribution_axes(redistribution, d, axes);
        int64_t shortest = redistribution->tile[d];
        for (Side side = SOURCE; side <= TARGET; side++) {
            shortest = axes[side].parts > 1 ? smaller(shortest, axes[side].block) : shortest;
        }
        if ((axes->extent - smaller(axes[SOURCE].first, axes[TARGET].first)) / shortest +
                axes->extent / redistribution->tile[d] >
            TRAFFIC_MOST_PIECES) {
            return false;
        }
    }
    return true;
}

/* NULL if memory ran out. */
static Tie *find_tie(Ties *ties, int near_part, int far_part) {
    const int64_t latest = ties->tie_of[far_part];
    if (latest >= ties->starts[near_part] && latest < ties->count &&
        ties->ties[latest].far_part == far_part) {
        return &ties->ties[latest];
    }
    if (ties->count == ties->capacity) {
        Tie *grown = realloc(ties->ties, sizeof(Tie) * (size_t)(2 * ties->capacity));
        if (!grown) {
            return NULL;
        }
        ties->ties = grown;
        ties->capacity = 2 * ties->capacity;
    }
    ties->tie_of[far_part] = ties->count;
    ties->ties[ties->count] = (Tie){far_part, .last_round = -1};
    return &ties->ties[ties->count++];
}

/* Walks through one of a near part's classes, in pieces that lie in one block of either axis and
 * in one window. */
static bool tie_class(TrafficCount *tally, int d, int near_part, int class) {
    const Redistribution *redistribution = tally->redistribution;
    const Side near = tally->near;
    const Side cut = redistribution->cut[d];
    Axis axes[2];
    redistribution_axes(redistribution, d, axes);
    int parts[2];
    parts[near] = class;
    for (int64_t index = 0;;) {
        const Range block = axis_block_from(&axes[near], class, index);
        index = larger(index, block.begin);
        if (index >= axes->extent) {
            return true;
        }
        parts[!near] = axis_owner(&axes[!near], index);
        const int64_t local = axis_count_below(&axes[cut], parts[cut], index);
        const int64_t end =
            smaller(smaller(block.end, axis_block_from(&axes[!near], parts[!near], index).end),
                    smaller(index + redistribution->tile[d] - local % redistribution->tile[d],
                            axes->extent));
        Tie *tie = find_tie(&tally->dimensions[d], near_part, parts[!near]);
        if (!tie) {
            return false;
        }
        const int64_t round = local / redistribution->tile[d] * axes[near].parts + class;
        tie->share.indices += (double)(end - index);
        tie->share.rounds += tie->last_round != round;
        tie->last_round = round;
        index = end;
    }
}

/* A rank's classes lie as far apart as there are layers. */
static int near_parts(const TrafficCount *tally, int d) {
    const Distribution *near = &tally->redistribution->sides[tally->near];
    const Dimension *dimension = &near->dimensions[d];
    return dimension->dealing == ROTATING ? distribution_side(near, LAYERS) : dimension->axis.parts;
}

static int compare_ties(const void *a, const void *b) {
    return ((const Tie *)a)->far_part - ((const Tie *)b)->far_part;
}

static void add_share(Share *sum, Share share) {
    sum->indices += share.indices;
    sum->rounds += share.rounds;
}

static void close_part(Ties *ties, Side near, int part) {
    ties->starts[part + 1] = ties->count;
    for (int64_t i = ties->starts[part]; i < ties->count; i++) {
        add_share(&ties->sums[near][part], ties->ties[i].share);
        add_share(&ties->sums[!near][ties->ties[i].far_part], ties->ties[i].share);
    }
    qsort(ties->ties + ties->starts[part], (size_t)(ties->count - ties->starts[part]), sizeof(Tie),
          compare_ties);
}

/* Free them whether or not that worked. */
static bool allocate_ties(Ties *ties, Side near, int near_count, int far_count) {
    ties->capacity = near_count;
    ties->ties = calloc((size_t)near_count, sizeof(Tie));
    ties->starts = calloc((size_t)near_count + 1, sizeof *ties->starts);
    ties->tie_of = calloc((size_t)far_count, sizeof *ties->tie_of);
    ties->sums[SOURCE] = calloc((size_t)(near == SOURCE ? near_count : far_count), sizeof(Share));
    ties->sums[TARGET] = calloc((size_t)(near == TARGET ? near_count : far_count), sizeof(Share));
    return ties->ties && ties->starts && ties->tie_of && ties->sums[SOURCE] && ties->sums[TARGET];
}

static bool tie_dimension(TrafficCount *tally, int d) {
    Axis axes[2];
    redistribution_axes(tally->redistribution, d, axes);
    const Side near = tally->near;
    const int parts = near_parts(tally, d);
    Ties *ties = &tally->dimensions[d];
    if (!allocate_ties(ties, near, parts, axes[!near].parts)) {
        return false;
    }
    for (int part = 0; part < parts; part++) {
        for (int class = part; class < axes[near].parts; class += parts) {
            if (!tie_class(tally, d, part, class)) {
                return false;
            }
        }
        close_part(ties, near, part);
    }
    return true;
}

static void count(const TrafficCount *tally, Side side, int rank, const Share shares[2],
                  double times) {
    Traffic *traffic = &tally->traffic[rank];
    const double elements = times * shares[ROWS].indices * shares[COLUMNS].indices;
    if (side == SOURCE) {
        traffic->sent += elements;
        traffic->messages += times * shares[ROWS].rounds * shares[COLUMNS].rounds;
    } else {
        traffic->received += elements;
    }
}

static int part_at(const TrafficCount *tally, Side side, int d, const int coordinates[DIRECTIONS]) {
    return dimension_part(&tally->redistribution->sides[side].dimensions[d], coordinates);
}

static void count_with_all(const TrafficCount *tally, Side side, int rank,
                           const int coordinates[DIRECTIONS], double times) {
    Share shares[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        shares[d] = tally->dimensions[d].sums[side][part_at(tally, side, d, coordinates)];
    }
    count(tally, side, rank, shares, times);
}

static void take_off_own(const TrafficCount *tally, int rank, const int coordinates[DIRECTIONS],
                         double repeats) {
    const Side far = !tally->near;
    int far_coordinates[DIRECTIONS];
    if (!distribution_coordinates(&tally->redistribution->sides[far], rank, far_coordinates)) {
        return;
    }
    Share shares[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Ties *ties = &tally->dimensions[d];
        const int64_t *start = &ties->starts[part_at(tally, tally->near, d, coordinates)];
        const Tie *tie =
            bsearch(&(Tie){.far_part = part_at(tally, far, d, far_coordinates)},
                    ties->ties + *start, (size_t)(start[1] - *start), sizeof(Tie), compare_ties);
        shares[d] = tie ? tie->share : (Share){0};
    }
    count(tally, SOURCE, rank, shares, -repeats);
    count(tally, TARGET, rank, shares, -repeats);
}

/* The copies of a replicated source serve different receivers, so each receiver tells its own. */
static void count_servers(const TrafficCount *tally, int rank, const int coordinates[DIRECTIONS],
                          double repeats) {
    const Distribution *source = &tally->redistribution->sides[SOURCE];
    const Tie *firsts[2];
    const Tie *ends[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Ties *ties = &tally->dimensions[d];
        firsts[d] = ties->ties + ties->starts[part_at(tally, TARGET, d, coordinates)];
        ends[d] = ties->ties + ties->starts[part_at(tally, TARGET, d, coordinates) + 1];
    }
    int server[DIRECTIONS];
    redistribution_server(tally->redistribution, rank, server);
    for (const Tie *rows = firsts[ROWS]; rows < ends[ROWS]; rows++) {
        for (const Tie *columns = firsts[COLUMNS]; columns < ends[COLUMNS]; columns++) {
            for (int d = ROWS; d <= COLUMNS; d++) {
                if (source->dimensions[d].dealing != REPLICATED) {
                    server[source->dimensions[d].dealing] = (d == ROWS ? rows : columns)->far_part;
                }
            }
            count(tally, SOURCE, grid_rank(source->grid, server),
                  (Share[]){rows->share, columns->share}, repeats);
        }
    }
}

static void count_ranks(const TrafficCount *tally, const double *repeats, int ranks) {
    const Redistribution *redistribution = tally->redistribution;
    const Side near = tally->near;
    const int far_copies = distribution_copies(&redistribution->sides[!near]);
    const bool has_servers = near == TARGET && far_copies > 1;
    double all_repeats = repeats ? 0 : distribution_copies(&redistribution->sides[near]);
    for (int part = 0; repeats && part < redistribution->mask.axis.parts; part++) {
        all_repeats += repeats[part];
    }
    for (int rank = 0; rank < ranks; rank++) {
        int coordinates[DIRECTIONS];
        if (!has_servers &&
            distribution_coordinates(&redistribution->sides[!near], rank, coordinates)) {
            count_with_all(tally, !near, rank, coordinates, all_repeats);
        }
        if (distribution_coordinates(&redistribution->sides[near], rank, coordinates)) {
            const double own_repeats =
                repeats ? repeats[coordinates[redistribution->mask.dealing]] : 1;
            count_with_all(tally, near, rank, coordinates,
                           own_repeats * (has_servers ? 1 : far_copies));
            take_off_own(tally, rank, coordinates, own_repeats);
            if (has_servers) {
                count_servers(tally, rank, coordinates, own_repeats);
            }
        }
    }
}

bool traffic_count(const Redistribution *redistribution, const double *repeats, int ranks,
                   Traffic *traffic) {
    TrafficCount tally = {redistribution, repeats ? redistribution->masked : TARGET,
                          .traffic = traffic};
    const bool is_complete = tie_dimension(&tally, ROWS) && tie_dimension(&tally, COLUMNS);
    if (is_complete) {
        count_ranks(&tally, repeats, ranks);
    }
    for (Ties *ties = tally.dimensions; ties <= &tally.dimensions[COLUMNS]; ties++) {
        free(ties->ties);
        free(ties->starts);
        free(ties->tie_of);
        free(ties->sums[SOURCE]);
        free(ties->sums[TARGET]);
    }
    return is_complete;
}
