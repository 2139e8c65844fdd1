/* The Cholesky family through Weft and through the real ScaLAPACK: the same results, INFO, reports
 * to PXERBLA and answers to workspace queries, for seeded random calls that are right or wrong.
 * With infinities, NaN and tiny diagonals in them, these routines, p?trmm and p?trsm must be finite
 * wherever ScaLAPACK's are.
 *
 * usage: test_solvers CASES */
#include "scalapack/cases.h"
#include "support/expect.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void Lauum(WEFT_LAUUM_PARAMETERS(void));
typedef void Potrf(WEFT_POTRF_PARAMETERS(void));
typedef void Potrs(WEFT_POTRS_PARAMETERS(void));
typedef void Trtri(WEFT_TRTRI_PARAMETERS(void));
typedef void Trmm(WEFT_TRMM_PARAMETERS(void));
typedef void Sygst(WEFT_SYGST_PARAMETERS(void));
typedef void Syngst(WEFT_SYNGST_PARAMETERS(void));

#define SY_OR_HE(Type, name)                                                                       \
    {                                                                                              \
        TWINS(Type, pssy##name), TWINS(Type, pdsy##name), TWINS(Type, pche##name),                 \
            TWINS(Type, pzhe##name)                                                                \
    }
static Lauum *const lauums[4][2] = BY_TYPE(Lauum, lauum);
static Potrf *const potrfs[4][2] = BY_TYPE(Potrf, potrf);
static Potrf *const potris[4][2] = BY_TYPE(Potrf, potri);
static Potrs *const potrses[4][2] = BY_TYPE(Potrs, potrs);
static Trtri *const trtris[4][2] = BY_TYPE(Trtri, trtri);
static Trmm *const trmms[4][2] = BY_TYPE(Trmm, trmm);
static Trmm *const trsms[4][2] = BY_TYPE(Trmm, trsm);
static Sygst *const sygsts[4][2] = SY_OR_HE(Sygst, gst);
static Syngst *const syngsts[4][2] = SY_OR_HE(Syngst, ngst);

enum { POTRF, POTRI, TRTRI, LAUUM, POTRS, SYGST, SYNGST, SOLVERS, TRMM = SOLVERS, TRSM };
enum { WORK_LENGTH = 1 << 17 };

typedef struct {
    int routine, order, sides, eigenproblem, work_length;
    weft_type type;
    char triangle, diagonal, side, op;
    Array arrays[2];
    Submatrix a, b;
} Call;

typedef struct {
    int info, reported;
    char routine[16];
    double scale, work[2];
} Reply;

static Reply reply;

WEFT_API void pxerbla_(const int *context, const char *routine, const int *argument,
                       size_t routine_length) {
    (void)context;
    reply.reported = *argument;
    snprintf(reply.routine, sizeof reply.routine, "%.*s", (int)routine_length, routine);
}

static Reply make(const Call *call, int twin) {
    static double work[2 * WORK_LENGTH];
    const weft_type type = call->type;
    const char *uplo = &call->triangle;
    const int *n = &call->order;
    reply = (Reply){0};
    work[0] = work[1] = 0;
    if (call->routine == POTRF || call->routine == POTRI) {
        (call->routine == POTRF ? potrfs : potris)[type][twin](uplo, n, ARGUMENTS(call->a, twin),
                                                               &reply.info);
    } else if (call->routine == TRTRI) {
        trtris[type][twin](uplo, &call->diagonal, n, ARGUMENTS(call->a, twin), &reply.info);
    } else if (call->routine == LAUUM) {
        lauums[type][twin](uplo, n, ARGUMENTS(call->a, twin));
    } else if (call->routine == POTRS) {
        potrses[type][twin](uplo, n, &call->sides, ARGUMENTS(call->a, twin),
                            ARGUMENTS(call->b, twin), &reply.info);
    } else if (call->routine >= TRMM) {
        double one[2];
        value_set(type, one, 0, 1);
        (call->routine == TRMM ? trmms : trsms)[type][twin](
            &call->side, uplo, &call->op, &call->diagonal, n, &call->sides, one,
            ARGUMENTS(call->a, twin), ARGUMENTS(call->b, twin));
    } else if (call->routine == SYGST) {
        sygsts[type][twin](&call->eigenproblem, uplo, n, ARGUMENTS(call->a, twin),
                           ARGUMENTS(call->b, twin), &reply.scale, &reply.info);
    } else {
        syngsts[type][twin](&call->eigenproblem, uplo, n, ARGUMENTS(call->a, twin),
                            ARGUMENTS(call->b, twin), &reply.scale, work, &call->work_length,
                            &reply.info);
        memcpy(reply.work, work, (size_t)weft_type_size(type));
    }
    return reply;
}

static void set(const TestGrid *grid, const Submatrix *part, int row, int column,
                double complex value) {
    const Array *array = part->array;
    const int place[2] = {part->row - 1 + row, part->column - 1 + column};
    int64_t local[2];
    for (int d = 0; d < 2; d++) {
        const int block = array->descriptor[4 + d];
        if ((place[d] / block + array->descriptor[6 + d]) % grid->shape[d] != grid->position[d]) {
            return;
        }
        local[d] = place[d] / block / grid->shape[d] * block + place[d] % block;
    }
    for (int twin = REFERENCE; twin <= WEFT; twin++) {
        value_set(array->type, array->twins[twin], local[0] + local[1] * array->stride, value);
    }
}

static bool is_general(const Call *call, int number) {
    return number == 1 && (call->routine == POTRS || call->routine >= TRMM);
}

static bool is_stored(const Call *call, int number, int i, int j) {
    return is_general(call, number) || (toupper(call->triangle) == 'L' ? i >= j : i <= j);
}

/* Well conditioned. What lies around it keeps a value of its own. */
static void make_matrix(const TestGrid *grid, Call *call, int number, int block, int corner,
                        int source) {
    const int rows = number == 0 && call->side == 'R' ? call->sides : call->order;
    const int columns = is_general(call, number) ? call->sides : rows;
    const int whole[2] = {corner + rows + random_below(3), corner + columns};
    const int sources[2] = {source % grid->shape[0], source % grid->shape[1]};
    Array *array = &call->arrays[number];
    *array = (Array){call->type,
                     {1, grid->context, whole[0], whole[1], block, block, sources[0], sources[1]},
                     .stride = numroc_(whole, &block, grid->position, sources, grid->shape) + 1};
    array->descriptor[8] = array->stride;
    array->count = (int64_t)array->stride * whole[1];
    for (int twin = REFERENCE; twin <= WEFT; twin++) {
        array->twins[twin] = test_allocate(array->count, weft_type_size(call->type));
    }
    array_fill(array, 1000);
    Submatrix *part = number == 0 ? &call->a : &call->b;
    *part = (Submatrix){array, corner, corner};
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < rows; i++) {
            const double complex value = random_real() + random_real() * I;
            set(grid, part, i, j,
                !is_stored(call, number, i, j) ? NAN
                : i == j                       ? 4 + creal(value)
                                               : value / sqrt(rows));
        }
    }
}

