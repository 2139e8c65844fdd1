#include "layout/route.h"

#include "base/integers.h"

bool parcel_same_content(const Parcel *a, const Parcel *b) {
    return a->overlaps[ROWS].parts[TARGET] == b->overlaps[ROWS].parts[TARGET] &&
           a->overlaps[COLUMNS].parts[TARGET] == b->overlaps[COLUMNS].parts[TARGET];
}

void route_axes(const Route *route, int dimension, Axis axes[2]) {
    axes[SOURCE] = route->sides[SOURCE].dimensions[dimension].axis;
    axes[TARGET] = route->sides[TARGET].dimensions[dimension].axis;
}

/* False if the rank has no part in this leg. */
static bool find_parts(const Route *route, const Leg *leg, Side side, int rank, int parts[2]) {
    const Distribution *distribution = &route->sides[side];
    int position[2];
    if (!grid_position(distribution->grid, rank, position)) {
        return false;
    }
    const Dimension *gate = &route->gate;
    if (side == route->gated && gate->axis.parts > 0 &&
        axis_count(&gate->axis, dimension_part(gate, position, 0)) <= leg->gate_threshold) {
        return false;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        parts[d] = dimension_part(&distribution->dimensions[d], position, leg->turn);
    }
    return true;
}

/* Of the copies of a replicated source, a receiver takes the one in its own grid row or column,
 * which is its own if it has one. Ranks outside the grid spread over the copies. */
static bool serves(const Route *route, int sender, int receiver) {
    const Distribution *source = &route->sides[SOURCE];
    if (route->sums || distribution_copies(source) == 1) {
        return true;
    }
    int from[2];
    int wanted[2];
    grid_position(source->grid, sender, from);
    if (!grid_position(source->grid, receiver, wanted)) {
        wanted[ROWS] = receiver % source->grid->shape[ROWS];
        wanted[COLUMNS] = receiver / source->grid->shape[ROWS] % source->grid->shape[COLUMNS];
    }
    return (distribution_divides(source, ROWS) || from[ROWS] == wanted[ROWS]) &&
           (distribution_divides(source, COLUMNS) || from[COLUMNS] == wanted[COLUMNS]);
}

static Overlap leg_overlap(const Route *route, const Leg *leg, int dimension, const int parts[2]) {
    Axis axes[2];
    route_axes(route, dimension, axes);
    const Side cut = route->cut[dimension];
    const Range window =
        axis_window(&axes[cut], parts[cut], route->tile[dimension], leg->windows[dimension]);
    return overlap_make(axes, parts[SOURCE], parts[TARGET], window);
}

/* The overlap of one part with each part of the other side. False if all are empty. */
static bool tabulate(const Route *route, const Leg *leg, int dimension, Side side, int own_part,
                     Overlap *table) {
    bool any = false;
    int parts[2];
    parts[side] = own_part;
    for (int part = 0; part < route->sides[!side].dimensions[dimension].axis.parts; part++) {
        parts[!side] = part;
        table[part] = leg_overlap(route, leg, dimension, parts);
        any = any || table[part].count > 0;
    }
    return any;
}

static int peer_at(const Route *route, Side side, int rank, int ranks, int place) {
    if (side == SOURCE) {
        return (rank + 1 + place) % ranks;
    }
    return route->sums ? place : (rank - place + ranks) % ranks;
}

int route_parcels(const Route *route, const Leg *leg, Side side, int rank, int ranks,
                  Parcel *parcels, Overlap *scratch) {
    Overlap *rows = scratch;
    Overlap *columns = scratch + ranks;
    int parts[2];
    if (!find_parts(route, leg, side, rank, parts) ||
        !tabulate(route, leg, ROWS, side, parts[ROWS], rows) ||
        !tabulate(route, leg, COLUMNS, side, parts[COLUMNS], columns)) {
        return 0;
    }
    int count = 0;
    for (int place = 0; place < ranks; place++) {
        const int peer = peer_at(route, side, rank, ranks, place);
        if (find_parts(route, leg, !side, peer, parts) && rows[parts[ROWS]].count > 0 &&
            columns[parts[COLUMNS]].count > 0 &&
            (side == SOURCE ? serves(route, rank, peer) : serves(route, peer, rank))) {
            parcels[count++] = (Parcel){peer, {rows[parts[ROWS]], columns[parts[COLUMNS]]}};
        }
    }
    return count;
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

int64_t route_most_elements(const Route *route, Side side) {
    int64_t most = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Distribution *cutter = &route->sides[route->cut[d]];
        const Dimension *cut = &cutter->dimensions[d];
        if (route->cut[d] == side) {
            most = saturating_product(most, route->tile[d]);
            continue;
        }
        /* Ranks that share a part of the other dimension are at neighbouring turns of this one. */
        const int sharers =
            cut->dealing == IN_TURNS ? distribution_copies(cutter) : cut->axis.parts;
        const int active = (int)smaller(sharers, cut->axis.parts);
        const Axis *axis = &route->sides[side].dimensions[d].axis;
        most = saturating_product(most,
                                  axis_most_in_windows(axis, &cut->axis, route->tile[d], active));
        if (route->sums) {
            most = saturating_product(most, divide_up(sharers, cut->axis.parts));
        }
    }
    return most;
}
