/* A library with ScaLAPACK's entry points, loaded while the command runs: the command then needs
 * none to start, and can race several against each other. */
#pragma once

#include "base/operations.h"
#include "outcome.h"

enum { DESCRIPTOR_ENTRIES = 11 };

/* A submatrix in ScaLAPACK's terms. */
typedef struct {
    void *data;
    int corner[2]; /* from 1 */
    int extent[2];
    int descriptor[DESCRIPTOR_ENTRIES];
    weft_matrix *memory; /* of an intermediate copy */
} Described;

#define SUBMATRIX(x) (x)->data, &(x)->corner[ROW], &(x)->corner[COLUMN], (x)->descriptor
#define SUBMATRIX_EXTENTS(x) &(x)->extent[ROW], &(x)->extent[COLUMN]

/* The Fortran routines take every argument by address, and the types differ only behind those. */
typedef void AnyRoutine(void); /* to be cast to one of the others */
typedef void GemmRoutine(const char *op_a, const char *op_b, const int *m, const int *n,
                         const int *k, const void *alpha, const void *a, const int *a_row,
                         const int *a_column, const int *a_descriptor, const void *b,
                         const int *b_row, const int *b_column, const int *b_descriptor,
                         const void *beta, void *c, const int *c_row, const int *c_column,
                         const int *c_descriptor);
typedef void TransposeRoutine(const int *m, const int *n, const void *alpha, const void *a,
                              const int *a_row, const int *a_column, const int *a_descriptor,
                              const void *beta, void *c, const int *c_row, const int *c_column,
                              const int *c_descriptor);
typedef void AddRoutine(const char *op, const int *m, const int *n, const void *alpha,
                        const void *a, const int *a_row, const int *a_column,
                        const int *a_descriptor, const void *beta, void *c, const int *c_row,
                        const int *c_column, const int *c_descriptor);
typedef void TraddRoutine(const char *triangle, const char *op, const int *m, const int *n,
                          const void *alpha, const void *a, const int *a_row, const int *a_column,
                          const int *a_descriptor, const void *beta, void *c, const int *c_row,
                          const int *c_column, const int *c_descriptor);
typedef TraddRoutine SyrkRoutine;
/* And p?syr2k, whose flags and sizes have other meanings. */
typedef void SymmRoutine(const char *side, const char *triangle, const int *m, const int *n,
                         const void *alpha, const void *a, const int *a_row, const int *a_column,
                         const int *a_descriptor, const void *b, const int *b_row,
                         const int *b_column, const int *b_descriptor, const void *beta, void *c,
                         const int *c_row, const int *c_column, const int *c_descriptor);
typedef void TrmmRoutine(const char *side, const char *triangle, const char *op,
                         const char *diagonal, const int *m, const int *n, const void *alpha,
                         const void *a, const int *a_row, const int *a_column,
                         const int *a_descriptor, void *b, const int *b_row, const int *b_column,
                         const int *b_descriptor);
/* The solvers are Fortran, which takes the lengths of its texts last. */
#define MATRIX_PARAMETERS(x)                                                                       \
    void *x##_data, const int *x##_row, const int *x##_column, const int *x##_descriptor
typedef void LauumRoutine(const char *triangle, const int *n, MATRIX_PARAMETERS(a), size_t length);
typedef void PotrfRoutine(const char *triangle, const int *n, MATRIX_PARAMETERS(a), int *info,
                          size_t length);
typedef void PotrsRoutine(const char *triangle, const int *n, const int *sides,
                          MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), int *info, size_t length);
typedef void TrtriRoutine(const char *triangle, const char *diagonal, const int *n,
                          MATRIX_PARAMETERS(a), int *info, size_t length, size_t diagonal_length);
typedef void SygstRoutine(const int *eigenproblem, const char *triangle, const int *n,
                          MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), void *scale, int *info,
                          size_t length);
typedef void SyngstRoutine(const int *eigenproblem, const char *triangle, const int *n,
                           MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), void *scale, void *work,
                           const int *work_length, int *info, size_t length);
typedef void RedistributeRoutine(const int *m, const int *n, const void *a, const int *a_row,
                                 const int *a_column, const int *a_descriptor, void *c,
                                 const int *c_row, const int *c_column, const int *c_descriptor,
                                 const int *context);
typedef void Trmr2dRoutine(const char *triangle, const char *diagonal, const int *m, const int *n,
                           MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(c), const int *context);

typedef struct {
    void *handle;
    int (*system_handle)(MPI_Comm ranks);
    void (*free_system_handle)(int handle);
    void (*grid_init)(int *context, const char *order, int rows, int columns);
    void (*grid_exit)(int context);
} Scalapack;

/* False if a loaded library is linked with an MPI that cannot take the command's handles. */
bool library_suits_mpi(void *handle);

/* With a NULL path, the one that was found when Weft was built. A library stays loaded. */
Outcome scalapack_load(const char *path, Scalapack *library);

/* Finds p?NAME_ for a type. `file` gets the name of the file that holds it. */
Outcome scalapack_find(const Scalapack *library, weft_type type, const char *name, void **routine,
                       const char **file);

/* Fails for a library that is Weft's own drop-in, or that forwards to it. */
Outcome scalapack_check_independent(const Scalapack *library);
