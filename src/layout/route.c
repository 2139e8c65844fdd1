#include "layout/route.h"

#include "base/integers.h"

#include <stdlib.h>

void route_axes(const Route *route, int dimension, Axis axes[2]) {
    axes[SOURCE] = route->sides[SOURCE].dimensions[dimension].axis;
    axes[TARGET] = route->sides[TARGET].dimensions[dimension].axis;
}

static bool passes_gate(const Route *route, const Leg *leg, Side side, const int seat[DIRECTIONS]) {
    const Dimension *gate = &route->gate;
    return side != route->gated || gate->axis.parts == 0 ||
           axis_count(&gate->axis, seat[gate->dealing]) > leg->gate_threshold;
}

/* False if the rank has no part in this leg. */
static bool find_parts(const Route *route, const Leg *leg, Side side, int rank, int parts[2]) {
    const Distribution *distribution = &route->sides[side];
    int seat[DIRECTIONS];
    if (!distribution_seat(distribution, rank, seat) || !passes_gate(route, leg, side, seat)) {
        return false;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        parts[d] = seat_part(&distribution->dimensions[d], seat,
                             distribution_side(distribution, LAYERS), leg->turn);
    }
    return true;
}

void route_server(const Route *route, int receiver, int seat[DIRECTIONS]) {
    const Distribution *source = &route->sides[SOURCE];
    if (!distribution_seat(source, receiver, seat)) {
        seat[ROWS] = receiver % source->grid->shape[ROWS];
        seat[COLUMNS] = receiver / source->grid->shape[ROWS] % source->grid->shape[COLUMNS];
    }
}

static Overlap leg_overlap(const Route *route, const Leg *leg, int dimension, const int parts[2]) {
    Axis axes[2];
    route_axes(route, dimension, axes);
    const Side cut = route->cut[dimension];
    const Range window =
        axis_window(&axes[cut], parts[cut], route->tile[dimension], leg->windows[dimension]);
    return overlap_make(axes, parts[SOURCE], parts[TARGET], window);
}

static int remainder_of(int64_t value, int divisor) {
    return (int)((value % divisor + divisor) % divisor);
}

/* Lists the overlaps of one part with the other side's parts, but for empty ones. */
static int list_overlaps(const Route *route, const Leg *leg, int dimension, Side side, int own_part,
                         Overlap *overlaps) {
    const Axis *own = &route->sides[side].dimensions[dimension].axis;
    const Axis *other = &route->sides[!side].dimensions[dimension].axis;
    /* Where one axis refines the other, only the parts of one class meet. */
    const int step = axis_refines(own, other)   ? other->parts
                     : axis_refines(other, own) ? own->parts
                                                : 1;
    int count = 0;
    int parts[2];
    parts[side] = own_part;
    parts[!side] = remainder_of((int64_t)own_part - own->source + other->source, step);
    for (; parts[!side] < other->parts; parts[!side] += step) {
        overlaps[count] = leg_overlap(route, leg, dimension, parts);
        count += overlaps[count].count > 0;
    }
    return count;
}

/* One rank's list of parcels, as it grows. */
typedef struct {
    const Route *route;
    const Leg *leg;
    Side side;
    int rank, ranks;
    bool has_servers; /* the source is replicated, and each receiver takes one copy */
    Parcel *parcels;
    int count;
} Listing;

static bool serves(const Route *route, int sender, int receiver) {
    const Distribution *source = &route->sides[SOURCE];
    int from[DIRECTIONS];
    int wanted[DIRECTIONS];
    distribution_seat(source, sender, from);
    route_server(route, receiver, wanted);
    return (distribution_divides(source, ROWS) || from[ROWS] == wanted[ROWS]) &&
           (distribution_divides(source, COLUMNS) || from[COLUMNS] == wanted[COLUMNS]);
}

static void add_parcel(Listing *listing, Parcel parcel, const int seat[DIRECTIONS]) {
    const Route *route = listing->route;
    const bool sends = listing->side == SOURCE;
    const int rank = listing->rank;
    const int peer = parcel.peer = distribution_rank(&route->sides[!listing->side], seat);
    if (passes_gate(route, listing->leg, !listing->side, seat) &&
        (!listing->has_servers || serves(route, sends ? rank : peer, sends ? peer : rank))) {
        const int order = sends ? peer - rank - 1 : route->sums ? peer : rank - peer;
        parcel.order = order < 0 ? order + listing->ranks : order;
        listing->parcels[listing->count++] = parcel;
    }
}

