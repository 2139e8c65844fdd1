/* Both triangles hold values, so reading or writing the wrong one shows. So does a Hermitian
 * diagonal, which has imaginary parts. */
#include "scalapack/cases.h"
#include "support/expect.h"

#include <ctype.h>

typedef void Symm(WEFT_SYMM_PARAMETERS(void));
typedef void Syrk(WEFT_SYRK_PARAMETERS(void));
typedef void Trmm(WEFT_TRMM_PARAMETERS(void));
typedef void Tradd(WEFT_TRADD_PARAMETERS(void));

#define AND_HERMITIAN(Type, name)                                                                  \
    {                                                                                              \
        TWINS(Type, pssy##name), TWINS(Type, pdsy##name), TWINS(Type, pcsy##name),                 \
            TWINS(Type, pzsy##name), TWINS(Type, pche##name), TWINS(Type, pzhe##name)              \
    }
static Symm *const symms[6][2] = AND_HERMITIAN(Symm, mm);
static Syrk *const syrks[6][2] = AND_HERMITIAN(Syrk, rk);
static Symm *const syr2ks[6][2] = AND_HERMITIAN(Symm, r2k);
static Trmm *const trmms[4][2] = BY_TYPE(Trmm, trmm);
static Trmm *const trsms[4][2] = BY_TYPE(Trmm, trsm);
static Tradd *const tradds[4][2] = BY_TYPE(Tradd, tradd);

enum { FIRST_HERMITIAN = 4 };

static int choose_variant(const Case *test) {
    return (int)test->type + (type_is_complex(test->type) && one_in(2) ? 2 : 0);
}

static int order_of(const Case *test) {
    return toupper(test->side) == 'L' ? test->m : test->n;
}

static void compare_all(Array *arrays, int count) {
    for (int i = 0; i < count; i++) {
        array_compare_and_free(&arrays[i]);
    }
}

static void compare_symm(const TestGrid *grid, const Case *test) {
    Array arrays[3];
    const int variant = choose_variant(test);
    const Submatrix a =
        surround(grid, test, 'N', order_of(test), order_of(test), false, &arrays[0]);
    const Submatrix b = surround(grid, test, 'N', test->m, test->n, false, &arrays[1]);
    const Submatrix c = surround(grid, test, 'N', test->m, test->n, false, &arrays[2]);
    poison_unread(test, a.array, c.array);
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        symms[variant][twin](&test->side, &test->triangle, &test->m, &test->n, test->alpha,
                             ARGUMENTS(a, twin), ARGUMENTS(b, twin), test->beta,
                             ARGUMENTS(c, twin));
    }
    compare_all(arrays, 3);
}

static void compare_update(const TestGrid *grid, const Case *test, bool has_b) {
    Array arrays[3];
    const int variant = choose_variant(test);
    const char *op = !transposes(test->ops[0])     ? test->ops
                     : variant >= FIRST_HERMITIAN  ? "C"
                     : type_is_complex(test->type) ? "T"
                                                   : test->ops;
    const Submatrix a = surround(grid, test, *op, test->n, test->k, false, &arrays[0]);
    const Submatrix b = surround(grid, test, *op, test->n, test->k, false, &arrays[1]);
    const Submatrix c = surround(grid, test, 'N', test->n, test->n, false, &arrays[2]);
    poison_unread(test, a.array, c.array);
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        if (has_b) {
            syr2ks[variant][twin](&test->triangle, op, &test->n, &test->k, test->alpha,
                                  ARGUMENTS(a, twin), ARGUMENTS(b, twin), test->beta,
                                  ARGUMENTS(c, twin));
        } else {
            syrks[variant][twin](&test->triangle, op, &test->n, &test->k, test->alpha,
                                 ARGUMENTS(a, twin), test->beta, ARGUMENTS(c, twin));
        }
    }
    compare_all(arrays, 3);
}

/* A solve undoes a product with a unit triangle, so its numbers too stay whole. */
static void compare_in_place(const TestGrid *grid, const Case *test, bool solves) {
    Array arrays[2];
    const Submatrix a =
        surround(grid, test, 'N', order_of(test), order_of(test), false, &arrays[0]);
    const Submatrix b = surround(grid, test, 'N', test->m, test->n, false, &arrays[1]);
    const char *diagonal = solves ? "U" : &test->diagonal;
    double one[2];
    value_set(test->type, one, 0, 1);
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        trmms[test->type][twin](&test->side, &test->triangle, test->ops, diagonal, &test->m,
                                &test->n, solves ? one : test->alpha, ARGUMENTS(a, twin),
                                ARGUMENTS(b, twin));
        if (solves) {
            trsms[test->type][twin](&test->side, &test->triangle, test->ops, diagonal, &test->m,
                                    &test->n, test->alpha, ARGUMENTS(a, twin), ARGUMENTS(b, twin));
        }
    }
    compare_all(arrays, 2);
}

static void compare_tradd(const TestGrid *grid, const Case *test) {
    Array arrays[2];
    const Submatrix a = surround(grid, test, test->ops[0], test->m, test->n, false, &arrays[0]);
    const Submatrix c = surround(grid, test, 'N', test->m, test->n, false, &arrays[1]);
    poison_unread(test, a.array, c.array);
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        tradds[test->type][twin](&test->triangle, test->ops, &test->m, &test->n, test->alpha,
                                 ARGUMENTS(a, twin), test->beta, ARGUMENTS(c, twin));
    }
    compare_all(arrays, 2);
}

void compare_structured(const TestGrid *grid, const Case *test) {
    const int routine = random_below(6);
    if (routine == 0) {
        compare_symm(grid, test);
    } else if (routine < 3) {
        compare_update(grid, test, routine == 2);
    } else if (routine < 5) {
        compare_in_place(grid, test, routine == 4);
    } else {
        compare_tradd(grid, test);
    }
}
