/* Seeded random calls, made through Weft and through the real ScaLAPACK. Several grids are alive at
 * once, and each is soon replaced by another that takes its context's number.
 *
 * usage: test_comparison CASES [synchronous | careless]
 *
 * A careless program has a small stack and floating-point traps, and frees no grid. */
#include "scalapack/cases.h"
#include "support/expect.h"
#include "support/guest.h"
#include "support/mpi_spy.h"

#include <stdlib.h>
#include <string.h>

enum { GRIDS = 3, CASES_PER_NEW_GRID = 20 };

#ifdef OPEN_MPI
enum { CARELESS_STACK = SMALL_STACK };
#else
enum { CARELESS_STACK = 8 << 20 }; /* MPICH needs far more to unpack the reference's datatypes */
#endif

typedef void Gemm(WEFT_GEMM_PARAMETERS(void));
typedef void Geadd(WEFT_GEADD_PARAMETERS(void));
typedef void Tran(WEFT_TRAN_PARAMETERS(void));
typedef void Gemr2d(WEFT_GEMR2D_PARAMETERS(void));
typedef void Trmr2d(WEFT_TRMR2D_PARAMETERS(void));

static Gemm *const gemms[4][2] = BY_TYPE(Gemm, gemm);
static Geadd *const geadds[4][2] = BY_TYPE(Geadd, geadd);
static Gemr2d *const gemr2ds[4][2] = BY_TYPE(Gemr2d, gemr2d);
static Trmr2d *const trmr2ds[4][2] = BY_TYPE(Trmr2d, trmr2d);
static Tran *const trans[6][2] = {TWINS(Tran, pstran),  TWINS(Tran, pdtran),  TWINS(Tran, pctranu),
                                  TWINS(Tran, pztranu), TWINS(Tran, pctranc), TWINS(Tran, pztranc)};

static void compare_gemm(const TestGrid *grid, const Case *test) {
    Array arrays[3];
    const Submatrix a = surround(grid, test, test->ops[0], test->m, test->k, false, &arrays[0]);
    const Submatrix b = surround(grid, test, test->ops[1], test->k, test->n, false, &arrays[1]);
    const Submatrix c = surround(grid, test, 'N', test->m, test->n, false, &arrays[2]);
    poison_unread(test, a.array, c.array);
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        gemms[test->type][twin](&test->ops[0], &test->ops[1], &test->m, &test->n, &test->k,
                                test->alpha, ARGUMENTS(a, twin), ARGUMENTS(b, twin), test->beta,
                                ARGUMENTS(c, twin));
    }
    for (int i = 0; i < 3; i++) {
        array_compare_and_free(&arrays[i]);
    }
}

/* The update of an LU factorisation. */
static void compare_gemm_in_one_array(const TestGrid *grid, const Case *test) {
    Array array;
    const Submatrix all =
        surround(grid, test, 'N', test->m + test->k, test->n + test->k, false, &array);
    const Submatrix a = {&array, all.row + test->k, all.column};
    const Submatrix b = {&array, all.row, all.column + test->k};
    const Submatrix c = {&array, a.row, b.column};
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        gemms[test->type][twin]("N", "N", &test->m, &test->n, &test->k, test->alpha,
                                ARGUMENTS(a, twin), ARGUMENTS(b, twin), test->beta,
                                ARGUMENTS(c, twin));
    }
    array_compare_and_free(&array);
}

static void compare_geadd_or_tran(const TestGrid *grid, const Case *test) {
    const bool is_tran = transposes(test->ops[0]) && one_in(2);
    const int tran = (int)test->type + (type_is_complex(test->type) && one_in(2) ? 2 : 0);
    Array arrays[2];
    const Submatrix a = surround(grid, test, test->ops[0], test->m, test->n, false, &arrays[0]);
    const Submatrix c = surround(grid, test, 'N', test->m, test->n, false, &arrays[1]);
    poison_unread(test, a.array, c.array);
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        if (is_tran) {
            trans[tran][twin](&test->m, &test->n, test->alpha, ARGUMENTS(a, twin), test->beta,
                              ARGUMENTS(c, twin));
        } else {
            geadds[test->type][twin](test->ops, &test->m, &test->n, test->alpha, ARGUMENTS(a, twin),
                                     test->beta, ARGUMENTS(c, twin));
        }
    }
    array_compare_and_free(&arrays[0]);
    array_compare_and_free(&arrays[1]);
}

