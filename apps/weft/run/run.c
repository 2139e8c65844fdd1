#include "commands.h"

#include "job/files.h"
#include "output/print.h"
#include "output/record.h"
#include "run/final.h"
#include "run/inputs.h"
#include "run/runner.h"
#include "run/saves.h"
#include "run/stop.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static Outcome open_reports(Runner *runner, Resumption *resumption) {
    const Words *paths = &runner->options->reports;
    if (paths->count == 0 || !is_first_rank()) {
        return SUCCESS;
    }
    CHECK(report_open(&runner->reports[0], paths->items[0], runner->options->resumes));
    return runner->options->resumes
               ? at(runner->list.source, resume_plan(resumption, &runner->reports[0],
                                                     &runner->chain, &runner->contenders))
               : SUCCESS;
}

static Outcome tidy_reports(Runner *runner, Resumption *resumption) {
    const Options *options = runner->options;
    const int count = is_first_rank() ? options->reports.count : 0;
    CHECK(count > 1 ? report_open(&runner->reports[1], options->reports.items[1], options->resumes)
                    : SUCCESS);
    for (int i = 0; i < count && !options->resumes; i++) {
        CHECK(report_tidy(&runner->reports[i], NULL, NULL));
    }
    return count > 0 && options->resumes
               ? resume_tidy(resumption, runner->reports, count, &runner->chain)
               : SUCCESS;
}

