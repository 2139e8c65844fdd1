/* The exported functions of the program's DBM, through which alone Weft sees its matrices. DBM
 * installs no header. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct DbmDistribution DbmDistribution;
typedef struct DbmMatrix DbmMatrix;
typedef struct DbmIterator DbmIterator;

/* The two that are replaced. The communicator is a Fortran handle, of a Cartesian grid. */
typedef void DbmDistributionNew(DbmDistribution **distribution, int communicator, int rows,
                                int columns, const int *row_owners, const int *column_owners);
typedef void DbmMultiply(bool transposes_a, bool transposes_b, double alpha, const DbmMatrix *a,
                         const DbmMatrix *b, double beta, DbmMatrix *c, bool retains_sparsity,
                         double filter_eps, int64_t *flops);

typedef struct {
    const DbmDistribution *(*distribution)(const DbmMatrix *matrix);
    /* For rows, and for columns. */
    void (*owners[2])(const DbmDistribution *distribution, int *count, const int **owners);
    void (*sizes[2])(const DbmMatrix *matrix, int *count, const int **sizes);
    int (*block_count)(const DbmMatrix *matrix);
    void (*filter)(DbmMatrix *matrix, double eps);

    /* All threads of a full OpenMP team must call these. Each visits some of the blocks, and may
     * reserve any. Reserving zeroes the new blocks, and may move the others. */
    void (*reserve)(DbmMatrix *matrix, int count, const int *rows, const int *columns);
    void (*start)(DbmIterator **iterator, const DbmMatrix *matrix);
    bool (*has_next)(const DbmIterator *iterator);
    void (*next)(DbmIterator *iterator, int *row, int *column, double **values, int *height,
                 int *width);
    void (*stop)(DbmIterator *iterator);
} DbmLibrary;

extern DbmLibrary dbm;

/* Fills that in. Gives the name of a function that is missing, or NULL. */
const char *library_find(void);
