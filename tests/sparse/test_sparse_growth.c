/* Large and lopsided patterns give right results, in few steps and with few collectives. */
#include "support/expect.h"
#include "support/mpi_spy.h"
#include "weft.h"

#include <math.h>
#include <stdlib.h>

/* To agree, to find the live indices, partners and row counts, to trade and to measure the
 * messages, to reserve the workspace, and to agree on the outcome. */
enum { MOST_COLLECTIVES = 10 };

typedef struct {
    weft_context *context;
    weft_grid *grid;
    int rank, ranks;
} World;

/* Of blocks with one element. */
static weft_sparse *create_as(const World *world, int order, weft_structure structure) {
    int *sizes = test_allocate(order, sizeof *sizes);
    for (int block = 0; block < order; block++) {
        sizes[block] = 1;
    }
    weft_sparse *matrix = NULL;
    const weft_blocking blocking = {order, sizes, NULL};
    EXPECT_OK(weft_sparse_create_as(world->grid, WEFT_FLOAT64, &blocking, &blocking, structure,
                                    WEFT_UPPER, &matrix));
    free(sizes);
    return matrix;
}

static weft_sparse *create(const World *world, int order) {
    return create_as(world, order, WEFT_GENERAL);
}

static void put(const World *world, weft_sparse *matrix, int row, int column, double value) {
    if (weft_sparse_owner(matrix, row, column) == world->rank) {
        EXPECT_OK(weft_sparse_put(matrix, row, column, &value));
    }
}

static void expect_block(const World *world, const weft_sparse *matrix, int row, int column,
                         double value) {
    const double *found = weft_sparse_get(matrix, row, column);
    EXPECT(weft_sparse_owner(matrix, row, column) == world->rank ? found && *found == value
                                                                 : !found);
}

