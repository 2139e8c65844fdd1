/* A parcel is the product of two overlaps, and a leg of two windows. So what two ranks trade in all
 * legs is the product of what their parts share along each dimension, and what a rank trades with
 * all ranks is the product of two sums. Its parcels to itself are then taken off. */
#include "layout/census.h"

#include "base/integers.h"

#include <stdlib.h>

/* What some parts share along a dimension, in all their turns. */
typedef struct {
    double indices;
    double legs; /* the windows and turns in which they share any */
} Share;

/* The near side is that of the panels, or else the target. The far one is a stored matrix. */
typedef struct {
    int far_part;
    int64_t last_leg;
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
    const Route *route;
    Side near;
    Ties dimensions[2];
    Traffic *traffic;
} Census;

bool census_is_feasible(const Route *route) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        route_axes(route, d, axes);
        int64_t shortest = route->tile[d];
        for (Side side = SOURCE; side <= TARGET; side++) {
            shortest = axes[side].parts > 1 ? smaller(shortest, axes[side].block) : shortest;
        }
        if ((axes->extent - smaller(axes[SOURCE].first, axes[TARGET].first)) / shortest +
                axes->extent / route->tile[d] >
            CENSUS_MOST_PIECES) {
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
    ties->ties[ties->count] = (Tie){far_part, .last_leg = -1};
    return &ties->ties[ties->count++];
}

/* Walks through one of a near part's classes, in pieces that lie in one block of either axis and
 * in one window. */
static bool tie_class(Census *census, int d, int near_part, int class) {
    const Route *route = census->route;
    const Side near = census->near;
    const Side cut = route->cut[d];
    Axis axes[2];
    route_axes(route, d, axes);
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
                    smaller(index + route->tile[d] - local % route->tile[d], axes->extent));
        Tie *tie = find_tie(&census->dimensions[d], near_part, parts[!near]);
        if (!tie) {
            return false;
        }
        const int64_t leg = local / route->tile[d] * axes[near].parts + class;
        tie->share.indices += (double)(end - index);
        tie->share.legs += tie->last_leg != leg;
        tie->last_leg = leg;
        index = end;
    }
}

/* A rank's classes lie as far apart as there are layers. */
static int near_parts(const Census *census, int d) {
    const Distribution *near = &census->route->sides[census->near];
    const Dimension *dimension = &near->dimensions[d];
    return dimension->dealing == IN_TURNS ? distribution_side(near, LAYERS) : dimension->axis.parts;
}

static int compare_ties(const void *a, const void *b) {
    return ((const Tie *)a)->far_part - ((const Tie *)b)->far_part;
}

