/* Seeded random products, on ever new communicators, through whichever dbm_multiply comes first and
 * through DBM's own. It runs on the stand-in, or on a real DBM that is preloaded.
 * usage: comparison CASES [unseen | unusual]
 *
 * "unseen" makes its distributions behind a drop-in's back, and "unusual" calls are DBM's to make.
 */
#include "base/mpi_handles.h"
#include "dbm/interface.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 14, LARGEST_SIZE = 70 };

typedef struct {
    int count;
    int sizes[MOST_BLOCKS];
} Cut;

typedef struct {
    DbmMatrix *matrix;
    const double *blocks[MOST_BLOCKS][MOST_BLOCKS];
    bool exists[MOST_BLOCKS][MOST_BLOCKS];
} Result;

static __typeof__(dbm_multiply) *own_multiply;
static __typeof__(dbm_distribution_new) *new_distribution = dbm_distribution_new;

/* A context has one duplicate of a communicator, and nothing else here makes any. */
static int duplicate_key = MPI_KEYVAL_INVALID;
static int duplicates;

static int note_freed(MPI_Comm communicator, int key, void *value, void *extra) {
    (void)communicator, (void)key, (void)value, (void)extra;
    duplicates--;
    return MPI_SUCCESS;
}

__attribute__((visibility("default"))) int MPI_Comm_dup(MPI_Comm communicator, MPI_Comm *copy) {
    duplicates++;
    PMPI_Comm_dup(communicator, copy);
    return MPI_Comm_set_attr(*copy, duplicate_key, NULL);
}

static Cut random_cut(bool is_long) {
    Cut cut = {.count = one_in(30) ? 0 : (int)random_between(1, MOST_BLOCKS)};
    const bool has_empty = one_in(3);
    for (int block = 0; block < cut.count; block++) {
        cut.sizes[block] = (int)(is_long ? random_between(35, LARGEST_SIZE) : random_between(1, 9));
        cut.sizes[block] *= !has_empty || !one_in(4);
    }
    return cut;
}

/* The matrices all get the same blocks, whose norms span six decades. */
static void create(MPI_Comm grid, const Cut *rows, const Cut *columns, DbmMatrix **matrices,
                   int count) {
    int shape[2];
    int owners[2][MOST_BLOCKS];
    int rank = 0;
    MPI_Comm_rank(grid, &rank);
    MPI_Cart_get(grid, 2, shape, (int[2]){0}, (int[2]){0});
    for (int i = 0; i < 2 * MOST_BLOCKS; i++) {
        owners[i % 2][i / 2] = random_below(shape[i % 2]);
    }
    DbmDistribution *distribution = NULL;
    new_distribution(&distribution, COMM_TO_FORTRAN(grid), rows->count, columns->count, owners[0],
                     owners[1]);
    for (int i = 0; i < count; i++) {
        dbm_create(&matrices[i], distribution, "test", rows->count, columns->count, rows->sizes,
                   columns->sizes);
    }
    dbm_distribution_release(distribution);
    const double occupancy = one_in(6) ? 1 : fabs(random_real());
    for (int cell = 0; cell < rows->count * columns->count; cell++) {
        const int row = cell / columns->count;
        const int column = cell % columns->count;
        const double scale = pow(10, -6 * fabs(random_real()));
        const bool exists = fabs(random_real()) < occupancy;
        static double values[LARGEST_SIZE * LARGEST_SIZE];
        for (int i = 0; exists && i < rows->sizes[row] * columns->sizes[column]; i++) {
            values[i] = scale * random_real();
        }
        for (int i = 0; exists && i < count; i++) {
            if (dbm_get_stored_coordinates(matrices[i], row, column) == rank) {
                dbm_put_block(matrices[i], row, column, false, values);
            }
        }
    }
}

static void list_blocks(Result *result) {
#pragma omp parallel
    {
        DbmIterator *iterator = NULL;
        dbm_iterator_start(&iterator, result->matrix);
        while (dbm_iterator_blocks_left(iterator)) {
            int row = 0;
            int column = 0;
            double *values = NULL;
            dbm_iterator_next_block(iterator, &row, &column, &values, &(int){0}, &(int){0});
            result->blocks[row][column] = values;
            result->exists[row][column] = true;
        }
        dbm_iterator_stop(iterator);
    }
}

