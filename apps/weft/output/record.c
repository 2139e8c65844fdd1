#include "output/record.h"

#include "job/keys.h"
#include "job/label.h"

#include <string.h>
#include <time.h>

static cJSON *timing_json(const Timing *timing) {
    cJSON *json = cJSON_CreateObject();
    json_add(json, "median", json_real(timing->median));
    json_add(json, "min", json_real(timing->min));
    json_add(json, "max", json_real(timing->max));
    json_add(json, "first", json_real(timing->first));
    json_add(json, "samples", json_reals(timing->samples, timing->sample_count));
    if (timing->file) {
        cJSON_AddStringToObject(json, "library", timing->file);
    }
    if (timing->differs) {
        cJSON_AddTrueToObject(json, "differs");
    }
    return json;
}

static cJSON *verdict_json(const Verdict *verdict) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "method", verdict->method);
    json_add(json, "error", json_real(verdict->error));
    json_add(json, "tolerance", json_real(verdict->tolerance));
    if (strcmp(verdict->method, "none") != 0) {
        json_add(json, "checked", json_real(verdict->checked));
        json_add(json, "resolution", json_real(verdict->resolution));
        cJSON_AddBoolToObject(json, "conclusive", !verdict_is_inconclusive(verdict));
    }
    if (verdict->reference) {
        cJSON_AddStringToObject(json, "reference", verdict->reference);
    }
    return json;
}

static cJSON *rank_json(const RankFigures *rank, int number) {
    static const struct {
        const char *name;
        weft_counter counter;
    } fields[] = {
        {"gemm_calls", WEFT_COUNTER_GEMM_CALLS},
        {"flops", WEFT_COUNTER_FLOPS},
        {"executed_flops", WEFT_COUNTER_EXECUTED_FLOPS},
        {"device_flops", WEFT_COUNTER_DEVICE_FLOPS},
        {"gemm_seconds", WEFT_COUNTER_GEMM_NANOSECONDS},
        {"copy_seconds", WEFT_COUNTER_COPY_NANOSECONDS},
        {"wait_seconds", WEFT_COUNTER_WAIT_NANOSECONDS},
        {"messages_sent", WEFT_COUNTER_MESSAGES_SENT},
        {"bytes_sent", WEFT_COUNTER_BYTES_SENT},
        {"bytes_received", WEFT_COUNTER_BYTES_RECEIVED},
        {"workspace_bytes", WEFT_COUNTER_WORKSPACE_BYTES},
    };
    cJSON *json = cJSON_CreateObject();
    json_add(json, "rank", json_integer(number));
    cJSON_AddStringToObject(json, "host", rank->host);
    for (int d = ROW; d <= COLUMN; d++) {
        json_add(json, d == ROW ? "row" : "column",
                 rank->position[d] < 0 ? cJSON_CreateNull() : json_integer(rank->position[d]));
    }
    json_add(json, "threads", json_integer(rank->threads));
    if (rank->backend != WEFT_BACKEND_CPU) {
        cJSON_AddStringToObject(json, "backend", weft_backend_name(rank->backend));
        json_add(json, "device", json_integer(rank->device));
        cJSON_AddStringToObject(json, "device_name", rank->device_name);
    }
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        const int64_t value = rank->counters[fields[i].counter];
        json_add(json, fields[i].name,
                 strstr(fields[i].name, "_seconds") ? json_real((double)value / 1e9)
                                                    : json_integer(value));
    }
    return json;
}

static void add_measurements(cJSON *record, const Result *result, const Contenders *contenders) {
    const int64_t flops = result_total(result, WEFT_COUNTER_FLOPS);
    cJSON_AddStringToObject(record, "algorithm", result_algorithm(result));
    json_add(record, "steps", json_integer(result->own.counters[WEFT_COUNTER_STEPS]));
    json_add(record, "seconds", timing_json(&result->seconds));
    if (result->probe > 0) {
        json_add(record, "probe_seconds", json_real(result->probe));
    }
    if (result->disturbance > 1) {
        json_add(record, "disturbance", json_real(result->disturbance));
    }
    json_add(record, "flops", json_integer(flops));
    json_add(record, job_has_products(&result->job) ? "gflops" : "gbytes_per_second",
             json_real(result_rate(result)));
    json_add(record, "verify", verdict_json(&result->verdict));
    cJSON *against = cJSON_AddObjectToObject(record, "against");
    for (int i = 0; i < contenders->count; i++) {
        json_add(against, contenders->list[i].name, timing_json(&result->against[i]));
    }
    if (job_is_sparse(&result->job)) {
        sparse_figures_add_to(&result->sparse, record);
    }
    cJSON *ranks = cJSON_AddArrayToObject(record, "ranks");
    for (int number = 0; number < result->rank_count; number++) {
        cJSON_AddItemToArray(ranks, rank_json(&result->ranks[number], number));
    }
}

/* What "auto" came to, unless the ranks found different things. */
static int64_t common_backend(const Result *result) {
    for (int rank = 1; rank < result->job.ranks; rank++) {
        if (result->ranks[rank].backend != result->ranks[0].backend) {
            return result->job.backend;
        }
    }
    return result->ranks[0].backend;
}

static void add_job(cJSON *record, const Job *job) {
    cJSON_AddStringToObject(record, "problem", problem_label(job).text);
    if (job->setting) {
        json_add(record, "sweep", json_exact_copy(job->setting));
    }
    json_add(record, "job", job_to_json(job));
}

Subject subject_of_job(const Job *job) {
    cJSON *record = cJSON_CreateObject();
    add_job(record, job);
    cJSON *fields = fields_take(record);
    const Subject subject = subject_of(fields);
    cJSON_Delete(fields);
    return subject;
}

static void add_date(cJSON *record) {
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    cJSON_AddStringToObject(record, "date", date);
}

cJSON *record_make(const Result *result, const Contenders *contenders) {
    cJSON *record = cJSON_CreateObject();
    json_add(record, "schema", json_integer(RECORD_SCHEMA));
    cJSON_AddStringToObject(record, "case_id", result->case_id);
    cJSON_AddStringToObject(record, "status",
                            result->outcome == SUCCESS        ? "ok"
                            : result->outcome == WRONG_RESULT ? "failed"
                                                              : "error");
    if (result->outcome != SUCCESS) {
        cJSON_AddStringToObject(record, "message", result->message);
    }
    Job job = result->job;
    if (job_has_products(&job) && result->own.counters[WEFT_COUNTER_STEPS] > 0) {
        job.algorithm = result->own.counters[WEFT_COUNTER_ALGORITHM];
        job.layers = result->own.counters[WEFT_COUNTER_LAYERS];
    }
    job.backend = result->is_measured ? common_backend(result) : job.backend;
    add_job(record, &job);
    if (result->is_measured) {
        add_measurements(record, result, contenders);
    }
    json_add(record, "environment", environment_json(result));
    add_date(record);
    return record;
}
