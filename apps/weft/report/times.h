/* How well a case's time is known, and the test of whether two times differ. */
#pragma once

#include "index.h"
#include "report/fields.h"

#include <stdbool.h>

typedef struct {
    double median;
    double error; /* the standard error of its logarithm, between runs as well as within one */
    bool is_repeated, is_disturbed;
    double probe, cores; /* as in Samples */
} Times;

/* The timed calls of one run of a case, in seconds. */
typedef struct {
    double median;
    const double *samples; /* all of them, or some that stand for all */
    int count;
    int64_t warmup, repeat;
    double disturbance; /* by what factor the machine was slowed; 0 if it was quiet */
    double probe;       /* the seconds of the watch's probe; 0 if it is not known */
    double cores;       /* probes compare only if as many were busy, since the clock follows that */
} Samples;

/* Up to this factor on the probe's time, the machine counts as quiet. */
#define TOLERATED_PROBE 1.15

Times times_of(const Samples *samples);

/* A time that was taken on a machine slowed by this factor. */
Times times_disturbed(Times times, double factor);

/* From a record of any release. */
Times times_in(const cJSON *fields);

/* Whether `ratio`, whose logarithm has this standard error, shows a difference. It is one of so
 * many `comparisons`, which together are to raise a false alarm at most once in a hundred. */
bool ratio_is_significant(double ratio, double error, int comparisons);

bool times_tie(const Times *a, const Times *b);

double median_of(const double *values, int64_t count);

/* The standard deviation of the values' logarithms, from their median absolute deviation. */
double log_scatter(const double *values, int count);

/* The times that the finals of a report have confirmed, by case_id. See run/final.h. */
void finals_read(const cJSON *fields, HashIndex *finals);
void finals_free(HashIndex *finals);

/* The latest, or NULL. The index must have been sorted. */
const Times *finals_find(const HashIndex *finals, uint64_t case_id);