/* The seats that have a pair of parts: from `first` on in steps of `step`, in each direction. */
static void find_holders(const Distribution *distribution, const int parts[2], int turn,
                         int first[DIRECTIONS], int step[DIRECTIONS]) {
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        first[direction] = 0;
        step[direction] = 1;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *dimension = &distribution->dimensions[d];
        if (dimension->dealing == REPLICATED) {
            continue;
        }
        const int side = distribution_side(distribution, dimension->dealing);
        first[dimension->dealing] = parts[d] % side;
        step[dimension->dealing] = side;
        if (dimension->dealing == IN_TURNS) {
            const int free = !distribution->dimensions[!d].dealing;
            step[free] = dimension->axis.parts / side;
            first[free] = remainder_of((int64_t)parts[d] / side - parts[!d] - turn, step[free]);
        }
    }
}

static void add_holders(Listing *listing, const Overlap *rows, const Overlap *columns) {
    const Side far = !listing->side;
    const Distribution *peers = &listing->route->sides[far];
    const Parcel parcel = {.content = listing->count, .overlaps = {*rows, *columns}};
    int first[DIRECTIONS];
    int step[DIRECTIONS];
    find_holders(peers, (int[]){rows->parts[far], columns->parts[far]}, listing->leg->turn, first,
                 step);
    const int sides[] = {distribution_side(peers, ROWS), distribution_side(peers, COLUMNS),
                         distribution_side(peers, LAYERS)};
    for (int row = first[ROWS]; row < sides[ROWS]; row += step[ROWS]) {
        for (int column = first[COLUMNS]; column < sides[COLUMNS]; column += step[COLUMNS]) {
            for (int layer = first[LAYERS]; layer < sides[LAYERS]; layer += step[LAYERS]) {
                add_parcel(listing, parcel, (int[]){row, column, layer});
            }
        }
    }
}

static int compare_parcels(const void *a, const void *b) {
    return ((const Parcel *)a)->order - ((const Parcel *)b)->order;
}

int route_parcels(const Route *route, const Leg *leg, Side side, int rank, int ranks,
                  Parcel *parcels, Overlap *scratch) {
    int parts[2];
    if (!find_parts(route, leg, side, rank, parts)) {
        return 0;
    }
    Overlap *rows = scratch;
    Overlap *columns = scratch + ranks;
    const int row_count = list_overlaps(route, leg, ROWS, side, parts[ROWS], rows);
    const int column_count =
        row_count > 0 ? list_overlaps(route, leg, COLUMNS, side, parts[COLUMNS], columns) : 0;
    const bool has_servers = !route->sums && distribution_copies(&route->sides[SOURCE]) > 1;
    Listing listing = {route, leg, side, rank, ranks, has_servers, parcels, 0};
    for (int i = 0; i < row_count; i++) {
        for (int j = 0; j < column_count; j++) {
            add_holders(&listing, &rows[i], &columns[j]);
        }
    }
    qsort(parcels, (size_t)listing.count, sizeof *parcels, compare_parcels);
    return listing.count;
}

bool route_own_parcel(const Route *route, const Leg *leg, int rank, Parcel *parcel) {
    int from[2];
    int to[2];
    if (!find_parts(route, leg, SOURCE, rank, from) || !find_parts(route, leg, TARGET, rank, to)) {
        return false;
    }
    parcel->peer = rank;
    for (int d = ROWS; d <= COLUMNS; d++) {
        parcel->overlaps[d] = leg_overlap(route, leg, d, (int[]){from[d], to[d]});
    }
    return parcel_elements(parcel) > 0;
}

Crowd route_crowd(const Route *route, int dimension) {
    const Distribution *cutter = &route->sides[route->cut[dimension]];
    const Dimension *cut = &cutter->dimensions[dimension];
    if (cut->dealing == IN_TURNS) {
        /* Ranks that share a part of the other dimension are at neighbouring classes of this. */
        const int layers = distribution_side(cutter, LAYERS);
        const int classes = cut->axis.parts / layers;
        const int sharers = distribution_copies(cutter);
        return (Crowd){layers * (int)smaller(sharers, classes), (int)divide_up(sharers, classes)};
    }
    /* The copies count once, with the rows unless the columns go in turns. */
    const bool counts_copies = dimension == ROWS && cutter->dimensions[COLUMNS].dealing != IN_TURNS;
    return (Crowd){cut->axis.parts, counts_copies ? distribution_copies(cutter) : 1};
}

int64_t route_most_elements(const Route *route, Side side) {
    int64_t most = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (route->cut[d] == side) {
            most = saturating_product(most, route->tile[d]);
            continue;
        }
        Axis axes[2];
        route_axes(route, d, axes);
        const Crowd crowd = route_crowd(route, d);
        most = saturating_product(
            most, axis_most_in_windows(&axes[side], &axes[!side], route->tile[d], crowd.parts));
        most = saturating_product(most, route->sums ? crowd.ranks_each : 1);
    }
    return most;
}
