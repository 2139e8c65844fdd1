#include "job/list.h"

#include "job/keys.h"
#include "job/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One source of keys for one job: an object in the file, or one --set. */
typedef struct {
    JobList *list;
    Job *job;
    const char *folder; /* that its paths start from */
    bool seen[MOST_KEYS];
} Reader;

static const cJSON *keep(JobList *list, cJSON *value) {
    cJSON_AddItemToArray(list->values, value);
    return value;
}

static const cJSON *absolute_path(const Reader *reader, const cJSON *value) {
    if (!cJSON_IsString(value) || value->valuestring[0] == '/' || value->valuestring[0] == '\0') {
        return value;
    }
    const char *path = value->valuestring;
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    char *joined = format_text("%s/%s", strcmp(reader->folder, "/") ? reader->folder : "", path);
    const cJSON *kept = keep(reader->list, cJSON_CreateString(joined));
    free(joined);
    return kept;
}

static Outcome refuse_value(const Key *key, const cJSON *value) {
    char *text = cJSON_PrintUnformatted(value);
    failure_describe("\"%s\" is %.60s, but must be %s%s", key->name, text, failure_message(),
                     key->takes_auto && !key->words ? ", or \"auto\"" : "");
    cJSON_free(text);
    return BAD_INPUT;
}

static Outcome read_value(Reader *reader, const char *name, const cJSON *value) {
    int index = 0;
    CHECK(key_find(name, &index));
    const Key *key = key_at(index);
    if (reader->seen[index]) {
        return FAILURE(BAD_INPUT, "\"%s\" is given twice", key->name);
    }
    reader->seen[index] = true;
    void *field = key_field(key, reader->job);
    if (key->takes_auto && cJSON_IsString(value) && same_word(value->valuestring, "auto")) {
        key->kind->clear(field);
        return SUCCESS;
    }
    value = key->kind == &path_kind ? absolute_path(reader, value) : value;
    return key->kind->read(key, value, field) == SUCCESS ? SUCCESS : refuse_value(key, value);
}

/* The name of the group of dotted keys that `name` opens, or NULL. */
static const char *group_named(const char *name, const cJSON *value) {
    static const char *const groups[] = {"a", "b", "c", "verify"};
    for (int i = 0; i < 4; i++) {
        if (same_word(name, groups[i]) && (i < OPERANDS || cJSON_IsObject(value))) {
            return groups[i];
        }
    }
    return NULL;
}

static Outcome read_member(Reader *reader, const char *name, const cJSON *value) {
    const char *group = group_named(name, value);
    if (!group) {
        return read_value(reader, name, value);
    }
    if (!cJSON_IsObject(value)) {
        return FAILURE(BAD_INPUT, "\"%s\" must be an object, such as {\"file\": \"%s.npy\"}", group,
                       group);
    }
    for (const cJSON *member = value->child; member; member = member->next) {
        char dotted[128];
        snprintf(dotted, sizeof dotted, "%s.%s", group,
                 member->string + strspn(member->string, " "));
        CHECK(read_value(reader, dotted, member));
    }
    return SUCCESS;
}

static Outcome read_object(Reader *reader, const cJSON *object) {
    if (!cJSON_IsObject(object)) {
        return FAILURE(BAD_INPUT, "a job must be an object, such as {\"size\": 2048}");
    }
    for (const cJSON *member = object->child; member; member = member->next) {
        CHECK(read_member(reader, member->string, member));
        const char *group = group_named(member->string, member);
        for (const cJSON *before = object->child; group && before != member;
             before = before->next) {
            if (same_word(before->string, group)) {
                return FAILURE(BAD_INPUT, "\"%s\" is given twice", group);
            }
        }
    }
    return SUCCESS;
}

/* JSON if it reads as that, and else a text. Names and paths need no quotes whatever they hold. */
static const cJSON *setting_value(JobList *list, const char *name, const char *text) {
    int index = 0;
    const bool is_text = key_find(name, &index) == SUCCESS && text[0] != '"' &&
                         (key_at(index)->kind == &text_kind || key_at(index)->kind == &path_kind);
    cJSON *value = is_text ? NULL : cJSON_ParseWithOpts(text, NULL, true);
    return keep(list, value ? value : cJSON_CreateString(text));
}

