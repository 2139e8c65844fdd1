/* Without MPI, on every grid up to 12 x 12: plans deliver each element exactly once, every send has
 * its receive, and no round overflows its buffers. */
#include "base/element.h"
#include "dense/plan/candidates.h"
#include "dense/plan/copy_plan.h"
#include "dense/plan/multiply_plan.h"
#include "support/owners.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SIDE = 12, MOST_RANKS = MOST_SIDE * MOST_SIDE + 2, MOST_EXTENT = 150 };

static int ranks;
static int64_t rounds_checked, tiled_plans, layered_plans, plans_by_nodes;

/* What all ranks list for one round. */
static Message lists[2][MOST_RANKS][MOST_RANKS];
static int counts[2][MOST_RANKS];

static Grid random_grid(int cells[2 * MOST_RANKS]) {
    const int rows = (int)random_between(1, smaller(ranks, MOST_SIDE));
    const int columns = (int)random_between(1, smaller(ranks / rows, MOST_SIDE));
    for (int rank = 0; rank < ranks; rank++) {
        const int other = random_below(rank + 1);
        cells[rank] = other < rank ? cells[other] : 0;
        cells[other] = rank < rows * columns ? rank : -1;
    }
    for (int rank = 0; rank < ranks; rank++) {
        if (cells[rank] >= 0) {
            cells[ranks + cells[rank]] = rank;
        }
    }
    return one_in(2) ? grid_make(rows, columns, false, cells, ranks)
                     : grid_make(rows, columns, one_in(2), NULL, 0);
}

static Distribution random_distribution(const Grid *grid, int64_t rows, int64_t columns,
                                        int64_t block, bool regular) {
    Distribution distribution = {.grid = grid};
    for (int d = ROWS; d <= COLUMNS; d++) {
        const int64_t extent = d == ROWS ? rows : columns;
        const Axis axis = regular ? axis_make(extent, block, block, 0, grid->shape[d])
                                  : random_axis(extent, grid->shape[d], block);
        distribution.dimensions[d] =
            one_in(10) ? (Dimension){axis_blocked(extent, 1), REPLICATED} : (Dimension){axis, d};
    }
    return distribution;
}

/* Which indices of a dimension a rank holds of a stored matrix. */
static void held_indices(const Distribution *matrix, int d, int rank, bool held[MOST_EXTENT]) {
    const Dimension *dimension = &matrix->dimensions[d];
    int owners[MOST_EXTENT];
    int64_t locals[MOST_EXTENT];
    int position[2];
    distribute(&dimension->axis, owners, locals);
    const bool inside = grid_position(matrix->grid, rank, position);
    for (int64_t i = 0; i < dimension->axis.extent; i++) {
        held[i] = inside &&
                  (dimension->mapping == REPLICATED || owners[i] == position[dimension->mapping]);
    }
}

/* A message's global indices along a dimension. */
static int list_indices(const Redistribution *redistribution, const Message *message, int d,
                        int indices[MOST_EXTENT]) {
    Axis axes[2];
    redistribution_axes(redistribution, d, axes);
    const Overlap *overlap = &message->overlaps[d];
    int count = 0;
    for (int64_t i = overlap->range.begin; i < overlap->range.end; i++) {
        if (axis_owner(&axes[SOURCE], i) == overlap->parts[SOURCE] &&
            axis_owner(&axes[TARGET], i) == overlap->parts[TARGET]) {
            indices[count++] = (int)i;
        }
    }
    EXPECT_EQUAL(count, overlap->count);
    return count;
}

static const Message *find_message(Side side, int rank, int peer) {
    const Message *found = NULL;
    for (int i = 0; i < counts[side][rank]; i++) {
        if (lists[side][rank][i].peer == peer) {
            EXPECT(!found);
            found = &lists[side][rank][i];
        }
    }
    return found;
}

static void check_rank(const MessageBuffers *buffers, Side side, int rank, int64_t staged_bytes) {
    int64_t bytes = side == SOURCE ? staged_bytes : 0;
    for (int i = 0; i < counts[side][rank]; i++) {
        const Message *message = &lists[side][rank][i];
        const Message *match = find_message(!side, message->peer, rank);
        EXPECT(match && memcmp(match->overlaps, message->overlaps, sizeof message->overlaps) == 0);
        EXPECT(message->size > 0);
        EXPECT(message->peer == rank || !buffers_are_local(buffers));
        bool is_new = message->peer != rank;
        for (int j = 0; side == SOURCE && j < i; j++) {
            const Message *earlier = &lists[side][rank][j];
            const bool is_same =
                memcmp(message->overlaps, earlier->overlaps, sizeof message->overlaps) == 0;
            EXPECT_EQUAL(message->content == earlier->content, is_same);
            is_new = is_new && !is_same;
            EXPECT((earlier->peer - rank - 1 + ranks) % ranks <
                   (message->peer - rank - 1 + ranks) % ranks);
        }
        bytes += is_new ? message->size * 8 : 0;
    }
    EXPECT(bytes <= (side == SOURCE ? buffers->send_bytes : buffers->receive_bytes));
}

