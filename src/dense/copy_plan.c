#include "dense/copy_plan.h"

#include "base/element.h"
#include "dense/tile.h"

Route copy_route(const CopyProblem *problem, const CopyPlan *plan) {
    return (Route){
        .sides = {problem->source,
                  problem->transpose ? distribution_transposed(&problem->target) : problem->target},
        .cut = {plan->cut[ROWS], plan->cut[COLUMNS]},
        .tile = {plan->tile[ROWS], plan->tile[COLUMNS]},
    };
}

Leg copy_leg(const CopyPlan *plan, int64_t number) {
    return (Leg){.windows = {number % plan->windows[ROWS], number / plan->windows[ROWS]}};
}

/* A window of the side with the longer cycle meets all parts of the other evenly. The other way
 * round, one rank with a huge block would serve everyone while the rest wait their turn. */
static Side side_to_cut(const Axis axes[2]) {
    if (axes[SOURCE].parts == 1 || axes[TARGET].parts == 1) {
        return axes[SOURCE].parts == 1 ? TARGET : SOURCE;
    }
    return axis_cycle(&axes[SOURCE]) > axis_cycle(&axes[TARGET]) ? SOURCE : TARGET;
}

/* Roughly what a rank sends to one partner in a leg, along one dimension. */
static int64_t parcel_extent(const Route *route, int d) {
    Axis axes[2];
    route_axes(route, d, axes);
    const Side cut = route->cut[d];
    return axis_refines(&axes[cut], &axes[!cut]) ? route->tile[d]
                                                 : divide_up(route->tile[d], axes[!cut].parts);
}

/* Columns stay whole as long as they can, since long runs are the fastest. A transpose has runs in
 * both directions, and so wants squares. -1 if neither dimension can shrink. */
static int dimension_to_halve(const Route *route, bool transpose) {
    const bool rows_can = tile_halved(route->tile[ROWS]) < route->tile[ROWS];
    const bool columns_can = tile_halved(route->tile[COLUMNS]) < route->tile[COLUMNS];
    if (!rows_can || !columns_can) {
        return rows_can ? ROWS : columns_can ? COLUMNS : -1;
    }
    return transpose && parcel_extent(route, ROWS) > parcel_extent(route, COLUMNS) ? ROWS : COLUMNS;
}

weft_status copy_plan(const CopyProblem *problem, const Machine *machine, CopyPlan *plan) {
    *plan = (CopyPlan){0};
    Route route = copy_route(problem, plan);
    int64_t extents[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        route_axes(&route, d, axes);
        plan->cut[d] = side_to_cut(axes);
        plan->tile[d] = extents[d] = axis_largest_count(&axes[plan->cut[d]]);
    }
    const bool is_local = distribution_covers(&route.sides[SOURCE], &route.sides[TARGET]);
    for (;;) {
        route = copy_route(problem, plan);
        plan->windows[ROWS] = divide_up(extents[ROWS], plan->tile[ROWS]);
        plan->windows[COLUMNS] = divide_up(extents[COLUMNS], plan->tile[COLUMNS]);
        plan->boxes = boxes_for(&route, problem->type, copy_legs(plan), is_local, 0);
        const int64_t resident =
            boxes_bytes(&plan->boxes) + boxes_visited_bytes(&plan->boxes, machine);
        const bool fits = resident <= machine_buffer_limit(machine);
        const int64_t chunk =
            saturating_product(parcel_extent(&route, ROWS) * elements[problem->type].bytes,
                               parcel_extent(&route, COLUMNS));
        const int d = dimension_to_halve(&route, problem->transpose);
        if (fits && (is_local || chunk <= COPY_CHUNK_BYTES || d < 0)) {
            return WEFT_OK;
        }
        if (d < 0) {
            return machine_refuse(machine, resident);
        }
        plan->tile[d] = tile_halved(plan->tile[d]);
    }
}
