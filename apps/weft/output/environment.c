#include "output/record.h"

#include "outcome.h"
#include "report/fields.h"

#include <stdlib.h>

const char *mpi_name(void) {
    static char name[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(name, &length);
    name[strcspn(name, ",\n")] = '\0';
    return name;
}

/* Reports are passed around, so they get only these. */
static void add_variables(cJSON *json) {
    static const char *const names[] = {"BLIS_NUM_THREADS",
                                        "FLEXIBLAS",
                                        "MKL_ENABLE_INSTRUCTIONS",
                                        "MKL_NUM_THREADS",
                                        "OMP_NUM_THREADS",
                                        "OMP_PLACES",
                                        "OMP_PROC_BIND",
                                        "OMP_WAIT_POLICY",
                                        "OPENBLAS_CORETYPE",
                                        "OPENBLAS_NUM_THREADS",
                                        "WEFT_BACKEND",
                                        "WEFT_COMPLEX_PRODUCTS",
                                        "WEFT_DEVICE",
                                        "WEFT_DEVICE_MEMORY",
                                        "WEFT_MEMORY_LIMIT",
                                        "WEFT_OFFLOAD",
                                        "WEFT_TRANSPORT",
                                        "WEFT_SHARED_MEMORY",
                                        "WEFT_SIMD",
                                        "WEFT_STACKS",
                                        NULL};
    TextBuffer buffer;
    FILE *list = text_buffer_open(&buffer);
    for (const char *const *name = names; *name; name++) {
        const char *value = getenv(*name);
        if (value && *value) {
            fprintf(list, "%s%s=%s", ftell(list) > 0 ? " " : "", *name, value);
        }
    }
    char *text = text_buffer_close(&buffer);
    cJSON_AddStringToObject(json, "variables", *text ? text : "none set");
    free(text);
}

cJSON *environment_json(const Result *result) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "weft", weft_about(WEFT_ABOUT_VERSION));
    cJSON_AddStringToObject(json, "mpi", mpi_name());
    cJSON_AddStringToObject(json, "blas", weft_about(WEFT_ABOUT_BLAS));
    cJSON_AddStringToObject(json, "blas_core", weft_about(WEFT_ABOUT_BLAS_CORE));
    cJSON_AddStringToObject(json, "simd", weft_about(WEFT_ABOUT_SIMD));
    cJSON_AddStringToObject(json, "cpu", weft_about(WEFT_ABOUT_CPU));
    if (result) {
        json_add(json, "threads", json_integer(result->own.threads));
    }
    if (result && result->own.backend != WEFT_BACKEND_CPU) {
        cJSON_AddStringToObject(json, "device", result->own.device_name);
    }
    add_variables(json);
    return json;
}

static void warn_of_change(const char *path, const char *name, const char *then, const char *now) {
    if (*then && strcmp(then, now) != 0) {
        warn_once(path, "it keeps cases whose %s was %.80s, and is now %.80s", name, then, now);
    }
}

void environment_check(const char *path, const cJSON *fields, const Job *job) {
    static cJSON *present;
    present = present ? present : environment_json(NULL);
    for (const cJSON *fact = present->child; fact; fact = fact->next) {
        char name[32];
        snprintf(name, sizeof name, "environment.%s", fact->string);
        warn_of_change(path, name, field_text(fields, name), fact->valuestring);
    }
    char threads[2][32];
    snprintf(threads[0], sizeof *threads, "%.0f", field_number(fields, "job.threads"));
    snprintf(threads[1], sizeof *threads, "%.0f", (double)job->threads);
    warn_of_change(path, "number of threads", threads[0], threads[job->threads != UNSET]);
}
