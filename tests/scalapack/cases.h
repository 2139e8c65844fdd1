/* Random calls, for test_comparison.c and structured_calls.c. */
#pragma once

#include "scalapack/arrays.h"

#define TWINS(Type, routine)                                                                       \
    { (Type *)routine##_, (Type *)weft_##routine }
#define BY_TYPE(Type, name)                                                                        \
    { TWINS(Type, ps##name), TWINS(Type, pd##name), TWINS(Type, pc##name), TWINS(Type, pz##name) }

typedef struct {
    weft_type type;
    int m, n, k, block;
    char ops[2], side, triangle, diagonal;
    bool is_aligned, alpha_is_zero, beta_is_zero;
    double alpha[2], beta[2]; /* room for one element of any type */
} Case;

typedef struct {
    Array *array;
    int row, column;
} Submatrix;

#define ARGUMENTS(part, twin)                                                                      \
    (part).array->twins[twin], &(part).row, &(part).column, (part).array->descriptor

Case random_case(void);

static inline bool transposes(char op) {
    return op != 'N' && op != 'n';
}

/* Makes an array that holds a matrix X, where op(X) has the given shape. */
Submatrix surround(const TestGrid *grid, const Case *test, char op, int rows, int columns,
                   bool is_plain, Array *array);
void poison_unread(const Case *test, Array *input, Array *c);

/* One of the routines that know a triangle. */
void compare_structured(const TestGrid *grid, const Case *test);
