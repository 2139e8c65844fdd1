#include "dense/algorithms/panels.h"

#include "base/element.h"
#include "dense/plan/tuning.h"

#include <math.h>

/* ---- Widths ---- */

static bool is_worth_following(const Sequence *sequence, int64_t block) {
    const double bytes =
        (double)block * (double)block * elements[sequence->operands[C]->type].bytes;
    return sequence_crosses_network(sequence) ? bytes >= FAR_FOLLOWED_BYTES
                                              : block >= LEAST_FOLLOWED_BLOCK;
}

/* Two owners across a network share a long panel, so that both directions are busy. With more, the
 * flops that this repeats would outweigh it, and so would the diagonal block of a short one. */
Panels panels_of(Sequence *sequence, View view, int d, PanelKind kind) {
    const Axis axis = view_dimension(view, d).axis;
    const Axis other = view_dimension(view, !d).axis;
    const bool is_far = sequence_crosses_network(sequence);
    const int64_t group = smaller(round_up(axis.extent / LEAST_GROUPS + 1, LEAST_GROUP_WIDTH),
                                  is_far ? FAR_GROUP_WIDTH : BLAS_DEPTH);
    const int64_t block = larger(axis.first, axis.block);
    const int64_t cycle = axis_cycle(&axis);
    const bool may_follow =
        axis.parts > 1 && kind != PANELS_INDEPENDENT && is_worth_following(sequence, block);
    const bool is_one_block = axis.first >= axis.extent && other.first >= other.extent;
    const bool is_small = axis.extent <= ONE_PANEL_ORDER && !(is_far && may_follow);
    Panels panels = {sequence, axis, view.is_reversed, .width = group};
    if (is_small || (is_one_block && axis.extent <= MOST_SOLVE_ORDER) ||
        sequence_has_copies(sequence, view)) {
        panels.width = smaller(axis.extent, MOST_SOLVE_ORDER);
    } else if (axis.parts == 2 && is_far && kind == PANELS_SOLVED && cycle <= MOST_SOLVE_ORDER &&
               other.extent >= 2 * cycle) {
        panels.width = larger(SHARED_PANEL_WIDTH / cycle, 1) * cycle;
    } else if (axis.parts > 1 && is_far && kind == PANELS_INDEPENDENT) {
        /* The transfers that are under way then have different owners. */
        panels.width = larger(group, smaller(block, MOST_SOLVE_ORDER));
    } else if (axis.parts > 1 && kind != PANELS_INDEPENDENT) {
        panels.follows_blocks = may_follow;
        panels.width = may_follow ? smaller(block, MOST_SOLVE_ORDER) : SHARED_PANEL_WIDTH;
    }
    panels.group_width = larger(group, panels.width);
    panels.updated[ROWS] = panels.updated[COLUMNS] = dimension_replicated(axis.extent);
    return panels;
}

bool panels_are_allowed(const Sequence *sequence, View c, int64_t order, weft_algorithm algorithm,
                        int layers) {
    const weft_context *context = sequence->context;
    const bool uses_3m = context->uses_3m && elements[sequence->operands[C]->type].is_complex;
    return order <= MOST_SOLVE_ORDER || sequence->status != WEFT_OK ||
           (!context->uses_devices && !uses_3m && !sequence_has_copies(sequence, c) &&
            (context->algorithm == WEFT_ALGORITHM_AUTO || context->algorithm == algorithm) &&
            (context->layers == 0 || context->layers == layers));
}

double panels_seconds(const Sequence *sequence, double products, double fetched) {
    const Machine machine = context_machine(sequence->context, 0);
    const Element *element = &elements[sequence->operands[C]->type];
    const double threads = (double)machine.hardware.threads;
    const double real_bytes = element->is_complex ? element->bytes / 2.0 : element->bytes;
    const double bytes = fetched * element->bytes;
    const double working =
        products * element->flops * real_bytes * SECONDS_PER_FLOP_BYTE / threads +
        2 * bytes * SECONDS_PER_COPIED_BYTE / sqrt(threads);
    const double sending = machine_is_one_node(&machine)
                               ? 0
                               : bytes * SECONDS_PER_LINK_BYTE * CORES_PER_LINK / threads;
    return fmax(working, sending) + HIDDEN_SHARE * fmin(working, sending);
}

