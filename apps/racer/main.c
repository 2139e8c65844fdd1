/* One contender of scripts/race, in processes of its own. It thus has a first call as cold as a
 * user's and a peak memory of its own, and its crash harms no other.
 *
 *   mpirun -np RANKS racer SOCKET JOB.json ENTRANT [PATH...]
 *
 * The job has beta = 0. Every rank connects to the Unix socket, and sleeps there between its turns.
 * A request is a line with a number: the first sets the case up, each further one asks for that
 * many timed calls, and 0 ends the run. The first rank answers each with a line of JSON. */
#include "entrant.h"
#include "job/list.h"
#include "job/resolve.h"
#include "output/record.h"
#include "run/budget.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { SOCKET_ARGUMENT = 1, JOB_ARGUMENT, ENTRANT_ARGUMENT, FIRST_PATH };

static Outcome find_entrant(int count, char **arguments, const Entrant **found) {
    const Entrant *entrants[] = {
        &weft_entrant,  &limit_entrant, &pblas_entrant, &plain_entrant, &elpa_entrant, &dbm_entrant,
        &dbcsr_entrant, &load_entrant,  &save_entrant,  &cp_entrant,    NULL};
    for (int i = 0; entrants[i]; i++) {
        if (count == FIRST_PATH + entrants[i]->path_count &&
            strcmp(arguments[ENTRANT_ARGUMENT], entrants[i]->name) == 0) {
            *found = entrants[i];
            return SUCCESS;
        }
    }
    return FAILURE(BAD_INPUT, "this program is started by scripts/race");
}

static Outcome open_case(const char *path, const Entrant *entrant, Case *run) {
    static JobList list;
    static const Contenders none;
    weft_context *world = NULL;
    CHECK(job_list_read(&(Options){.job_path = path}, &list));
    CHECK(from_library(weft_context_create(MPI_COMM_WORLD, &world)));
    Job *job = &list.jobs[0];
    CHECK(job_normalise(job, path, false));
    job->has_plain_arrays = entrant->has_plain_arrays;
    CHECK(job_resolve_shapes(job, world));
    CHECK(job_resolve_layouts(job, path, world));
    CHECK(budget_check(job, &none, world, MPI_COMM_WORLD));
    weft_context_free(world);
    return case_open(run, job, MPI_COMM_WORLD, false);
}

static Outcome connect_to(const char *path, FILE **line) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    const int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    *line =
        connect(end, (struct sockaddr *)&address, sizeof address) == 0 ? fdopen(end, "r") : NULL;
    return *line ? SUCCESS : FAILURE(NO_RESOURCE, "cannot connect to %s", path);
}

static void send_reply(FILE *line, cJSON *reply) {
    char *text = cJSON_PrintUnformatted(reply);
    if (is_first_rank()) {
        dprintf(fileno(line), "%s\n", text);
    }
    cJSON_free(text);
    cJSON_Delete(reply);
}

/* 0 also if the race has gone. */
static long read_request(FILE *line) {
    char text[32];
    return fgets(text, sizeof text, line) ? strtol(text, NULL, 10) : 0;
}

static Outcome time_calls(const Entrant *entrant, const Case *run, long calls, cJSON *times) {
    for (long call = 0; call < calls; call++) {
        CHECK(entrant->reset ? entrant->reset(run) : SUCCESS);
        MPI_Barrier(run->ranks);
        const int64_t start = events_clock();
        const Outcome outcome = entrant->call(run);
        double seconds = (double)(events_clock() - start) / 1e9;
        CHECK(agree(run->ranks, outcome));
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, run->ranks);
        cJSON_AddItemToArray(times, json_real(seconds));
    }
    return SUCCESS;
}

static Outcome take_turns(const Entrant *entrant, const Case *run, FILE *line) {
    for (long calls = read_request(line); calls > 0; calls = read_request(line)) {
        cJSON *reply = cJSON_CreateObject();
        CHECK(time_calls(entrant, run, calls, cJSON_AddArrayToObject(reply, "seconds")));
        const int64_t algorithm = weft_counter_read(run->context, WEFT_COUNTER_ALGORITHM);
        cJSON_AddStringToObject(reply, "algorithm", weft_algorithm_name((weft_algorithm)algorithm));
        send_reply(line, reply);
    }
    return SUCCESS;
}

static Outcome race(const Entrant *entrant, const Case *run, FILE *line) {
    cJSON *ready = cJSON_CreateObject();
    cJSON_AddStringToObject(ready, "mpi", mpi_name());
    cJSON_AddStringToObject(ready, "blas", weft_about(WEFT_ABOUT_BLAS));
    cJSON_AddStringToObject(ready, "cpu", weft_about(WEFT_ABOUT_CPU));
    /* What setting up has freed must not pass for memory that the calls got for nothing. */
    malloc_trim(0);
    MPI_Barrier(run->ranks);
    send_reply(line, ready);

    CHECK(take_turns(entrant, run, line));

    cJSON *last = cJSON_CreateObject();
    if (entrant->finish) {
        Digest digest = digest_start(run->job);
        CHECK(entrant->finish(run, &digest));
        digest_finish(&digest, run->ranks, last);
    }
    send_reply(line, last);
    return SUCCESS;
}

static Outcome enter(int count, char **arguments) {
    static Case run;
    const Entrant *entrant = NULL;
    FILE *line = NULL;
    CHECK(find_entrant(count, arguments, &entrant));
    CHECK(agree(MPI_COMM_WORLD, connect_to(arguments[SOCKET_ARGUMENT], &line)));
    if (read_request(line) == 0) {
        return SUCCESS;
    }
    CHECK(open_case(arguments[JOB_ARGUMENT], entrant, &run));
    CHECK(agree(run.ranks, entrant->open ? entrant->open(&run, arguments + FIRST_PATH) : SUCCESS));
    return race(entrant, &run, line);
}

int main(int count, char **arguments) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    const Outcome outcome = enter(count, arguments);
    if (outcome != SUCCESS) {
        print_failure();
    }
    MPI_Finalize();
    return (int)outcome;
}
