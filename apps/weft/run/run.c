#include "run/run.h"

#include "job/list.h"
#include "job/resolve.h"
#include "output/print.h"
#include "output/record.h"
#include "output/report.h"
#include "run/budget.h"
#include "run/measure.h"
#include "run/scalapack_call.h"
#include "verify/verify.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const Options *options;
    JobList list;
    char (*case_ids)[CASE_ID_BYTES];
    Contenders contenders;
    Report report;
    weft_context *world;
    MPI_Comm node;
} Runner;

static Outcome check_case(Runner *runner, int index, const char *place) {
    Job *job = &runner->list.jobs[index];
    CHECK(job_normalise(job, place, runner->contenders.count > 0));
    if (rank_in(MPI_COMM_WORLD) == 0) {
        job_identify(job, &runner->options->contenders, runner->case_ids[index]);
    }
    job->name = job->name ? job->name : runner->list.default_name;
    CHECK(job_resolve_shapes(job, runner->world));
    CHECK(job_resolve_layouts(job, place, runner->world));
    if (job->verify == VERIFY_SCALAPACK) {
        CHECK(at("\"verify\"", contenders_load_reference(&runner->contenders)));
    }
    if (job->verify == VERIFY_SCALAPACK || contenders_include_library(&runner->contenders)) {
        CHECK(scalapack_check_job(job));
    }
    return case_check_saves(job);
}

static Outcome prepare(Runner *runner) {
    CHECK(job_list_read(runner->options, &runner->list));
    CHECK(contenders_load(&runner->options->contenders, &runner->contenders));
    CHECK(from_library(weft_context_create(MPI_COMM_WORLD, &runner->world)));
    runner->case_ids = allocate((size_t)runner->list.count, sizeof *runner->case_ids);
    for (int index = 0; index < runner->list.count; index++) {
        const char *place = job_list_place(&runner->list, index);
        CHECK(at(place, check_case(runner, index, place)));
    }
    return report_open(&runner->report, runner->options);
}

static void note_rank(const Case *run, RankFigures *figures) {
    figures->threads = run->job->threads;
    for (int operand = A; operand < OPERANDS; operand++) {
        const int *position = run->matrices[operand].piece.position;
        if (job_uses(run->job, operand) && position[ROW] >= 0) {
            figures->position[ROW] = position[ROW];
            figures->position[COLUMN] = position[COLUMN];
        }
    }
}

/* A result that fails verification is saved all the same: the reference may be what is wrong. */
static Outcome measure_verify_save(const Runner *runner, const Case *run, Result *result) {
    note_rank(run, &result->own);
    CHECK(measure(run, &runner->contenders, runner->options->lists_calls, result));
    const Outcome verified = verify(run, &runner->contenders.reference, &result->verdict);
    result->is_measured = verified == SUCCESS || verified == WRONG_RESULT;
    const Outcome saved = result->is_measured ? case_save(run) : SUCCESS;
    return saved != SUCCESS && verified == SUCCESS ? saved : verified;
}

/* MPI waits by spinning, which would take cores from the ranks that work. */
static void sleep_until_all_are_done(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
        usleep(500);
    }
}

static Outcome run_on_its_ranks(const Runner *runner, Result *result) {
    const Job *job = &result->job;
    const bool takes_part = rank_in(MPI_COMM_WORLD) < job->ranks;
    MPI_Comm ranks = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, 0, &ranks);
    Outcome outcome = SUCCESS;
    if (takes_part) {
        /* Contenders and references get the same cores, through BLAS's own threads. */
        const bool calls_blas = runner->contenders.count > 0 || job->verify == VERIFY_SCALAPACK;
        openblas_set_num_threads(calls_blas ? (int)job->threads : 1);
        Case run;
        outcome = case_open(&run, job, ranks, runner->contenders.count > 0);
        if (outcome == SUCCESS) {
            outcome = measure_verify_save(runner, &run, result);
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

/* Returns what became of writing the record; `*outcome` gets what became of the case. */
static Outcome run_case(Runner *runner, int index, Outcome *outcome) {
    Result result = {.job = runner->list.jobs[index], .own.position = {-1, -1}};
    snprintf(result.case_id, sizeof result.case_id, "%s", runner->case_ids[index]);
    *outcome = budget_check(&result.job, &runner->contenders, runner->world, runner->node);
    if (*outcome == SUCCESS) {
        *outcome = run_on_its_ranks(runner, &result);
    }
    result.outcome = at(job_list_place(&runner->list, index), *outcome);
    snprintf(result.message, sizeof result.message, "%s", failure_message());
    gather_ranks(&result);

    const bool is_first = rank_in(MPI_COMM_WORLD) == 0;
    if (is_first && result.is_measured && !runner->options->quiet) {
        print_result(&result, &runner->contenders, index > 0);
    }
    if (runner->options->lists_calls) {
        print_calls(&result);
    }
    if (*outcome != SUCCESS) {
        print_failure();
    }
    cJSON *record = is_first ? record_make(&result, &runner->contenders) : NULL;
    const Outcome written = report_add(&runner->report, record);
    cJSON_Delete(record);
    free(result.ranks);
    free(result.calls.events);
    return written;
}

/* A wrong result outranks everything: it is what a script must not miss. */
static Outcome worse(Outcome a, Outcome b) {
    return a == WRONG_RESULT || b == WRONG_RESULT ? WRONG_RESULT : a > b ? a : b;
}

Outcome run_jobs(const Options *options) {
    Runner runner = {.options = options};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &runner.node);
    Outcome fatal = prepare(&runner);
    Outcome worst = SUCCESS;
    for (int index = 0; fatal == SUCCESS && index < runner.list.count; index++) {
        Outcome outcome = SUCCESS;
        fatal = run_case(&runner, index, &outcome);
        worst = worse(worst, outcome);
    }
    if (fatal != SUCCESS) {
        print_failure();
    }
    report_close(&runner.report);
    weft_context_free(runner.world);
    MPI_Comm_free(&runner.node);
    free(runner.case_ids);
    job_list_free(&runner.list);
    return worse(worst, fatal);
}