int64_t panels_middle(View triangle) {
    const int64_t half = view_extent(triangle, ROWS) / 2;
    return round_up(half, half > MOST_SOLVE_ORDER ? MOST_SOLVE_ORDER / 2 : TILE_MULTIPLE / 2);
}

int64_t panels_first_cut(const Sequence *sequence, View triangle) {
    return smaller(panels_middle(triangle),
                   sequence->context->uses_devices ? DEVICE_DEPTH / 2 : BLAS_DEPTH);
}

/* ---- Rooms ---- */

int panels_add_room(Panels *panels, View source, int across, Dimension along, int grid,
                    bool copies) {
    const Dimension all = dimension_replicated(panels->axis.extent);
    PanelRoom *room = &panels->rooms[panels->room_count];
    *room = (PanelRoom){source, across, along,
                        !copies && sequence_lies_right(panels->sequence, source, grid,
                                                       across == ROWS ? all : along,
                                                       across == ROWS ? along : all),
                        .turns = {source}};
    room->turns->grid = grid;
    return panels->room_count++;
}

static int count_turns(const Panels *panels) {
    return panels->group_width < panels->axis.extent ? 2 : 1;
}

/* Gives the bytes of all rooms, and allocates them if it is asked to. */
static int64_t lay_out_rooms(Panels *panels, bool allocates) {
    const Dimension across =
        dimension_replicated(smaller(panels->group_width, panels->axis.extent));
    int64_t bytes = 0;
    for (PanelRoom *room = panels->rooms; room < panels->rooms + panels->room_count; room++) {
        const Dimension rows = room->across == ROWS ? across : room->along;
        const Dimension columns = room->across == ROWS ? room->along : across;
        for (int turn = 0; turn < count_turns(panels) && !room->is_source; turn++) {
            bytes += sequence_bytes_of(panels->sequence, room->turns[0], rows, columns);
            if (allocates) {
                room->turns[turn] =
                    sequence_allocate(panels->sequence, room->turns[0], rows, columns);
            }
        }
    }
    return bytes;
}

static bool fits(Panels *panels) {
    const int64_t width = smaller(panels->width, panels->group_width);
    const int64_t blocks = 2 * width * width * elements[panels->sequence->operands[C]->type].bytes;
    return sequence_can_hold(panels->sequence, lay_out_rooms(panels, false) + blocks);
}

static bool is_smallest(const Panels *panels) {
    bool is_small = panels->axis.extent <= TILE_MULTIPLE;
    for (int i = 0; i < panels->room_count; i++) {
        is_small = is_small && (panels->rooms[i].is_source ||
                                axis_largest_count(&panels->rooms[i].along.axis) <= TILE_MULTIPLE);
    }
    return is_small;
}

bool panels_open(Panels *panels, weft_algorithm algorithm, int layers) {
    Sequence *sequence = panels->sequence;
    while (!fits(panels) && panels->group_width > LEAST_GROUP_WIDTH &&
           panels->group_width < panels->axis.extent) {
        panels->group_width = round_up(panels->group_width / 2, LEAST_GROUP_WIDTH);
    }
    if (sequence->status == WEFT_OK && !fits(panels) && !is_smallest(panels)) {
        return false;
    }
    panels->mark = sequence_mark(sequence);
    lay_out_rooms(panels, true);
    panels->panel_mark = sequence_mark(sequence);
    panels->first_step = sequence_length(sequence);
    sequence_note_method(sequence, algorithm, layers);
    return true;
}

/* ---- The loop ---- */

enum { SAMPLED_STEPS = 4096 };

static int64_t panel_end(const Panels *panels, int64_t begin) {
    const Axis *axis = &panels->axis;
    int64_t width = smaller(smaller(panels->width, panels->group_width), axis->extent - begin);
    if (panels->follows_blocks && width > 0) {
        const int64_t index = panels->is_reversed ? axis->extent - 1 - begin : begin;
        const Range block = axis_block_from(axis, axis_owner(axis, index), index);
        width = smaller(width, panels->is_reversed ? index + 1 - block.begin : block.end - index);
    }
    return begin + width;
}