static void list_round(const Redistribution *redistribution, const Round *round,
                       const MessageBuffers *buffers, bool staged) {
    static Overlap scratch[3 * MOST_RANKS];
    for (Side side = SOURCE; side <= TARGET; side++) {
        for (int rank = 0; rank < ranks; rank++) {
            counts[side][rank] = redistribution_messages(redistribution, round, side, rank, ranks,
                                                         lists[side][rank], scratch);
        }
    }
    const int64_t tile_bytes = redistribution->tile[ROWS] * redistribution->tile[COLUMNS] * 8;
    for (int rank = 0; rank < ranks; rank++) {
        check_rank(buffers, SOURCE, rank, staged && !buffers_are_local(buffers) ? tile_bytes : 0);
        check_rank(buffers, TARGET, rank, 0);
    }
    rounds_checked++;
}

/* By rank, row and column. */
typedef int32_t Tally[MOST_EXTENT][MOST_EXTENT];
static Tally tallies[MOST_RANKS];

static void tally_message(const Redistribution *redistribution, const Message *message, Tally tally,
                          int32_t weight) {
    int rows[MOST_EXTENT];
    int columns[MOST_EXTENT];
    const int row_count = list_indices(redistribution, message, ROWS, rows);
    const int column_count = list_indices(redistribution, message, COLUMNS, columns);
    for (int i = 0; i < row_count; i++) {
        for (int j = 0; j < column_count; j++) {
            tally[rows[i]][columns[j]] += weight;
        }
    }
}

/* Every rank has `expected` for each element that it holds, and nothing for others. */
static void check_and_clear_tallies(const Distribution *matrix, int64_t expected) {
    for (int rank = 0; rank < ranks; rank++) {
        bool rows[MOST_EXTENT];
        bool columns[MOST_EXTENT];
        held_indices(matrix, ROWS, rank, rows);
        held_indices(matrix, COLUMNS, rank, columns);
        for (int64_t i = 0; i < matrix->dimensions[ROWS].axis.extent; i++) {
            for (int64_t j = 0; j < matrix->dimensions[COLUMNS].axis.extent; j++) {
                EXPECT_EQUAL(tallies[rank][i][j], rows[i] && columns[j] ? expected : 0);
                tallies[rank][i][j] = 0;
            }
        }
    }
}

/* A sender must hold what it sends. */
static void check_senders(const Redistribution *redistribution) {
    for (int rank = 0; rank < ranks; rank++) {
        for (int d = ROWS; d <= COLUMNS && counts[SOURCE][rank] > 0; d++) {
            bool held[MOST_EXTENT];
            int indices[MOST_EXTENT];
            held_indices(&redistribution->sides[SOURCE], d, rank, held);
            const Message *message = &lists[SOURCE][rank][random_below(counts[SOURCE][rank])];
            for (int i = list_indices(redistribution, message, d, indices) - 1; i >= 0; i--) {
                EXPECT(held[indices[i]]);
            }
        }
    }
}

/* From generous down to the least that works. */
static Machine random_machine(void) {
    return (Machine){ranks, one_in(3) ? ranks : (int)random_between(1, one_in(2) ? 1 : ranks),
                     .hardware = USUAL_HARDWARE,
                     .memory_limit = (int64_t)sizeof(PlanCache) + (1L << random_between(8, 19))};
}

static void check_copy(const CopyProblem *problem) {
    Machine machine = random_machine();
    CopyPlan plan;
    while (copy_plan(problem, &machine, &plan) != WEFT_OK) {
        machine.memory_limit += machine.memory_limit / 4;
    }
    EXPECT(buffers_bytes(&plan.buffers) <= machine_buffer_limit(&machine));
    const Redistribution redistribution = copy_redistribution(problem, &plan);
    tiled_plans += copy_rounds(&plan) > 1;
    for (int64_t number = 0; number < copy_rounds(&plan); number++) {
        const Round round = copy_round(&plan, number);
        list_round(&redistribution, &round, &plan.buffers, false);
        check_senders(&redistribution);
        for (int rank = 0; rank < ranks; rank++) {
            for (int i = 0; i < counts[TARGET][rank]; i++) {
                tally_message(&redistribution, &lists[TARGET][rank][i], tallies[rank], 1);
            }
        }
    }
    check_and_clear_tallies(&redistribution.sides[TARGET], 1);
}

