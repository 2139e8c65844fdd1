/* The drop-in's manners: error codes, the program's messages, threads, and letting go. */
#include "base/mpi_handles.h"
#include "scalapack/arrays.h"
#include "support/expect.h"
#include "support/guest.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = 12, BLOCK = 3, ERROR_CASES = 18000, RANKS = 4 };

static int reported_code;
static char reported_routine[16];
static int live_contexts;
static weft_context *latest_context;

WEFT_API void PB_Cwarn(int context, int line, const char *routine, const char *format, ...) {
    (void)context, (void)line, (void)routine, (void)format;
}

WEFT_API void PB_Cabort(int context, const char *routine, int code) {
    (void)context;
    reported_code = code;
    snprintf(reported_routine, sizeof reported_routine, "%s", routine);
}

/* These two stand between the drop-in and libweft. */
weft_status weft_context_create(MPI_Comm communicator, weft_context **context) {
    weft_status (*create)(MPI_Comm, weft_context **) = NULL;
    *(void **)&create = dlsym(RTLD_NEXT, "weft_context_create");
    const weft_status status = create(communicator, context);
    latest_context = *context;
    live_contexts++;
    return status;
}

void weft_context_free(weft_context *context) {
    void (*release)(weft_context *) = NULL;
    *(void **)&release = dlsym(RTLD_NEXT, "weft_context_free");
    release(context);
    live_contexts--;
}

typedef struct {
    char flags[2], side, triangle, diagonal;
    int sizes[3];
    struct {
        int corner[2], descriptor[11];
    } matrices[3];
} Arguments;

static double arrays[3][ORDER * ORDER];

#define MATRIX(i)                                                                                  \
    arrays[i], &given->matrices[i].corner[0], &given->matrices[i].corner[1],                       \
        given->matrices[i].descriptor

static Arguments valid_arguments(int context) {
    Arguments given = {{'N', 'N'},
                       "LR"[random_below(2)],
                       "LU"[random_below(2)],
                       'N',
                       .sizes = {ORDER - 2, ORDER - 3, ORDER - 4}};
    for (int i = 0; i < 3; i++) {
        const int forms[2][11] = {{1, context, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER},
                                  {2, context, ORDER, ORDER, 2, 1, BLOCK, BLOCK, 1, 0, ORDER}};
        memcpy(given.matrices[i].descriptor, forms[random_below(2)], sizeof forms[0]);
        given.matrices[i].corner[0] = given.matrices[i].corner[1] = 1;
    }
    return given;
}

static void spoil(Arguments *given, int other_context) {
    static const int values[] = {-2, -1, 0, 0, 1, 2, 3, 5, 7, 11, 13};
    const int value = values[random_below(sizeof values / sizeof *values)];
    const int matrix = random_below(3);
    const int entry = random_below(18);
    if (entry == 1) {
        given->matrices[matrix].descriptor[1] = one_in(2) ? -1 : other_context;
    } else if (entry < 11) {
        given->matrices[matrix].descriptor[entry] = value;
    } else if (entry < 13) {
        given->matrices[matrix].corner[entry - 11] = value;
    } else if (entry < 15) {
        given->sizes[matrix] = value;
    } else {
        char *flags[] = {given->flags, given->flags + 1, &given->side, &given->triangle,
                         &given->diagonal};
        *flags[random_below(5)] = "tTc/xulr"[random_below(8)];
    }
}

static const char *const names[] = {"PDGEMM", "PDGEADD", "PDTRAN",  "PDSYMM",  "PDSYRK", "PDSYR2K",
                                    "PZSYRK", "PZHERK",  "PZHER2K", "PDTRADD", "PDTRMM", "PDTRSM"};
enum { ROUTINES = sizeof names / sizeof *names };

