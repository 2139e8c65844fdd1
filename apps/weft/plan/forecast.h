/* What a case is expected to cost, by the algorithm that would run and by those that would not. */
#pragma once

#include "job/job.h"
#include "report/ranking.h"

enum { FLOPS, SENT, RECEIVED, MESSAGES, WORKSPACE, FIGURES };

typedef struct {
    const char *name; /* as in a report */
    weft_counter counter;
} Figure;

extern const Figure figures[FIGURES];

static inline bool figure_is_known(const Job *job, int figure) {
    return !job_is_sparse(job) || figure != MESSAGES;
}

typedef struct {
    weft_algorithm algorithm;
    char refusal[MESSAGE_BYTES]; /* empty if it can run */
    int split[SIZES];
    int64_t classes, steps;
    double seconds;
    double means[FIGURES], maxima[FIGURES]; /* over the case's ranks */
} Summary;

enum { MOST_RIVALS = 4 };

/* What is planned for. */
typedef struct {
    int ranks;
    int sharing_ranks; /* that can see each other's memory */
    int64_t bytes;
} Node;

typedef struct {
    Job job;
    int ranks_per_node;
    Summary chosen;
    int64_t (*ranks)[FIGURES];
    Summary rivals[MOST_RIVALS];
    int rival_count;
    Summary roomy;                   /* the plan with more memory */
    int64_t roomy_limit;             /* 0 unless that is worth having */
    double needed_bytes, node_bytes; /* on the fullest node */
} Forecast;

/* The job is resolved. Free the forecast whatever the outcome. */
Outcome forecast_make(const Job *job, int ranks_per_node, bool with_rivals, Forecast *forecast);
void forecast_free(Forecast *forecast);

/* Only a dense product has a model of its time, and steps that a run will match. */
static inline bool forecast_has_time(const Forecast *forecast) {
    return forecast->job.algorithm != UNSET && !job_is_sparse(&forecast->job) &&
           forecast->chosen.seconds > 0;
}

void forecast_weigh_memory(Forecast *forecast, const Node *node);

static inline bool forecast_fits(const Forecast *forecast) {
    return forecast->needed_bytes <= forecast->node_bytes;
}

char *forecast_memory_advice(const Forecast *forecast); /* the caller frees it */

/* Why a rival lost, in a few words. The caller frees it. */
char *forecast_reason(const Forecast *forecast, const Summary *rival);

/* The least that any balanced dense multiply must send, in the mean over its ranks. */
double forecast_lower_bound(const Job *job);

const char *forecast_algorithm(const Job *job, const Summary *summary);

void forecast_print(const Forecast *forecast, bool follows_another);
void forecast_print_json(const Forecast *forecast);

/* A sweep's cases, as they are and with more memory. */
typedef struct {
    Trial *trials, *roomy;
    int count;
    int too_large;                   /* for a node's memory */
    double needed_bytes, node_bytes; /* by the largest */
} Planned;

void planned_add(Planned *planned, const Forecast *forecast, int number);
void planned_print(Planned *planned, int cases);
void planned_free(const Planned *planned);
