#include "sparse/plan/schedule.h"

#include <stdlib.h>

static int64_t lay_out(SparseSchedule *schedule) {
    const weft_sparse *c = schedule->product->c;
    const int k = schedule->survey->live[SUMMED].count;
    Bump bump = {schedule->memory, 0};
    for (int d = ROWS; d <= COLUMNS; d++) {
        uint64_t *words = bump_take(&bump, bits_words(c->blockings[d].count), sizeof *words);
        schedule->own[d] = index_set_lay_out(&bump, c->blockings[d].count, words);
    }
    schedule->classes = bump_take(&bump, grid_size(&c->grid->map) + 1L, sizeof(KClass));
    schedule->members = bump_take(&bump, k, sizeof(int));
    schedule->class_of = bump_take(&bump, k, sizeof(int));
    schedule->places = bump_take(&bump, k, sizeof(int));
    return bump.used;
}

int64_t sparse_schedule_bytes(const SparseProduct *product, const Survey *survey,
                              const Layers *layers) {
    const Blocking *c = product->c->blockings;
    const int64_t partial = blocking_bytes(&c[ROWS]) + blocking_bytes(&c[COLUMNS]) +
                            (c[ROWS].count + 1L) * (int64_t)sizeof(BlockRow);
    return lay_out(&(SparseSchedule){product, .survey = survey}) +
           (layers->count > 1 ? partial : 0);
}

static void find_own(IndexSet *own, const IndexSet *live, const Blocking *blocking) {
    own->range = blocking->own_count;
    const int part = own->range > 0 ? blocking->owners[blocking->own[0]] : -1;
    for (int64_t index = -1;
         (index = bits_next(live->words, index + 1, live->range)) < live->range;) {
        if (blocking->owners[index] == part) {
            bits_set(own->words, (uint64_t)blocking->locals[index]);
        }
    }
    index_set_count(own);
}

/* A counting sort. Class c is in layer c mod L, with the phase c / L. */
static void find_classes(SparseSchedule *schedule) {
    const Layers *layers = &schedule->plan.layers;
    const IndexSet *live = &schedule->survey->live[SUMMED];
    const int *position = schedule->c->grid->position;
    const int count = layers->count * schedule->plan.shifts;
    KClass *classes = schedule->classes;
    for (int number = 0, block = -1; number < live->count; number++) {
        block = (int)bits_next(live->words, block + 1, live->range);
        const int k_class = count > 1 ? product_class_of(schedule->product, block, count) : 0;
        schedule->class_of[number] = k_class;
        schedule->places[number] = classes[k_class + 1].first++;
    }
    for (int k_class = 0; k_class < count; k_class++) {
        const int layer = k_class % layers->count;
        bool is_own = true;
        for (int d = ROWS; d <= COLUMNS; d++) {
            classes[k_class].place[d] = layers_place(layers, layer, d);
            is_own &=
                position[d] >= 0 && classes[k_class].place[d] == position[d] % layers->fiber[d];
        }
        classes[k_class].phase = k_class / layers->count;
        classes[k_class + 1].first += classes[k_class].first;
        schedule->layer = is_own ? layer : schedule->layer;
    }
    for (int number = 0, block = -1; number < live->count; number++) {
        block = (int)bits_next(live->words, block + 1, live->range);
        schedule->members[classes[schedule->class_of[number]].first + schedule->places[number]] =
            block;
    }
}

SparseStep sparse_step(const SparseSchedule *schedule, int64_t number, bool has_values) {
    const SparsePlan *plan = &schedule->plan;
    SparseStep step = {.shift = (int)(number % plan->shifts), .has_values = has_values};
    number /= plan->shifts;
    for (int d = SUMMED; d >= ROWS; d--) {
        step.windows[d] = (int)(number % plan->cuts.windows[d]);
        number /= plan->cuts.windows[d];
    }
    return step;
}