/* Of two keys that exclude each other, the one that was just set wins. */
static void drop_overridden(Job *job, const Job *before) {
    for (int operand = A; operand < OPERANDS; operand++) {
        JobMatrix *matrix = &job->matrices[operand];
        if (matrix->file != before->matrices[operand].file) {
            matrix->fill = before->matrices[operand].fill == matrix->fill ? UNSET : matrix->fill;
        } else if (matrix->fill != before->matrices[operand].fill) {
            matrix->file = NULL;
        }
    }
    if (job->verify_file != before->verify_file) {
        job->verify = UNSET;
    } else if (job->verify != before->verify) {
        job->verify_file = NULL;
        job->tolerance = job_unset().tolerance;
    }
}

static Outcome apply_setting(JobList *list, const char *setting, const char *folder) {
    const char *equals = strchr(setting, '=');
    if (!equals) {
        return FAILURE(BAD_INPUT, "--set %s: it must be KEY=VALUE", setting);
    }
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - setting), setting);
    const cJSON *value = setting_value(list, name, equals + 1);
    for (Job *job = list->jobs; job < list->jobs + list->count; job++) {
        const Job before = *job;
        CHECK(at("--set", read_member(&(Reader){list, job, folder, {0}}, name, value)));
        drop_overridden(job, &before);
    }
    return SUCCESS;
}

static Outcome read_jobs(JobList *list, const cJSON *json, const char *folder) {
    const int count = cJSON_IsArray(json) ? cJSON_GetArraySize(json) : 1;
    if (count == 0 || count > MOST_CASES) {
        return FAILURE(BAD_INPUT, "%s: it holds %d jobs; it must hold from 1 to 100000",
                       list->source, count);
    }
    list->jobs = allocate((size_t)count, sizeof(Job));
    list->count = count;
    const cJSON *object = cJSON_IsArray(json) ? json->child : json;
    for (int index = 0; index < count; index++, object = object->next) {
        list->jobs[index] = job_unset();
        CHECK(at(job_list_place(list, index),
                 read_object(&(Reader){list, &list->jobs[index], folder, {0}}, object)));
    }
    return SUCCESS;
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
    cJSON *json = NULL;
    Outcome outcome = text_share(path, &text, &length);
    if (outcome == SUCCESS) {
        outcome = text_parse(text, length, &json);
        keep(list, json);
    }
    free(text);
    CHECK(at(list->source, outcome));
    char folder[PATH_MAX] = "";
    CHECK(share_folder(path, folder));
    return read_jobs(list, json, folder);
}

Outcome job_list_read(const Options *options, JobList *list) {
    const char *path = options->job_path;
    const char *source = !path ? "--set" : strcmp(path, "-") == 0 ? "standard input" : path;
    const char *slash = strrchr(source, '/');
    *list = (JobList){.source = format_text("%s", source),
                      .default_name = format_text("%s", !path   ? "job"
                                                        : slash ? slash + 1
                                                                : source),
                      .values = cJSON_CreateArray()};
    CHECK(path ? read_file(path, list) : read_jobs(list, keep(list, cJSON_CreateObject()), ""));
    char folder[PATH_MAX] = "";
    CHECK(options->settings.count > 0 ? share_folder(NULL, folder) : SUCCESS);
    for (int i = 0; i < options->settings.count; i++) {
        CHECK(apply_setting(list, options->settings.items[i], folder));
    }
    return SUCCESS;
}

void job_list_free(JobList *list) {
    free(list->source);
    free(list->default_name);
    free(list->jobs);
    cJSON_Delete(list->values);
}

const char *job_list_place(const JobList *list, int index) {
    static char place[PATH_MAX];
    if (list->count == 1) {
        return list->source;
    }
    snprintf(place, sizeof place, "%s: case %d", list->source, index + 1);
    return place;
}
