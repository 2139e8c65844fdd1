/* All cases are checked before the first runs. But a case may read what an earlier one saves, so
 * its identity and its sizes hold only as long as its files do. */
#include "job/resolve.h"
#include "run/chain.h"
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

static bool is_fed_by_earlier_case(const Job *jobs, int index) {
    bool is_fed = false;
    for (int earlier = index - 1; earlier >= 0 && !is_fed && is_first_rank(); earlier--) {
        is_fed = chain_feeds(&jobs[earlier], &jobs[index]);
    }
    return first_rank_finds(is_fed);
}

/* All that follows from the type and the sizes. */
static Outcome check_with_shapes(Runner *runner, Job *job, const char *place) {
    CHECK(job_resolve_layouts(job, place, runner->world));
    if (job->verify == VERIFY_SCALAPACK) {
        CHECK(at("\"verify\"", contenders_load_reference(&runner->contenders)));
    }
    CHECK(job_calls_scalapack(job, &runner->contenders) ? scalapack_check_job(job) : SUCCESS);
    CHECK(contenders_include_dbm(&runner->contenders) ? dbm_check_job(job) : SUCCESS);
    return job_is_sparse(job) ? sparse_check_job(job) : SUCCESS;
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
    const Outcome shaped = job_resolve_shapes(job, runner->world);
    standing->awaits_files = shaped != SUCCESS && is_fed_by_earlier_case(runner->list.jobs, index);
    if (!standing->awaits_files) {
        CHECK(shaped);
        CHECK(check_with_shapes(runner, job, place));
    }
    return saves_prepare(job, standing->case_id, runner->list.values);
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
    return first_rank_finds(standing->awaits_files || strcmp(before, standing->case_id) != 0);
}

Outcome check_case_again(Runner *runner, int index, const char *place) {
    Standing *standing = &runner->standings[index];
    Job job = *standing->request;
    job_forget_files();
    CHECK(job_resolve_shapes(&job, runner->world));
    CHECK(check_with_shapes(runner, &job, place));
    CHECK(saves_prepare(&job, standing->case_id, runner->list.values));
    runner->list.jobs[index] = job;
    standing->awaits_files = false;
    return SUCCESS;
}