Range sparse_window(const SparseSchedule *schedule, int d, int window) {
    const IndexSet *live = &schedule->survey->live[d];
    const int64_t span = schedule->plan.cuts.spans[d];
    return (Range){index_set_member(live, window * span),
                   index_set_member(live, smaller((window + 1) * span, live->count) - 1) + 1};
}

static const KClass *class_in_shift(const SparseSchedule *schedule, int shift) {
    const Layers *layers = &schedule->plan.layers;
    const int *position = schedule->c->grid->position;
    const int phase =
        position[ROWS] / layers->fiber[ROWS] + position[COLUMNS] / layers->fiber[COLUMNS] + shift;
    return &schedule->classes[schedule->layer + phase % schedule->plan.shifts * layers->count];
}

/* How many of the rank's live rows, columns or blocks of k in a shift come before a block. */
static int own_before(const SparseSchedule *schedule, int d, int shift, int64_t block) {
    if (d != SUMMED) {
        return index_set_number(&schedule->own[d],
                                blocking_own_before(&schedule->c->blockings[d], block));
    }
    const KClass *k_class = class_in_shift(schedule, shift);
    return count_below(schedule->members + k_class->first, k_class[1].first - k_class->first,
                       block);
}

Scope sparse_scope(const SparseSchedule *schedule, const SparseStep *step) {
    Scope scope = {0};
    for (int d = ROWS; d <= SUMMED && schedule->layer >= 0; d++) {
        const Range window = sparse_window(schedule, d, step->windows[d]);
        scope.first[d] = own_before(schedule, d, step->shift, window.begin);
        scope.count[d] = own_before(schedule, d, step->shift, window.end) - scope.first[d];
        scope.k_blocks =
            schedule->members + class_in_shift(schedule, step->shift)->first + scope.first[SUMMED];
    }
    return scope;
}

static void find_widest(SparseSchedule *schedule, int d) {
    const SparsePlan *plan = &schedule->plan;
    const bool needs_extents = d != SUMMED && plan->layers.count > 1;
    for (int number = 0, local = -1; number < plan->cuts.windows[d]; number++) {
        const Range window = sparse_window(schedule, d, number);
        int count = 0;
        for (int shift = 0; shift < (d == SUMMED ? plan->shifts : 1); shift++) {
            count = own_before(schedule, d, shift, window.end) -
                    own_before(schedule, d, shift, window.begin);
            schedule->widest[d] = larger(schedule->widest[d], count);
        }
        for (int64_t extent = 0; needs_extents && count-- > 0;) {
            const Blocking *blocking = &schedule->c->blockings[d];
            local = (int)bits_next(schedule->own[d].words, local + 1, blocking->own_count);
            extent += blocking->sizes[blocking->own[local]];
            schedule->widest_extents[d] = larger(schedule->widest_extents[d], extent);
        }
    }
}

bool sparse_schedule_open(SparseSchedule *schedule, const SparseProduct *product,
                          const Survey *survey, SparsePlan plan) {
    weft_sparse *c = product->c;
    *schedule =
        (SparseSchedule){product, survey, plan, -1, c, .partial = {c->grid, .type = c->type}};
    if (plan.layers.count > 1) {
        const weft_blocking rows = weft_sparse_row_blocking(c);
        const weft_blocking columns = weft_sparse_column_blocking(c);
        schedule->c = &schedule->partial;
        if (sparse_set_up(schedule->c, &rows, &columns, plan.layers.fiber) != WEFT_OK) {
            return false;
        }
    }
    schedule->memory = calloc((size_t)lay_out(schedule), 1);
    if (!schedule->memory) {
        return false;
    }
    lay_out(schedule);
    for (int d = ROWS; d <= COLUMNS; d++) {
        find_own(&schedule->own[d], &survey->live[d], &schedule->c->blockings[d]);
    }
    find_classes(schedule);
    for (int d = ROWS; d <= SUMMED && schedule->layer >= 0; d++) {
        find_widest(schedule, d);
    }
    return true;
}

void sparse_schedule_close(SparseSchedule *schedule) {
    sparse_release(&schedule->partial);
    free(schedule->memory);
}
