#include "run/run.h"

#include "job/files.h"
#include "output/print.h"
#include "output/record.h"
#include "run/advice.h"
#include "run/chain.h"
#include "run/inputs.h"
#include "run/resume.h"
#include "run/runner.h"
#include "run/stop.h"

#include <stdio.h>
#include <stdlib.h>

static Outcome open_reports(Runner *runner) {
    const Words *paths = &runner->options->reports;
    if (runner->options->resumes && is_first_rank()) {
        return resume_reports(runner->reports, paths, runner->standings, runner->list.count,
                              &runner->contenders);
    }
    for (int i = 0; i < paths->count && is_first_rank(); i++) {
        CHECK(report_open(&runner->reports[i], paths->items[i], NULL, NULL));
    }
    return SUCCESS;
}

static Outcome prepare(Runner *runner) {
    CHECK(job_list_read(runner->options, &runner->list));
    if (job_list_is_sweep(&runner->list) || runner->options->resumes) {
        stop_catch_signals();
    }
    CHECK(contenders_load(&runner->options->contenders, &runner->contenders));
    CHECK(from_library(weft_context_create(MPI_COMM_WORLD, &runner->world)));
    runner->standings = allocate((size_t)runner->list.count, sizeof *runner->standings);
    for (int index = 0; index < runner->list.count; index++) {
        const char *place = job_list_place(&runner->list, index);
        CHECK(at(place, check_case(runner, index, place)));
    }
    files_forget();
    CHECK(agree(MPI_COMM_WORLD, open_reports(runner)));
    bool carries_on = false;
    for (int index = 0; index < runner->list.count; index++) {
        carries_on |= runner->standings[index].is_done;
    }
    return trace_open(&runner->trace, runner->options->trace_path, carries_on);
}

static bool prints_lines(const Runner *runner) {
    return job_list_is_sweep(&runner->list) && !runner->options->verbose;
}

static void print_case(const Runner *runner, const Result *result, int index) {
    const bool prints = is_first_rank() && !runner->options->quiet;
    if (prints && prints_lines(runner)) {
        print_case_line(result, &runner->contenders, index, runner->list.count);
    } else if (prints && result->is_measured) {
        print_result(result, &runner->contenders, index > 0);
    }
    if (runner->options->lists_calls) {
        print_calls(result);
    }
}

static Outcome record_case(Runner *runner, const Result *result, Standing *standing) {
    standing->is_done = true;
    standing->outcome = result->outcome;
    if (!is_first_rank()) {
        return SUCCESS;
    }
    const int rival = contenders_rival(&runner->contenders);
    standing->score = (Score){
        {result->seconds.median, result->seconds.min, result->seconds.max, result->job.repeat > 1},
        result_rate(result),
        verdict_is_inconclusive(&result->verdict),
        rival < 0 ? 0 : result->against[rival].median};
    progress_count(&runner->progress, &result->job, result->is_measured);
    if (runner->options->reports.count == 0) {
        return SUCCESS;
    }
    cJSON *record = record_make(result, &runner->contenders);
    /* The first tells --resume what is done, so it is written last. */
    Outcome written = SUCCESS;
    for (int i = runner->options->reports.count - 1; i >= 0 && written == SUCCESS; i--) {
        written = report_add(&runner->reports[i], record);
    }
    cJSON_Delete(record);
    standing->is_done = written == SUCCESS;
    return written;
}

/* The record comes first: printing may block, and a queue's last signal will not wait. */
static Outcome finish_case(Runner *runner, Result *result, int index) {
    if (result->outcome != SUCCESS) {
        print_failure();
    }
    const Outcome recorded =
        agree(MPI_COMM_WORLD, record_case(runner, result, &runner->standings[index]));
    print_case(runner, result, index);
    CHECK(recorded);
    return runner->trace.path ? trace_add(&runner->trace, result, runner->node) : SUCCESS;
}

