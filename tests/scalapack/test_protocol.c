/* The drop-in's manners: error codes, the program's messages, threads, and letting go. */
#include "scalapack/arrays.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = 12, BLOCK = 3, ERROR_CASES = 6000, RANKS = 4 };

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
    char flags[2];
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
    Arguments given = {{'N', 'N'}, .sizes = {ORDER - 2, ORDER - 3, ORDER - 4}};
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
    const int entry = random_below(16);
    if (entry == 1) {
        given->matrices[matrix].descriptor[1] = one_in(2) ? -1 : other_context;
    } else if (entry < 11) {
        given->matrices[matrix].descriptor[entry] = value;
    } else if (entry < 13) {
        given->matrices[matrix].corner[entry - 11] = value;
    } else if (entry < 15) {
        given->sizes[matrix] = value;
    } else {
        given->flags[matrix % 2] = "tTc/x"[random_below(5)];
    }
}

/* With these scalars a call that is accepted returns at once, so ranks may disagree. */
static int code_of(int routine, int twin, const Arguments *given) {
    const double alpha = 0;
    const double beta = 1;
    const int *sizes = given->sizes;
    reported_code = 0;
    reported_routine[0] = '\0';
    if (routine == 0) {
        (twin == WEFT ? weft_pdgemm : pdgemm_)(&given->flags[0], &given->flags[1], &sizes[0],
                                               &sizes[1], &sizes[2], &alpha, MATRIX(0), MATRIX(1),
                                               &beta, MATRIX(2));
    } else if (routine == 1) {
        (twin == WEFT ? weft_pdgeadd : pdgeadd_)(given->flags, &sizes[0], &sizes[1], &alpha,
                                                 MATRIX(0), &beta, MATRIX(2));
    } else {
        (twin == WEFT ? weft_pdtran : pdtran_)(&sizes[0], &sizes[1], &alpha, MATRIX(0), &beta,
                                               MATRIX(2));
    }
    return reported_code;
}

static void test_error_codes(int context, int other_context) {
    static const char *const names[] = {"PDGEMM", "PDGEADD", "PDTRAN"};
    int refused = 0;
    for (int number = 0; number < ERROR_CASES; number++) {
        expect_context("error case %d", number);
        Arguments given = valid_arguments(context);
        for (int faults = (int)random_between(1, 3); faults > 0; faults--) {
            spoil(&given, other_context);
        }
        const int expected = code_of(number % 3, REFERENCE, &given);
        EXPECT_EQUAL(code_of(number % 3, WEFT, &given), expected);
        EXPECT(strcmp(reported_routine, expected != 0 ? names[number % 3] : "") == 0);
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
    MPI_Comm communicators[] = {MPI_COMM_WORLD, MPI_Comm_f2c(handle)};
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

/* The test runs on made-up nodes, each with two cores for every rank of the run. */
static void test_threads_of_a_subset(void) {
    expect_context("threads");
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    const int context = grid_of("R", 1, 1);
    multiply_on(context);
    if (context >= 0) {
        EXPECT_EQUAL(weft_node(latest_context, WEFT_NODE_CORES), 2 * RANKS);
        EXPECT(weft_context_get(latest_context, WEFT_OPTION_THREADS) <= 2 * RANKS / neighbours);
        Cblacs_gridexit(context);
    }
}

int main(int count, char **arguments) {
    unsetenv("OMP_NUM_THREADS");
    MPI_Init(&count, &arguments);
    setenv("HWLOC_SYNTHETIC", "core:8 pu:1", 1);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    random_seed(1);
    test_messages_stay_apart();
    test_threads_of_a_subset();
    EXPECT_EQUAL(live_contexts, 0);

    const int context = grid_of("R", 2, 2);
    const int other_context = grid_of("C", 2, 2);
    test_error_codes(context, other_context);
    test_gemr2d_errors(context, rank);
    multiply_on(other_context);
    multiply_on(context);
    EXPECT_EQUAL(live_contexts, 2);
    MPI_Finalize();
    EXPECT_EQUAL(live_contexts, 0);
}