/* C overlaps the inputs. The reference reads them from a separate copy. */
static void compare_overlapping(const TestGrid *grid, const Case *test) {
    Array array;
    const int *order = &test->m;
    const Submatrix a = surround(grid, test, 'N', *order + 3, *order + 3, false, &array);
    Submatrix c = a;
    c.row += one_in(2) ? 0 : random_below(4);
    c.column += one_in(2) ? 0 : random_below(4);
    const bool multiplies = one_in(2);
    void *copy = test_allocate(array.count, weft_type_size(test->type));
    memcpy(copy, array.twins[REFERENCE], (size_t)(array.count * weft_type_size(test->type)));
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        const void *input = twin == WEFT ? array.twins[WEFT] : copy;
        if (multiplies) {
            gemms[test->type][twin](&test->ops[0], &test->ops[1], order, order, order, test->alpha,
                                    input, &a.row, &a.column, array.descriptor, input, &a.row,
                                    &a.column, array.descriptor, test->beta, ARGUMENTS(c, twin));
        } else {
            geadds[test->type][twin](test->ops, order, order, test->alpha, input, &a.row, &a.column,
                                     array.descriptor, test->beta, ARGUMENTS(c, twin));
        }
    }
    free(copy);
    array_compare_and_free(&array);
}

static void compare_redistribution(const TestGrid *from, const TestGrid *to, int all,
                                   const Case *test, bool is_trapezoid) {
    Array arrays[2];
    const Submatrix a = surround(from, test, 'N', test->m, test->n, true, &arrays[0]);
    const Submatrix b = surround(to, test, 'N', test->m, test->n, true, &arrays[1]);
    for (int i = 0; i < 2; i++) {
        if (arrays[i].descriptor[1] < 0) {
            memset(arrays[i].descriptor, -1, sizeof arrays[i].descriptor);
        }
    }
    for (int twin = REFERENCE; twin <= WEFT; twin++) {
        if (is_trapezoid) {
            trmr2ds[test->type][twin](&test->triangle, &test->diagonal, &test->m, &test->n,
                                      ARGUMENTS(a, twin), ARGUMENTS(b, twin), &all);
        } else {
            gemr2ds[test->type][twin](&test->m, &test->n, ARGUMENTS(a, twin), ARGUMENTS(b, twin),
                                      &all);
        }
    }
    array_compare_and_free(&arrays[0]);
    array_compare_and_free(&arrays[1]);
}

static void compare_one(const TestGrid grids[GRIDS], int all, int number) {
    const Case test = random_case();
    const TestGrid *grid = &grids[random_below(GRIDS)];
    const int kind = random_below(16);
    expect_context("case %d: kind %d, type %d, %c%c, %d x %d x %d, grid %d x %d", number, kind,
                   test.type, test.ops[0], test.ops[1], test.m, test.n, test.k, grid->shape[0],
                   grid->shape[1]);
    if (kind < 3) {
        compare_gemm(grid, &test);
    } else if (kind < 5) {
        compare_geadd_or_tran(grid, &test);
    } else if (kind == 5) {
        compare_gemm_in_one_array(grid, &test);
    } else if (kind == 6) {
        compare_overlapping(grid, &test);
    } else if (kind < 9) {
        compare_redistribution(grid, &grids[random_below(GRIDS)], all, &test, kind == 8);
    } else {
        compare_structured(grid, &test);
    }
}

static int cases;
static bool is_careless;

static void compare_all(void) {
    random_seed((uint64_t)cases);
    const TestGrid all = random_grid(true);
    TestGrid grids[GRIDS];
    for (int i = 0; i < GRIDS; i++) {
        grids[i] = random_grid(false);
    }
    for (int number = 0; number < cases; number++) {
        if (number % CASES_PER_NEW_GRID == 0) {
            TestGrid *replaced = &grids[random_below(GRIDS)];
            if (!is_careless) {
                grid_free(replaced);
            }
            *replaced = random_grid(false);
        }
        compare_one(grids, all.context, number);
    }
}

int main(int count, char **arguments) {
    MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &(int){0});
    EXPECT(count > 1);
    cases = (int)strtol(arguments[1], NULL, 10);
    mpi_spy.synchronous = count > 2 && strcmp(arguments[2], "synchronous") == 0;
    is_careless = count > 2 && strcmp(arguments[2], "careless") == 0;
    if (is_careless) {
        run_as_guest(compare_all, CARELESS_STACK);
    } else {
        compare_all();
    }
    Cblacs_exit(0);
}
