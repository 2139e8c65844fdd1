/* The exported functions of CP2K's DBM, which installs no header. The drop-in and the command find
 * them at run time, and the tests' stand-in defines them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct DbmDistribution DbmDistribution;
typedef struct DbmMatrix DbmMatrix;
typedef struct DbmIterator DbmIterator;

/* Declares `name` as a pointer to dbm_name. */
#define DBM_POINTER(name) __typeof__(dbm_##name) *name /* NOLINT(bugprone-macro-parentheses) */

#pragma GCC visibility push(default)
void dbm_library_init(void);

/* The communicator is a Fortran handle, of a Cartesian grid. */
void dbm_distribution_new(DbmDistribution **distribution, int communicator, int rows, int columns,
                          const int *row_owners, const int *column_owners);
void dbm_distribution_release(DbmDistribution *distribution);
void dbm_distribution_row_dist(const DbmDistribution *distribution, int *count, const int **owners);
void dbm_distribution_col_dist(const DbmDistribution *distribution, int *count, const int **owners);

void dbm_create(DbmMatrix **matrix, DbmDistribution *distribution, const char *name, int rows,
                int columns, const int *row_sizes, const int *column_sizes);
void dbm_release(DbmMatrix *matrix);
void dbm_clear(DbmMatrix *matrix);
const DbmDistribution *dbm_get_distribution(const DbmMatrix *matrix);
void dbm_get_row_sizes(const DbmMatrix *matrix, int *count, const int **sizes);
void dbm_get_col_sizes(const DbmMatrix *matrix, int *count, const int **sizes);
int dbm_get_num_blocks(const DbmMatrix *matrix);
int dbm_get_stored_coordinates(const DbmMatrix *matrix, int row, int column);

void dbm_put_block(DbmMatrix *matrix, int row, int column, bool adds, const double *values);
void dbm_filter(DbmMatrix *matrix, double eps);
void dbm_multiply(bool transposes_a, bool transposes_b, double alpha, const DbmMatrix *a,
                  const DbmMatrix *b, double beta, DbmMatrix *c, bool retains_sparsity,
                  double filter_eps, int64_t *flops);

/* All threads of a full OpenMP team must call these. Each visits some of the blocks, and may
 * reserve any. Reserving zeroes the new blocks, and may move the others. */
void dbm_reserve_blocks(DbmMatrix *matrix, int count, const int *rows, const int *columns);
void dbm_iterator_start(DbmIterator **iterator, const DbmMatrix *matrix);
bool dbm_iterator_blocks_left(const DbmIterator *iterator);
void dbm_iterator_next_block(DbmIterator *iterator, int *row, int *column, double **values,
                             int *height, int *width);
void dbm_iterator_stop(DbmIterator *iterator);
#pragma GCC visibility pop