static int64_t tile_length(const MultiplyProblem *problem, const Schedule *schedule,
                           const MultiplyStep *step, Index index, int rank) {
    const Distribution panels = schedule_panels(problem, schedule, C);
    int coordinates[DIRECTIONS];
    if (!distribution_coordinates(&panels, rank, coordinates)) {
        return 0;
    }
    const Range tile = schedule_tile(problem, schedule, step, index, coordinates);
    return tile.end - tile.begin;
}

/* A rank that multiplies has received exactly its panel. Messages of different parts are disjoint,
 * so counting is enough. */
static void check_panels(const MultiplyProblem *problem, const MultiplyPlan *plan, Operand input) {
    const Schedule *schedule = &plan->schedule;
    const Redistribution redistribution = schedule_redistribution(problem, schedule, input);
    for (int64_t number = 0; number < schedule_steps(schedule); number++) {
        const MultiplyStep step = schedule_step(schedule, number);
        if (number % (schedule_steps(schedule) / schedule_rounds(schedule, input)) == 0) {
            const Round round = schedule_round(problem, schedule, input, &step);
            list_round(&redistribution, &round, &plan->buffers[input], false);
            check_senders(&redistribution);
        }
        for (int rank = 0; rank < ranks; rank++) {
            const Message *messages = lists[TARGET][rank];
            int64_t received = 0;
            for (int i = 0; i < counts[TARGET][rank]; i++) {
                received += messages[i].size;
                for (int j = 0; j < i; j++) {
                    EXPECT(memcmp(messages[i].overlaps, messages[j].overlaps,
                                  sizeof messages->overlaps) != 0);
                }
            }
            if (tile_length(problem, schedule, &step, operand_lacks(input), rank) > 0) {
                EXPECT_EQUAL(received,
                             tile_length(problem, schedule, &step, input == A ? M : N, rank) *
                                 tile_length(problem, schedule, &step, K, rank));
            }
        }
    }
}

/* Each copy of each element of C gets sums of k terms in all. */
static void check_sums(const MultiplyProblem *problem, const MultiplyPlan *plan, int64_t k) {
    const Schedule *schedule = &plan->schedule;
    const Redistribution redistribution = schedule_redistribution(problem, schedule, C);
    int32_t terms[MOST_RANKS] = {0};
    for (int64_t number = 0; number < schedule_steps(schedule); number++) {
        const MultiplyStep step = schedule_step(schedule, number);
        for (int rank = 0; rank < ranks; rank++) {
            terms[rank] += (int32_t)tile_length(problem, schedule, &step, K, rank);
        }
        if (step.visits[K] + 1 == schedule->visits[K]) {
            const Round round = schedule_round(problem, schedule, C, &step);
            list_round(&redistribution, &round, &plan->buffers[C], true);
            for (int rank = 0; rank < ranks; rank++) {
                for (int i = 0; i < counts[TARGET][rank]; i++) {
                    const Message *message = &lists[TARGET][rank][i];
                    EXPECT(terms[message->peer] > 0);
                    tally_message(&redistribution, message, tallies[rank], terms[message->peer]);
                }
            }
            memset(terms, 0, sizeof terms);
        }
    }
    check_and_clear_tallies(&problem->operands[C], k);
}

static void check_multiply(const MultiplyProblem *problem, Method method, int64_t k) {
    Machine machine = random_machine();
    MultiplyPlan plan;
    while (multiply_plan(problem, &machine, method, &plan) != WEFT_OK) {
        machine.memory_limit += machine.memory_limit / 4;
    }
    EXPECT(plan.workspace_bytes <= machine_buffer_limit(&machine));
    EXPECT_EQUAL(plan.algorithm, method.algorithm);
    EXPECT(method.layers == 0 || schedule_split(&plan.schedule, K) == method.layers);
    plans_by_nodes += plan.schedule.phase_ranks > 0;
    layered_plans += plan.schedule.is_rearranged && schedule_split(&plan.schedule, K) > 1;
    tiled_plans += schedule_steps(&plan.schedule) > 1;
    check_panels(problem, &plan, A);
    check_panels(problem, &plan, B);
    check_sums(problem, &plan, k);
}