/* With these scalars a call that is accepted sends nothing, so ranks may disagree. */
static int code_of(int routine, int twin, const Arguments *given) {
    static const double alpha[2] = {0, 0};
    static const double beta[2] = {1, 0};
    const char *op = given->flags;
    const char *triangle = &given->triangle;
    const int *m = &given->sizes[0];
    const int *n = &given->sizes[1];
    reported_code = 0;
    reported_routine[0] = '\0';
    switch (routine) {
    case 0:
        TWIN(pdgemm)(op, op + 1, m, n, n + 1, alpha, MATRIX(0), MATRIX(1), beta, MATRIX(2));
        break;
    case 1:
        TWIN(pdgeadd)(op, m, n, alpha, MATRIX(0), beta, MATRIX(2));
        break;
    case 2:
        TWIN(pdtran)(m, n, alpha, MATRIX(0), beta, MATRIX(2));
        break;
    case 3:
        TWIN(pdsymm)(&given->side, triangle, m, n, alpha, MATRIX(0), MATRIX(1), beta, MATRIX(2));
        break;
    case 4:
        TWIN(pdsyrk)(triangle, op, m, n, alpha, MATRIX(0), beta, MATRIX(2));
        break;
    case 5:
        TWIN(pdsyr2k)(triangle, op, m, n, alpha, MATRIX(0), MATRIX(1), beta, MATRIX(2));
        break;
    case 6:
    case 7:
        (routine == 6 ? TWIN(pzsyrk) : TWIN(pzherk))(triangle, op, m, n, alpha, MATRIX(0), beta,
                                                     MATRIX(2));
        break;
    case 8:
        TWIN(pzher2k)(triangle, op, m, n, alpha, MATRIX(0), MATRIX(1), beta, MATRIX(2));
        break;
    case 9:
        TWIN(pdtradd)(triangle, op, m, n, alpha, MATRIX(0), beta, MATRIX(2));
        break;
    default:
        (routine == 10 ? TWIN(pdtrmm) : TWIN(pdtrsm))(&given->side, triangle, op, &given->diagonal,
                                                      m, n, alpha, MATRIX(0), MATRIX(1));
    }
    return reported_code;
}

static void test_error_codes(int context, int other_context) {
    int refused = 0;
    for (int number = 0; number < ERROR_CASES; number++) {
        expect_context("error case %d", number);
        Arguments given = valid_arguments(context);
        for (int faults = (int)random_between(1, 3); faults > 0; faults--) {
            spoil(&given, other_context);
        }
        const int expected = code_of(number % ROUTINES, REFERENCE, &given);
        EXPECT_EQUAL(code_of(number % ROUTINES, WEFT, &given), expected);
        EXPECT(strcmp(reported_routine, expected != 0 ? names[number % ROUTINES] : "") == 0);
        refused += expected != 0;
    }
    EXPECT(refused > ERROR_CASES / 4 && refused < ERROR_CASES);
    Arguments huge = valid_arguments(context);
    huge.matrices[0].corner[0] = INT_MAX;
    EXPECT_EQUAL(code_of(0, WEFT, &huge), -8);
}

static int gemr2d_code(const Arguments *given, int context) {
    reported_code = 0;
    weft_pdgemr2d(&given->sizes[0], &given->sizes[1], MATRIX(0), MATRIX(2), &context);
    return reported_code;
}

/* A fault on one rank must not leave the others waiting. */
static void test_gemr2d_errors(int context, int rank) {
    expect_context("gemr2d");
    Arguments given = valid_arguments(context);
    EXPECT_EQUAL(gemr2d_code(&given, context), 0);
    EXPECT_EQUAL(gemr2d_code(&given, -1), -11);
    given.matrices[2].corner[1] = rank == 1 ? ORDER : 1;
    EXPECT_EQUAL(gemr2d_code(&given, context), rank == 1 ? -9 : 0);
    given = valid_arguments(context);
    given.matrices[0].descriptor[1] = rank == 2 ? -1 : context;
    EXPECT_EQUAL(gemr2d_code(&given, context), -11);
}

static void multiply_on(int context) {
    Arguments valid = valid_arguments(context);
    for (int i = 0; i < 3; i++) {
        const int descriptor[] = {1, context, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER};
        memcpy(valid.matrices[i].descriptor, descriptor, sizeof descriptor);
    }
    const Arguments *given = &valid;
    if (context >= 0) {
        weft_pdgemm("N", "T", &given->sizes[0], &given->sizes[1], &given->sizes[2], &(double){1},
                    MATRIX(0), MATRIX(1), &(double){0}, MATRIX(2));
    }
}

static void test_messages_stay_apart(void) {
    expect_context("messages");
    const int context = grid_of("R", 2, 2);
    int handle = 0;
    blacs_get_(&context, &(int){BLACS_GRID_COMMUNICATOR}, &handle);
    MPI_Comm communicators[] = {MPI_COMM_WORLD, COMM_FROM_FORTRAN(handle)};
    MPI_Request requests[2];
    int inbox[2];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&inbox[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, communicators[i],
                  &requests[i]);
    }
    multiply_on(context);
    for (int i = 0; i < 2; i++) {
        int cancelled = 0;
        MPI_Status status;
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &cancelled);
        EXPECT(cancelled);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    Cblacs_gridexit(context);
}

