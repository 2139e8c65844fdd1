/* weft plan --json. */
#include "job/keys.h"
#include "plan/forecast.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS_LISTED = 4096 };

static cJSON *json_count(double value) {
    return value == floor(value) && value < 0x1p63 ? json_integer((int64_t)value)
                                                   : json_real(value);
}

static void add_choice(cJSON *json, const Job *job, const Summary *summary) {
    cJSON_AddStringToObject(json, "algorithm", forecast_algorithm(job, summary));
    if (*summary->refusal) {
        return;
    }
    json_add(json, "steps", json_integer(summary->steps));
    if (job_has_products(job)) {
        json_add(json, "classes", json_integer(summary->classes));
        json_add(json, "split", cJSON_CreateIntArray(summary->split, SIZES));
    }
    if (job->algorithm != UNSET) {
        json_add(json, "model_seconds", json_real(summary->seconds));
    }
}

static void add_summary(cJSON *json, const Job *job, const Summary *summary) {
    if (!job_is_sparse(job)) {
        add_choice(json, job, summary);
    }
    for (int figure = 0; figure < FIGURES && !*summary->refusal; figure++) {
        if (figure_is_known(job, figure)) {
            cJSON *spread = cJSON_AddObjectToObject(json, figures[figure].name);
            json_add(spread, "mean", json_count(summary->means[figure]));
            json_add(spread, "max", json_count(summary->maxima[figure]));
        }
    }
}

static void add_rivals(cJSON *line, const Forecast *forecast) {
    cJSON *rivals = cJSON_AddArrayToObject(line, "rivals");
    for (const Summary *rival = forecast->rivals; rival < forecast->rivals + forecast->rival_count;
         rival++) {
        cJSON *json = cJSON_CreateObject();
        add_summary(json, &forecast->job, rival);
        char *reason = forecast_reason(forecast, rival);
        cJSON_AddStringToObject(json, "reason", reason);
        free(reason);
        cJSON_AddItemToArray(rivals, json);
    }
}

static void add_ranks(cJSON *line, const Forecast *forecast) {
    cJSON *ranks = cJSON_AddArrayToObject(line, "ranks");
    for (int rank = 0; rank < forecast->job.ranks; rank++) {
        cJSON *json = cJSON_CreateObject();
        json_add(json, "rank", json_integer(rank));
        for (int figure = 0; figure < FIGURES; figure++) {
            if (figure_is_known(&forecast->job, figure)) {
                json_add(json, figures[figure].name, json_integer(forecast->ranks[rank][figure]));
            }
        }
        cJSON_AddItemToArray(ranks, json);
    }
}

void forecast_print_json(const Forecast *forecast) {
    const Summary *chosen = &forecast->chosen;
    Job job = forecast->job;
    if (job.algorithm != UNSET && !job_is_sparse(&job) && chosen->steps > 0) {
        job.algorithm = chosen->algorithm;
        job.layers = chosen->split[K];
    }
    cJSON *line = cJSON_CreateObject();
    json_add(line, "job", job_to_json(&job));
    json_add(line, "ranks_per_node", json_integer(forecast->ranks_per_node));
    json_add(line, "bytes_per_node", json_count(ceil(forecast->needed_bytes)));
    json_add(line, "memory_per_node", json_count(forecast->node_bytes));
    cJSON_AddBoolToObject(line, "fits", forecast_fits(forecast));
    cJSON_AddBoolToObject(line, "exact", !job_is_sparse(&job) && job.backend == WEFT_BACKEND_CPU);
    add_summary(line, &job, chosen);
    if (job.algorithm != UNSET) {
        json_add(line, "lower_bound_bytes", json_real(forecast_lower_bound(&job)));
        add_rivals(line, forecast);
    }
    if (forecast->roomy_limit > 0) {
        cJSON *roomy = cJSON_AddObjectToObject(line, "with_more_memory");
        json_add(roomy, "memory_limit", json_integer(forecast->roomy_limit));
        add_summary(roomy, &job, &forecast->roomy);
    }
    if (job.ranks <= MOST_RANKS_LISTED) {
        add_ranks(line, forecast);
    }
    char *text = cJSON_PrintUnformatted(line);
    puts(text);
    cJSON_free(text);
    cJSON_Delete(line);
}
