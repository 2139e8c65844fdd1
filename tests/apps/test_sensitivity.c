/* Plants ever smaller errors in one element of a 4 x 4 product, and prints the smallest that each
 * method catches, for k = 1, 10, ... up to the argument. That must be far below the size of an
 * element, and near the resolution that the verdict gives. It writes a file where it runs. */
#include "run/case.h"
#include "support/jobs.h"
#include "verify/sums.h"
#include "verify/tolerance.h"
#include "verify/verify.h"

#include <stdio.h>

enum { ORDER = 4, BY_FILE = VERIFY_NONE, METHODS, MOST_DECADES = 9 };

static weft_context *world;
static Scalapack scalapack;

static Outcome verify_by(const Case *run, Job *job, int method, Verdict *verdict) {
    job->verify = method == BY_FILE ? UNSET : method;
    job->verify_file = method == BY_FILE ? "reference.npy" : NULL;
    return verify(run, &scalapack, verdict);
}

/* All of C is one block, and only its owner has data. */
static LocalPart block_of_c(const Case *run) {
    const bool is_sparse = job_is_sparse(run->job);
    const LocalPart *dense = &run->matrices[C].part;
    return (LocalPart){.type = (weft_type)run->job->type,
                       .data = is_sparse ? weft_sparse_get(run->sparse.matrices[C], 0, 0)
                               : part_bytes(dense) > 0 ? dense->data
                                                       : NULL,
                       .stride = is_sparse ? ORDER : dense->stride};
}

/* The error is relative to the root mean square of the elements. */
static bool catches(const Case *run, Job *job, int method, double error) {
    const LocalPart c = block_of_c(run);
    weft_scalar right = {0, 0};
    if (c.data) {
        long double squares = 0;
        for (int i = 0; i < ORDER * ORDER; i++) {
            squares += wide_square(widen(part_get(&c, i % ORDER, i / ORDER)));
        }
        right = part_get(&c, 2, 1);
        part_set(
            &c, 2, 1,
            (weft_scalar){right.real + error * (double)sqrtl(squares) / ORDER, right.imaginary});
    }
    Verdict verdict;
    const Outcome outcome = verify_by(run, job, method, &verdict);
    EXPECT(outcome == SUCCESS || outcome == WRONG_RESULT);
    if (c.data) {
        part_set(&c, 2, 1, right);
    }
    return outcome == WRONG_RESULT;
}

/* To within a factor of 2. */
static double smallest_caught(const Case *run, Job *job, int method) {
    Verdict verdict;
    EXPECT_FINE(verify_by(run, job, method, &verdict));
    /* The probe of blocks sees an element through two weights, and among all of its block's. */
    const bool is_coarse = job_is_sparse(job) && method == VERIFY_PROBE;
    EXPECT(verdict.checked == 1 && (is_coarse || !verdict_is_inconclusive(&verdict)));
    double error = verdict.resolution;
    if (catches(run, job, method, error)) {
        while (catches(run, job, method, error / 2)) {
            error /= 2;
        }
    } else {
        do {
            error *= 2;
            EXPECT(error <= 4 * verdict.resolution);
        } while (!catches(run, job, method, error));
    }
    EXPECT(error < (is_coarse ? 500 : 60) * epsilon(job->type) * sqrt((double)job->sizes[K] + 16));
    return error;
}

static void measure_case(int64_t storage, int64_t type, int64_t k, double errors[METHODS]) {
    Job job = job_unset();
    job.storage = storage;
    job.type = type;
    job.size = ORDER;
    job.sizes[K] = k;
    job.verify = VERIFY_SCALAPACK;
    job.block[ROW] = job.block[COLUMN] = storage == STORAGE_DENSE ? 64 : UNSET;
    resolve_job(&job, world);
    Case run;
    EXPECT_FINE(case_open(&run, &job, MPI_COMM_WORLD, false));
    EXPECT_FINE(job_is_sparse(&job) ? case_add_dense_copies(&run) : SUCCESS);
    EXPECT_FINE(case_call(&run));
    errors[VERIFY_PROBE] = smallest_caught(&run, &job, VERIFY_PROBE);
    errors[VERIFY_SCALAPACK] = smallest_caught(&run, &job, VERIFY_SCALAPACK);
    EXPECT_OK(weft_matrix_save(run.other_c.whole, "reference.npy"));
    errors[BY_FILE] = smallest_caught(&run, &job, BY_FILE);
    case_close(&run);
}

static void measure_rows(int64_t storage, int64_t type, int decades) {
    static const char *const names[] = {"probe", "scalapack", "file"};
    double errors[MOST_DECADES][METHODS];
    for (int decade = 0; decade < decades; decade++) {
        measure_case(storage, type, llround(pow(10, decade)), errors[decade]);
    }
    for (int method = 0; method < METHODS && is_first_rank(); method++) {
        printf("| %s | %s | %s |", storage == STORAGE_DENSE ? "dense" : "block-sparse",
               weft_type_name((weft_type)type), names[method]);
        for (int decade = 0; decade < decades; decade++) {
            printf(" %.0e |", errors[decade][method]);
        }
        printf("\n");
        fflush(stdout);
    }
}

int main(int count, char **arguments) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (scalapack_load(NULL, &scalapack) != SUCCESS) {
        MPI_Finalize();
        return SKIPPED;
    }
    EXPECT_EQUAL(count, 2);
    const double decades = 1 + round(log10(strtod(arguments[1], NULL)));
    EXPECT(decades >= 1 && decades <= MOST_DECADES);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &world));
    for (int64_t storage = STORAGE_DENSE; storage <= STORAGE_BLOCK_SPARSE; storage++) {
        for (int64_t type = WEFT_FLOAT32; type <= WEFT_COMPLEX128; type++) {
            measure_rows(storage, type, (int)decades);
        }
    }
    weft_context_free(world);
    MPI_Finalize();
    return 0;
}
