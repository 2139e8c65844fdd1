#include "job/list.h"

#include "job/keys.h"
#include "job/label.h"
#include "job/text.h"
#include "job/values.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Source source_in(JobList *list, const char *folder) {
    cJSON *copy = cJSON_CreateString(folder);
    const Source source = {list->values, copy->valuestring};
    source_keep(&source, copy);
    return source;
}

/* JSON if it reads as that, and else a text. Names and paths need no quotes whatever they hold. */
static const cJSON *setting_value(const Source *source, const char *name, const char *text) {
    int index = 0;
    const bool is_text = key_find(name, &index) == SUCCESS && text[0] != '"' &&
                         (key_at(index)->kind == &text_kind || key_at(index)->kind == &path_kind);
    cJSON *value = is_text ? NULL : cJSON_ParseWithOpts(text, NULL, true);
    return source_keep(source, value ? value : cJSON_CreateString(text));
}

/* The total is checked after every job, so that a huge request is refused before it is built. */
static Outcome add_to_total(const JobList *list, const Sweep *sweep, double *total) {
    *total += sweep_size(sweep);
    return *total > MOST_CASES ? at(list->source, refuse_case_count()) : SUCCESS;
}

/* A key that is set is no longer swept. */
static Outcome override(JobList *list, int index, const Source *source, const char *name,
                        const cJSON *value) {
    Sweep *sweep = &list->sweeps[index];
    if (describes_sweep(name)) {
        return sweep_read(sweep, source, name, value, true);
    }
    sweep_drop(sweep, name);
    const char *group = cJSON_IsObject(value) ? group_named(name, value) : NULL;
    for (const cJSON *member = group ? value->child : NULL; member; member = member->next) {
        char dotted[128];
        snprintf(dotted, sizeof dotted, "%s.%s", group, member->string);
        sweep_drop(sweep, dotted);
    }
    return job_override(&list->jobs[index], source, name, value);
}

static Outcome apply_setting(JobList *list, const char *setting, const Source *source) {
    const char *equals = strchr(setting, '=');
    if (!equals) {
        return FAILURE(BAD_INPUT, "--set %s: it must be KEY=VALUE", setting);
    }
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - setting), setting);
    const cJSON *value = setting_value(source, name, equals + 1);
    double total = 0;
    for (int index = 0; index < list->count; index++) {
        CHECK(at("--set", override(list, index, source, name, value)));
        CHECK(add_to_total(list, &list->sweeps[index], &total));
    }
    return SUCCESS;
}

static Outcome read_job(JobList *list, int index, const Source *source, const cJSON *object) {
    list->jobs[index] = job_unset();
    CHECK(job_read(&list->jobs[index], source, object));
    for (const cJSON *member = object->child; member; member = member->next) {
        if (describes_sweep(member->string)) {
            CHECK(sweep_read(&list->sweeps[index], source, member->string, member, false));
        }
    }
    return SUCCESS;
}

static Outcome read_jobs(JobList *list, cJSON *json, const char *folder) {
    const Source source = source_in(list, folder);
    source_keep(&source, json);
    const int count = cJSON_IsArray(json) ? cJSON_GetArraySize(json) : 1;
    if (count == 0) {
        return FAILURE(BAD_INPUT, "%s: it holds no jobs", list->source);
    }
    list->jobs = allocate((size_t)count, sizeof(Job));
    list->sweeps = allocate((size_t)count, sizeof(Sweep));
    list->count = list->sweep_count = count;
    const cJSON *object = cJSON_IsArray(json) ? json->child : json;
    double total = 0;
    for (int index = 0; index < count; index++, object = object->next) {
        CHECK(at(job_list_place(list, index), read_job(list, index, &source, object)));
        CHECK(add_to_total(list, &list->sweeps[index], &total));
    }
    return SUCCESS;
}

Outcome job_list_parse(JobList *list, char *text, size_t length, const char *folder) {
    cJSON *json = NULL;
    const Outcome outcome = at(list->source, text_parse(text, length, &json));
    if (outcome != SUCCESS) {
        cJSON_Delete(json);
        return outcome;
    }
    return read_jobs(list, json, folder);
}

