/* Planning a block-sparse multiply. These are pure functions of counts that all ranks share, so
 * they send nothing, and every rank reaches the same plan.
 *
 * C stays where it is. With several layers, its grid is cut into fibers of one rank per layer. The
 * ranks of a fiber pool their rows and columns of C, each multiplies its layer's share of k for all
 * of them, and they add up the results. With one layer a fiber is a rank.
 *
 * A layer runs Cannon's algorithm: its blocks of k fall into S classes, and in shift t the rank at
 * (i, j) of its grid multiplies class (i + j + t) mod S. With one shift, a rank gets all of its
 * blocks at once and visits C once. With lcm(P, Q), it has one partner for each input in a step.
 *
 * If a step would not fit the memory limit, m, n and k are also cut into windows, and each
 * combination of windows takes S steps. Only live indices count: those in which the inputs have
 * blocks with elements. */
#pragma once

#include "sparse/plan/product.h"

/* All that the planner knows. */
typedef struct {
    Machine machine;
    int threads;                 /* on the rank that has the most */
    int64_t blocks[2], bytes[2]; /* of each input, likewise */
    int64_t indices[3];          /* live blocks of m, n and k */

    /* The options, and what the call and the block sizes tell. */
    int shape[2], summed_direction, forced_layers;
    bool retains_sparsity, computes_half, is_plain[2], mirrors[2], transposes[2];
    int element_bytes;
    int64_t c_blocks[2], c_extents[2], largest[3]; /* the last are sizes of blocks */
} Census;

/* ---- Layers ---- */

typedef struct {
    int count;
    int fiber[2]; /* its rows and columns of ranks */
    int grid[2];  /* a layer's, with one rank of each fiber */
    int leading;  /* the direction in which layers follow the owners of k */
} Layers;

/* Where a layer's rank is in each fiber, in one direction. In the leading one that is where its
 * blocks of k are. If the sides have no common divisor, that holds for cyclic owners in both. */
int layers_place(const Layers *layers, int layer, int d);

/* The position in C's grid of the rank so many places after one in its fiber, by rows. */
void layers_fiber_member(const Layers *layers, const int own[2], int distance, int position[2]);

/* Grids of fewer than 50,000 ranks have no more shapes of fiber than this. */
enum { MOST_FIBER_SHAPES = 512 };

typedef struct {
    int count;
    Layers candidates[MOST_FIBER_SHAPES]; /* unless a number is forced, the first has one layer */
    /* Only if there are several, from survey_layers. */
    const int64_t *traffic;     /* by candidate */
    const int64_t *class_bytes; /* of the inputs, with k in as many classes as C's grid has ranks */
} LayerChoice;

/* Lists the candidates: those with the forced number of layers, or else all that may pay. */
void plan_list_layers(const Census *census, LayerChoice *choice);
Layers plan_choose_layers(const Census *census, const LayerChoice *choice);

/* The memory for partial sums of so many blocks and elements. */
double partial_sums_bytes(const Census *census, double blocks, double element_count);

/* ---- Steps ---- */

typedef struct {
    int64_t spans[3]; /* live indices in a window */
    int windows[3];
} Cuts;

/* The buffers that take a fixed share of the limit. */
typedef struct {
    int batch;       /* products that a thread lists before it multiplies them */
    int region_edge; /* 0 for no regions */
    int64_t sums_message_bytes;
} FixedBuffers;

typedef struct {
    Layers layers;
    int shifts; /* a divisor of the least common multiple of a layer's sides */
    Cuts cuts;
    FixedBuffers buffers;
    int refinements;
    bool has_third_slot; /* for messages. Only with shifts, since no panel is then kept. */
} SparsePlan;

/* A round is one shift in a window of each of an input's two dimensions. */
static inline int64_t plan_rounds(const SparsePlan *plan, int input) {
    const int *windows = plan->cuts.windows;
    return saturating_product((int64_t)windows[input] * windows[SUMMED], plan->shifts);
}

static inline int64_t plan_steps(const SparsePlan *plan) {
    return plan_rounds(plan, INPUT_A) * plan->cuts.windows[COLUMNS];
}

static inline int plan_steps_ahead(const SparsePlan *plan) {
    return plan->has_third_slot ? 2 : 1;
}

static inline int plan_slots(const SparsePlan *plan, int input) {
    return plan_rounds(plan, input) == 1 ? 1 : plan_steps_ahead(plan) + 1;
}

/* The plan that repeats the least work, and fits the limit beside `table_bytes` if the blocks lie
 * evenly. If there is none, the one that comes nearest. */
SparsePlan plan_estimate(const Census *census, Layers layers, int64_t table_bytes);

/* A rank's bytes with some cuts, by what they follow. */
typedef struct {
    double fixed;
    double messages[2]; /* in one slot of an input's buffers */
    double panels[2];   /* the rest of what follows its blocks in a step */
    double counts;      /* follows the rounds */
    double sums;        /* follows C's window */
    double lists[3];    /* follow one window each */
} MemoryUse;

/* For a plan whose counts have shown that it takes `total` bytes, in these parts and a fixed rest,
 * and that its longest message has `excess` bytes too many. Makes it finer, or is false if nothing
 * helps. */
bool plan_refine(const Census *census, MemoryUse use, int64_t total, int64_t excess,
                 SparsePlan *plan);

/* If none has helped: a limit that does, given the least that any of the plans took. */
int64_t plan_enough_memory(int64_t least, int64_t table_bytes);