static int64_t total_blocks(const weft_sparse *matrix) {
    int64_t count = weft_sparse_local_blocks(matrix);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

static void multiply(const World *world, weft_op op, const weft_sparse *a, const weft_sparse *b,
                     weft_sparse *c, int most_steps) {
    weft_sparse_clear(c);
    weft_counters_reset(world->context);
    const int64_t before = mpi_spy.collectives;
    EXPECT_OK(weft_sparse_multiply(world->context, op, WEFT_OP_N, weft_real(1), a, b, weft_real(0),
                                   c, 1e-9, 0));
    EXPECT(mpi_spy.collectives - before <= (world->ranks > 1 ? MOST_COLLECTIVES : 0));
    EXPECT(weft_counter_read(world->context, WEFT_COUNTER_STEPS) <= most_steps);
}

static void check_few_blocks_in_many_rows(const World *world) {
    enum { ORDER = 1000000, APART = 997 };
    expect_context("a few blocks in a million rows");
    weft_sparse *a = create(world, ORDER);
    weft_sparse *c = create(world, ORDER);
    for (int i = 0; i < ORDER; i += APART) {
        put(world, a, i, i, i + 1);
    }
    multiply(world, WEFT_OP_N, a, a, c, 4);
    EXPECT_EQUAL(total_blocks(c), ORDER / APART + 1);
    for (int i = 0; i < ORDER; i += APART) {
        expect_block(world, c, i, i, (i + 1.0) * (i + 1));
    }
    weft_sparse_free(a);
    weft_sparse_free(c);
}

/* A has a full first row, put from the right and then in jumps, and B is diagonal. */
static void check_long_lines(const World *world) {
    enum { ORDER = 60013, JUMP = 7919 };
    expect_context("a full row and column");
    weft_sparse *a = create(world, ORDER);
    weft_sparse *b = create(world, ORDER);
    weft_sparse *c = create(world, ORDER);
    for (int j = ORDER - 1; j >= 0; j -= 2) {
        put(world, a, 0, j, -1);
        expect_block(world, a, 0, j, -1);
    }
    for (int64_t turn = 0; turn < ORDER; turn++) {
        const int j = (int)(turn * JUMP % ORDER);
        put(world, a, 0, j, j + 1);
        put(world, b, j, j, j + 2);
    }
    int column = -1;
    for (weft_block block = {0}; weft_sparse_next(a, &block); column = block.column) {
        EXPECT(block.column > column && *(double *)block.values == block.column + 1);
    }
    multiply(world, WEFT_OP_N, a, b, c, 16);
    EXPECT_OK(weft_sparse_add(world->context, WEFT_OP_T, weft_real(1), c, weft_real(0), b));
    EXPECT(total_blocks(a) == ORDER && total_blocks(b) == ORDER && total_blocks(c) == ORDER);
    double sum = 0;
    for (int j = 0; j < ORDER; j++) {
        expect_block(world, c, 0, j, (j + 1.0) * (j + 2));
        expect_block(world, b, j, 0, (j + 1.0) * (j + 2));
        put(world, b, j, 0, j % 7);
        sum += (j + 1.0) * (j % 7);
    }
    multiply(world, WEFT_OP_N, a, b, c, 16);
    EXPECT_EQUAL(total_blocks(c), 1);
    expect_block(world, c, 0, 0, sum);
    weft_sparse_free(a);
    weft_sparse_free(b);
    weft_sparse_free(c);
}

enum { ARROW = 100003, STRONG_APART = 33331, NAN_COLUMN = 70001 };
static const double weak = 0x1p-20;

static double arrow_at(int row, int column) {
    return row == column || (row == 0 && column % STRONG_APART == 0) ? 1
           : row == 0 && column == NAN_COLUMN                        ? NAN
                                                                     : weak * (!row || !column);
}

/* The filter drops a product of two weak blocks, but for those of the first row, which is long. */
static double arrow_squared_at(int row, int column) {
    if (row == 0) {
        return column == 0 ? NAN : 2 * arrow_at(0, column);
    }
    const double through_corner = arrow_at(0, column) == weak ? 0 : weak * arrow_at(0, column);
    return through_corner + arrow_at(row, column);
}

static bool is_computed(weft_structure structure, int row, int column) {
    return structure == WEFT_GENERAL || (row + column) % 2 != (column >= row);
}

/* Going through its 10^10 products would take minutes. */
static void check_weak_arrow(const World *world, weft_structure structure) {
    expect_context("a weak arrow, squared into a %s matrix", weft_structure_name(structure));
    weft_sparse *a = create(world, ARROW);
    weft_sparse *c = create_as(world, ARROW, structure);
    const int64_t others = ARROW - 1;
    int64_t filtered = structure == WEFT_GENERAL ? others * others : others * (others + 1) / 2;
    int64_t blocks = 1 + others * (structure == WEFT_GENERAL ? 3 : 2);
    for (int j = 0; j < ARROW; j++) {
        put(world, a, 0, j, arrow_at(0, j));
        put(world, a, j, 0, arrow_at(j, 0));
        put(world, a, j, j, 1);
        for (int i = 1; j > 0 && arrow_at(0, j) != weak && i < ARROW; i++) {
            filtered -= is_computed(structure, i, j);
            blocks += i != j && is_computed(structure, i, j);
        }
    }
    multiply(world, WEFT_OP_N, a, a, c, 16);
    EXPECT_EQUAL(total_blocks(c), blocks);
    for (weft_block block = {0}; weft_sparse_next(c, &block);) {
        const double found = *(double *)block.values;
        const double expected = is_computed(structure, block.row, block.column)
                                    ? arrow_squared_at(block.row, block.column)
                                    : arrow_squared_at(block.column, block.row);
        EXPECT(isnan(expected) ? isnan(found) : found == expected);
    }
    int64_t counted = weft_shape_read(world->context, 0, WEFT_SHAPE_FILTERED);
    MPI_Allreduce(MPI_IN_PLACE, &counted, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQUAL(counted, filtered);
    weft_sparse_free(a);
    weft_sparse_free(c);
}

/* More sizes than the counters tell apart. All blocks of A are ones. */
static void check_many_sizes(const World *world) {
    enum { SIZES = 45 };
    expect_context("%d block sizes", SIZES);
    static double ones[SIZES * SIZES];
    int sizes[SIZES];
    for (int i = 0; i < SIZES * SIZES; i++) {
        ones[i] = 1;
        sizes[i % SIZES] = i * 7 % SIZES + 1;
    }
    const weft_blocking blocking = {SIZES, sizes, NULL};
    weft_sparse *a = NULL;
    weft_sparse *c = NULL;
    EXPECT_OK(weft_sparse_create(world->grid, WEFT_FLOAT64, &blocking, &blocking, &a));
    EXPECT_OK(weft_sparse_create_like(a, &c));
    for (int cell = 0; cell < SIZES * SIZES; cell++) {
        const int row = cell / SIZES;
        const int column = cell % SIZES;
        if ((row + column) % 3 == 0 && weft_sparse_owner(a, row, column) == world->rank) {
            EXPECT_OK(weft_sparse_put(a, row, column, ones));
        }
    }
    multiply(world, WEFT_OP_T, a, a, c, 16);
    EXPECT_EQUAL(total_blocks(c), SIZES * SIZES / 3);
    for (weft_block block = {0}; weft_sparse_next(c, &block);) {
        int depth = 0;
        for (int k = 0; k < SIZES; k++) {
            depth += (k + block.row) % 3 == 0 ? sizes[k] : 0;
        }
        for (int i = 0; i < block.rows * block.columns; i++) {
            EXPECT(((double *)block.values)[i] == depth);
        }
    }
    weft_sparse_free(a);
    weft_sparse_free(c);
}

int main(void) {
    int provided = 0;
    World world = {0};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    int shape[2] = {0, 0};
    MPI_Dims_create(world.ranks, 2, shape);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &world.context));
    EXPECT_OK(weft_grid_create(world.context, shape[0], shape[1], WEFT_ROW_MAJOR, &world.grid));
    check_few_blocks_in_many_rows(&world);
    check_long_lines(&world);
    check_weak_arrow(&world, WEFT_GENERAL);
    check_weak_arrow(&world, WEFT_SYMMETRIC);
    check_many_sizes(&world);
    weft_grid_free(world.grid);
    weft_context_free(world.context);
    MPI_Finalize();
    return 0;
}