/* Only the first rank has read the report. */
static void share_standings(const Runner *runner) {
    bool(*flags)[2] = allocate((size_t)runner->list.count, sizeof *flags);
    for (int index = 0; index < runner->list.count; index++) {
        flags[index][0] = runner->standings[index].is_done;
        flags[index][1] = runner->standings[index].has_lost_inputs;
    }
    MPI_Bcast(flags, 2 * runner->list.count, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    for (int index = 0; index < runner->list.count; index++) {
        runner->standings[index].is_done = flags[index][0];
        runner->standings[index].has_lost_inputs = flags[index][1];
    }
    free(flags);
}

/* A job that is refused changes no file, and creates no report. But which cases must fit the files
 * as they are now depends on a report that is there. */
static Outcome check_and_open(Runner *runner, Resumption *resumption) {
    const Options *options = runner->options;
    const bool starts_afresh =
        all_find(MPI_COMM_WORLD, !options->resumes || !is_first_rank() ||
                                     access(options->reports.items[0], F_OK) != 0);
    CHECK(starts_afresh ? resolve_cases(runner) : SUCCESS);
    CHECK(digests_agree(open_reports(runner, resumption)));
    share_standings(runner);
    CHECK(starts_afresh ? SUCCESS : resolve_cases(runner));
    return agree(MPI_COMM_WORLD, tidy_reports(runner, resumption));
}

static Outcome prepare(Runner *runner) {
    CHECK(job_list_read(runner->options, &runner->list));
    if (job_list_is_sweep(&runner->list) || runner->options->resumes) {
        stop_catch_signals();
    }
    CHECK(watch_open(runner->watch));
    CHECK(contenders_load(&runner->options->contenders, &runner->contenders));
    CHECK(from_library(weft_context_create(MPI_COMM_WORLD, &runner->world)));
    CHECK(identify_cases(runner));
    Resumption resumption = {0};
    const Outcome outcome = check_and_open(runner, &resumption);
    resume_free(&resumption);
    CHECK(outcome);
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

static Outcome write_records(Runner *runner, const Result *result, const Task *task,
                             const cJSON *final) {
    cJSON *record = record_make(result, &runner->contenders);
    if (final) {
        json_add(record, "final", cJSON_Duplicate(final, true));
    }
    if (task->standing->request) {
        json_add(
            record, "versions",
            chain_versions(&runner->chain, task, result->outcome == SUCCESS ? &result->job : NULL));
    }
    /* The first tells --resume what is done, so it is written last. */
    Outcome written = SUCCESS;
    for (int i = runner->options->reports.count - 1; i >= 0 && written == SUCCESS; i--) {
        written = report_add(&runner->reports[i], record);
    }
    cJSON_Delete(record);
    CHECK(written);
    return task->drafts[A] || task->drafts[B] || task->drafts[C] ? report_sync(&runner->reports[0])
                                                                 : SUCCESS;
}

/* On the first rank. An input is replaced only after its case's record is on the disk: a run that
 * ends between the two leaves the old file, whose content tells --resume so. */
static Outcome record_case(Runner *runner, const Result *result, Task *task, const cJSON *final) {
    progress_count(&runner->progress, &result->job, result->is_measured);
    chain_finish(task, result->outcome == SUCCESS);
    const Outcome written =
        runner->options->reports.count > 0 ? write_records(runner, result, task, final) : SUCCESS;
    CHECK(saves_commit(task, written == SUCCESS && result->outcome == SUCCESS));
    return written;
}

static Score score_of(const Result *result, const Contenders *contenders) {
    const int rival = contenders_rival(contenders);
    return (Score){
        result_times(result), result_rate(result), verdict_is_inconclusive(&result->verdict),
        rival < 0 ? 0 : result->against[rival].median, .setup_seconds = result->setup_seconds};
}

static bool is_last_to_run(const Runner *runner, int index) {
    do {
        index++;
    } while (index < runner->list.count && runner->standings[index].is_done);
    return index == runner->list.count;
}

/* The record comes first: printing may block, and a queue's last signal will not wait. */
static Outcome finish_case(Runner *runner, Result *result, int index) {
    Standing *standing = &runner->standings[index];
    if (result->outcome != SUCCESS) {
        print_failure();
    }
    standing->is_done = true;
    standing->outcome = result->outcome;
    standing->score = is_first_rank() ? score_of(result, &runner->contenders) : (Score){0};
    cJSON *final = is_last_to_run(runner, index) ? final_run(runner) : NULL;
    const Outcome recorded = digests_agree(
        is_first_rank() ? record_case(runner, result, &runner->chain.tasks[index], final)
                        : SUCCESS);
    cJSON_Delete(final);
    standing->is_done = recorded == SUCCESS;
    print_case(runner, result, index);
    CHECK(recorded);
    return runner->trace.path ? trace_add(&runner->trace, result, runner->node) : SUCCESS;
}

/* Fails only for what ends the run. What became of the case goes into its standing. */
static Outcome run_case(Runner *runner, int index) {
    CHECK(stop_check(MPI_COMM_WORLD));
    const char *place = job_list_place(&runner->list, index);
    Result result = {.outcome = at(place, start_case(runner, index, place)),
                     .own.position = {-1, -1}};
    result.job = runner->list.jobs[index];
    snprintf(result.case_id, sizeof result.case_id, "%s", runner->standings[index].case_id);
    if (result.outcome == SUCCESS) {
        progress_show(&runner->progress);
        inputs_drop(&result.job);
        inputs_foresee(index + 1 < runner->list.count ? &runner->list.jobs[index + 1] : NULL);
        execute(runner, index, &result, place);
        progress_hide(&runner->progress);
    }
    snprintf(result.message, sizeof result.message, "%s", failure_message());
    const Outcome outcome =
        result.outcome == STOPPED ? STOPPED : finish_case(runner, &result, index);
    result_free(&result);
    return outcome;
}

static Outcome run_cases(Runner *runner) {
    const Options *options = runner->options;
    const int count = runner->list.count;
    const bool prints = is_first_rank() && !options->quiet;
    advise(&runner->list, runner->world, runner->node);
    runner->progress = progress_start(runner->standings, count, prints && count > 1);
    if (prints && runner->progress.done > 0) {
        printf("%s already holds %d of %d cases\n", options->reports.items[0],
               runner->progress.done, count);
    }
    Outcome outcome = SUCCESS;
    for (int index = 0; outcome == SUCCESS && index < count; index++) {
        outcome = runner->standings[index].is_done ? SUCCESS : run_case(runner, index);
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

static bool all_are_conclusive(const Runner *runner) {
    bool are = true;
    for (int index = 0; runner->standings && index < runner->list.count; index++) {
        are &= !runner->standings[index].score.is_inconclusive;
    }
    return are;
}

Outcome run_jobs(const Options *options) {
    Runner runner = {.options = options, .watch = &(Watch){0}};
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
    if (outcome == SUCCESS && !all_find(MPI_COMM_WORLD, all_are_conclusive(&runner))) {
        outcome = INCONCLUSIVE;
    }
    chain_free(&runner.chain);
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