static void add_share(Share *sum, Share share) {
    sum->indices += share.indices;
    sum->legs += share.legs;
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

static bool tie_dimension(Census *census, int d) {
    Axis axes[2];
    route_axes(census->route, d, axes);
    const Side near = census->near;
    const int parts = near_parts(census, d);
    Ties *ties = &census->dimensions[d];
    if (!allocate_ties(ties, near, parts, axes[!near].parts)) {
        return false;
    }
    for (int part = 0; part < parts; part++) {
        for (int class = part; class < axes[near].parts; class += parts) {
            if (!tie_class(census, d, part, class)) {
                return false;
            }
        }
        close_part(ties, near, part);
    }
    return true;
}

static void count(const Census *census, Side side, int rank, const Share shares[2], double times) {
    Traffic *traffic = &census->traffic[rank];
    const double elements = times * shares[ROWS].indices * shares[COLUMNS].indices;
    if (side == SOURCE) {
        traffic->sent += elements;
        traffic->messages += times * shares[ROWS].legs * shares[COLUMNS].legs;
    } else {
        traffic->received += elements;
    }
}

static int part_at(const Census *census, Side side, int d, const int seat[DIRECTIONS]) {
    return dimension_part(&census->route->sides[side].dimensions[d], seat);
}

static void count_with_all(const Census *census, Side side, int rank, const int seat[DIRECTIONS],
                           double times) {
    Share shares[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        shares[d] = census->dimensions[d].sums[side][part_at(census, side, d, seat)];
    }
    count(census, side, rank, shares, times);
}

static void take_off_own(const Census *census, int rank, const int seat[DIRECTIONS],
                         double rounds) {
    const Side far = !census->near;
    int far_seat[DIRECTIONS];
    if (!distribution_seat(&census->route->sides[far], rank, far_seat)) {
        return;
    }
    Share shares[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Ties *ties = &census->dimensions[d];
        const int64_t *start = &ties->starts[part_at(census, census->near, d, seat)];
        const Tie *tie =
            bsearch(&(Tie){.far_part = part_at(census, far, d, far_seat)}, ties->ties + *start,
                    (size_t)(start[1] - *start), sizeof(Tie), compare_ties);
        shares[d] = tie ? tie->share : (Share){0};
    }
    count(census, SOURCE, rank, shares, -rounds);
    count(census, TARGET, rank, shares, -rounds);
}

/* The copies of a replicated source serve different receivers, so each receiver tells its own. */
static void count_servers(const Census *census, int rank, const int seat[DIRECTIONS],
                          double rounds) {
    const Distribution *source = &census->route->sides[SOURCE];
    const Tie *firsts[2];
    const Tie *ends[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Ties *ties = &census->dimensions[d];
        firsts[d] = ties->ties + ties->starts[part_at(census, TARGET, d, seat)];
        ends[d] = ties->ties + ties->starts[part_at(census, TARGET, d, seat) + 1];
    }
    int server[DIRECTIONS];
    route_server(census->route, rank, server);
    for (const Tie *rows = firsts[ROWS]; rows < ends[ROWS]; rows++) {
        for (const Tie *columns = firsts[COLUMNS]; columns < ends[COLUMNS]; columns++) {
            for (int d = ROWS; d <= COLUMNS; d++) {
                if (source->dimensions[d].dealing != REPLICATED) {
                    server[source->dimensions[d].dealing] = (d == ROWS ? rows : columns)->far_part;
                }
            }
            count(census, SOURCE, grid_rank(source->grid, server),
                  (Share[]){rows->share, columns->share}, rounds);
        }
    }
}

static void count_ranks(const Census *census, const double *rounds, int ranks) {
    const Route *route = census->route;
    const Side near = census->near;
    const int far_copies = distribution_copies(&route->sides[!near]);
    const bool has_servers = near == TARGET && far_copies > 1;
    double all_rounds = rounds ? 0 : distribution_copies(&route->sides[near]);
    for (int part = 0; rounds && part < route->gate.axis.parts; part++) {
        all_rounds += rounds[part];
    }
    for (int rank = 0; rank < ranks; rank++) {
        int seat[DIRECTIONS];
        if (!has_servers && distribution_seat(&route->sides[!near], rank, seat)) {
            count_with_all(census, !near, rank, seat, all_rounds);
        }
        if (distribution_seat(&route->sides[near], rank, seat)) {
            const double own_rounds = rounds ? rounds[seat[route->gate.dealing]] : 1;
            count_with_all(census, near, rank, seat, own_rounds * (has_servers ? 1 : far_copies));
            take_off_own(census, rank, seat, own_rounds);
            if (has_servers) {
                count_servers(census, rank, seat, own_rounds);
            }
        }
    }
}

bool census_take(const Route *route, const double *rounds, int ranks, Traffic *traffic) {
    Census census = {route, rounds ? route->gated : TARGET, .traffic = traffic};
    const bool is_complete = tie_dimension(&census, ROWS) && tie_dimension(&census, COLUMNS);
    if (is_complete) {
        count_ranks(&census, rounds, ranks);
    }
    for (Ties *ties = census.dimensions; ties <= &census.dimensions[COLUMNS]; ties++) {
        free(ties->ties);
        free(ties->starts);
        free(ties->tie_of);
        free(ties->sums[SOURCE]);
        free(ties->sums[TARGET]);
    }
    return is_complete;
}
