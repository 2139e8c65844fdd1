/* All cases are checked before the first runs, also against the files that earlier ones will save.
 * A case's identity and sizes hold only as long as its files do. */
#include "job/files.h"
#include "job/resolve.h"
#include "run/runner.h"
#include "run/saves.h"

#include <stdlib.h>

static Outcome identify_case(Runner *runner, int index, const char *place) {
    Job *job = &runner->list.jobs[index];
    Standing *standing = &runner->standings[index];
    standing->job = job;
    CHECK(job_normalise(job, place, runner->contenders.count > 0));
    if (is_first_rank()) {
        standing->request_hash = job_hash_request(job, &runner->options->contenders);
        job_identify(job, standing->request_hash, standing->case_id);
    }
    job->name = job->name ? job->name : runner->list.default_name;
    if (job_has_files(job)) {
        standing->request = allocate(1, sizeof(Job));
        *standing->request = *job;
    }
    return SUCCESS;
}

/* `names` has the files that the run writes beside its matrices, and `users` what they are. */
static Outcome check_names(Runner *runner, char *const *names, const char *const *users,
                           int count) {
    const char *job_path = runner->options->job_path;
    const File *job_file = job_path ? chain_file(&runner->chain, job_path) : NULL;
    if (job_file && job_file->last_saver) {
        return FAILURE(BAD_INPUT, "%s: a \"save\" of this job would replace the job", job_path);
    }
    for (int i = 0; i < count; i++) {
        const File *file = chain_file(&runner->chain, names[i]);
        const char *other = file == job_file   ? "the job"
                            : file->is_read    ? "a matrix that the job reads"
                            : file->last_saver ? "a matrix that the job saves"
                                               : NULL;
        for (int earlier = 0; earlier < i; earlier++) {
            other = file == chain_file(&runner->chain, names[earlier]) ? users[earlier] : other;
        }
        if (other) {
            return FAILURE(BAD_INPUT, "%s is both %s and %s; give one of them another name",
                           names[i], users[i], other);
        }
    }
    return SUCCESS;
}

static Outcome check_outputs(Runner *runner) {
    enum { MOST_NAMES = 2 * MOST_REPORTS + 1 };
    const Options *options = runner->options;
    char *names[MOST_NAMES];
    const char *users[MOST_NAMES];
    int count = 0;
    for (int i = 0; i < options->reports.count; i++) {
        users[count] = "the file of --report";
        names[count++] = format_text("%s", options->reports.items[i]);
        if (names_csv(options->reports.items[i])) {
            users[count] = "the ranks' file of --report";
            names[count++] = ranks_path(options->reports.items[i]);
        }
    }
    if (options->trace_path) {
        users[count] = "the file of --trace";
        names[count++] = format_text("%s", options->trace_path);
    }
    const Outcome outcome = check_names(runner, names, users, count);
    while (count > 0) {
        free(names[--count]);
    }
    return outcome;
}

Outcome identify_cases(Runner *runner) {
    runner->standings = allocate((size_t)runner->list.count, sizeof *runner->standings);
    for (int index = 0; index < runner->list.count; index++) {
        const char *place = job_list_place(&runner->list, index);
        CHECK(at(place, identify_case(runner, index, place)));
    }
    if (is_first_rank()) {
        runner->chain = chain_make(runner->standings, runner->list.count);
    }
    return agree(MPI_COMM_WORLD, is_first_rank() ? check_outputs(runner) : SUCCESS);
}

static Outcome resolve(Runner *runner, Job *job, const Standing *standing, const char *place) {
    CHECK(job_resolve_shapes(job, runner->world));
    CHECK(job_resolve_layouts(job, place, runner->world));
    if (job->verify == VERIFY_SCALAPACK) {
        CHECK(at("\"verify\"", contenders_load_reference(&runner->contenders)));
    }
    CHECK(contenders_check_job(&runner->contenders, job));
    CHECK(job_is_sparse(job) ? sparse_check_job(job) : SUCCESS);
    return saves_prepare(job, standing->case_id, runner->list.values);
}

Outcome resolve_cases(Runner *runner) {
    for (int index = 0; index < runner->list.count; index++) {
        Job *job = &runner->list.jobs[index];
        const Standing *standing = &runner->standings[index];
        const char *place = job_list_place(&runner->list, index);
        CHECK(standing->has_lost_inputs ? SUCCESS
                                        : at(place, resolve(runner, job, standing, place)));
        if (!standing->is_done) {
            files_promise(job);
        }
    }
    files_forget();
    return SUCCESS;
}

Outcome start_case(Runner *runner, int index, const char *place) {
    Standing *standing = &runner->standings[index];
    if (!standing->request) {
        return SUCCESS;
    }
    char before[CASE_ID_BYTES];
    memcpy(before, standing->case_id, sizeof before);
    Outcome outcome = SUCCESS;
    if (is_first_rank()) {
        job_identify(standing->request, standing->request_hash, standing->case_id);
        outcome = chain_start(&runner->chain, &runner->chain.tasks[index],
                              runner->options->reports.count > 0);
    }
    CHECK(digests_agree(outcome));
    if (all_find(MPI_COMM_WORLD, strcmp(before, standing->case_id) == 0)) {
        return SUCCESS;
    }
    Job job = *standing->request;
    files_forget();
    CHECK(resolve(runner, &job, standing, place));
    runner->list.jobs[index] = job;
    return SUCCESS;
}
