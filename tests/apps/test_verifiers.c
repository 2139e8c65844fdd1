/* Every verifier passes a right result, and fails when one element is wrong or two blocks are
 * swapped. Run on 2 ranks, in a folder where it may write. */
#include "run/case.h"
#include "run/generate.h"
#include "support/jobs.h"
#include "verify/verify.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 8, BY_FILE = VERIFY_NONE };

static weft_context *world;
static Scalapack scalapack;

static Outcome verify_by(const Case *run, Job *job, int method) {
    job->verify = method == BY_FILE ? UNSET : method;
    job->verify_file = method == BY_FILE ? "reference.npy" : NULL;
    Verdict verdict;
    const Outcome outcome = verify(run, &scalapack, &verdict);
    EXPECT((outcome == SUCCESS) == (verdict.error <= verdict.tolerance));
    return outcome;
}

static void expect_all_to_fail(const Case *run, Job *job, const char *probe_words,
                               const char *compare_words) {
    for (int method = VERIFY_PROBE; method <= BY_FILE; method++) {
        EXPECT_EQUAL(verify_by(run, job, method), WRONG_RESULT);
        EXPECT(strstr(failure_message(), method == VERIFY_PROBE ? probe_words : compare_words));
    }
}

/* Changes an element on rank 1, and gives what it was. */
static weft_scalar plant(const Case *run, int64_t i, int64_t j, weft_scalar value) {
    const LocalPart *c = &run->matrices[C].part;
    const weft_scalar old = part_get(c, i, j);
    if (rank_in(run->ranks) == 1) {
        part_set(c, i, j, value);
    }
    return old;
}

/* Two blocks side by side: a sum over each row would not see it. */
static void swap_blocks(const Case *run) {
    for (int64_t i = 0; i < BLOCK; i++) {
        for (int64_t j = 0; j < BLOCK; j++) {
            plant(run, i, j, plant(run, i, j + BLOCK, part_get(&run->matrices[C].part, i, j)));
        }
    }
}

static void open_and_call(Case *run, Job *job) {
    job->verify = VERIFY_SCALAPACK;
    job->grid[ROW] = 1;
    job->grid[COLUMN] = 2;
    job->block[ROW] = job->block[COLUMN] = BLOCK;
    resolve_job(job, world);
    EXPECT_FINE(case_open(run, job, MPI_COMM_WORLD, false));
    EXPECT_FINE(case_call(run));
}

static void check_planted_errors(int64_t operation, int64_t type, bool replicated) {
    Job job = job_unset();
    job.operation = operation;
    job.type = type;
    job.size = 70;
    job.beta = weft_real(0.5);
    job.matrices[C].source[ROW] = 0;
    job.matrices[C].source[COLUMN] = replicated ? -1 : 0;
    Case run;
    open_and_call(&run, &job);
    EXPECT_FINE(verify_by(&run, &job, VERIFY_SCALAPACK));
    EXPECT_OK(weft_matrix_save(run.other_c.whole, "reference.npy"));
    EXPECT_FINE(verify_by(&run, &job, VERIFY_PROBE));
    EXPECT_FINE(verify_by(&run, &job, BY_FILE));

    const weft_scalar right = part_get(&run.matrices[C].part, 5, 3);
    const double slip = is_single(type) ? 1e-2 : 1e-10;
    const weft_scalar wrong[] = {{right.real + slip, right.imaginary},
                                 {NAN, 0},
                                 {INFINITY, 0},
                                 {right.real, right.imaginary + slip}};
    for (int i = 0; i < (is_complex(type) ? 4 : 3); i++) {
        plant(&run, 5, 3, wrong[i]);
        expect_all_to_fail(&run, &job, replicated ? "rank 1's copy" : "row 5 of C",
                           replicated ? "C[5, 3], owned by rank 1" : "C[5, 11], owned by rank 1");
    }
    plant(&run, 5, 3, right);
    swap_blocks(&run);
    expect_all_to_fail(&run, &job, "verification failed", "owned by rank 1");
    case_close(&run);
}