static void spoil(Call *call) {
    static const int values[] = {-1, 0, 1, 2, 3, 5};
    const int value = values[random_below(6)];
    Submatrix *part = one_in(2) ? &call->a : &call->b;
    int *entries[] = {&call->eigenproblem, &call->work_length, &call->work_length, &part->row,
                      &part->column};
    const int choice = random_below(10);
    if (choice < 3) {
        *entries[choice] = value;
    } else if (choice < 5) {
        *entries[choice] += value == 0 ? part->array->descriptor[4] : 1;
    } else if (choice == 5) {
        *(one_in(2) ? &call->triangle : &call->diagonal) = 'x';
    } else if (choice == 6) {
        *(one_in(2) ? &call->order : &call->sides) = -1;
    } else { /* none of these can make a local array too small */
        static const int spoiled[][2] = {{0, 2}, {2, 0},  {3, -1}, {4, 0},
                                         {5, 0}, {6, -1}, {7, 9},  {8, 0}};
        const int *entry = spoiled[random_below(8)];
        part->array->descriptor[entry[0]] = entry[1];
    }
}

static bool is_finite(double complex value) {
    return isfinite(creal(value)) && isfinite(cimag(value));
}

/* With `may_be_finite`, Weft may have a number where ScaLAPACK has none. */
static void compare_values(const Array *array, bool may_be_finite) {
    for (int64_t i = 0; i < array->count; i++) {
        const double complex expected = value_get(array->type, array->twins[REFERENCE], i);
        const double complex got = value_get(array->type, array->twins[WEFT], i);
        const double tolerance = 20 * value_tolerance(array->type) * (1 + cabs(expected));
        EXPECT(is_finite(expected) ? cabs(got - expected) <= tolerance
                                   : may_be_finite || isnan(creal(got)));
    }
}

