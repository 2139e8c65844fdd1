/* A small DBM. It keeps DBM's rules about threads, moves every block when some are reserved,
 * visits blocks backwards, and multiplies by plain loops over whole copies.
 *
 * Built with LACKS_A_FUNCTION, it stands for a version that Weft does not know. */
#include "base/mpi_handles.h"
#include "dbm/interface.h"
#include "support/expect.h"

#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int count;
    int *values;
} List;

struct DbmDistribution {
    int users;
    MPI_Comm grid;
    List owners[2];
};

struct DbmMatrix {
    DbmDistribution *distribution;
    List sizes[2];
    double **blocks; /* by cell, row after row; NULL for an absent one */
};

struct DbmIterator {
    const DbmMatrix *matrix;
    int cell;
};

static List list_of(int count, const int *values) {
    return (List){
        count, memcpy(test_allocate(count + 1, sizeof(int)), values, sizeof(int) * (size_t)count)};
}

static void tell(const List *list, int *count, const int **values) {
    *count = list->count;
    *values = list->values;
}

static int cells_of(const DbmMatrix *matrix) {
    return matrix->sizes[0].count * matrix->sizes[1].count;
}

static int cell_at(const DbmMatrix *matrix, int row, int column) {
    return row * matrix->sizes[1].count + column;
}

static size_t elements_in(const DbmMatrix *matrix, int cell) {
    const int columns = matrix->sizes[1].count;
    return (size_t)matrix->sizes[0].values[cell / columns] *
           (size_t)matrix->sizes[1].values[cell % columns];
}

static bool is_own(const DbmMatrix *matrix, int row, int column) {
    int rank = 0;
    MPI_Comm_rank(matrix->distribution->grid, &rank);
    return dbm_get_stored_coordinates(matrix, row, column) == rank;
}

static double *obtain(DbmMatrix *matrix, int cell) {
    if (!matrix->blocks[cell]) {
        matrix->blocks[cell] =
            test_allocate((int64_t)elements_in(matrix, cell) + 1, sizeof(double));
    }
    return matrix->blocks[cell];
}

static double squared_norm(const DbmMatrix *matrix, int cell) {
    double sum = 0;
    for (size_t i = 0; i < elements_in(matrix, cell); i++) {
        sum += matrix->blocks[cell][i] * matrix->blocks[cell][i];
    }
    return sum;
}

void dbm_library_init(void) {}

void dbm_distribution_new(DbmDistribution **distribution, int communicator, int rows, int columns,
                          const int *row_owners, const int *column_owners) {
    *distribution = test_allocate(1, sizeof **distribution);
    **distribution =
        (DbmDistribution){1,
                          COMM_FROM_FORTRAN(communicator),
                          {list_of(rows, row_owners), list_of(columns, column_owners)}};
}

void dbm_distribution_release(DbmDistribution *distribution) {
    if (--distribution->users == 0) {
        free(distribution->owners[0].values);
        free(distribution->owners[1].values);
        free(distribution);
    }
}

void dbm_distribution_row_dist(const DbmDistribution *distribution, int *count,
                               const int **owners) {
    tell(&distribution->owners[0], count, owners);
}

#ifndef LACKS_A_FUNCTION
void dbm_distribution_col_dist(const DbmDistribution *distribution, int *count,
                               const int **owners) {
    tell(&distribution->owners[1], count, owners);
}
#endif

void dbm_create(DbmMatrix **matrix, DbmDistribution *distribution, const char *name, int rows,
                int columns, const int *row_sizes, const int *column_sizes) {
    (void)name;
    distribution->users++;
    *matrix = test_allocate(1, sizeof **matrix);
    **matrix = (DbmMatrix){distribution,
                           {list_of(rows, row_sizes), list_of(columns, column_sizes)},
                           test_allocate((int64_t)rows * columns + 1, sizeof(double *))};
}

void dbm_clear(DbmMatrix *matrix) {
    for (int cell = 0; cell < cells_of(matrix); cell++) {
        free(matrix->blocks[cell]);
        matrix->blocks[cell] = NULL;
    }
}