/* Elements of this product are about 21 in size; one of the smallest in its row is zeroed. */
static void check_that_the_probe_is_tight(void) {
    Job job = job_unset();
    job.type = WEFT_FLOAT32;
    job.size = 4096;
    Case run;
    open_and_call(&run, &job);
    EXPECT_FINE(verify_by(&run, &job, VERIFY_PROBE));
    int64_t j = 0;
    while (fabs(fabs(part_get(&run.matrices[C].part, 1000, j).real) - 0.3) > 0.1) {
        EXPECT(++j < 2048);
    }
    plant(&run, 1000, j, weft_real(0));
    EXPECT_EQUAL(verify_by(&run, &job, VERIFY_PROBE), WRONG_RESULT);
    EXPECT(strstr(failure_message(), "row 1000 of C"));
    case_close(&run);
}

/* Vectors longer than one stretch, in each direction. */
static void check_long_vectors(int size) {
    Job job = job_unset();
    job.size = 20;
    job.sizes[size] = 140000;
    Case run;
    open_and_call(&run, &job);
    const LocalAxis *axes = run.matrices[C].part.axes;
    for (int method = VERIFY_PROBE; method <= VERIFY_SCALAPACK; method++) {
        EXPECT_FINE(verify_by(&run, &job, method));
        const weft_scalar right =
            plant(&run, axes[ROW].count - 1, axes[COLUMN].count - 1, weft_real(7));
        EXPECT_EQUAL(verify_by(&run, &job, method), WRONG_RESULT);
        plant(&run, axes[ROW].count - 1, axes[COLUMN].count - 1, right);
    }
    case_close(&run);
}

/* A hundredth of the terms are zeros while Weft multiplies. */
static void check_dropped_terms(void) {
    Job job = job_unset();
    job.type = WEFT_FLOAT32;
    job.size = 4;
    job.sizes[K] = 1000000;
    Case run;
    open_and_call(&run, &job);
    LocalPart first_columns = run.matrices[A].part;
    first_columns.axes[COLUMN].count = 5000;
    part_assign(&first_columns, NULL);
    EXPECT_FINE(case_call(&run));
    generate(&job, A, &run.matrices[A].part);
    EXPECT_EQUAL(verify_by(&run, &job, VERIFY_SCALAPACK), WRONG_RESULT);
    EXPECT_EQUAL(verify_by(&run, &job, VERIFY_PROBE), WRONG_RESULT);
    case_close(&run);
}

/* By one unit in the last place, on each side of the submatrix. */
static void check_writes_outside(double beta) {
    Job job = job_unset();
    job.size = 20;
    job.beta = weft_real(beta);
    job.matrices[C].fill = FILL_RANDOM;
    job.matrices[C].shape[ROW] = job.matrices[C].shape[COLUMN] = 48;
    job.matrices[C].offset[ROW] = job.matrices[C].offset[COLUMN] = 10;
    Case run;
    open_and_call(&run, &job);
    EXPECT_FINE(verify_by(&run, &job, VERIFY_SCALAPACK));
    EXPECT_OK(weft_matrix_save(run.other_c.whole, "reference.npy"));
    job.verifies_whole_c = true;
    const int64_t places[][2] = {{9, 4}, {30, 4}, {15, 1}, {15, 14}};
    for (int side = 0; side < 4; side++) {
        const int64_t *place = places[side];
        const weft_scalar right = part_get(&run.matrices[C].part, place[ROW], place[COLUMN]);
        EXPECT_FINE(verify_by(&run, &job, VERIFY_PROBE));
        plant(&run, place[ROW], place[COLUMN], weft_real(nextafter(right.real, 2)));
        expect_all_to_fail(&run, &job, "rank 1's part of C has changed", "outside the submatrix");
        plant(&run, place[ROW], place[COLUMN], right);
    }
    case_close(&run);
}