static Range group_from(const Panels *panels, int64_t begin) {
    Range group = {begin, begin};
    while (group.end < panels->axis.extent &&
           panel_end(panels, group.end) - begin <= panels->group_width) {
        group.end = panel_end(panels, group.end);
    }
    return group;
}

/* Groups have about the same number of steps, so the first ones tell if the list gets too long. */
static void expect_steps(const Panels *panels) {
    const int64_t steps = sequence_length(panels->sequence) - panels->first_step;
    if (steps >= SAMPLED_STEPS && panels->k.end == panels->group.end) {
        sequence_expect_steps(panels->sequence,
                              saturating_product(steps, range_length(panels->after)) /
                                  panels->k.end);
    }
}

bool panels_next(Panels *panels) {
    expect_steps(panels);
    const int64_t begin = panels->k.end;
    const int64_t order = panels->axis.extent;
    const bool goes_on = begin < order && panels->sequence->status == WEFT_OK;
    sequence_release(panels->sequence, goes_on ? panels->panel_mark : panels->mark);
    if (begin == panels->group.end) {
        panels->group = group_from(panels, begin);
        panels->turn = begin > 0 && !panels->turn;
    }
    panels->k = (Range){begin, panel_end(panels, begin)};
    panels->before = (Range){0, begin};
    panels->after = (Range){panels->k.end, order};
    return goes_on;
}

/* ---- The present panel ---- */

View panel_room(const Panels *panels, int room) {
    const PanelRoom *own = &panels->rooms[room];
    if (own->is_source) {
        return own->source;
    }
    View view = own->turns[panels->turn];
    const int64_t order = panels->axis.extent;
    const int64_t begin = view.is_reversed ? panels->group.end - order : -panels->group.begin;
    view.ranges[view_stored(&view, own->across)] = (Range){begin, begin + order};
    return view_as_triangle(view_with_band(view, own->source.band));
}

static View part_of(const Panels *panels, int room, View view, Range along) {
    return panels->rooms[room].across == ROWS ? view_part(view, panels->k, along)
                                              : view_part(view, along, panels->k);
}

View panel_kept(const Panels *panels, int room, Range along) {
    return part_of(panels, room, panel_room(panels, room), along);
}

View panel_home(const Panels *panels, int room, Range along) {
    return part_of(panels, room, panels->rooms[room].source, along);
}

void panel_move(const Panels *panels, View source, View target) {
    if (!views_are_same(&source, &target) && !view_is_empty(source)) {
        const Band written = band_written(&target.band);
        source.band = band_intersection(&source.band, &written);
        Step step = copy_step(WEFT_OP_N, weft_real(1), source, weft_real(0), target);
        step.is_panel = true;
        sequence_append(panels->sequence, step);
    }
}

static bool is_solved_at_home(const Panels *panels, int room) {
    const Dimension rows = view_dimension(panel_home(panels, room, (Range){0, 1}), ROWS);
    return dimension_has_one_owner(&rows);
}

void panel_note_update(Panels *panels, View c) {
    panels->updated[ROWS] = view_dimension(c, ROWS);
    panels->updated[COLUMNS] = view_dimension(c, COLUMNS);
}

/* The copies of a kept panel that are needed. A panel that is solved in its room needs all. */
static View needed_copies(const Panels *panels, int room, Range along) {
    const PanelRoom *own = &panels->rooms[room];
    const Dimension *users = &panels->updated[panels->updated[ROWS].mapping == own->along.mapping];
    View view = panel_kept(panels, room, along);
    if (!own->is_source && users->axis.parts > 1 && dimension_has_one_owner(users) &&
        own->along.mapping != REPLICATED &&
        (own->across == COLUMNS || is_solved_at_home(panels, room))) {
        Dimension *across = &view.dimensions[view_stored(&view, own->across)];
        *across = dimension_on_source(users, across->axis.extent);
    }
    return view;
}

void panel_fetch(const Panels *panels, int room, Range along) {
    panel_move(panels, panel_home(panels, room, along), needed_copies(panels, room, along));
}

/* Of the other room's copies, one is in the rank's own row or column of the grid, which saves the
 * owners one message in so many. But only messages from the owners are relayed. */
