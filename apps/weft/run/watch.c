#include "run/watch.h"

#include "report/times.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#define USUAL_PATIENCE_SECONDS 10

/* Up to this factor, the machine counts as quiet. */
#define TOLERATED_WAITING 1.04

typedef struct {
    double waited, probe; /* in seconds, on the worst of a rank's threads */
} Look;

/* On the run queue, since the thread last asked. */
static double seconds_waited(void) {
    static _Thread_local double total;
    char line[96] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file) {
        fclose(file);
    }
    const double before = total;
    total = second ? strtod(second, NULL) / 1e9 : 0;
    return total - before;
}

/* Like a product, it is mostly multiplications, with some loads and stores. In this mix it
 * explained 70% of the variance of dgemm's time on a shared Zen 5. It leaves the caches as they
 * are. */
static double probe_seconds(void) {
    enum { TRIES = 3, PASSES = 4000, CHAINS = 12, STORE_PASSES = 12, LENGTH = 256 };
    typedef double Pair __attribute__((vector_size(2 * sizeof(double))));
    volatile double one = 1;
    double values[LENGTH] = {0};
    double least = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        const double start = omp_get_wtime();
        const double factor = one;
        Pair chains[CHAINS];
        for (int i = 0; i < CHAINS; i++) {
            chains[i] = (Pair){one, one};
        }
        for (int pass = 0; pass < PASSES; pass++) {
#pragma GCC unroll 12
            for (int i = 0; i < CHAINS; i++) {
                chains[i] *= factor;
            }
        }
        for (int pass = 0; pass < STORE_PASSES; pass++) {
            for (int i = 0; i < LENGTH; i++) {
                values[i] = 0.5 * values[i] + 1;
            }
        }
        for (int i = 0; i < CHAINS; i++) {
            one = chains[i][0] * chains[i][1];
        }
        least = fmin(least, omp_get_wtime() - start);
    }
    return least;
}

static Look look(const Job *job) {
    double waited = 0;
    double probe = 0;
#pragma omp parallel num_threads((int)job->threads) reduction(max : waited, probe)
    {
        waited = seconds_waited();
        probe = probe_seconds();
    }
    return (Look){waited, probe};
}

Outcome watch_open(Watch *watch) {
    *watch = (Watch){.start = MPI_Wtime(), .patience = USUAL_PATIENCE_SECONDS};
    const char *text = is_first_rank() ? getenv("WEFT_PATIENCE") : NULL;
    Outcome outcome = SUCCESS;
    if (text && *text) {
        char *end = NULL;
        watch->patience = strtod(text, &end);
        if (*end || !(watch->patience >= 0)) {
            outcome = FAILURE(BAD_INPUT,
                              "WEFT_PATIENCE is \"%.40s\", but must be a number of seconds", text);
        }
    }
    return agree(MPI_COMM_WORLD, outcome);
}

void watch_begin(Watch *watch, const Case *run) {
    if (!case_is_timing(run->job)) {
        return;
    }
    const int64_t cores = run->job->ranks * run->job->threads;
    watch->last_probe = look(run->job).probe;
    watch->usual_probe = cores == watch->busy_cores ? watch->usual_probe : watch->last_probe;
    watch->busy_cores = cores;
    watch->last_look = MPI_Wtime();
}

/* Then the job disturbs itself, and waiting would not help. */
static bool has_too_few_cores(const Case *run) {
    const int64_t threads = run->job->threads;
    return threads > omp_get_num_procs() || threads * weft_node(run->context, WEFT_NODE_RANKS) >
                                                weft_node(run->context, WEFT_NODE_CORES);
}

static bool is_out_of_patience(const Watch *watch) {
    const double useful = watch->last_look - watch->start - watch->lost_seconds;
    return is_first_rank() &&
           (watch->patience == 0 || watch->lost_seconds > watch->patience + useful);
}

Finding watch_check(Watch *watch, const Case *run) {
    if (!case_is_timing(run->job)) {
        return (Finding){0};
    }
    const Look seen = look(run->job);
    const double seconds = MPI_Wtime() - watch->last_look;
    const double waiting = seconds / fmax(seconds - seen.waited, seconds / 100);
    const double slowness = fmax(seen.probe, watch->last_probe) / watch->usual_probe;
    double found[] = {
        fmax(waiting > TOLERATED_WAITING ? waiting : 0, slowness > TOLERATED_PROBE ? slowness : 0),
        has_too_few_cores(run) || is_out_of_patience(watch), (seen.probe + watch->last_probe) / 2};
    MPI_Allreduce(MPI_IN_PLACE, found, 3, MPI_DOUBLE, MPI_MAX, run->ranks);
    const Finding finding = {found[0], found[2], found[0] > 0 && found[1] == 0};
    if (slowness <= TOLERATED_PROBE) {
        watch->usual_probe += (seen.probe - watch->usual_probe) / 8;
    }
    watch->lost_seconds += finding.is_worth_repeating ? seconds : 0;
    watch->last_look += seconds;
    watch->last_probe = seen.probe;
    return finding;
}
