/* The planner of the block-sparse multiply, on counts alone and without MPI. */
#include "sparse/plan/plan.h"
#include "support/expect.h"

enum { MIB = 1 << 20, BLOCK = 8, BLOCK_BYTES = 8 * BLOCK * BLOCK };

/* Plain inputs of doubles on separate nodes, each with so many bytes on a rank. */
static Census census_of(int rows, int columns, int64_t order, int64_t k, int64_t bytes,
                        int64_t limit) {
    return (Census){{rows * columns, 1, limit, .hardware = USUAL_HARDWARE},
                    .threads = 1,
                    .blocks = {bytes / BLOCK_BYTES, bytes / BLOCK_BYTES},
                    .bytes = {bytes, bytes},
                    .indices = {order, order, k},
                    .shape = {rows, columns},
                    .is_plain = {true, true},
                    .element_bytes = 8,
                    .c_blocks = {order, order},
                    .c_extents = {order * BLOCK, order * BLOCK},
                    .largest = {BLOCK, BLOCK, BLOCK}};
}

static SparsePlan estimate_with_one_layer(Census *census) {
    LayerChoice choice;
    census->forced_layers = 1;
    plan_list_layers(census, &choice);
    EXPECT_EQUAL(choice.count, 1);
    return plan_estimate(census, plan_choose_layers(census, &choice), 0);
}

/* A rank gets the blocks of the others in its grid row, or column, and sends as many. */
static double message_bytes(const Census *census, const SparsePlan *plan, int input) {
    const int *windows = plan->cuts.windows;
    return 2.0 * (double)census->bytes[input] * (census->shape[!input] - 1) / plan->shifts /
           windows[SUMMED] / windows[input];
}

static void even_patterns_fit_on_every_grid(void) {
    for (int cell = 0; cell < 12 * 12; cell++) {
        const int rows = cell / 12 + 1;
        const int columns = cell % 12 + 1;
        expect_context("%d x %d ranks", rows, columns);
        Census census = census_of(rows, columns, 50000, 50000, 512L * MIB, 128L * MIB);
        const SparsePlan plan = estimate_with_one_layer(&census);
        EXPECT_EQUAL(least_common_multiple(rows, columns) % plan.shifts, 0);
        for (int d = ROWS; d <= SUMMED; d++) {
            EXPECT(plan.cuts.spans[d] * plan.cuts.windows[d] >= census.indices[d]);
            EXPECT(plan.cuts.spans[d] * (plan.cuts.windows[d] - 1) < census.indices[d]);
        }
        EXPECT(SLOTS * (message_bytes(&census, &plan, INPUT_A) +
                        message_bytes(&census, &plan, INPUT_B)) <=
               (double)census.machine.memory_limit);
    }
}

/* The fullest messages are 5 times the mean. */
static void uneven_patterns_only_get_finer_plans(void) {
    expect_context("an uneven pattern");
    Census census = census_of(4, 4, 50000, 50000, 512L * MIB, 128L * MIB);
    SparsePlan plan = estimate_with_one_layer(&census);
    int refinements = 0;
    for (;; refinements++) {
        const MemoryUse use = {.messages = {5 * message_bytes(&census, &plan, INPUT_A),
                                            5 * message_bytes(&census, &plan, INPUT_B)}};
        const int64_t total = (int64_t)(SLOTS * (use.messages[INPUT_A] + use.messages[INPUT_B]));
        if (total <= census.machine.memory_limit) {
            break;
        }
        const Cuts before = plan.cuts;
        EXPECT(plan_refine(&census, use, total, 0, &plan));
        for (int d = ROWS; d <= SUMMED; d++) {
            EXPECT(plan.cuts.windows[d] >= before.windows[d]);
        }
    }
    EXPECT_EQUAL(refinements, 1);
}

static void transfers_hide_behind_work(void) {
    expect_context("full matrices on two nodes, whose work outlasts the transfer");
    Census census = census_of(1, 2, 512, 512, 64L * MIB, 1024L * MIB);
    EXPECT_EQUAL(estimate_with_one_layer(&census).shifts, 2);

    expect_context("thin ones, for which only A travels and C is better visited once");
    census = census_of(1, 2, 10000, 10000, 64L * MIB, 1024L * MIB);
    SparsePlan plan = estimate_with_one_layer(&census);
    EXPECT(plan.cuts.windows[ROWS] >= 4 && plan_steps(&plan) == plan.cuts.windows[ROWS]);

    expect_context("the same within a node");
    census.machine.node_ranks = 2;
    plan = estimate_with_one_layer(&census);
    EXPECT_EQUAL(plan_steps(&plan), 1);
}

static void layers_must_save_be_balanced_and_fit(void) {
    expect_context("layers");
    Census census = census_of(1, 2, 8, 100000, 256L * MIB, 64L * MIB);
    LayerChoice choice;
    plan_list_layers(&census, &choice);
    EXPECT_EQUAL(choice.count, 2);
    choice.class_bytes = (int64_t[]){100, 100};
    choice.traffic = (int64_t[]){100, 50};
    EXPECT_EQUAL(plan_choose_layers(&census, &choice).count, 2);
    choice.traffic = (int64_t[]){100, 95};
    EXPECT_EQUAL(plan_choose_layers(&census, &choice).count, 1);
    choice.traffic = (int64_t[]){100, 50};
    choice.class_bytes = (int64_t[]){150, 50};
    EXPECT_EQUAL(plan_choose_layers(&census, &choice).count, 1);

    expect_context("a C of one block of 27 MiB, whose messages would not fit beside it");
    for (int d = ROWS; d <= COLUMNS; d++) {
        census.indices[d] = census.c_blocks[d] = 1;
        census.c_extents[d] = census.largest[d] = 1900;
    }
    plan_list_layers(&census, &choice);
    EXPECT_EQUAL(choice.count, 1);
}

int main(void) {
    even_patterns_fit_on_every_grid();
    uneven_patterns_only_get_finer_plans();
    transfers_hide_behind_work();
    layers_must_save_be_balanced_and_fit();
    return 0;
}
