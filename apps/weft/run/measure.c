#include "run/measure.h"

#include "run/stop.h"
#include "verify/verify.h"

#include <math.h>
#include <stdlib.h>

/* A call of microseconds finds the caches as the previous contender left them. So a turn repeats
 * it, and counts the median. A job with many rounds of its own is spared the extra time. */
enum { MOST_CALLS_IN_TURN = 15, MANY_ROUNDS = 100 };
#define SHORTEST_TURN_SECONDS 1e-3

/* Of calls between two looks at the machine. A look takes some 50 microseconds. */
#define WATCHED_SECONDS 2e-3

/* Weft has the first call, and the contenders the others. */
typedef struct {
    const Case *run;
    ContenderCall calls[1 + MOST_CONTENDERS];
    int count;
    int64_t rounds;
    double *seconds; /* by call, then by round */
    double first[1 + MOST_CONTENDERS];
    Watch *watch;
    double *disturbances, *probes; /* by round */
    Events *events;
} Race;

static Outcome reset_weft(const ContenderCall *call) {
    const Case *run = call->run;
    CHECK(job_is_sparse(run->job) ? sparse_reset_c(&run->sparse)
                                  : case_reset_c(run, &run->matrices[C]));
    weft_counters_reset(run->context);
    return SUCCESS;
}

static Outcome call_weft(const ContenderCall *call) {
    return case_call(call->run);
}

static const Adapter weft_adapter = {.reset = reset_weft, .call = call_weft};
static const Contender weft = {.adapter = &weft_adapter};

/* Gives the time of the slowest rank. */
static Outcome time_call(const Race *race, const ContenderCall *call, double *seconds) {
    const Adapter *adapter = call->contender->adapter;
    Events *events = call->contender == &weft ? race->events : &(Events){0};
    CHECK(adapter->reset ? adapter->reset(call) : SUCCESS);
    events->count = 0;
    MPI_Barrier(call->run->ranks);
    events->start = events_clock();
    const Outcome outcome = adapter->call(call);
    events->end = events_clock();
    *seconds = (double)(events->end - events->start) / 1e9;
    MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, call->run->ranks);
    return outcome;
}

static Outcome take_turn(const Race *race, int number, int64_t round) {
    const Job *job = race->run->job;
    const bool is_warm = job->warmup > 0 && round >= job->warmup;
    const int most =
        is_warm && race->count > 1 && job->repeat < MANY_ROUNDS ? MOST_CALLS_IN_TURN : 1;
    CHECK(stop_check(race->run->ranks));
    double seconds[MOST_CALLS_IN_TURN];
    int count = 0;
    for (double total = 0; count < most && total < SHORTEST_TURN_SECONDS; count++) {
        CHECK(time_call(race, &race->calls[number], &seconds[count]));
        total += seconds[count];
    }
    race->seconds[number * race->rounds + round] = median_of(seconds, count);
    return SUCCESS;
}

static Outcome open_contenders(Race *race) {
    for (int i = 1; i < race->count; i++) {
        const Contender *contender = race->calls[i].contender;
        CHECK(at(contender->name, contender->adapter->open(&race->calls[i])));
    }
    return SUCCESS;
}

static void shuffle(int *order, int count, uint64_t seed) {
    for (int i = count - 1; i > 0; i--) {
        const int other = (int)(split_mix(seed, i) % (uint64_t)(i + 1));
        const int swapped = order[i];
        order[i] = order[other];
        order[other] = swapped;
    }
}

/* What ran before a call changes its time by several percent, so every round has its own order.
 * Weft opens the first, which makes its first call as cold as a user's, and tells the limit how
 * many flops the case has. */
static Outcome run_round(Race *race, int64_t round, int64_t rounds_so_far, double *seconds) {
    int order[1 + MOST_CONTENDERS] = {0};
    for (int i = 0; i < race->count; i++) {
        order[i] = i;
    }
    shuffle(order, rounds_so_far > 0 ? race->count : 0, (uint64_t)rounds_so_far);
    for (int i = 0; i < race->count; i++) {
        CHECK(take_turn(race, order[i], round));
        *seconds += race->seconds[order[i] * race->rounds + round];
        if (rounds_so_far == 0) {
            race->first[i] = race->seconds[i * race->rounds];
            CHECK(i == 0 ? open_contenders(race) : SUCCESS);
        }
    }
    return SUCCESS;
}

/* Rounds during which the machine was disturbed are run again, while the watch has patience. */
static Outcome run_rounds(Race *race) {
    int64_t rounds_so_far = 0;
    for (int64_t round = 0; round < race->run->job->warmup; round++) {
        CHECK(run_round(race, round, rounds_so_far++, &(double){0}));
    }
    watch_begin(race->watch, race->run);
    for (int64_t kept = race->run->job->warmup; kept < race->rounds;) {
        int64_t round = kept;
        for (double seconds = 0; round < race->rounds && seconds < WATCHED_SECONDS; round++) {
            CHECK(run_round(race, round, rounds_so_far++, &seconds));
        }
        const Finding finding = watch_check(race->watch, race->run);
        while (!finding.is_worth_repeating && kept < round) {
            race->probes[kept] = finding.probe;
            race->disturbances[kept++] = finding.disturbance;
        }
    }
    return SUCCESS;
}

