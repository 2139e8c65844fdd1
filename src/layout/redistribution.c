#include "layout/redistribution.h"

#include "base/integers.h"

#include <stdlib.h>

void redistribution_axes(const Redistribution *redistribution, int dimension, Axis axes[2]) {
    axes[SOURCE] = redistribution->sides[SOURCE].dimensions[dimension].axis;
    axes[TARGET] = redistribution->sides[TARGET].dimensions[dimension].axis;
}

double redistribution_count(const Redistribution *redistribution, const Overlap overlaps[2]) {
    Axis axes[2][2];
    redistribution_axes(redistribution, ROWS, axes[ROWS]);
    redistribution_axes(redistribution, COLUMNS, axes[COLUMNS]);
    return band_count(&redistribution->band, (const Axis(*)[2])axes, overlaps);
}

static bool passes_mask(const Redistribution *redistribution, const Round *round, Side side,
                        const int coordinates[DIRECTIONS]) {
    const Dimension *mask = &redistribution->mask;
    return side != redistribution->masked || mask->axis.parts == 0 ||
           axis_count(&mask->axis, coordinates[mask->mapping]) > round->mask_threshold;
}

/* False if the rank has no part in this round. */
static bool find_parts(const Redistribution *redistribution, const Round *round, Side side,
                       int rank, int parts[2]) {
    const Distribution *distribution = &redistribution->sides[side];
    int coordinates[DIRECTIONS];
    if (!distribution_coordinates(distribution, rank, coordinates) ||
        !passes_mask(redistribution, round, side, coordinates)) {
        return false;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        parts[d] = distribution_part(distribution, &distribution->dimensions[d], coordinates,
                                     round->shift);
    }
    return true;
}

void redistribution_server(const Redistribution *redistribution, int receiver,
                           int coordinates[DIRECTIONS]) {
    const Distribution *source = &redistribution->sides[SOURCE];
    if (!distribution_coordinates(source, receiver, coordinates)) {
        coordinates[ROWS] = receiver % source->grid->shape[ROWS];
        coordinates[COLUMNS] = receiver / source->grid->shape[ROWS] % source->grid->shape[COLUMNS];
    }
}

static Overlap round_overlap(const Redistribution *redistribution, const Round *round,
                             int dimension, const int parts[2]) {
    Axis axes[2];
    redistribution_axes(redistribution, dimension, axes);
    const Side cut = redistribution->cut[dimension];
    const Range window = axis_window(&axes[cut], parts[cut], redistribution->tile[dimension],
                                     round->windows[dimension]);
    return overlap_make(axes, parts[SOURCE], parts[TARGET], window);
}

static int remainder_of(int64_t value, int divisor) {
    return (int)((value % divisor + divisor) % divisor);
}

/* Lists the overlaps of one part with the other side's parts, but for empty ones. */
static int list_overlaps(const Redistribution *redistribution, const Round *round, int dimension,
                         Side side, int own_part, Overlap *overlaps) {
    const Axis *own = &redistribution->sides[side].dimensions[dimension].axis;
    const Axis *other = &redistribution->sides[!side].dimensions[dimension].axis;
    /* Where one axis refines the other, only the parts of one class meet. */
    const int step = axis_refines(own, other)   ? other->parts
                     : axis_refines(other, own) ? own->parts
                                                : 1;
    int count = 0;
    int parts[2];
    parts[side] = own_part;
    parts[!side] = remainder_of((int64_t)own_part - own->source + other->source, step);
    for (; parts[!side] < other->parts; parts[!side] += step) {
        overlaps[count] = round_overlap(redistribution, round, dimension, parts);
        count += overlaps[count].count > 0;
    }
    return count;
}

static bool serves(const Redistribution *redistribution, int sender, int receiver) {
    const Distribution *source = &redistribution->sides[SOURCE];
    int from[DIRECTIONS];
    int wanted[DIRECTIONS];
    distribution_coordinates(source, sender, from);
    redistribution_server(redistribution, receiver, wanted);
    return (distribution_divides(source, ROWS) || from[ROWS] == wanted[ROWS]) &&
           (distribution_divides(source, COLUMNS) || from[COLUMNS] == wanted[COLUMNS]);
}

/* The coordinates that may have a pair of parts: from `first` on in steps of `step`, in each
 * direction.
 */
static void find_holders(const Distribution *distribution, const int parts[2], int shift,
                         int first[DIRECTIONS], int step[DIRECTIONS]) {
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        first[direction] = 0;
        step[direction] = 1;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *dimension = &distribution->dimensions[d];
        if (dimension->mapping == REPLICATED) {
            continue;
        }
        const int side = distribution_side(distribution, dimension->mapping);
        first[dimension->mapping] = parts[d] % side;
        step[dimension->mapping] = side;
        if (dimension->mapping == ROTATING && distribution->phase_ranks == 0) {
            const int free = !distribution->dimensions[!d].mapping;
            step[free] = dimension->axis.parts / side;
            first[free] = remainder_of((int64_t)parts[d] / side - parts[!d] - shift, step[free]);
        }
    }
}

static bool has_parts(const Distribution *distribution, const int coordinates[DIRECTIONS],
                      int shift, const int parts[2]) {
    const Dimension *dimensions = distribution->dimensions;
    return distribution_part(distribution, &dimensions[ROWS], coordinates, shift) == parts[ROWS] &&
           distribution_part(distribution, &dimensions[COLUMNS], coordinates, shift) ==
               parts[COLUMNS];
}

