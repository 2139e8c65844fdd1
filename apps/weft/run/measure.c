#include "run/measure.h"

#include "index.h"
#include "run/generate.h"
#include "run/limit.h"
#include "run/scalapack_call.h"
#include "run/stop.h"

#include <inttypes.h>
#include <stdlib.h>

/* Runners are numbered like the contenders, and Weft comes after them. */
typedef struct {
    const Case *run;
    const Contenders *contenders;
    Result *result;
    Limit limit;
    DbmCall dbm;
    ScalapackCall calls[MOST_CONTENDERS];
    double *seconds; /* by runner, then by round */
    int64_t rounds;
} Race;

static Outcome reset_c(const Race *race, int runner) {
    const Case *run = race->run;
    const bool is_weft = runner == race->contenders->count;
    if (is_weft && job_is_sparse(run->job)) {
        return sparse_reset_c(&run->sparse);
    }
    if (!is_weft && race->contenders->list[runner].is_dbm) {
        dbm_reset_c(&race->dbm);
        return SUCCESS;
    }
    if (!is_weft && !race->contenders->list[runner].is_limit) {
        scalapack_call_load(&race->calls[runner]);
    }
    return case_reset_c(run, is_weft ? &run->matrices[C] : &run->other_c);
}

static Outcome open_contenders(Race *race) {
    for (int i = 0; i < race->contenders->count; i++) {
        const Contender *contender = &race->contenders->list[i];
        if (contender->is_dbm) {
            dbm_open(&race->dbm, &contender->dbm, &race->run->sparse, race->run->ranks);
        } else {
            CHECK(at(contender->name,
                     contender->is_limit
                         ? limit_open(&race->limit, race->run)
                         : scalapack_call_open(&race->calls[i], &contender->library, race->run)));
        }
    }
    return SUCCESS;
}

static Outcome time_call(Race *race, int runner, double *seconds) {
    const Case *run = race->run;
    const bool is_weft = runner == race->contenders->count;
    Events *events = &race->result->events;
    CHECK(stop_check(run->ranks));
    CHECK(reset_c(race, runner));
    if (is_weft) {
        weft_counters_reset(run->context);
        events->count = 0;
    }
    Outcome outcome = SUCCESS;
    MPI_Barrier(run->ranks);
    const int64_t start = events_clock();
    if (is_weft) {
        outcome = case_call(run);
    } else if (race->contenders->list[runner].is_limit) {
        limit_run(&race->limit);
    } else if (race->contenders->list[runner].is_dbm) {
        dbm_run(&race->dbm);
    } else {
        scalapack_call_run(&race->calls[runner]);
    }
    const int64_t end = events_clock();
    if (is_weft) {
        events->start = start;
        events->end = end;
    }
    *seconds = (double)(end - start) / 1e9;
    MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, run->ranks);
    return outcome;
}

/* What ran before a call changes its time by several percent, so every round has its own order.
 * Weft opens the first, which makes its first call as cold as a user's, and tells the limit how
 * many flops a block-sparse case has. */
static Outcome run_rounds(Race *race) {
    const int runners = race->contenders->count + 1;
    int order[MOST_CONTENDERS + 1] = {0};
    for (int i = 0; i < runners; i++) {
        order[i] = runners - 1 - i;
    }
    for (int64_t round = 0; round < race->rounds; round++) {
        for (int i = 0; i < runners; i++) {
            CHECK(time_call(race, order[i], &race->seconds[order[i] * race->rounds + round]));
            CHECK(round == 0 && i == 0 ? open_contenders(race) : SUCCESS);
        }
        for (int i = runners - 1; i > 0; i--) {
            const int other = (int)(split_mix((uint64_t)round, i) % (uint64_t)(i + 1));
            const int runner = order[i];
            order[i] = order[other];
            order[other] = runner;
        }
    }
    return SUCCESS;
}

static Timing summarise(const Race *race, int runner) {
    const Job *job = race->run->job;
    double *all = race->seconds + runner * race->rounds;
    const double first = all[0];
    double *timed = all + job->warmup;
    qsort(timed, (size_t)job->repeat, sizeof *timed, compare_reals);
    return (Timing){.median = (timed[(job->repeat - 1) / 2] + timed[job->repeat / 2]) / 2,
                    .min = timed[0],
                    .max = timed[job->repeat - 1],
                    .first = first};
}

static void compare_flops_with_dbm(const Race *race) {
    int64_t flops[2] = {weft_counter_read(race->run->context, WEFT_COUNTER_FLOPS), race->dbm.flops};
    MPI_Allreduce(MPI_IN_PLACE, flops, 2, MPI_INT64_T, MPI_SUM, race->run->ranks);
    if (flops[0] != flops[1]) {
        warn("%s: Weft counts %" PRId64 " flops, and DBM %" PRId64, race->run->job->name, flops[0],
             flops[1]);
    }
}

static Outcome run_race(Race *race) {
    const Contenders *contenders = race->contenders;
    CHECK(run_rounds(race));
    if (race->dbm.library) {
        compare_flops_with_dbm(race);
    }
    Result *result = race->result;
    result->seconds = summarise(race, contenders->count);
    for (int i = 0; i < contenders->count; i++) {
        result->against[i] = summarise(race, i);
        result->against[i].file = contenders->list[i].is_limit ? limit_file(race->run->job)
                                  : contenders->list[i].is_dbm ? contenders->list[i].dbm.file
                                                               : race->calls[i].file;
    }
    for (int counter = 0; counter < COUNTERS; counter++) {
        result->own.counters[counter] =
            weft_counter_read(race->run->context, (weft_counter)counter);
    }
    return SUCCESS;
}

Outcome measure(const Case *run, const Contenders *contenders, bool observes, Result *result) {
    Race race = {.run = run,
                 .contenders = contenders,
                 .result = result,
                 .rounds = run->job->warmup + run->job->repeat};
    race.seconds = allocate((size_t)(race.rounds * (contenders->count + 1)), sizeof(double));
    weft_context_observe(run->context, observes ? events_add : NULL, &result->events);
    const Outcome outcome = run_race(&race);
    weft_context_observe(run->context, NULL, NULL);
    for (int i = 0; i < contenders->count; i++) {
        scalapack_call_close(&race.calls[i]);
    }
    limit_close(&race.limit);
    dbm_close(&race.dbm);
    free(race.seconds);
    return outcome;
}
