/* DBM's exported functions, as far as the tests and the drop-in use them. */
#pragma once

#include "dbm/library.h"

#pragma GCC visibility push(default)
DbmDistributionNew dbm_distribution_new;
DbmMultiply dbm_multiply;

void dbm_library_init(void);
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
void dbm_reserve_blocks(DbmMatrix *matrix, int count, const int *rows, const int *columns);
void dbm_filter(DbmMatrix *matrix, double eps);

void dbm_iterator_start(DbmIterator **iterator, const DbmMatrix *matrix);
bool dbm_iterator_blocks_left(const DbmIterator *iterator);
void dbm_iterator_next_block(DbmIterator *iterator, int *row, int *column, double **values,
                             int *height, int *width);
void dbm_iterator_stop(DbmIterator *iterator);
#pragma GCC visibility pop