static void free_arrays(const Call *call) {
    for (int i = 0; i < 2; i++) {
        free(call->arrays[i].twins[REFERENCE]);
        free(call->arrays[i].twins[WEFT]);
    }
}

/* Before 2.2.2, ScaLAPACK's p?potri runs on after a bad argument. Since then it checks as p?potrf
 * does, but that a misaligned row has the code of a misaligned column. */
static void compare_refusals_of_potri(const Call *call) {
    Call factor = *call;
    factor.routine = POTRF;
    const int info = make(&factor, REFERENCE).info;
    const bool is_misaligned =
        info == -4 && call->a.row > 1 && (call->a.row - 1) % call->a.array->descriptor[4] != 0;
    const Reply got = make(call, WEFT);
    EXPECT_EQUAL(got.reported, info >= 0 ? 0 : is_misaligned ? 5 : -info);
    EXPECT(info >= 0 ? got.info >= 0 : got.info == -got.reported && strstr(got.routine, "POTRI"));
}

static int outcomes[3]; /* of INFO below, at and above 0 */

/* A spoiled call may still be valid, but on another part of its array, which holds NaN. */
static void compare(const Call *call, bool has_nan, bool is_spoiled) {
    if (call->routine == POTRI && is_spoiled) {
        compare_refusals_of_potri(call);
        return;
    }
    const Reply expected = make(call, REFERENCE);
    const Reply got = make(call, WEFT);
    has_nan |= is_spoiled && call->routine == POTRF && expected.info >= 0;
    if (has_nan) { /* either verdict will do, but the ranks must come back with the same */
        int range[2] = {got.info, -got.info};
        MPI_Allreduce(MPI_IN_PLACE, range, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        EXPECT_EQUAL(range[0], -range[1]);
        return;
    }
    EXPECT_EQUAL(got.info, expected.info);
    EXPECT_EQUAL(got.reported, expected.reported);
    EXPECT(strcmp(got.routine, expected.routine) == 0 && got.scale == expected.scale);
    EXPECT(got.work[0] == expected.work[0] && got.work[1] == expected.work[1]);
    outcomes[(got.info >= 0) + (got.info > 0)]++;
    const bool is_unspecified = call->routine == POTRF && got.info > 0; /* it may stop anywhere */
    for (int i = 0; i < 2 && !is_unspecified && !(is_spoiled && got.info == 0); i++) {
        compare_values(&call->arrays[i], false);
    }
}

static void compare_one(const TestGrid *grid, int number) {
    const bool is_spoiled = number % SOLVERS != LAUUM && one_in(2);
    const int most = is_spoiled || one_in(3) ? 20 : one_in(3) ? 600 : 100;
    Call call = {number % SOLVERS,
                 (int)random_between(!one_in(10), most),
                 (int)random_between(0, most),
                 (int)random_between(1, 3),
                 WORK_LENGTH,
                 (weft_type)random_below(4),
                 "LlUu"[random_below(4)],
                 .diagonal = "NnU"[random_below(3)]};
    const int block = (int)random_between(1, one_in(2) ? 8 : 64);
    const int corner = 1 + block * random_below(3);
    const int source = random_below(6);
    expect_context("case %d: routine %d, type %d, %c, order %d, block %d", number, call.routine,
                   call.type, call.triangle, call.order, block);
    for (int i = 0; i < 2; i++) {
        make_matrix(grid, &call, i, is_spoiled && one_in(6) ? block + 1 : block, corner,
                    source + (is_spoiled && one_in(6)));
    }
    const bool has_nan = !is_spoiled && call.order > 0 && one_in(15);
    for (int flaws = call.routine <= TRTRI && call.order > 0 && one_in(3) ? 3 : has_nan; flaws > 0;
         flaws--) {
        const int index = random_below(call.order);
        set(grid, &call.a, index, index, has_nan ? NAN : 0);
    }
    for (int faults = is_spoiled ? random_below(3) : 0; faults > 0; faults--) {
        spoil(&call);
    }
    compare(&call, has_nan, is_spoiled);
    free_arrays(&call);
}

static void compare_non_finite(const TestGrid *grid, int number) {
    static const int routines[] = {POTRI, TRTRI, LAUUM, POTRS, SYGST, TRMM, TRSM};
    const int most = one_in(3) ? 20 : one_in(6) ? 400 : 100;
    Call call = {
        routines[number % 7],      (int)random_between(1, most),       (int)random_between(1, most),
        (int)random_between(1, 3), .type = (weft_type)random_below(4), "LU"[random_below(2)],
        "NNU"[random_below(3)],    .op = "NTC"[random_below(3)]};
    call.side = call.routine >= TRMM && one_in(2) ? 'R' : 'L';
    const int block = (int)random_between(1, one_in(2) ? 8 : 64);
    expect_context("non-finite case %d: routine %d, type %d, %c, order %d, block %d", number,
                   call.routine, call.type, call.triangle, call.order, block);
    make_matrix(grid, &call, 0, block, 1, 0);
    make_matrix(grid, &call, 1, block, 1, 0);
    /* Its reciprocal overflows. */
    const double tiny = value_tolerance(call.type) > 1e-10 ? 1e-44 : 1e-320;
    const double values[] = {tiny, INFINITY, -INFINITY, NAN};
    /* OpenBLAS's scal gives 0 for a factor of 0, and sscal also for a NaN, whatever the vector
     * holds. ScaLAPACK is then finite by mistake. So an infinite diagonal, whose reciprocal is 0,
     * is the only flaw of its call, and in float32 no diagonal is NaN. */
    const bool is_alone = one_in(3);
    for (int flaws = is_alone ? 1 : (int)random_between(2, 3); flaws > 0; flaws--) {
        const int matrix = call.routine >= POTRS ? random_below(2) : 0;
        const int rows = matrix == 0 && call.side == 'R' ? call.sides : call.order;
        const int kind = random_below(4);
        int i = 0;
        int j = 0;
        do {
            j = random_below(is_general(&call, matrix) ? call.sides : rows);
            i = kind == 0 && j < rows ? j : random_below(rows);
        } while (!is_stored(&call, matrix, i, j));
        const bool misleads = isnan(values[kind]) ? call.type == WEFT_FLOAT32 : !is_alone;
        set(grid, matrix == 0 ? &call.a : &call.b, i, j, i == j && misleads ? tiny : values[kind]);
    }
    EXPECT_EQUAL(make(&call, REFERENCE).info, 0);
    EXPECT_EQUAL(make(&call, WEFT).info, 0);
    compare_values(&call.arrays[0], true);
    compare_values(&call.arrays[1], true);
    free_arrays(&call);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    EXPECT(count > 1);
    const int cases = (int)strtol(arguments[1], NULL, 10);
    random_seed((uint64_t)cases);
    for (int number = 0; number < cases;) {
        const TestGrid grid = random_grid(true);
        for (const int end = number + 50; number < end; number++) {
            compare_one(&grid, number);
            compare_non_finite(&grid, number);
        }
        grid_free(&grid);
    }
    EXPECT(outcomes[0] > 0 && outcomes[1] > 0 && outcomes[2] > 0);
    Cblacs_exit(0);
}
