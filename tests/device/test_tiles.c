/* How large products are cut for a GPU. Uploads hide behind an H100's arithmetic only if a tile of
 * C has edges of about 8700. */
#include "backend/device/streamer.h"
#include "dense/plan/multiply_plan.h"
#include "support/expect.h"

enum { LEAST_EDGE = 8700, LEAST_DEPTH = 1024 };

static void check_streamer(void) {
    const StreamerNeeds needs = {WEFT_FLOAT64, 16384, 16384, 16384, true, true, true};
    StreamerPlan plan = streamer_plan(&needs, (int64_t)5 << 30, 256);
    EXPECT(plan.rows == needs.m && plan.columns == needs.n && plan.slots == STREAMER_SLOTS);
    const StreamerNeeds huge = {WEFT_FLOAT64, 200000, 200000, 200000, true, true, true};
    plan = streamer_plan(&huge, (int64_t)8 << 30, 256);
    EXPECT(streamer_bytes(&plan) <= (int64_t)8 << 30);
    EXPECT(plan.rows > LEAST_EDGE && plan.columns > LEAST_EDGE && plan.depth >= LEAST_DEPTH);
}

/* Under the default memory limit, which is a quarter of a rank's three matrices. */
static void check_planner(int side, int64_t edge) {
    const Grid grid = grid_make(side, side, false, NULL, 0);
    const Axis axis = axis_make(side * edge, 256, 256, 0, side);
    MultiplyProblem problem = {.type = WEFT_FLOAT64};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        problem.operands[operand] = (Distribution){
            .grid = &grid, .dimensions = {{axis, BY_GRID_ROW}, {axis, BY_GRID_COLUMN}}};
    }
    const Machine machine = {.ranks = side * side,
                             .node_ranks = 4,
                             .memory_limit = 3 * edge * edge * 8 / 4,
                             .uses_device = true,
                             .hardware = {1, 1 << 20, 4 << 20, .device_units = 132}};
    MultiplyPlan plan;
    EXPECT_OK(multiply_plan(&problem, &machine, (Method){0}, &plan));
    const int64_t *tile = plan.schedule.tile;
    /* Panels that a node shares take more room, and save more on the network than depth would. */
    const int64_t depth = plan.schedule.spreads[A] == TO_EACH_RANK ? LEAST_DEPTH : LEAST_DEPTH / 2;
    EXPECT(tile[M] >= edge && tile[N] >= edge && tile[K] >= depth);
}

int main(void) {
    check_streamer();
    for (int side = 1; side <= 8; side *= 2) {
        check_planner(side, 16384);
        check_planner(side, 32768);
    }
    return 0;
}