static void expect_sparse_verdicts(const Case *run, Job *job, bool is_right) {
    if (is_right) {
        EXPECT_FINE(verify_by(run, job, VERIFY_SCALAPACK));
        EXPECT_OK(weft_matrix_save(run->other_c.whole, "reference.npy"));
        EXPECT_FINE(verify_by(run, job, VERIFY_PROBE));
        EXPECT_FINE(verify_by(run, job, BY_FILE));
    } else {
        expect_all_to_fail(run, job, "owned by rank 1", "owned by rank 1");
    }
}

/* A wrong element, a block that should not be there, and blocks that are missing. */
static void check_sparse_errors(int number) {
    Job job = job_unset();
    job.storage = STORAGE_BLOCK_SPARSE;
    job.operation = number % 5 == 4 ? TRANSPOSE : MULTIPLY;
    job.type = number % 4;
    job.size = 150;
    job.ops[A] = number % 3;
    job.beta = weft_real(0.5);
    for (int operand = A; operand < OPERANDS; operand++) {
        job.matrices[operand].occupancy = job_uses(&job, operand) ? 0.2 : NAN;
    }
    if (job.operation == MULTIPLY) {
        job.filter_eps = number % 2 ? 1e-4 : 0;
        job.matrices[B].pattern = number % 2 ? PATTERN_DECAY : PATTERN_RANDOM;
        job.retain_sparsity = number % 5 < 2;
    }
    if (number >= 20) {
        const int64_t structures[] = {WEFT_SYMMETRIC, WEFT_HERMITIAN, WEFT_ANTISYMMETRIC};
        job.matrices[A].structure = structures[number / 2 % 3];
        job.matrices[A].triangle = number / 4 % 2;
        job.matrices[C].triangle = number / 3 % 2;
        job.matrices[C].pattern = PATTERN_DECAY; /* so that it has the diagonal */
    }
    job.verify = VERIFY_SCALAPACK;
    job.grid[ROW] = 1;
    job.grid[COLUMN] = 2;
    resolve_job(&job, world);
    Case run;
    EXPECT_FINE(case_open(&run, &job, MPI_COMM_WORLD, false));
    EXPECT_FINE(case_add_dense_copies(&run));
    weft_sparse *c = run.sparse.matrices[C];
    for (int fault = 0; fault < 3; fault++) {
        EXPECT_FINE(sparse_reset_c(&run.sparse));
        EXPECT_FINE(case_call(&run));
        expect_sparse_verdicts(&run, &job, true);
        weft_block block = {0};
        EXPECT(weft_sparse_next(c, &block));
        int empty = 0;
        if (number >= 20) { /* any stored block will do, and the first fault is on the diagonal */
            block.values = weft_sparse_get(c, 1, 1);
            empty = job_triangle(&job, C) == WEFT_LOWER ? 9 : 0;
        }
        while (number < 20 && weft_sparse_get(c, empty, 1)) {
            empty++;
        }
        if (rank_in(run.ranks) == 1 && fault == 2) {
            weft_sparse_clear(c);
        } else if (rank_in(run.ranks) == 1) {
            EXPECT_OK(fault == 1 ? weft_sparse_put(c, empty, 1, NULL) : WEFT_OK);
            const LocalPart values = {.type = (weft_type)job.type,
                                      .data =
                                          fault == 1 ? weft_sparse_get(c, empty, 1) : block.values};
            const weft_scalar right = part_get(&values, 0, 0);
            part_set(&values, 0, 0, (weft_scalar){right.real + 0.05, right.imaginary});
        }
        expect_sparse_verdicts(&run, &job, false);
    }
    case_close(&run);
}

int main(void) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (scalapack_load(NULL, &scalapack) != SUCCESS) {
        MPI_Finalize();
        return SKIPPED;
    }
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &world));
    for (int number = 0; number < 24; number++) {
        check_planted_errors(number % 3, number / 3 % 4, number >= 12);
    }
    for (int size = M; size < SIZES; size++) {
        check_long_vectors(size);
    }
    for (int number = 0; number < 32; number++) {
        check_sparse_errors(number);
    }
    check_dropped_terms();
    check_writes_outside(0);
    check_writes_outside(0.5);
    check_that_the_probe_is_tight();
    weft_context_free(world);
    MPI_Finalize();
    return 0;
}
