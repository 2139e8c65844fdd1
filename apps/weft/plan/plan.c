#include "commands.h"

#include "job/files.h"
#include "job/list.h"
#include "job/resolve.h"
#include "plan/forecast.h"
#include "run/budget.h"
#include "weft_plan.h"

#include <stdlib.h>

static Outcome read_count(const char *option, const char *text, int *count) {
    char *end = NULL;
    const double number = strtod(text, &end);
    if (*end != '\0' || !(number >= 1 && number <= WEFT_PLAN_MAX_RANKS) || number != (int)number) {
        return FAILURE(BAD_INPUT, "%s is \"%.80s\": it must be a whole number from 1 to %d", option,
                       text, WEFT_PLAN_MAX_RANKS);
    }
    *count = (int)number;
    return SUCCESS;
}

/* As a run would on nodes like this one. */
static void share_cores(weft_context *world, int ranks_per_node) {
    const char *asked = getenv("OMP_NUM_THREADS");
    const int64_t share = weft_context_get(world, WEFT_OPTION_THREADS) / ranks_per_node;
    if (!asked || strtol(asked, NULL, 10) <= 0) {
        weft_context_set(world, WEFT_OPTION_THREADS, share > 1 ? share : 1);
    }
}

/* Unless told, the ranks are on one node if they would fit a large one, or else a node each. */
static Outcome read_machine(const Options *options, weft_context *world, Node *node) {
    enum { LARGE_NODE = 128 };
    int ranks = 0;
    CHECK(read_count("--ranks", options->ranks, &ranks));
    run_ranks_pretend(ranks);
    node->ranks = ranks <= LARGE_NODE ? ranks : 1;
    CHECK(options->ranks_per_node
              ? read_count("--ranks-per-node", options->ranks_per_node, &node->ranks)
              : SUCCESS);
    share_cores(world, node->ranks < ranks ? node->ranks : ranks);
    node->sharing_ranks = weft_context_get(world, WEFT_OPTION_SHARED_MEMORY) ? node->ranks : 1;
    node->bytes = weft_node(world, WEFT_NODE_FREE_BYTES);
    if (options->memory_per_node &&
        weft_parse_bytes(options->memory_per_node, &node->bytes) != WEFT_OK) {
        return FAILURE(BAD_INPUT,
                       "--memory-per-node is \"%.80s\": it must be a size such as 256GiB",
                       options->memory_per_node);
    }
    return SUCCESS;
}

static Outcome resolve(JobList *list, int index, weft_context *world) {
    Job *job = &list->jobs[index];
    const char *place = job_list_place(list, index);
    CHECK(job_normalise(job, place, false));
    job->name = job->name ? job->name : list->default_name;
    CHECK(job_resolve_shapes(job, world));
    CHECK(job_resolve_layouts(job, place, world));
    CHECK(job_is_sparse(job) ? sparse_check_job(job) : SUCCESS);
    budget_choose_limit(job, world);
    files_promise(job);
    return SUCCESS;
}

/* `planned` is NULL unless the cases are ranked. */
static Outcome plan_case(const Options *options, const Job *job, const Node *node, int index,
                         Planned *planned) {
    const bool prints = !planned || options->verbose;
    Forecast forecast;
    const Outcome outcome = forecast_make(job, node->sharing_ranks, prints, &forecast);
    if (outcome == SUCCESS && is_first_rank()) {
        forecast_weigh_memory(&forecast, node);
        if (options->as_json) {
            forecast_print_json(&forecast);
        } else if (prints) {
            forecast_print(&forecast, index > 0);
        }
        if (planned) {
            planned_add(planned, &forecast, index);
        }
    }
    forecast_free(&forecast);
    return outcome;
}

/* As in a run, a bad job stops everything, and a case that cannot run only itself. */
static Outcome plan_list(const Options *options, JobList *list, weft_context *world,
                         Outcome *worst) {
    Node node = {0};
    CHECK(read_machine(options, world, &node));
    CHECK(job_list_read(options, list));
    for (int index = 0; index < list->count; index++) {
        const Outcome resolved = resolve(list, index, world);
        CHECK(at(job_list_place(list, index), resolved));
    }
    bool ranks = false;
    for (int index = 0; index < list->count; index++) {
        ranks |= list->jobs[index].setting && list->count > 1 && !options->as_json;
    }
    Planned planned = {0};
    for (int index = 0; index < list->count; index++) {
        const Outcome outcome =
            plan_case(options, &list->jobs[index], &node, index, ranks ? &planned : NULL);
        if (at(job_list_place(list, index), outcome) != SUCCESS) {
            print_failure();
            *worst = outcome > *worst ? outcome : *worst;
        }
    }
    if (ranks && is_first_rank()) {
        planned_print(&planned, list->count);
    }
    planned_free(&planned);
    return SUCCESS;
}

Outcome plan_jobs(const Options *options) {
    JobList list = {0};
    weft_context *world = NULL;
    Outcome worst = SUCCESS;
    Outcome outcome = from_library(weft_context_create(MPI_COMM_WORLD, &world));
    outcome = outcome == SUCCESS ? plan_list(options, &list, world, &worst) : outcome;
    if (outcome != SUCCESS) {
        print_failure();
    }
    files_forget();
    job_list_free(&list);
    weft_context_free(world);
    return outcome != SUCCESS ? outcome : worst;
}
