/* A parcel is the product of two overlaps, and a leg of two windows. So what two ranks trade in all
 * legs is the product of what their parts share along each dimension. The census lists that for
 * each part of one side, the near one, and then goes through the near ranks. */
#include "layout/census.h"

#include "base/integers.h"

#include <stdlib.h>

/* What a near part shares with one far part, in all its turns. */
typedef struct {
    int far_part;
    int64_t indices;
    int64_t legs; /* the windows and turns in which there are some */
    int64_t last_leg;
} Tie;

/* The ties of near part p are those from starts[p] up to starts[p + 1]. */
typedef struct {
    Tie *ties;
    int64_t count, capacity;
    int64_t *starts;
    int64_t *tie_of; /* by far part: its latest */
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
        Tie *grown = realloc(ties->ties, sizeof(Tie) * (size_t)(2 * ties->capacity + 1));
        if (!grown) {
            return NULL;
        }
        ties->ties = grown;
        ties->capacity = 2 * ties->capacity + 1;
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
        tie->indices += end - index;
        tie->legs += tie->last_leg != leg;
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

static bool tie_dimension(Census *census, int d) {
    Axis axes[2];
    route_axes(census->route, d, axes);
    const int parts = near_parts(census, d);
    Ties *ties = &census->dimensions[d];
    ties->starts = calloc((size_t)parts + 1, sizeof *ties->starts);
    ties->tie_of = calloc((size_t)axes[!census->near].parts, sizeof *ties->tie_of);
    bool is_complete = ties->starts && ties->tie_of;
    for (int part = 0; is_complete && part < parts; part++) {
        for (int class = part; is_complete && class < axes[census->near].parts; class += parts) {
            is_complete = tie_class(census, d, part, class);
        }
        ties->starts[part + 1] = ties->count;
    }
    return is_complete;
}

/* The far seats, from `first` up to `end`, that trade with a near rank for one pair of parts. Every
 * copy of a target receives, but one copy of a source sends. */
typedef struct {
    int first[DIRECTIONS], end[2];
} Partners;

static Partners find_copies(const Census *census, int rank) {
    const Grid *grid = census->route->sides[!census->near].grid;
    Partners partners = {.end = {grid->shape[ROWS], grid->shape[COLUMNS]}};
    if (census->near == TARGET) {
        route_server(census->route, rank, partners.first);
        partners.end[ROWS] = partners.first[ROWS] + 1;
        partners.end[COLUMNS] = partners.first[COLUMNS] + 1;
    }
    return partners;
}

static void narrow(Partners *partners, const Dimension *dimension, int part) {
    if (dimension->dealing != REPLICATED) {
        partners->first[dimension->dealing] = part;
        partners->end[dimension->dealing] = part + 1;
    }
}

static void count_trade(const Census *census, int rank, const Partners *partners, double elements,
                        double messages) {
    const Grid *grid = census->route->sides[!census->near].grid;
    for (int row = partners->first[ROWS]; row < partners->end[ROWS]; row++) {
        for (int column = partners->first[COLUMNS]; column < partners->end[COLUMNS]; column++) {
            const int peer = grid_rank(grid, (int[]){row, column});
            if (peer != rank) {
                Traffic *sender = &census->traffic[census->near == SOURCE ? rank : peer];
                sender->sent += elements;
                sender->messages += messages;
                census->traffic[census->near == SOURCE ? peer : rank].received += elements;
            }
        }
    }
}

static void count_rank(const Census *census, int rank, const int seat[DIRECTIONS], double rounds) {
    const Dimension *near = census->route->sides[census->near].dimensions;
    const Dimension *far = census->route->sides[!census->near].dimensions;
    const Tie *firsts[2];
    const Tie *ends[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Ties *ties = &census->dimensions[d];
        const int part = dimension_part(&near[d], seat, 0);
        firsts[d] = ties->ties + ties->starts[part];
        ends[d] = ties->ties + ties->starts[part + 1];
    }
    Partners partners = find_copies(census, rank);
    for (const Tie *rows = firsts[ROWS]; rows < ends[ROWS]; rows++) {
        narrow(&partners, &far[ROWS], rows->far_part);
        for (const Tie *columns = firsts[COLUMNS]; columns < ends[COLUMNS]; columns++) {
            narrow(&partners, &far[COLUMNS], columns->far_part);
            count_trade(census, rank, &partners,
                        rounds * (double)rows->indices * (double)columns->indices,
                        rounds * (double)rows->legs * (double)columns->legs);
        }
    }
}

bool census_take(const Route *route, const double *rounds, Traffic *traffic) {
    Census census = {route, rounds ? route->gated : TARGET, .traffic = traffic};
    const bool is_complete = tie_dimension(&census, ROWS) && tie_dimension(&census, COLUMNS);
    const Distribution *near = &route->sides[census.near];
    for (int cell = 0; is_complete && cell < grid_size(near->grid); cell++) {
        const int rank = near->grid->ranks ? near->grid->ranks[cell] : cell;
        int seat[DIRECTIONS];
        distribution_seat(near, rank, seat);
        count_rank(&census, rank, seat, rounds ? rounds[seat[route->gate.dealing]] : 1);
    }
    for (Ties *ties = census.dimensions; ties <= &census.dimensions[COLUMNS]; ties++) {
        free(ties->ties);
        free(ties->starts);
        free(ties->tie_of);
    }
    return is_complete;
}
