/* All cases are checked before the first runs, also against the files that earlier ones will save.
 * A case's identity and sizes hold only as long as its files do. */
#include "job/files.h"
#include "job/resolve.h"
#include "run/runner.h"
#include "run/saves.h"
#include "run/scalapack_call.h"

static bool first_rank_finds(bool finding) {
    MPI_Bcast(&finding, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    return finding;
}

static bool reads_files(const Job *job) {
    for (int number = 0; number < INPUT_FILES; number++) {
        if (input_file(job, number)) {
            return true;
        }
    }
    return false;
}

static Outcome resolve(Runner *runner, Job *job, const Standing *standing, const char *place) {
    CHECK(job_resolve_shapes(job, runner->world));
    CHECK(job_resolve_layouts(job, place, runner->world));
    if (job->verify == VERIFY_SCALAPACK) {
        CHECK(at("\"verify\"", contenders_load_reference(&runner->contenders)));
    }
    CHECK(job_calls_scalapack(job, &runner->contenders) ? scalapack_check_job(job) : SUCCESS);
    CHECK(contenders_include_dbm(&runner->contenders) ? dbm_check_job(job) : SUCCESS);
    CHECK(job_is_sparse(job) ? sparse_check_job(job) : SUCCESS);
    return saves_prepare(job, standing->case_id, runner->list.values);
}

Outcome check_case(Runner *runner, int index, const char *place) {
    Job *job = &runner->list.jobs[index];
    Standing *standing = &runner->standings[index];
    standing->job = job;
    CHECK(job_normalise(job, place, runner->contenders.count > 0));
    if (is_first_rank()) {
        job_identify(job, &runner->options->contenders, standing->case_id);
    }
    job->name = job->name ? job->name : runner->list.default_name;
    if (reads_files(job)) {
        standing->request = allocate(1, sizeof(Job));
        *standing->request = *job;
    }
    CHECK(resolve(runner, job, standing, place));
    files_promise(job);
    return SUCCESS;
}

bool check_inputs_changed(const Runner *runner, int index) {
    Standing *standing = &runner->standings[index];
    if (!standing->request) {
        return false;
    }
    char before[CASE_ID_BYTES];
    memcpy(before, standing->case_id, sizeof before);
    if (is_first_rank()) {
        job_identify(standing->request, &runner->options->contenders, standing->case_id);
    }
    return first_rank_finds(strcmp(before, standing->case_id) != 0);
}

Outcome check_case_again(Runner *runner, int index, const char *place) {
    Standing *standing = &runner->standings[index];
    Job job = *standing->request;
    files_forget();
    CHECK(resolve(runner, &job, standing, place));
    runner->list.jobs[index] = job;
    return SUCCESS;
}