/* The threads that the first rank takes for a grid of its own; 0 on the others. */
static int64_t threads_alone(int world) {
    const int context = grid_of("R", 1, 1);
    multiply_on(context);
    int64_t threads = 0;
    if (context >= 0) {
        EXPECT_EQUAL(weft_node(latest_context, WEFT_NODE_CORES), 2 * RANKS);
        threads = weft_context_get(latest_context, WEFT_OPTION_THREADS);
        Cblacs_gridexit(context);
    }
    multiply_on(world);
    EXPECT_EQUAL(live_contexts, 1);
    return threads;
}

/* The test runs on made-up nodes, each with two cores for every rank of the run. */
static void test_threads_of_a_subset(int world) {
    expect_context("threads");
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    EXPECT(threads_alone(world) <= 2 * RANKS / neighbours);

    expect_context("threads under srun");
    unsetenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    unsetenv("MPI_LOCALNRANKS");
    setenv("SLURM_STEP_TASKS_PER_NODE", "8(x2),2,4(x3),1", 1);
    static const int ranks_by_node[] = {8, 8, 2, 4, 4, 4, 1};
    setenv("SLURM_NODEID", "6", 1);
    const int64_t unshared = threads_alone(world);
    for (int number = 0; number < 6; number++) {
        setenv("SLURM_NODEID", (char[]){(char)('0' + number), '\0'}, 1);
        const int64_t share = 2 * RANKS / ranks_by_node[number];
        EXPECT_EQUAL(threads_alone(world), share < unshared ? share : unshared);
    }
}

/* MPICH deletes the grid's attributes when the send ends, inside an MPI call that holds a lock. */
static void test_grid_freed_with_a_send_pending(int world, int rank) {
    enum { LENGTH = 1 << 18 };
    expect_context("a pending send");
    const int context = grid_of("C", 2, 1);
    multiply_on(context);
    double *message = test_allocate(LENGTH, sizeof(double));
    if (rank == 0) {
        Cdgesd2d(context, LENGTH, 1, message, LENGTH, 1, 0);
        Cblacs_gridexit(context);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        Cdgerv2d(context, LENGTH, 1, message, LENGTH, 0, 0);
    }
    if (rank == 1) {
        Cblacs_gridexit(context);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) { /* BLACS tests its earlier sends in each new one */
        Cdgesd2d(world, 1, 1, message, 1, 0, 1);
    } else if (rank == 1) {
        Cdgerv2d(world, 1, 1, message, 1, 0, 0);
    }
    free(message);
    EXPECT_EQUAL(live_contexts, rank < 2 ? 2 : 1);
    multiply_on(world);
    EXPECT_EQUAL(live_contexts, 1);
}

static int guest_context;

/* Sizes for one rank, for the gather and for the transfer. */
static void copy_signalling_nans(void) {
    enum { MOST = 300 };
    static double a[MOST * MOST], there[MOST * MOST], back[MOST * MOST];
    int position[2];
    Cblacs_gridinfo(guest_context, &(int){0}, &(int){0}, &position[0], &position[1]);
    for (int i = 0; i < MOST * MOST; i++) {
        put_signalling_nan(WEFT_FLOAT64, a, i,
                           (uint32_t)(i * RANKS + 2 * position[0] + position[1]), i % 2);
    }
    const int one = 1;
    for (const int *order = (const int[]){10, 20, MOST, 0}; *order; order++) {
        const int block = 16;
        const int descriptor[] = {1, guest_context, MOST, MOST, block, block, 0, 0, MOST};
        for (const char *op = "NT"; *op; op++) {
            expect_context("signalling NaNs: order %d, %c", *order, *op);
            memset(back, 0, sizeof back);
            weft_pdgeadd(op, order, order, &(double){1}, a, &one, &one, descriptor, &(double){0},
                         there, &one, &one, descriptor);
            weft_pdgeadd(op, order, order, &(double){1}, there, &one, &one, descriptor,
                         &(double){0}, back, &one, &one, descriptor);
            const int rows = numroc_(order, &block, &position[0], &(int){0}, &(int){2});
            const int columns = numroc_(order, &block, &position[1], &(int){0}, &(int){2});
            for (int64_t j = 0; j < columns; j++) {
                EXPECT(memcmp((char *)&a[j * MOST], (char *)&back[j * MOST],
                              sizeof(double) * (size_t)rows) == 0);
            }
        }
    }
}

static int64_t widest_copy;