static void expect_same(DbmMatrix *const matrices[2], const Cut *rows, const Cut *columns) {
    Result results[2] = {{.matrix = matrices[0]}, {.matrix = matrices[1]}};
    list_blocks(&results[0]);
    list_blocks(&results[1]);
    EXPECT(memcmp(results[0].exists, results[1].exists, sizeof results->exists) == 0);
    for (int cell = 0; cell < rows->count * columns->count; cell++) {
        const int row = cell / columns->count;
        const int column = cell % columns->count;
        const double *got = results[0].blocks[row][column];
        const double *expected = results[1].blocks[row][column];
        for (int i = 0; expected && i < rows->sizes[row] * columns->sizes[column]; i++) {
            EXPECT(fabs(got[i] - expected[i]) < 1e-13);
        }
    }
}

/* Cuts the world into groups, which number their ranks either way. */
static MPI_Comm random_grid(void) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int groups = one_in(2) ? 1 : (int)random_between(1, ranks);
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % groups, one_in(2) ? rank : -rank, &group);
    MPI_Comm_size(group, &ranks);
    int rows = (int)random_between(1, 4);
    while (ranks % rows != 0) {
        rows--;
    }
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Cart_create(group, 2, (int[]){rows, ranks / rows}, (int[]){1, 1}, 0, &grid);
    MPI_Comm_free(&group);
    return grid;
}

static void compare(MPI_Comm grid, int number, bool is_unusual) {
    const bool transposes[2] = {number % 2, number / 2 % 2};
    const Cut m = random_cut(number % 7 == 1);
    const Cut n = random_cut(number % 7 == 2);
    const Cut k = random_cut(number % 7 == 3);
    const double eps = is_unusual || one_in(2) ? 0 : pow(10, (double)random_between(-9, -2));
    const double alpha = is_unusual || (eps > 0 && one_in(9)) ? 0 : random_real();
    const double beta = one_in(3) ? random_real() : one_in(2);
    const bool retains = one_in(4);
    MPI_Comm other = MPI_COMM_NULL;
    int shape[2];
    MPI_Cart_get(grid, 2, shape, (int[2]){0}, (int[2]){0});
    MPI_Cart_create(grid, 2, (int[]){shape[1], shape[0]}, (int[]){1, 1}, 0, &other);
    DbmMatrix *a[2] = {NULL};
    DbmMatrix *b[2] = {NULL};
    DbmMatrix *c[2] = {NULL};
    create(one_in(3) ? other : grid, transposes[0] ? &k : &m, transposes[0] ? &m : &k, a, 2);
    create(one_in(3) ? other : grid, transposes[1] ? &n : &k, transposes[1] ? &k : &n, b, 2);
    create(grid, &m, &n, c, 2);
    int64_t flops[2] = {-1, -1};
    dbm_multiply(transposes[0], transposes[1], alpha, a[0], b[0], beta, c[0], retains, eps, flops);
    own_multiply(transposes[0], transposes[1], alpha, a[1], b[1], beta, c[1], retains, eps,
                 flops + 1);
    EXPECT_EQUAL(flops[0], flops[1]);
    expect_same(a, transposes[0] ? &k : &m, transposes[0] ? &m : &k);
    expect_same(b, transposes[1] ? &n : &k, transposes[1] ? &k : &n);
    expect_same(c, &m, &n);
    for (int i = 0; i < 2; i++) {
        dbm_release(a[i]);
        dbm_release(b[i]);
        dbm_release(c[i]);
    }
    MPI_Comm_free(&other);
}

static void *own_function(const char *name) {
    Dl_info place;
    EXPECT(dladdr(dlsym(RTLD_DEFAULT, "dbm_create"), &place));
    void *function = dlsym(dlopen(place.dli_fname, RTLD_LAZY), name);
    EXPECT(function);
    return function;
}

int main(int count, char **arguments) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_freed, &duplicate_key, NULL);
    EXPECT(count > 1);
    const char *mode = count > 2 ? arguments[2] : "";
    *(void **)&own_multiply = own_function("dbm_multiply");
    if (strcmp(mode, "unseen") == 0) {
        *(void **)&new_distribution = own_function("dbm_distribution_new");
    }
    dbm_library_init();
    for (int number = 0; number < strtol(arguments[1], NULL, 10); number++) {
        random_seed((uint64_t)number);
        expect_context("case %d", number);
        MPI_Comm grid = random_grid();
        compare(grid, number, strcmp(mode, "unusual") == 0);
        MPI_Comm_free(&grid);
        EXPECT(duplicates <= 2);
    }
    MPI_Finalize();
    EXPECT_EQUAL(duplicates, 0);
    return 0;
}