static Timing summarise(const Race *race, int number) {
    const Job *job = race->run->job;
    const double *timed = race->seconds + number * race->rounds + job->warmup;
    Timing timing = {.median = median_of(timed, job->repeat),
                     .min = INFINITY,
                     .first = race->first[number],
                     .sample_count = job->repeat < MOST_SAMPLES ? (int)job->repeat : MOST_SAMPLES,
                     .file = race->calls[number].file};
    for (int64_t i = 0; i < job->repeat; i++) {
        timing.min = fmin(timing.min, timed[i]);
        timing.max = fmax(timing.max, timed[i]);
    }
    timing.samples = allocate((size_t)timing.sample_count, sizeof(double));
    for (int i = 0; i < timing.sample_count; i++) {
        timing.samples[i] = timed[i * job->repeat / timing.sample_count];
    }
    return timing;
}

static Outcome compare_own_blocks(const ContenderCall *call) {
    const Case *run = call->run;
    weft_sparse *blocks = NULL;
    CHECK(sparse_create_like(&run->sparse, C, &blocks));
    Outcome outcome = agree(run->ranks, call->contender->adapter->get_blocks(call, blocks));
    outcome = outcome == SUCCESS ? verify_equal(run, blocks) : outcome;
    weft_sparse_free(blocks);
    return outcome;
}

/* All that write to the other C have done so in turns, so each must call once more. */
static Outcome compare_other_c(const Race *race, const ContenderCall *call) {
    verify_clear_other_c(call->run);
    CHECK(time_call(race, call, &(double){0}));
    return verify_equal(call->run, NULL);
}

/* A contender's time means little if its result is wrong. Verifying tells whether Weft's is. */
static Outcome compare_with_weft(const Race *race, const ContenderCall *call, Timing *timing) {
    const Job *job = call->run->job;
    if (!call->is_comparable || job->verify == VERIFY_NONE || call->run->reads_nan) {
        return SUCCESS;
    }
    const Outcome outcome = call->contender->adapter->get_blocks ? compare_own_blocks(call)
                                                                 : compare_other_c(race, call);
    timing->differs = outcome == WRONG_RESULT;
    if (timing->differs) {
        warn("%s: %s gives another C than Weft", job->name, call->contender->name);
    }
    return timing->differs ? SUCCESS : at(call->contender->name, outcome);
}

static Outcome run_race(Race *race, bool observes, Result *result) {
    weft_context *context = race->run->context;
    weft_context_observe(context, observes ? events_add : NULL, &result->events);
    const Outcome outcome = run_rounds(race);
    weft_context_observe(context, NULL, NULL);
    CHECK(outcome);
    for (int counter = 0; counter < COUNTERS; counter++) {
        result->own.counters[counter] = weft_counter_read(context, (weft_counter)counter);
    }
    result->seconds = summarise(race, 0);
    result->disturbance = median_of(race->disturbances + result->job.warmup, result->job.repeat);
    result->probe = median_of(race->probes + result->job.warmup, result->job.repeat);
    CHECK(case_finish(race->run));
    for (int i = 1; i < race->count; i++) {
        result->against[i - 1] = summarise(race, i);
        CHECK(compare_with_weft(race, &race->calls[i], &result->against[i - 1]));
    }
    return SUCCESS;
}

Outcome measure(const Case *run, const Contenders *contenders, Watch *watch, bool observes,
                Result *result) {
    Race race = {.run = run,
                 .count = 1 + contenders->count,
                 .rounds = run->job->warmup + run->job->repeat,
                 .watch = watch,
                 .events = &result->events};
    race.seconds = allocate((size_t)(race.rounds * race.count), sizeof(double));
    race.disturbances = allocate((size_t)race.rounds, sizeof(double));
    race.probes = allocate((size_t)race.rounds, sizeof(double));
    for (int i = 0; i < race.count; i++) {
        race.calls[i] = (ContenderCall){i == 0 ? &weft : &contenders->list[i - 1], .run = run};
    }
    const Outcome outcome = run_race(&race, observes, result);
    for (int i = 0; i < race.count; i++) {
        const Adapter *adapter = race.calls[i].contender->adapter;
        if (race.calls[i].state && adapter->close) {
            adapter->close(&race.calls[i]);
        }
        free(race.calls[i].state);
    }
    free(race.seconds);
    free(race.disturbances);
    free(race.probes);
    return outcome;
}
