/* The procedures of DBCSR's module dbcsr_api, as gfortran 8 and later compile them. The drop-in
 * finds them at run time, and the tests' stand-in defines them.
 *
 * Every argument is passed by address, and NULL leaves out an optional one. A logical is an int.
 * The lengths of characters follow the last argument. Indices start at 1. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The derived types stay opaque. */
typedef struct DbcsrMatrix DbcsrMatrix;
typedef struct DbcsrDistribution DbcsrDistribution;
typedef struct DbcsrIterator DbcsrIterator;

/* The start of what gfortran exports about a derived type. */
typedef struct {
    int hash;
    size_t size;
    const void *parent, *default_value;
} FortranType;

/* gfortran's descriptor of an array with one dimension. */
typedef struct {
    void *data;
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span, stride, lower, upper;
} FortranVector;

static inline FortranVector fortran_integers(const int *values, ptrdiff_t count) {
    return (FortranVector){(void *)values, -1, sizeof(int), 0, 1, 1, 0, sizeof(int), 1, 1, count};
}

enum { DBCSR_REAL_8 = 3 };

#define DBCSR_PREFIX "__dbcsr_api_MOD_"
#define DBCSR_NAME(name) __asm__(DBCSR_PREFIX "dbcsr_" #name)

#define DBCSR_MULTIPLY_PARAMETERS                                                                  \
    const char *op_a, const char *op_b, const double *alpha, DbcsrMatrix *a, DbcsrMatrix *b,       \
        const double *beta, DbcsrMatrix *c, const int *first_row, const int *last_row,             \
        const int *first_column, const int *last_column, const int *first_k, const int *last_k,    \
        const int *retains_sparsity, const double *filter_eps, int64_t *flops, size_t length_a,    \
        size_t length_b
#define DBCSR_MULTIPLY_ARGUMENTS                                                                   \
    op_a, op_b, alpha, a, b, beta, c, first_row, last_row, first_column, last_column, first_k,     \
        last_k, retains_sparsity, filter_eps, flops, length_a, length_b

#pragma GCC visibility push(default)
void dbcsr_multiply_d(DBCSR_MULTIPLY_PARAMETERS) DBCSR_NAME(multiply_d);

/* `symmetry` is N, S or A, or for complex matrices H or K. `group` is a Fortran communicator. */
void dbcsr_get_info(const DbcsrMatrix *matrix, int *block_rows, int *block_columns, int *rows,
                    int *columns, void *, void *, void *, void *, void *, void *, void *, void *,
                    FortranVector *row_owners, FortranVector *column_owners,
                    FortranVector *row_sizes, FortranVector *column_sizes, void *, void *,
                    DbcsrDistribution *distribution, char *name, char *symmetry, int *type,
                    int *group, size_t name_length, size_t symmetry_length) DBCSR_NAME(get_info);
void dbcsr_distribution_get(const DbcsrDistribution *distribution, void *, void *, void *, void *,
                            void *, void *, void *, void *, int *grid_rows, int *grid_columns,
                            int *grid_row, int *grid_column, void *, void *, void *, void *)
    DBCSR_NAME(distribution_get);

/* These count this rank's blocks, and say whether none is waiting for dbcsr_finalize. */
int dbcsr_get_num_blocks(const DbcsrMatrix *matrix) DBCSR_NAME(get_num_blocks);
int dbcsr_valid_index(const DbcsrMatrix *matrix) DBCSR_NAME(valid_index);

/* The array that holds all of this rank's blocks. `type` only selects the procedure. */
void dbcsr_get_data_d(FortranVector *data, const DbcsrMatrix *matrix, const double *type, void *,
                      void *) DBCSR_NAME(get_data_d);

void dbcsr_iterator_start(DbcsrIterator *iterator, const DbcsrMatrix *matrix, const int *is_shared,
                          void *, void *, void *, void *) DBCSR_NAME(iterator_start);
void dbcsr_iterator_stop(DbcsrIterator *iterator) DBCSR_NAME(iterator_stop);
int dbcsr_iterator_blocks_left(const DbcsrIterator *iterator) DBCSR_NAME(iterator_blocks_left);

/* `place` is that of the block's first element in the array, negated if it is stored transposed. */
void dbcsr_iterator_next_block_index(DbcsrIterator *iterator, int *row, int *column, int *number,
                                     int *place) DBCSR_NAME(iterator_next_block_index);

/* A shallow copy shares the array, and keeps it alive until it is released. */
void dbcsr_copy(DbcsrMatrix *copy, const DbcsrMatrix *matrix, char *name, void *,
                const int *is_shallow, void *, char *symmetry, size_t name_length,
                size_t symmetry_length) DBCSR_NAME(copy);
void dbcsr_release(DbcsrMatrix *matrix) DBCSR_NAME(release);

/* Clearing gives the matrix a new array. Reserving zeroes the new blocks, and may move it. */
void dbcsr_clear(DbcsrMatrix *matrix) DBCSR_NAME(clear);
void dbcsr_reserve_blocks(DbcsrMatrix *matrix, const FortranVector *rows,
                          const FortranVector *columns, void *) DBCSR_NAME(reserve_blocks);
void dbcsr_finalize(DbcsrMatrix *matrix, void *) DBCSR_NAME(finalize);

/* From DBCSR's other modules. N is no replication. */
#define DBCSR_GET_REPLICATION "__dbcsr_methods_MOD_dbcsr_get_replication_type"
#define DBCSR_COUNT_GPUS "__dbcsr_acc_device_MOD_dbcsr_acc_get_ndevices"
void dbcsr_get_replication(char *replication, size_t length,
                           const DbcsrMatrix *matrix) __asm__(DBCSR_GET_REPLICATION);
int dbcsr_count_gpus(void) __asm__(DBCSR_COUNT_GPUS);
#pragma GCC visibility pop

#define DBCSR_TYPE(name) DBCSR_PREFIX "__vtab_dbcsr_api_Dbcsr_" name