void dbm_release(DbmMatrix *matrix) {
    dbm_clear(matrix);
    dbm_distribution_release(matrix->distribution);
    free(matrix->sizes[0].values);
    free(matrix->sizes[1].values);
    free(matrix->blocks);
    free(matrix);
}

const DbmDistribution *dbm_get_distribution(const DbmMatrix *matrix) {
    return matrix->distribution;
}

void dbm_get_row_sizes(const DbmMatrix *matrix, int *count, const int **sizes) {
    tell(&matrix->sizes[0], count, sizes);
}

void dbm_get_col_sizes(const DbmMatrix *matrix, int *count, const int **sizes) {
    tell(&matrix->sizes[1], count, sizes);
}

int dbm_get_num_blocks(const DbmMatrix *matrix) {
    int count = 0;
    for (int cell = 0; cell < cells_of(matrix); cell++) {
        count += matrix->blocks[cell] != NULL;
    }
    return count;
}

int dbm_get_stored_coordinates(const DbmMatrix *matrix, int row, int column) {
    const List *owners = matrix->distribution->owners;
    int rank = 0;
    MPI_Cart_rank(matrix->distribution->grid,
                  (int[]){owners[0].values[row], owners[1].values[column]}, &rank);
    return rank;
}

void dbm_put_block(DbmMatrix *matrix, int row, int column, bool adds, const double *values) {
    EXPECT(!adds && is_own(matrix, row, column));
    const int cell = cell_at(matrix, row, column);
    memcpy(obtain(matrix, cell), values, sizeof *values * elements_in(matrix, cell));
}

/* The old place is left full of NaN. */
static void move_block(DbmMatrix *matrix, int cell) {
    const size_t bytes = sizeof(double) * elements_in(matrix, cell);
    double *volatile old = matrix->blocks[cell];
    matrix->blocks[cell] = NULL;
    memcpy(obtain(matrix, cell), old, bytes);
    memset(old, 0xff, bytes);
    free(old);
}

void dbm_reserve_blocks(DbmMatrix *matrix, int count, const int *rows, const int *columns) {
    EXPECT_EQUAL(omp_get_num_threads(), omp_get_max_threads());
#pragma omp critical
    for (int i = 0; i < count; i++) {
        EXPECT(is_own(matrix, rows[i], columns[i]));
        obtain(matrix, cell_at(matrix, rows[i], columns[i]));
    }
#pragma omp barrier
#pragma omp for
    for (int cell = 0; cell < cells_of(matrix); cell++) {
        if (matrix->blocks[cell]) {
            move_block(matrix, cell);
        }
    }
}

void dbm_filter(DbmMatrix *matrix, double eps) {
    EXPECT_EQUAL(omp_get_num_threads(), 1);
    for (int cell = 0; cell < cells_of(matrix); cell++) {
        if (matrix->blocks[cell] && elements_in(matrix, cell) > 0 &&
            squared_norm(matrix, cell) < eps * eps) {
            free(matrix->blocks[cell]);
            matrix->blocks[cell] = NULL;
        }
    }
}

static void skip_absent(DbmIterator *iterator) {
    while (iterator->cell >= 0 && !iterator->matrix->blocks[iterator->cell]) {
        iterator->cell -= omp_get_num_threads();
    }
}

void dbm_iterator_start(DbmIterator **iterator, const DbmMatrix *matrix) {
    EXPECT(!*iterator && omp_get_num_threads() == omp_get_max_threads());
    *iterator = test_allocate(1, sizeof **iterator);
    **iterator = (DbmIterator){matrix, cells_of(matrix) - 1 - omp_get_thread_num()};
    skip_absent(*iterator);
}

bool dbm_iterator_blocks_left(const DbmIterator *iterator) {
    return iterator->cell >= 0;
}

void dbm_iterator_next_block(DbmIterator *iterator, int *row, int *column, double **values,
                             int *height, int *width) {
    const List *sizes = iterator->matrix->sizes;
    *row = iterator->cell / sizes[1].count;
    *column = iterator->cell % sizes[1].count;
    *values = iterator->matrix->blocks[iterator->cell];
    *height = sizes[0].values[*row];
    *width = sizes[1].values[*column];
    iterator->cell -= omp_get_num_threads();
    skip_absent(iterator);
}

