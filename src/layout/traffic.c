/* A message is the product of two overlaps, and a round of two windows. So what two ranks trade in
 * all rounds is the product of what their parts share along each dimension, and what a rank trades
 * with all ranks is the product of two sums. Its messages to itself are then taken off. */
#include "layout/traffic.h"

#include "base/integers.h"

#include <math.h>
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
    const double *repeats;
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

static void add_traffic(const TrafficCount *tally, Side side, int rank, const Share shares[2],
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
    add_traffic(tally, side, rank, shares, times);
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
    add_traffic(tally, SOURCE, rank, shares, -repeats);
    add_traffic(tally, TARGET, rank, shares, -repeats);
}

typedef struct {
    const Tie *begin, *end;
} TieRange;

static TieRange ties_at(const TrafficCount *tally, int d, const int coordinates[DIRECTIONS]) {
    const Ties *ties = &tally->dimensions[d];
    const int64_t *start = &ties->starts[part_at(tally, TARGET, d, coordinates)];
    return (TieRange){ties->ties + start[0], ties->ties + start[1]};
}

/* The rank that holds two ties' far parts. `position` says which, if there are copies. */
static int owner_of(const TrafficCount *tally, const Tie *row, const Tie *column,
                    int position[DIRECTIONS]) {
    const Distribution *source = &tally->redistribution->sides[SOURCE];
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (source->dimensions[d].dealing != REPLICATED) {
            position[source->dimensions[d].dealing] = (d == ROWS ? row : column)->far_part;
        }
    }
    return grid_rank(source->grid, position);
}

/* The copies of a replicated source serve different receivers, so each receiver tells its own. */
static void count_servers(const TrafficCount *tally, int rank, const int coordinates[DIRECTIONS],
                          double repeats) {
    const TieRange rows = ties_at(tally, ROWS, coordinates);
    const TieRange columns = ties_at(tally, COLUMNS, coordinates);
    int server[DIRECTIONS];
    redistribution_server(tally->redistribution, rank, server);
    for (const Tie *row = rows.begin; row < rows.end; row++) {
        for (const Tie *column = columns.begin; column < columns.end; column++) {
            add_traffic(tally, SOURCE, owner_of(tally, row, column, server),
                        (Share[]){row->share, column->share}, repeats);
        }
    }
}

/* The first hop of a broadcast is its sender's, and the others are not. */
static void move_to_heads(const TrafficCount *tally, const Broadcast *broadcast,
                          const Share shares[2], double times) {
    int relayed = 0;
    for (int stop = 0; stop < broadcast->stops; stop++) {
        const int count = broadcast_relay_count(broadcast, stop);
        add_traffic(tally, SOURCE, broadcast_head(broadcast, stop), shares, times * count);
        relayed += count;
    }
    add_traffic(tally, SOURCE, broadcast->sender, shares, -times * relayed);
}

static void count_relays_to(const TrafficCount *tally, const Audience *audience,
                            const int coordinates[DIRECTIONS], double times) {
    const Redistribution *redistribution = tally->redistribution;
    const TieRange rows = ties_at(tally, ROWS, coordinates);
    const TieRange columns = ties_at(tally, COLUMNS, coordinates);
    int owner[DIRECTIONS] = {0};
    for (const Tie *row = rows.begin; row < rows.end; row++) {
        for (const Tie *column = columns.begin; column < columns.end; column++) {
            const Broadcast broadcast = broadcast_from(owner_of(tally, row, column, owner),
                                                       audience, redistribution->spread);
            move_to_heads(tally, &broadcast, (Share[]){row->share, column->share}, times);
        }
    }
}

static double repeats_of(const TrafficCount *tally, int rank) {
    int coordinates[DIRECTIONS];
    distribution_coordinates(&tally->redistribution->sides[tally->near], rank, coordinates);
    return tally->repeats ? tally->repeats[coordinates[tally->redistribution->mask.dealing]] : 1;
}

/* Ranks with equal parts at one shift have them at all. Those with the fewest repeats drop out of
 * the audience first. */
static void count_relays(const TrafficCount *tally, Audience *audience, int rank,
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
                                       TARGET, parts, audience->ranks);
    for (double done = 0; count > 0;) {
        double fewest = INFINITY;
        for (int i = 0; i < count; i++) {
            is_counted[audience->ranks[i]] = true;
            fewest = fmin(fewest, repeats_of(tally, audience->ranks[i]));
        }
        audience_sort(audience, count);
        count_relays_to(tally, audience, coordinates, fewest - done);
        done = fewest;
        count = 0;
        for (int i = 0; i < audience->count; i++) {
            audience->ranks[count] = audience->ranks[i];
            count += repeats_of(tally, audience->ranks[i]) > done;
        }
    }
}

static bool count_all_relays(const TrafficCount *tally, int ranks, Nodes nodes) {
    int *lists = calloc(3 * ((size_t)ranks + 1), sizeof(int));
    for (int rank = 0; lists && rank < ranks; rank++) {
        Audience audience = {nodes, .ranks = lists, .starts = lists + ranks + 1};
        count_relays(tally, &audience, rank, (bool *)(lists + 2 * (ranks + 1L)));
    }
    free(lists);
    return lists;
}

static void count_ranks(const TrafficCount *tally, int ranks) {
    const double *repeats = tally->repeats;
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
            const double own_repeats = repeats_of(tally, rank);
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
                   Nodes nodes, Traffic *traffic) {
    TrafficCount tally = {redistribution, repeats ? redistribution->masked : TARGET,
                          .repeats = repeats, .traffic = traffic};
    bool is_complete = tie_dimension(&tally, ROWS) && tie_dimension(&tally, COLUMNS);
    if (is_complete) {
        count_ranks(&tally, ranks);
        is_complete =
            redistribution->spread == TO_EACH_RANK || count_all_relays(&tally, ranks, nodes);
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