static void check_case(int rows, int columns, int seed) {
    static int cells[OPERANDS][2 * MOST_RANKS];
    random_seed((uint64_t)seed);
    expect_context("seed %d on %d x %d", seed, rows, columns);
    ranks = rows * columns + (one_in(4) ? 2 : 0);
    const Grid grid = grid_make(rows, columns, one_in(2), NULL, 0);
    const bool regular = one_in(3);
    const int64_t block = random_between(1, one_in(2) ? 4 : 24);
    int64_t sizes[DIMENSIONS];
    for (Index index = M; index < DIMENSIONS; index++) {
        sizes[index] = random_between(1, one_in(4) ? 10 : MOST_EXTENT);
    }
    Grid grids[OPERANDS];
    MultiplyProblem problem = {.type = WEFT_FLOAT64, .transposed = {one_in(2), one_in(2)}};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        grids[operand] = !regular && one_in(4) ? random_grid(cells[operand]) : grid;
        problem.operands[operand] =
            random_distribution(&grids[operand], sizes[operand_index(&problem, operand, ROWS)],
                                sizes[operand_index(&problem, operand, COLUMNS)], block, regular);
    }
    Method method = {.algorithm = (weft_algorithm)(1 + seed % WEFT_ALGORITHM_LAYERED)};
    const int multiplying = grid_size(problem.operands[candidate_host(&problem)].grid);
    for (const bool forces = one_in(2);
         forces && (method.layers == 0 || multiplying % method.layers);) {
        method.layers = (int)random_between(1, multiplying);
    }
    check_multiply(&problem, method, sizes[K]);
    const bool transpose = problem.transposed[A];
    const Distribution target = random_distribution(&grids[C], sizes[M], sizes[K], block, regular);
    check_copy(&(CopyProblem){WEFT_FLOAT64, transpose, problem.operands[A], .target = target});
}

static Distribution square_in_blocks(const Grid *grid, int64_t order, int64_t block) {
    Distribution distribution = {.grid = grid};
    for (int d = ROWS; d <= COLUMNS; d++) {
        distribution.dimensions[d] =
            (Dimension){axis_make(order, block, block, 0, grid->shape[d]), d};
    }
    return distribution;
}

static const Machine TWO_NODES = {2, 1, .hardware = USUAL_HARDWARE, .memory_limit = 64 << 20};

static void check_both_directions_are_busy(void) {
    const Grid grid = grid_make(1, 2, false, NULL, 0);
    const CopyProblem problem = {WEFT_FLOAT64, .source = square_in_blocks(&grid, 3072, 32),
                                 .target = square_in_blocks(&grid, 3072, 128)};
    CopyPlan plan;
    ranks = 2;
    EXPECT(copy_plan(&problem, &TWO_NODES, &plan) == WEFT_OK && copy_rounds(&plan) > MOST_SLOTS);
    const Redistribution redistribution = copy_redistribution(&problem, &plan);
    for (int64_t number = 0; number < copy_rounds(&plan); number++) {
        const Round round = copy_round(&plan, number);
        list_round(&redistribution, &round, &plan.buffers, false);
        const Message *forth = find_message(SOURCE, 0, 1);
        const Message *back = find_message(SOURCE, 1, 0);
        EXPECT(forth && back && forth->size == back->size);
    }
}

/* Here the input travels and its mirror does not, or the other way round. */
static void check_mirror_has_as_many_slots(bool is_transposed) {
    const Grid grid = grid_make(1, 2, false, NULL, 0);
    const Distribution square = square_in_blocks(&grid, 3072, 64);
    const MultiplyProblem problem = {
        WEFT_FLOAT64, .transposed[B] = is_transposed, .operands = {square, square, square},
        .bands[B] = band_triangle(true, DIAGONAL_AS_STORED), .has_mirror[B] = true};
    MultiplyPlan plan;
    EXPECT(multiply_plan(&problem, &TWO_NODES, (Method){.algorithm = WEFT_ALGORITHM_STATIONARY_C},
                         &plan) == WEFT_OK);
    EXPECT(plan.buffers[B].slots == MOST_SLOTS && plan.buffers[MIRRORS + B].slots == MOST_SLOTS);
}

int main(int count, char **arguments) {
    const int cases = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1;
    int seed = 0;
    for (int rows = 1; rows <= MOST_SIDE; rows++) {
        for (int columns = 1; columns <= MOST_SIDE; columns++) {
            for (int repeat = 0; repeat < cases; repeat++) {
                check_case(rows, columns, seed++);
            }
        }
    }
    EXPECT(rounds_checked > seed * 4L && tiled_plans > seed / 4 && layered_plans > seed / 5);
    EXPECT(plans_by_nodes > seed / 100);
    check_both_directions_are_busy();
    check_mirror_has_as_many_slots(false);
    check_mirror_has_as_many_slots(true);
    return 0;
}