static Outcome add_case(const Job *job, cJSON *setting, void *user) {
    JobList *cases = user;
    cJSON_AddItemToArray(cases->values, setting);
    if (cases->count == MOST_CASES) {
        return refuse_case_count();
    }
    cases->jobs = grow(cases->jobs, cases->count, sizeof(Job));
    cases->jobs[cases->count] = *job;
    cases->jobs[cases->count++].setting = setting;
    return SUCCESS;
}

Outcome job_list_expand(JobList *list) {
    JobList cases = {.values = list->values};
    Outcome outcome = SUCCESS;
    for (int index = 0; outcome == SUCCESS && index < list->count; index++) {
        outcome = at(job_list_place(list, index),
                     sweep_expand(&list->sweeps[index], &list->jobs[index], add_case, &cases));
    }
    free(list->jobs);
    list->jobs = cases.jobs;
    list->count = cases.count;
    return outcome;
}

/* The first rank's view of the folder that holds `path`, or of the working directory. A job that
 * comes through a pipe, as in <(...), lies in no folder. */
static Outcome share_folder(const char *path, char folder[PATH_MAX]) {
    Outcome outcome = SUCCESS;
    if (rank_in(MPI_COMM_WORLD) == 0) {
        const bool is_pipe = path && (!strncmp(path, "/dev/fd/", 8) || !strcmp(path, "/dev/stdin"));
        const char *slash = path && !is_pipe ? strrchr(path, '/') : NULL;
        char *relative = slash ? format_text("%.*s/", (int)(slash - path), path) : format_text(".");
        if (!realpath(relative, folder)) {
            outcome = FAILURE(BAD_INPUT, "%s: cannot find it: %s", relative, strerror(errno));
        }
        free(relative);
    }
    CHECK(agree(MPI_COMM_WORLD, outcome));
    MPI_Bcast(folder, PATH_MAX, MPI_CHAR, 0, MPI_COMM_WORLD);
    return SUCCESS;
}

static Outcome read_file(const char *path, JobList *list) {
    char *text = NULL;
    size_t length = 0;
    char folder[PATH_MAX] = "";
    Outcome outcome = at(list->source, text_share(path, &text, &length));
    outcome = outcome == SUCCESS ? share_folder(path, folder) : outcome;
    outcome = outcome == SUCCESS ? job_list_parse(list, text, length, folder) : outcome;
    free(text);
    return outcome;
}

JobList job_list_start(const char *path) {
    const char *source = !path ? "--set" : strcmp(path, "-") == 0 ? "standard input" : path;
    const char *slash = strrchr(source, '/');
    return (JobList){.source = format_text("%s", source),
                     .default_name = format_text("%s", !path   ? "job"
                                                       : slash ? slash + 1
                                                               : source),
                     .values = cJSON_CreateArray()};
}

Outcome job_list_read(const Options *options, JobList *list) {
    const char *path = options->job_path;
    *list = job_list_start(path);
    CHECK(path ? read_file(path, list) : read_jobs(list, cJSON_CreateObject(), ""));
    char folder[PATH_MAX] = "";
    CHECK(options->settings.count > 0 ? share_folder(NULL, folder) : SUCCESS);
    const Source source = source_in(list, folder);
    for (int i = 0; i < options->settings.count; i++) {
        CHECK(apply_setting(list, options->settings.items[i], &source));
    }
    return job_list_expand(list);
}

void job_list_free(JobList *list) {
    free(list->source);
    free(list->default_name);
    free(list->jobs);
    for (int index = 0; index < list->sweep_count; index++) {
        free(list->sweeps[index].axes);
    }
    free(list->sweeps);
    cJSON_Delete(list->values);
}

const char *job_list_place(const JobList *list, int index) {
    static char place[PATH_MAX];
    const Job *job = &list->jobs[index];
    if (list->count == 1 && !job->setting) {
        return list->source;
    }
    snprintf(place, sizeof place, job->setting ? "%s: case %d (%s)" : "%s: case %d%s", list->source,
             index + 1, setting_label(job).text);
    return place;
}
