/* What came of a case. */
#pragma once

#include "contenders/contenders.h"
#include "job/identity.h"
#include "report/times.h"
#include "sparse/shapes.h"
#include "weft.h"

/* What the library reported during a case's last timed call, for --calls and --trace. */
typedef struct {
    weft_event *list;
    int count;
    int64_t start, end; /* of the call, on the events' clock; 0 on a rank that took no part */
} Events;

int64_t events_clock(void);

/* An observer, whose `user` is the events. */
void events_add(const weft_event *event, void *user);

typedef void EventsVisitor(int rank, const Events *events, void *user);

/* Collective on the whole run. The first rank sees each rank's events in turn. */
void events_gather(const Events *own, EventsVisitor *visit, void *user);

enum { MOST_SAMPLES = 1000 };

/* In seconds, each call timed on its slowest rank. */
typedef struct {
    double median, min, max, first;
    double *samples; /* in their order; of more calls than fit, evenly spaced ones */
    int sample_count;
    const char *file; /* of a contender */
    bool differs;     /* its C, from Weft's */
} Timing;

typedef struct {
    const char *method;
    double error, tolerance;
    double checked;        /* the share of C that the method could judge */
    double resolution;     /* the error that an element may have, over the size of one */
    const char *reference; /* the file that the expected values came from */
    double reference_seconds;
} Verdict;

/* With a coarser resolution, a result could pass that has no digit right. */
#define COARSEST_RESOLUTION 0.1

/* It found nothing wrong, but could hardly have. */
static inline bool verdict_is_inconclusive(const Verdict *verdict) {
    return verdict->method && strcmp(verdict->method, "none") != 0 &&
           verdict->error <= verdict->tolerance &&
           (verdict->checked == 0 || verdict->resolution > COARSEST_RESOLUTION);
}

enum { COUNTERS = WEFT_COUNTER_LAYERS + 1 };

typedef struct {
    char host[MPI_MAX_PROCESSOR_NAME];
    int position[2]; /* -1 on an idle rank */
    int64_t threads;
    weft_backend backend; /* the processor, or that of the rank's device */
    int device;
    char device_name[128];
    int64_t counters[COUNTERS]; /* of the last timed call */
} RankFigures;

typedef struct {
    Job job;
    char case_id[CASE_ID_BYTES];
    Outcome outcome;
    char message[MESSAGE_BYTES];
    bool is_measured;

    Timing seconds, against[MOST_CONTENDERS];
    double disturbance, probe; /* see watch_check */
    double setup_seconds;
    Verdict verdict;
    RankFigures own;
    Events events;
    SparseFigures sparse;

    RankFigures *ranks; /* on the first rank: every rank's of the run */
    int rank_count;
} Result;

void result_free(const Result *result);

static inline Times result_times(const Result *result) {
    const Timing *timing = &result->seconds;
    return result->is_measured
               ? times_of(&(Samples){timing->median, timing->samples, timing->sample_count,
                                     result->job.warmup, result->job.repeat, result->disturbance,
                                     result->probe,
                                     (double)(result->job.ranks * result->job.threads)})
               : (Times){0};
}

static inline int64_t result_total(const Result *result, weft_counter counter) {
    int64_t total = 0;
    for (int rank = 0; rank < result->rank_count; rank++) {
        total += result->ranks[rank].counters[counter];
    }
    return total;
}

/* The bytes of the matrix that a transpose or redistribution moves. */
static inline double result_copied_bytes(const Result *result) {
    const Job *job = &result->job;
    if (job_is_sparse(job)) {
        return (double)result->sparse.bytes_of_a;
    }
    return (double)job->sizes[M] * (double)job->sizes[N] * job_share_of_c(job) *
           weft_type_size((weft_type)job->type);
}

/* Flops for a product, and bytes for a copy. */
static inline double result_work(const Result *result) {
    return job_has_products(&result->job) ? (double)result_total(result, WEFT_COUNTER_FLOPS)
                                          : result_copied_bytes(result);
}

/* In GFLOP/s or GB/s. */
static inline double result_rate(const Result *result) {
    return result->seconds.median > 0 ? result_work(result) / (result->seconds.median * 1e9) : 0;
}

static inline const char *result_algorithm(const Result *result) {
    if (result->own.counters[WEFT_COUNTER_STEPS] == 0) {
        return "scale";
    }
    return job_algorithm_name(&result->job,
                              (weft_algorithm)result->own.counters[WEFT_COUNTER_ALGORITHM]);
}
