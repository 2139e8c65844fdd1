/* The plain facts of each operation. It depends on nothing, since the command and the drop-in each
 * compile it in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ROW, COLUMN };
enum { A, B, C, OPERANDS };
enum { M, N, K, SIZES };
enum {
    MULTIPLY,
    TRANSPOSE,
    REDISTRIBUTE,
    SOLVE,
    RANK_2K,
    CHOLESKY,
    INVERT,
    CHOLESKY_SOLVE,
    CHOLESKY_INVERT,
    SQUARE_TRIANGLE,
    STANDARD_FORM,
    OPERATIONS
};

/* What an input must be. */
typedef enum {
    ANY_MATRIX,
    TRIANGLE,
    CHOLESKY_FACTOR,
    HERMITIAN,
    HERMITIAN_OR_TRIANGLE
} Requirement;

typedef struct {
    const char *name;          /* in a job */
    const char *ops[OPERANDS]; /* which of N, T and C it takes, the default first; NULL if unused */
    int shapes[OPERANDS][2];   /* which of m, n and k is along the rows and columns, after the op */
    bool takes_alpha, takes_beta, takes_sparse;
    bool takes_structure[OPERANDS]; /* C's is only a triangle */
    bool takes_side, takes_eigenproblem;
    Requirement requirements[2];
    bool has_square_c;
    bool divides;        /* by its triangular input; a standard-form only for eigenproblem 1 */
    bool is_solver;      /* of the Cholesky family */
    bool works_in_place; /* on C, which starts as the input that follows */
    int starts_as;
    double multiply_adds; /* over m n times the columns of op(A); 0 for what only moves data */
} Operation;

extern const Operation operations[OPERATIONS];

static inline bool operation_uses(const Operation *operation, int operand) {
    return operation->ops[operand];
}

static inline bool operation_has_k(const Operation *operation) {
    return operation->shapes[A][COLUMN] == K;
}

/* Which of m, n and k goes along an operand's stored rows or columns. */
static inline int operation_size_along(const Operation *operation, int operand, bool is_transposed,
                                       int dimension) {
    return operation->shapes[operand][is_transposed ? !dimension : dimension];
}

double operation_flops(const Operation *operation, const int64_t sizes[SIZES], bool is_complex);
