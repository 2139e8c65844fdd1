#include "scalapack/cases.h"

#include "support/expect.h"

#include <math.h>

static bool random_scalar(weft_type type, void *scalar) {
    const double complex value =
        (double)random_between(-2, 3) + (one_in(2) ? 0 : (double)random_between(-2, 2)) * I;
    value_set(type, scalar, 0, value);
    return value_get(type, scalar, 0) == 0;
}

/* The sizes straddle the limits of the library's path for small calls. */
Case random_case(void) {
    static const int largest[] = {4, 12, 12, 40, 70, 150};
    static const int blocks[] = {1, 2, 4, 5, 16, 64};
    const int most = largest[random_below(6)];
    Case test = {.type = (weft_type)random_below(4), .block = blocks[random_below(6)]};
    test.m = (int)random_between(!one_in(8), most);
    test.n = (int)random_between(!one_in(8), most);
    test.k = (int)random_between(!one_in(4), most);
    test.ops[0] = "NnNTtCc"[random_below(7)];
    test.ops[1] = "NnNTtCc"[random_below(7)];
    test.side = "LlRr"[random_below(4)];
    test.triangle = "LlUu"[random_below(4)];
    test.diagonal = "NnUu"[random_below(4)];
    test.is_aligned = one_in(2);
    test.alpha_is_zero = random_scalar(test.type, test.alpha);
    test.beta_is_zero = random_scalar(test.type, test.beta);
    return test;
}

Submatrix surround(const TestGrid *grid, const Case *test, char op, int rows, int columns,
                   bool is_plain, Array *array) {
    int whole[2] = {transposes(op) ? columns : rows, transposes(op) ? rows : columns};
    int corner[2];
    for (int d = 0; d < 2; d++) {
        corner[d] = 1 + (test->is_aligned ? 0 : random_below(20));
        whole[d] += corner[d] - 1 + random_below(4);
    }
    *array = random_array(grid, test->type, whole, test->block, is_plain);
    return (Submatrix){array, corner[0], corner[1]};
}

void poison_unread(const Case *test, Array *input, Array *c) {
    if (test->alpha_is_zero) {
        array_fill(input, NAN);
    }
    if (test->beta_is_zero) {
        array_fill(c, NAN);
    }
}
