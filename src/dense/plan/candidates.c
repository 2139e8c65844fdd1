#include "dense/plan/candidates.h"

#include "base/integers.h"
#include "dense/plan/tuning.h"

#include <math.h>

/* A dimension of the product as one of its two operands stores it. */
typedef struct {
    const Distribution *operand;
    const Dimension *dimension;
} Holding;

static void find_holdings(const MultiplyProblem *problem, Index index, Holding holdings[2]) {
    int found = 0;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (operand_lacks(operand) != index) {
            const Distribution *stored = &problem->operands[operand];
            const int d = operand_index(problem, operand, ROWS) == index ? ROWS : COLUMNS;
            holdings[found++] = (Holding){stored, &stored->dimensions[d]};
        }
    }
}

/* `after` is less than `whole`. */
static int next_divisor(int whole, int after) {
    int divisor = after + 1;
    while (whole % divisor != 0) {
        divisor++;
    }
    return divisor;
}

/* The next way to write one side of the grid as three factors; after the last, the first. */
static bool next_factors(int side, int direction, Split *split) {
    int *m = &split->radices[M][direction];
    int *n = &split->radices[N][direction];
    const bool is_left = *m > 0 && *m < side;
    if (is_left && *m * *n < side) {
        *n = next_divisor(side / *m, *n);
    } else {
        *m = is_left ? next_divisor(side, *m) : 1;
        *n = 1;
    }
    split->radices[K][direction] = side / *m / *n;
    return is_left;
}

bool split_next(const Grid *grid, Split *split) {
    const bool is_start = split->radices[M][ROWS] == 0;
    /* The longer side changes least often, since its divisors take the longest to find. */
    const int fast = grid->shape[ROWS] < grid->shape[COLUMNS] ? ROWS : COLUMNS;
    return next_factors(grid->shape[fast], fast, split) ||
           next_factors(grid->shape[!fast], !fast, split) || is_start;
}

Operand candidate_host(const MultiplyProblem *problem) {
    Operand host = C;
    for (Operand input = A; input <= B; input++) {
        if (grid_size(problem->operands[input].grid) > grid_size(problem->operands[host].grid)) {
            host = input;
        }
    }
    return host;
}

static void take_whole_tiles(Schedule *schedule) {
    for (Index index = M; index < DIMENSIONS; index++) {
        schedule->tile[index] = axis_largest_count(&schedule->dimensions[index].axis);
    }
}

/* For a dimension that is not distributed as it is stored. One block for each rank would leave a
 * triangle to few ranks. */
static Axis distribute_evenly(const MultiplyProblem *problem, Index index, int64_t extent,
                              int parts) {
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (operand_lacks(operand) != index && problem_is_triangular(problem, operand)) {
            const int64_t block = divide_up(extent, (int64_t)parts * TRIANGLE_BLOCKS);
            return axis_make(extent, block, block, 0, parts);
        }
    }
    return axis_blocked(extent, parts);
}

/* Ranks that hold copies of the stationary operand divide it, so that no product is made twice. */
Schedule candidate_in_place(const MultiplyProblem *problem, Operand stationary) {
    Schedule schedule = {.stationary = stationary, .host = stationary, .classes = 1};
    const Distribution *staying = &problem->operands[stationary];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *stored = &staying->dimensions[d];
        const Index index = operand_index(problem, stationary, d);
        schedule.dimensions[index] =
            stored->mapping == REPLICATED
                ? (Dimension){distribute_evenly(problem, index, stored->axis.extent,
                                                staying->grid->shape[d]),
                              d}
                : *stored;
    }
    Holding holdings[2];
    find_holdings(problem, operand_lacks(stationary), holdings);
    schedule.dimensions[operand_lacks(stationary)] =
        (Dimension){axis_blocked(holdings->dimension->axis.extent, 1), ROTATING};
    take_whole_tiles(&schedule);
    return schedule;
}

/* Roughly what stays in place if a dimension is aligned with one operand's. */
static double worth(const Holding *holding, const Grid *host, const int radices[2]) {
    const Dimension *both = holding->operand->dimensions;
    if (holding->dimension->axis.parts == 1) {
        return 0;
    }
    const bool can_align = holding->operand->grid->signature == host->signature;
    const int radix = can_align ? radices[holding->dimension->mapping] : 1;
    return (double)both[ROWS].axis.extent * (double)both[COLUMNS].axis.extent * (radix - 0.5);
}

static const Dimension *find_model(const MultiplyProblem *problem, const Grid *host,
                                   const Split *split, Index index) {
    Holding holdings[2];
    find_holdings(problem, index, holdings);
    const int *radices = split->radices[index];
    return holdings[worth(&holdings[1], host, radices) > worth(&holdings[0], host, radices)]
        .dimension;
}

static int lead_of(const Dimension *model) {
    return model->mapping == BY_GRID_COLUMN ? COLUMNS : ROWS;
}