/* In the test below, only a copy has a stride that is not a multiple of ten. */
weft_status weft_matrix_wrap(const weft_grid *grid, weft_type type, const weft_layout *layout,
                             void *data, int64_t stride, weft_matrix **matrix) {
    __typeof__(weft_matrix_wrap) *wrap = NULL;
    *(void **)&wrap = dlsym(RTLD_NEXT, "weft_matrix_wrap");
    if (stride % 10 != 0 && layout->columns > widest_copy) {
        widest_copy = layout->columns;
    }
    return wrap(grid, type, layout, data, stride, matrix);
}

/* The last grid column holds nothing, and may or may not pass one address for both matrices. */
static void test_large_sum_with_itself(int rank) {
    enum { ROWS = 2000, WIDE = 1500, COLUMNS = 3 * WIDE, LOCAL = ROWS * WIDE };
    const int context = grid_of("R", 1, RANKS);
    const int descriptor[] = {1, context, ROWS, COLUMNS, WIDE, WIDE, 0, 0, ROWS};
    double *c = test_allocate(LOCAL, sizeof(double));
    for (int tells_apart = 0; tells_apart < 2; tells_apart++) {
        expect_context("a sum with itself, %d", tells_apart);
        for (int i = 0; i < LOCAL; i++) {
            c[i] = i;
        }
        widest_copy = 0;
        const int *corner = &(int){2};
        weft_pdgeadd("N", &(int){ROWS - 1}, &(int){COLUMNS - 1}, &(double){2},
                     rank == 3 && tells_apart ? NULL : c, corner, corner, descriptor, &(double){3},
                     c, corner, corner, descriptor);
        EXPECT_EQUAL(widest_copy > 0, rank < 3);
        EXPECT(tells_apart || widest_copy < WIDE / 2);
        for (int i = 0; i < LOCAL; i++) {
            const bool is_inside = i % ROWS > 0 && rank < 3 && (rank > 0 || i >= ROWS);
            EXPECT(c[i] == (is_inside ? 5.0 * i : i));
        }
    }
    free(c);
    Cblacs_gridexit(context);
}

/* The System V segments that this rank can write. A neighbour's are only read. */
static int own_segments(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        count += strstr(line, " rw-s ") && strstr(line, "/SYSV");
    }
    fclose(maps);
    return count;
}

static void multiply_and_keep_grid(const int ranks[RANKS], int rows) {
    enum { LARGE = 200 };
    static double a[LARGE * LARGE], c[LARGE * LARGE];
    int context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridmap(&context, ranks, rows, rows, RANKS / rows);
    const int descriptor[] = {1, context, LARGE, LARGE, 8, 8, 0, 0, LARGE};
    const int *order = &descriptor[2];
    const int one = 1;
    weft_pdgemm("N", "N", order, order, order, &(double){1}, a, &one, &one, descriptor, a, &one,
                &one, descriptor, &(double){0}, c, &one, &one, descriptor);
}

static void test_grids_that_are_never_freed(void) {
    expect_context("grids that are never freed");
    const int before = own_segments();
    for (int number = 0; number < 40; number++) {
        multiply_and_keep_grid((const int[]){0, 1, 2, 3}, number % 2 ? 1 : RANKS);
    }
    EXPECT_EQUAL(live_contexts, 1);
    EXPECT(own_segments() <= before + 1);
    for (int number = 0; number < 24; number++) {
        int ranks[RANKS] = {0};
        for (int rank = 1, digits = number; rank < RANKS; digits /= rank + 1, rank++) {
            ranks[rank] = ranks[digits % (rank + 1)];
            ranks[digits % (rank + 1)] = rank;
        }
        multiply_and_keep_grid(ranks, 1);
    }
    EXPECT_EQUAL(live_contexts, 1);
    EXPECT(own_segments() <= before + 1);
}

int main(int count, char **arguments) {
    unsetenv("OMP_NUM_THREADS");
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &(int){0});
    setenv("HWLOC_SYNTHETIC", "core:8 pu:1", 1);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    random_seed(1);
    test_messages_stay_apart();
    const int context = grid_of("R", 2, 2);
    multiply_on(context);
    test_threads_of_a_subset(context);
    test_grid_freed_with_a_send_pending(context, rank);

    const int other_context = grid_of("C", 2, 2);
    test_error_codes(context, other_context);
    test_gemr2d_errors(context, rank);
    guest_context = context;
    run_as_guest(copy_signalling_nans, SMALL_STACK);
    test_large_sum_with_itself(rank);
    test_grids_that_are_never_freed();
    MPI_Finalize();
    EXPECT_EQUAL(live_contexts, 0);
}