int redistribution_holders(const Redistribution *redistribution, const Round *round, Side side,
                           const int parts[2], int *ranks) {
    const Distribution *holders = &redistribution->sides[side];
    int first[DIRECTIONS];
    int step[DIRECTIONS];
    find_holders(holders, parts, round->shift, first, step);
    const int sides[] = {distribution_side(holders, ROWS), distribution_side(holders, COLUMNS),
                         distribution_side(holders, LAYERS)};
    int count = 0;
    for (int row = first[ROWS]; row < sides[ROWS]; row += step[ROWS]) {
        for (int column = first[COLUMNS]; column < sides[COLUMNS]; column += step[COLUMNS]) {
            for (int layer = first[LAYERS]; layer < sides[LAYERS]; layer += step[LAYERS]) {
                const int coordinates[] = {row, column, layer};
                if (passes_mask(redistribution, round, side, coordinates) &&
                    (holders->phase_ranks == 0 ||
                     has_parts(holders, coordinates, round->shift, parts))) {
                    ranks[count++] = distribution_rank(holders, coordinates);
                }
            }
        }
    }
    return count;
}

void redistribution_group(const Redistribution *redistribution, const Round *round,
                          const Message *message, BroadcastGroup *group) {
    const int parts[2] = {message->overlaps[ROWS].parts[TARGET],
                          message->overlaps[COLUMNS].parts[TARGET]};
    group_sort(group, redistribution_holders(redistribution, round, TARGET, parts, group->ranks));
}

static int compare_messages(const void *a, const void *b) {
    return ((const Message *)a)->order < ((const Message *)b)->order ? -1 : 1;
}

void messages_sort(Message *messages, int count) {
    qsort(messages, (size_t)count, sizeof *messages, compare_messages);
}

int redistribution_messages(const Redistribution *redistribution, const Round *round, Side side,
                            int rank, int ranks, Message *messages, Overlap *scratch) {
    int parts[2];
    if (!find_parts(redistribution, round, side, rank, parts)) {
        return 0;
    }
    Overlap *rows = scratch;
    Overlap *columns = scratch + ranks;
    const int row_count = list_overlaps(redistribution, round, ROWS, side, parts[ROWS], rows);
    const int column_count =
        row_count > 0 ? list_overlaps(redistribution, round, COLUMNS, side, parts[COLUMNS], columns)
                      : 0;
    /* Of a replicated source, each receiver takes one copy. */
    const bool has_servers =
        !redistribution->sums && distribution_copies(&redistribution->sides[SOURCE]) > 1;
    const Side far = !side;
    const bool sends = side == SOURCE;
    int *peers = (int *)(scratch + 2L * ranks);
    int count = 0;
    for (const Overlap *row = rows; row < rows + row_count; row++) {
        for (const Overlap *column = columns; column < columns + column_count; column++) {
            const int content = count;
            const int64_t size =
                redistribution->band.is_partial
                    ? (int64_t)redistribution_count(redistribution, (Overlap[]){*row, *column})
                    : row->count * column->count;
            const int far_parts[2] = {row->parts[far], column->parts[far]};
            const int holders =
                size > 0 ? redistribution_holders(redistribution, round, far, far_parts, peers) : 0;
            for (int i = 0; i < holders; i++) {
                const int peer = peers[i];
                const int order = sends                  ? peer - rank - 1
                                  : redistribution->sums ? peer
                                                         : rank - peer;
                if (!has_servers ||
                    serves(redistribution, sends ? rank : peer, sends ? peer : rank)) {
                    messages[count++] = (Message){
                        peer, content, order < 0 ? order + ranks : order, {*row, *column}, size};
                }
            }
        }
    }
    messages_sort(messages, count);
    return count;
}

bool redistribution_own_message(const Redistribution *redistribution, const Round *round, int rank,
                                Message *message) {
    int from[2];
    int to[2];
    if (!find_parts(redistribution, round, SOURCE, rank, from) ||
        !find_parts(redistribution, round, TARGET, rank, to)) {
        return false;
    }
    message->peer = rank;
    for (int d = ROWS; d <= COLUMNS; d++) {
        message->overlaps[d] = round_overlap(redistribution, round, d, (int[]){from[d], to[d]});
    }
    message->size = message->overlaps[ROWS].count * message->overlaps[COLUMNS].count;
    return message->size > 0;
}

Crowd redistribution_crowd(const Redistribution *redistribution, int dimension) {
    const Distribution *cutter = &redistribution->sides[redistribution->cut[dimension]];
    const Dimension *cut = &cutter->dimensions[dimension];
    if (cut->mapping == ROTATING) {
        /* Ranks that share a part of the other dimension are at neighbouring classes of this,
         * unless they go by nodes. */
        const int layers = distribution_side(cutter, LAYERS);
        const int classes = cut->axis.parts / layers;
        const int sharers = distribution_copies(cutter);
        return (Crowd){layers *
                           (cutter->phase_ranks > 0 ? classes : (int)smaller(sharers, classes)),
                       (int)divide_up(sharers, classes)};
    }
    /* The copies count once, with the rows unless the columns rotate. */
    const bool counts_copies = dimension == ROWS && cutter->dimensions[COLUMNS].mapping != ROTATING;
    return (Crowd){cut->axis.parts, counts_copies ? distribution_copies(cutter) : 1};
}

int64_t redistribution_most_elements(const Redistribution *redistribution, Side side) {
    int64_t most = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (redistribution->cut[d] == side) {
            most = saturating_product(most, redistribution->tile[d]);
            continue;
        }
        Axis axes[2];
        redistribution_axes(redistribution, d, axes);
        const Crowd crowd = redistribution_crowd(redistribution, d);
        most = saturating_product(most, axis_most_in_windows(&axes[side], &axes[!side],
                                                             redistribution->tile[d], crowd.parts));
        most = saturating_product(most, redistribution->sums ? crowd.ranks_each : 1);
    }
    return most;
}