void dbm_iterator_stop(DbmIterator *iterator) {
    free(iterator);
}

/* Collective. All of op(matrix). A block's spare last element carries whether it exists. */
static DbmMatrix *gather(const DbmMatrix *matrix, bool transposes) {
    const List *rows = &matrix->sizes[transposes];
    const List *columns = &matrix->sizes[!transposes];
    DbmMatrix *whole = NULL;
    dbm_create(&whole, matrix->distribution, "", rows->count, columns->count, rows->values,
               columns->values);
    for (int cell = 0; cell < cells_of(whole); cell++) {
        const int row = cell / columns->count;
        const int column = cell % columns->count;
        const int count = (int)elements_in(whole, cell);
        const int height = rows->values[row];
        const double *own = matrix->blocks[transposes ? column * rows->count + row : cell];
        double *block = obtain(whole, cell);
        for (int i = 0; own && i < count; i++) {
            block[i] = own[transposes ? i / height + i % height * columns->values[column] : i];
        }
        block[count] = own != NULL;
        MPI_Allreduce(MPI_IN_PLACE, block, count + 1, MPI_DOUBLE, MPI_SUM,
                      matrix->distribution->grid);
        if (block[count] == 0) {
            free(block);
            whole->blocks[cell] = NULL;
        }
    }
    return whole;
}

typedef struct {
    DbmMatrix *a, *b, *c;
    double alpha, eps;
} Product;

static int64_t add_products(const Product *x, int row, int column) {
    const int terms = x->a->sizes[1].count;
    const int m = x->c->sizes[0].values[row];
    const int n = x->c->sizes[1].values[column];
    int in_row = 0;
    for (int term = 0; term < terms; term++) {
        in_row += x->a->blocks[cell_at(x->a, row, term)] != NULL;
    }
    int64_t flops = 0;
    for (int term = 0; term < terms; term++) {
        const int cells[] = {cell_at(x->a, row, term), cell_at(x->b, term, column)};
        const double *a = x->a->blocks[cells[0]];
        const double *b = x->b->blocks[cells[1]];
        const int k = x->a->sizes[1].values[term];
        if (!a || !b || m * n * k == 0 ||
            fabs(x->alpha) * sqrt(squared_norm(x->a, cells[0]) * squared_norm(x->b, cells[1])) <
                x->eps / in_row) {
            continue;
        }
        double *c = obtain(x->c, cell_at(x->c, row, column));
        for (int i = 0; i < m * n; i++) {
            for (int l = 0; l < k; l++) {
                c[i] += x->alpha * a[i % m + l * m] * b[l + i / m * k];
            }
        }
        flops += 2L * m * n * k;
    }
    return flops;
}

void dbm_multiply(bool transposes_a, bool transposes_b, double alpha, const DbmMatrix *a,
                  const DbmMatrix *b, double beta, DbmMatrix *c, bool retains_sparsity,
                  double filter_eps, int64_t *flops) {
    for (int cell = 0; cell < cells_of(c); cell++) {
        for (size_t i = 0; c->blocks[cell] && i < elements_in(c, cell); i++) {
            c->blocks[cell][i] = beta == 0 ? 0 : beta * c->blocks[cell][i];
        }
    }
    Product x = {.c = c, .alpha = alpha, .eps = filter_eps};
    x.a = gather(a, transposes_a);
    x.b = gather(b, transposes_b);
    *flops = 0;
    for (int cell = 0; cell < cells_of(c); cell++) {
        const int row = cell / c->sizes[1].count;
        const int column = cell % c->sizes[1].count;
        if (is_own(c, row, column) && (c->blocks[cell] || !retains_sparsity)) {
            *flops += add_products(&x, row, column);
        }
    }
    dbm_filter(c, filter_eps);
    dbm_release(x.a);
    dbm_release(x.b);
}