void panel_fetch_again(const Panels *panels, int room, int other_room, Range along) {
    const View other = panel_kept(panels, other_room, along);
    const Distribution distribution = sequence_distribution(panels->sequence, &other);
    const int copies = distribution_copies(&distribution);
    const bool has_relays = sequence_crosses_network(panels->sequence) &&
                            context_nodes(panels->sequence->context).ranks_each > 1;
    const bool takes_other = copies > 1 && copies <= (has_relays ? 2 : 8);
    panel_move(panels,
               takes_other ? needed_copies(panels, other_room, along)
                           : panel_home(panels, room, along),
               needed_copies(panels, room, along));
}

View panel_workplace(const Panels *panels, int room, Range along) {
    return (is_solved_at_home(panels, room) ? panel_home : panel_kept)(panels, room, along);
}

void panel_gather(const Panels *panels, int room, Range along) {
    panel_move(panels, panel_home(panels, room, along), panel_workplace(panels, room, along));
}

void panel_share(const Panels *panels, int room, Range along) {
    const View x = panel_workplace(panels, room, along);
    panel_move(panels, x, panel_home(panels, room, along));
    if (range_length(panels->after) > 0) {
        panel_move(panels, x, needed_copies(panels, room, along));
    }
}

void panel_share_with_users(const Panels *panels, int room, Range along) {
    const Axis *rows = &panels->updated[ROWS].axis;
    const int64_t users = 1 + divide_up(rows->extent - rows->first, larger(rows->block, 1));
    if (users == 1 || users >= rows->parts || users > MOST_SINGLE_USERS ||
        panels->rooms[room].is_source || !is_solved_at_home(panels, room)) {
        panel_share(panels, room, along);
        return;
    }
    Panels single = *panels;
    for (int user = 0; user < users; user++) {
        single.updated[ROWS].axis =
            axis_make(1, 1, 1, (rows->source + user) % rows->parts, rows->parts);
        panel_share(&single, room, along);
    }
}

/* A dimension of a diagonal block, for the ranks that have some of a dimension of X. */
static Dimension block_dimension(const Panels *panels, View x, int d) {
    const Dimension own = view_dimension(x, d);
    return dimension_has_one_owner(&own) ? dimension_on_source(&own, range_length(panels->k))
                                         : dimension_replicated(range_length(panels->k));
}

View panel_allocate_block(const Panels *panels, View model, View x) {
    model.grid = x.grid;
    return sequence_allocate(panels->sequence, model, block_dimension(panels, x, ROWS),
                             block_dimension(panels, x, COLUMNS));
}

View panel_fetch_block(const Panels *panels, View block, View x) {
    if (sequence_lies_right(panels->sequence, block, x.grid, block_dimension(panels, x, ROWS),
                            block_dimension(panels, x, COLUMNS))) {
        return block;
    }
    const View copy =
        view_as_triangle(view_with_band(panel_allocate_block(panels, block, x), block.band));
    panel_move(panels, block, copy);
    return copy;
}

static Step update_of(double alpha, const View x[OPERANDS], Range rows, Range columns,
                      Range terms) {
    return product_step(weft_real(alpha), view_part(x[A], rows, terms),
                        view_part(x[B], terms, columns), view_part(x[C], rows, columns));
}

void panel_update(const Panels *panels, double alpha, View u, View v, View c, Range columns) {
    const View x[OPERANDS] = {u, v, c};
    const Range group = panels->group;
    if (panels->k.end < group.end) {
        const Range rows = {panels->k.end, group.end};
        sequence_append(panels->sequence, update_of(alpha, x, rows, columns, panels->k));
    } else {
        const Range next = group_from(panels, group.end);
        const Range rest = {next.end, panels->axis.extent};
        sequence_defer(panels->sequence, update_of(alpha, x, rest, columns, group));
        sequence_append(panels->sequence, update_of(alpha, x, next, columns, group));
    }
}

void panel_update_before(const Panels *panels, View u, View v, View c, Range columns) {
    const View x[OPERANDS] = {u, v, c};
    const Range group = panels->group;
    const Range rows = {group.begin, panels->k.begin};
    sequence_append(panels->sequence, update_of(1, x, rows, columns, panels->k));
    if (panels->k.end == group.end) {
        sequence_defer(panels->sequence, update_of(1, x, (Range){0, group.begin}, columns, group));
    }
}
