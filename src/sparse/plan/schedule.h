/* One rank's part of a plan: which rows, columns and blocks of k it has in each step. Local. */
#pragma once

#include "sparse/plan/survey.h"

/* Who multiplies a class: in every fiber the rank at `place`, which at (i, j) of its layer does so
 * in shift (phase - i - j) mod shifts. */
typedef struct {
    int place[2], phase;
    int first; /* of the class's members */
} KClass;

typedef struct {
    const SparseProduct *product;
    const Survey *survey;
    SparsePlan plan;
    int layer; /* this rank's, or -1 outside C's grid */

    /* What the rank adds its products to: C, or with layers the partial sums, which are a matrix of
     * its fiber's rows and columns. */
    weft_sparse *c, partial;
    IndexSet own[2]; /* its live rows and columns of that, by local number */

    KClass *classes;        /* of all layers, and one more */
    int *members;           /* the live blocks of k by class, each class rising */
    int *class_of, *places; /* by number among the live blocks: its class, and its number there */
    int64_t widest[3];      /* the most that the scope of any step has */
    int64_t widest_extents[2]; /* the same in elements, with layers */
    char *memory;
} SparseSchedule;

/* False without memory. Close it either way. */
bool sparse_schedule_open(SparseSchedule *schedule, const SparseProduct *product,
                          const Survey *survey, SparsePlan plan);
void sparse_schedule_close(SparseSchedule *schedule);

/* The most memory that this takes on any rank. */
int64_t sparse_schedule_bytes(const SparseProduct *product, const Survey *survey,
                              const Layers *layers);

/* The part of the work that one rank does between two exchanges. */
typedef struct {
    int windows[3];
    int shift;
    bool has_values; /* false in the pass that finds C's pattern */
} SparseStep;

/* Shifts run fastest, then windows of k, of n and of m. */
SparseStep sparse_step(const SparseSchedule *schedule, int64_t number, bool has_values);

/* Whether a step is the last of its windows of m and n. */
static inline bool sparse_step_ends_sums(const SparseSchedule *schedule, const SparseStep *step) {
    return step->shift + 1 == schedule->plan.shifts &&
           step->windows[SUMMED] + 1 == schedule->plan.cuts.windows[SUMMED];
}

/* The blocks of a dimension, of any owner and class, from a window's first live one to its last. */
Range sparse_window(const SparseSchedule *schedule, int d, int window);

/* The window of a live index. */
static inline int sparse_window_of(const SparseSchedule *schedule, int d, int index) {
    return index_set_number(&schedule->survey->live[d], index) / (int)schedule->plan.cuts.spans[d];
}

/* What a step covers on this rank, by number among its live rows and columns, and in its class. */
typedef struct {
    int first[3], count[3];
    const int *k_blocks;
} Scope;

Scope sparse_scope(const SparseSchedule *schedule, const SparseStep *step);
