#include "report/times.h"

#include "outcome.h"

#include <math.h>
#include <stdlib.h>

#define SHORTEST_TIME 1e-12

/* A smaller difference counts as none, however precise the times. */
#define LEAST_EFFECT 1.03
#define FALSE_ALARMS 0.01

/* Two runs of a case differ by more than its repeats show, since its pages lie elsewhere. */
#define RUN_SCATTER 0.015

/* What is assumed of a single call. A first one also plans, and touches its buffers. */
#define CALL_SCATTER 0.03
#define FIRST_CALL_SCATTER 0.08
#define FIRST_CALL_SECONDS 3e-4

double median_of(const double *values, int64_t count) {
    double *sorted = allocate((size_t)count, sizeof *sorted);
    memcpy(sorted, values, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_reals);
    const double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    free(sorted);
    return median;
}

double log_scatter(const double *values, int count) {
    const double middle = fmax(median_of(values, count), SHORTEST_TIME);
    double *deviations = allocate((size_t)count, sizeof *deviations);
    for (int i = 0; i < count; i++) {
        deviations[i] = fabs(log(fmax(values[i], SHORTEST_TIME) / middle));
    }
    const double scatter = 1.4826 * median_of(deviations, count);
    free(deviations);
    return scatter;
}

/* The median of n normal values has the variance π σ² / 2n. */
static double error_within_run(const Samples *run) {
    if (run->repeat > 1) {
        return log_scatter(run->samples, run->count) * sqrt(M_PI / 2 / (double)run->repeat);
    }
    return run->warmup > 0 ? CALL_SCATTER
                           : FIRST_CALL_SCATTER + fmin(FIRST_CALL_SECONDS / run->median, 0.3);
}

Times times_disturbed(Times times, double factor) {
    times.error = hypot(times.error, log(factor));
    times.is_disturbed = true;
    return times;
}

Times times_of(const Samples *samples) {
    const Times times = {samples->median,     hypot(error_within_run(samples), RUN_SCATTER),
                         samples->repeat > 1, false,
                         samples->probe,      samples->cores};
    return samples->disturbance > 1 ? times_disturbed(times, samples->disturbance) : times;
}

/* Releases up to 0.2 kept only the extremes beside the median. */
Times times_in(const cJSON *fields) {
    cJSON *list = field_array(fields, "seconds.samples");
    double *values = allocate((size_t)cJSON_GetArraySize(list) + 3, sizeof *values);
    Samples samples = {field_number(fields, "seconds.median"),
                       values,
                       .warmup = field_number(fields, "job.warmup") > 0,
                       .repeat = (int64_t)fmin(fmax(field_number(fields, "job.repeat"), 1), 1e15),
                       .disturbance = field_number(fields, "disturbance"),
                       .probe = fmax(field_number(fields, "probe_seconds"), 0),
                       .cores =
                           field_number(fields, "job.ranks") * field_number(fields, "job.threads")};
    for (const cJSON *value = list->child; value; value = value->next) {
        values[samples.count++] = value->valuedouble;
    }
    if (samples.count == 0) {
        values[samples.count++] = samples.median;
        values[samples.count++] = fmin(samples.median, field_number(fields, "seconds.min"));
        values[samples.count++] = fmax(samples.median, field_number(fields, "seconds.max"));
    }
    const Times times = times_of(&samples);
    free(values);
    cJSON_Delete(list);
    return times;
}

/* A two-sided z-test on the logarithm, with Bonferroni's correction. */
bool ratio_is_significant(double ratio, double error, int comparisons) {
    const double effect = fabs(log(ratio));
    return effect >= log(LEAST_EFFECT) &&
           erfc(effect / (error * M_SQRT2)) * comparisons < FALSE_ALARMS;
}

bool times_tie(const Times *a, const Times *b) {
    return !ratio_is_significant(fmax(a->median, SHORTEST_TIME) / fmax(b->median, SHORTEST_TIME),
                                 hypot(a->error, b->error), 1);
}

void finals_read(const cJSON *fields, HashIndex *finals) {
    cJSON *list = field_array(fields, "final");
    for (const cJSON *entry = list->child; entry; entry = entry->next) {
        const Times times = {field_number(entry, "median"), field_number(entry, "error"), true,
                             .is_disturbed = cJSON_IsTrue(field(entry, "disturbed"))};
        if (times.median > 0 && times.error > 0) {
            Times *kept = allocate(1, sizeof *kept);
            *kept = times;
            index_add(finals, field_hash(entry, "case_id"), kept);
        }
    }
    cJSON_Delete(list);
}

const Times *finals_find(const HashIndex *finals, uint64_t case_id) {
    const Times *latest = NULL;
    for (int number = 0; index_find(finals, case_id, number); number++) {
        latest = index_find(finals, case_id, number);
    }
    return latest;
}

void finals_free(HashIndex *finals) {
    index_free(finals, free);
}
