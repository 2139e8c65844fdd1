/* Where a rank's blocks of one input go in a step. Counting and packing messages both ask here. */
#pragma once

#include "sparse/plan/schedule.h"

/* Takes a walk's present block, with its free index and its number among the live blocks of k. */
typedef void Router(void *user, const BlockWalk *walk, int free, int summed_number, int receiver);

/* Who gets a class's blocks in a shift, in one row of fibers if they are A's, or one column. They
 * are evenly spaced, so these are cells of C's grid: see Grid. */
typedef struct {
    int owner, k_class;
    int first_part, parts_apart; /* the first grid column of a fiber, or row */
    int first_cell, cells_apart;
} Destinations;

static inline Destinations destinations_of(const SparseSchedule *schedule, int input, int shift,
                                           int owner, int k_class) {
    const int *fiber = schedule->plan.layers.fiber;
    const int shifts = schedule->plan.shifts;
    const Grid *grid = &schedule->c->grid->map;
    const KClass *holder = &schedule->classes[k_class];
    /* (phase - owner - shift) mod shifts, with one division */
    const int behind = (owner + shift) % shifts;
    const int first_part =
        (holder->phase - behind + (holder->phase < behind) * shifts) * fiber[!input];
    const int line = owner * fiber[input] + holder->place[input];
    const int step = grid_cell_step(grid, !input);
    return (Destinations){owner,
                          k_class,
                          first_part,
                          shifts * fiber[!input],
                          line * grid_cell_step(grid, input) +
                              (first_part + holder->place[!input]) * step,
                          shifts * fiber[!input] * step};
}

/* The last destinations are kept for the next block: else a very sparse multiply takes 1.06 times
 * as long. */
static inline __attribute__((always_inline)) void route_walk(const SparseSchedule *schedule,
                                                             int input, int shift, BlockWalk walk,
                                                             bool free_is_row, Router *router,
                                                             void *user) {
    const Survey *survey = schedule->survey;
    const int parts = schedule->c->grid->map.shape[!input];
    const int *ranks = schedule->c->grid->map.ranks;
    const int *owners = schedule->c->blockings[input].owners;
    const int width = schedule->plan.layers.fiber[!input];
    const int *class_of = schedule->class_of;
    const IndexSet live = survey->live[SUMMED];
    const BlockUsers users = survey->users[input];
    const bool is_always_wanted = !users.partners.bits && !users.targets.bits;
    Destinations to = {.owner = -1};
    while (walk_next_row(&walk)) {
        while (walk_next_in_row(&walk)) {
            const int free = free_is_row ? walk.row : walk.column;
            const int summed = free_is_row ? walk.column : walk.row;
            if (walk.height == 0 || walk.width == 0 || !index_set_has(&live, summed)) {
                continue;
            }
            const int number = index_set_number(&live, summed);
            if (owners[free] != to.owner || class_of[number] != to.k_class) {
                to = destinations_of(schedule, input, shift, owners[free], class_of[number]);
            }
            for (int part = to.first_part, cell = to.first_cell; part < parts;
                 part += to.parts_apart, cell += to.cells_apart) {
                if (is_always_wanted || is_wanted(&users, free, number, part, width)) {
                    router(user, &walk, free, number, ranks ? ranks[cell] : cell);
                }
            }
        }
    }
}

/* Routes one thread's share of the step's blocks. It is inlined, so that the router is too, and the
 * loop is compiled for each way of storing an input. */
static inline __attribute__((always_inline)) void route_blocks(const SparseSchedule *schedule,
                                                               int input, const SparseStep *step,
                                                               int share, int shares,
                                                               Router *router, void *user) {
    SparseView view = schedule->product->inputs[input];
    view = view_part(view, input, sparse_window(schedule, input, step->windows[input]));
    view = view_part(view, !input, sparse_window(schedule, SUMMED, step->windows[SUMMED]));
    BlockWalk walk = walk_share(view, share, shares);
    do {
        if (walk.along != input) {
            route_walk(schedule, input, step->shift, walk, true, router, user);
        } else {
            route_walk(schedule, input, step->shift, walk, false, router, user);
        }
    } while (walk_next_pass(&walk));
}
