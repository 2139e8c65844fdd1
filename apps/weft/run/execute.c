/* One case, from its memory check to its saved matrices. */
#include "run/budget.h"
#include "run/case.h"
#include "run/measure.h"
#include "run/runner.h"
#include "run/saves.h"
#include "verify/verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The stacks of a block-sparse product and the copies can do without BLAS. */
static int64_t working_threads(const Job *job) {
    const bool needs_blas = job_has_products(job) && !job_is_sparse(job);
    const int callers = weft_blas_most_callers();
    return needs_blas && job->threads > callers ? callers : job->threads;
}

static void note_rank(const Case *run, RankFigures *figures) {
    const weft_device *device = weft_context_device(run->context);
    if (device) {
        figures->backend = device->backend;
        figures->device = device->number;
        snprintf(figures->device_name, sizeof figures->device_name, "%s", device->name);
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        int position[2] = {-1, -1};
        if (run->grids[operand]) {
            weft_grid_position(run->grids[operand], &position[ROW], &position[COLUMN]);
        }
        if (position[ROW] >= 0) {
            figures->position[ROW] = position[ROW];
            figures->position[COLUMN] = position[COLUMN];
        }
    }
}

/* A result that fails verification is kept too: the reference may be what is wrong. */
static Outcome measure_verify_save(const Runner *runner, const Case *run, Task *task,
                                   Result *result) {
    note_rank(run, &result->own);
    const bool observes = runner->options->lists_calls || runner->options->trace_path;
    CHECK(measure(run, &runner->contenders, runner->watch, observes, result));
    if (job_is_sparse(run->job)) {
        result->sparse = sparse_figures(&run->sparse, run->ranks);
    }
    const Outcome verified = verify(run, &runner->contenders.reference, &result->verdict);
    result->is_measured = verified == SUCCESS || verified == WRONG_RESULT;
    CHECK(result->is_measured ? saves_write(run, task, verified == WRONG_RESULT) : SUCCESS);
    return verified;
}

/* MPI waits by spinning, which would take cores from the ranks that work. */
static void sleep_until_all_are_done(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
        usleep(500);
    }
}

static Outcome run_on_its_ranks(const Runner *runner, Task *task, Result *result) {
    const Job *job = &result->job;
    const bool takes_part = rank_in(MPI_COMM_WORLD) < job->ranks;
    MPI_Comm ranks = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, 0, &ranks);
    Outcome outcome = SUCCESS;
    if (takes_part) {
        /* Contenders and references get the same cores, through BLAS's own threads. */
        const bool calls_blas = runner->contenders.count > 0 || job->verify == VERIFY_SCALAPACK;
        weft_blas_set_threads(calls_blas ? (int)job->threads : 1);
        const double start = MPI_Wtime();
        Case run;
        outcome = case_open(&run, job, ranks, runner->contenders.count > 0);
        outcome = outcome == SUCCESS ? contents_check_inputs(&run) : outcome;
        if (outcome == SUCCESS && job_is_sparse(job) &&
            job_calls_scalapack(job, &runner->contenders)) {
            outcome = case_add_dense_copies(&run);
        }
        result->setup_seconds = MPI_Wtime() - start;
        if (outcome == SUCCESS) {
            outcome = measure_verify_save(runner, &run, task, result);
        }
        case_close(&run);
        MPI_Comm_free(&ranks);
    }
    if (job->ranks < size_of(MPI_COMM_WORLD)) {
        sleep_until_all_are_done();
    }
    return agree(MPI_COMM_WORLD, outcome);
}

static void gather_ranks(Result *result) {
    int length = 0;
    MPI_Get_processor_name(result->own.host, &length);
    if (rank_in(MPI_COMM_WORLD) == 0) {
        result->rank_count = size_of(MPI_COMM_WORLD);
        result->ranks = allocate((size_t)result->rank_count, sizeof(RankFigures));
    }
    MPI_Gather(&result->own, sizeof(RankFigures), MPI_BYTE, result->ranks, sizeof(RankFigures),
               MPI_BYTE, 0, MPI_COMM_WORLD);
}

void execute(const Runner *runner, int index, Result *result, const char *place) {
    result->own.threads = working_threads(&result->job);
    Outcome outcome = budget_check(&result->job, &runner->contenders, runner->world, runner->node);
    if (outcome == SUCCESS) {
        outcome =
            run_on_its_ranks(runner, is_first_rank() ? &runner->chain.tasks[index] : NULL, result);
    }
    result->outcome = outcome == STOPPED ? STOPPED : at(place, outcome);
    gather_ranks(result);
}

void result_free(const Result *result) {
    free(result->seconds.samples);
    for (int i = 0; i < MOST_CONTENDERS; i++) {
        free(result->against[i].samples);
    }
    free(result->sparse.shapes);
    free(result->ranks);
    free(result->events.list);
}