/* Fails only for what ends the run. What became of the case goes into its standing. */
static Outcome run_case(Runner *runner, int index) {
    Standing *standing = &runner->standings[index];
    const bool has_changed = check_inputs_changed(runner, index);
    if (standing->is_done && !has_changed) {
        return SUCCESS;
    }
    progress_reopen(&runner->progress, standing);
    standing->is_done = false;
    CHECK(stop_check(MPI_COMM_WORLD));
    const char *place = job_list_place(&runner->list, index);
    Result result = {.outcome =
                         has_changed ? at(place, check_case_again(runner, index, place)) : SUCCESS,
                     .own.position = {-1, -1}};
    result.job = runner->list.jobs[index];
    snprintf(result.case_id, sizeof result.case_id, "%s", standing->case_id);
    if (result.outcome == SUCCESS) {
        progress_show(&runner->progress);
        inputs_drop(&result.job);
        inputs_foresee(index + 1 < runner->list.count ? &runner->list.jobs[index + 1] : NULL);
        execute(runner, &result, place);
        progress_hide(&runner->progress);
    }
    snprintf(result.message, sizeof result.message, "%s", failure_message());
    /* A case that updates a file is known by what it leaves, or --resume would apply it again. */
    if (is_first_rank() && chain_feeds(&result.job, &result.job)) {
        job_identify(standing->request, &runner->options->contenders, result.case_id);
    }
    const Outcome outcome =
        result.outcome == STOPPED ? STOPPED : finish_case(runner, &result, index);
    free(result.sparse.shapes);
    free(result.ranks);
    free(result.events.list);
    return outcome;
}

/* Only the first rank has read the report. */
static void share_standings(const Runner *runner) {
    bool *done = allocate((size_t)runner->list.count, sizeof *done);
    for (int index = 0; index < runner->list.count; index++) {
        done[index] = runner->standings[index].is_done;
    }
    MPI_Bcast(done, runner->list.count, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    for (int index = 0; index < runner->list.count; index++) {
        runner->standings[index].is_done = done[index];
    }
    free(done);
}

static Outcome run_cases(Runner *runner) {
    const Options *options = runner->options;
    const int count = runner->list.count;
    const bool prints = is_first_rank() && !options->quiet;
    advise(&runner->list, runner->world, runner->node);
    share_standings(runner);
    runner->progress = progress_start(runner->standings, count, prints && count > 1);
    if (prints && runner->progress.done > 0) {
        printf("%s already holds %d of %d cases\n", options->reports.items[0],
               runner->progress.done, count);
    }
    Outcome outcome = SUCCESS;
    for (int index = 0; outcome == SUCCESS && index < count; index++) {
        outcome = run_case(runner, index);
    }
    if (prints && job_list_is_sweep(&runner->list)) {
        print_standings(runner->standings, count);
    }
    if (prints) {
        print_replay(runner->standings, count, &runner->contenders);
    }
    if (outcome == STOPPED) {
        failure_describe("%s; %s", failure_message(),
                         options->reports.count > 0 ? "the same command with --resume carries on"
                                                    : "only a run with --report can be resumed");
    }
    return outcome;
}

/* A wrong result outranks the other failures: it is what a script must not miss. */
static Outcome worse(Outcome a, Outcome b) {
    return a == WRONG_RESULT || b == WRONG_RESULT ? WRONG_RESULT : a > b ? a : b;
}

Outcome run_jobs(const Options *options) {
    Runner runner = {.options = options};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &runner.node);
    Outcome outcome = prepare(&runner);
    outcome = outcome == SUCCESS ? run_cases(&runner) : outcome;
    if (outcome != SUCCESS) {
        print_failure();
    }
    /* A stop says only that: the run that resumes tries the failed cases again. */
    for (int index = 0; outcome != STOPPED && runner.standings && index < runner.list.count;
         index++) {
        outcome = worse(outcome, runner.standings[index].outcome);
    }
    trace_close(&runner.trace);
    for (int i = 0; i < MOST_REPORTS; i++) {
        report_close(&runner.reports[i]);
    }
    inputs_drop(NULL);
    files_forget();
    weft_context_free(runner.world);
    MPI_Comm_free(&runner.node);
    for (int index = 0; runner.standings && index < runner.list.count; index++) {
        free(runner.standings[index].request);
    }
    free(runner.standings);
    job_list_free(&runner.list);
    return outcome;
}