/* A higher digit joins more blocks into one, so it goes to a dimension that has them to spare or is
 * not aligned by it. The travelling one claims the lowest, which gives its classes single owners.
 */
static int digit_stride(const Split *split, const Dimension *const models[DIMENSIONS],
                        Index travelling, Index index, int direction) {
    double spare[DIMENSIONS];
    for (Index each = M; each < DIMENSIONS; each++) {
        const Axis *axis = &models[each]->axis;
        const int *radices = split->radices[each];
        const double blocks =
            (double)axis->extent / (double)axis->block / radices[ROWS] / radices[COLUMNS];
        spare[each] = lead_of(models[each]) != direction ? INFINITY
                      : each == travelling               ? 0
                                                         : blocks;
    }
    int stride = 1;
    for (Index other = M; other < DIMENSIONS; other++) {
        if (spare[other] < spare[index] || (spare[other] == spare[index] && other > index)) {
            stride *= split->radices[other][direction];
        }
    }
    return stride;
}

bool axis_is_balanced(const Axis *axis) {
    return (double)axis_largest_count(axis) <=
           (double)divide_up(axis->extent, axis->parts) * TOLERATED_IMBALANCE;
}

Schedule candidate_rearranged(const MultiplyProblem *problem, Operand stationary,
                              const Split *split) {
    Schedule schedule = {stationary, candidate_host(problem), true, .classes = 1};
    const Grid *grid = problem->operands[schedule.host].grid;
    const Dimension *models[DIMENSIONS];
    for (Index index = M; index < DIMENSIONS; index++) {
        models[index] = find_model(problem, grid, split, index);
    }
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        const Index index = direction == LAYERS ? operand_lacks(stationary)
                                                : operand_index(problem, stationary, direction);
        Coordinate *coordinate = &schedule.arrangement.coordinates[direction];
        for (int d = ROWS; d <= COLUMNS; d++) {
            coordinate->digits[d] =
                (Digit){digit_stride(split, models, operand_lacks(stationary), index, d),
                        split->radices[index][d]};
        }
        coordinate->lead = lead_of(models[index]);
        Digit *lead = &coordinate->digits[coordinate->lead];
        lead->stride = lead->radix > 1 ? lead->stride : 1;
        const Axis axis =
            axis_grouped(&models[index]->axis, lead->stride, coordinate_extent(coordinate));
        schedule.dimensions[index] = (Dimension){
            axis_is_balanced(&axis) ? axis
                                    : distribute_evenly(problem, index, axis.extent, axis.parts),
            direction};
    }
    take_whole_tiles(&schedule);
    return schedule;
}

/* Adds the choice whose classes each lie in one group of a stored axis's owners, or of two. */
static int add_classes(const Axis *own, int other_parts, int most_parts, Schedule *choices,
                       int count) {
    Schedule *choice = &choices[count];
    *choice = choices[0];
    Axis *axis = &choice->dimensions[operand_lacks(choice->stationary)].axis;
    const int layers = axis->parts;
    const Coordinate *coordinate = &choice->arrangement.coordinates[LAYERS];
    const int group = layers > 1 ? coordinate->digits[coordinate->lead].stride : 1;
    const int64_t cycle = least_common_multiple(own->parts, other_parts);
    const int64_t parts = least_common_multiple(cycle, (int64_t)layers * group) / group;
    const Axis by_layers = axis_grouped(own, group, layers);
    if (own->parts == 1 || parts > most_parts || !axis_equal(&by_layers, axis)) {
        return count;
    }
    *axis = axis_grouped(own, group, (int)parts);
    choice->classes = (int)parts / layers;
    take_whole_tiles(choice);
    for (const Schedule *earlier = choices; earlier < choice; earlier++) {
        if (axis_equal(&earlier->dimensions[operand_lacks(choice->stationary)].axis, axis)) {
            return count;
        }
    }
    return count + 1;
}

/* With the fine axis of lcm(P, Q) classes both panels of a step have a single owner; with one
 * operand's own axis, that operand's has. A single class stacks all owners' blocks into one panel,
 * and wins when classes would be narrow. */
int candidate_classes(const MultiplyProblem *problem, const Schedule *single,
                      Schedule choices[MOST_CLASS_CHOICES]) {
    Holding holdings[2];
    find_holdings(problem, operand_lacks(single->stationary), holdings);
    const Axis *first = &holdings[0].dimension->axis;
    const Axis *second = &holdings[1].dimension->axis;
    const int most_parts = grid_size(problem->operands[candidate_host(problem)].grid);
    choices[0] = *single;
    int count = add_classes(first, 1, most_parts, choices, 1);
    count = add_classes(second, 1, most_parts, choices, count);
    const bool same_blocks = first->first == second->first && first->block == second->block;
    return same_blocks ? add_classes(first, second->parts, most_parts, choices, count) : count;
}
