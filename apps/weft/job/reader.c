#include "job/reader.h"

#include "job/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Source *source;
    Job *job;
    bool seen[MOST_KEYS];
} JobReader;

const cJSON *source_keep(const Source *source, cJSON *value) {
    cJSON_AddItemToArray(source->kept, value);
    return value;
}

static const cJSON *absolute_path(const JobReader *reader, const cJSON *value) {
    if (!cJSON_IsString(value) || value->valuestring[0] == '/' || value->valuestring[0] == '\0') {
        return value;
    }
    const char *folder = reader->source->folder;
    const char *path = value->valuestring;
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    char *joined = format_text("%s/%s", strcmp(folder, "/") ? folder : "", path);
    const cJSON *kept = source_keep(reader->source, cJSON_CreateString(joined));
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

static Outcome read_value(JobReader *reader, const char *name, const cJSON *value) {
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

const char *group_named(const char *name, const cJSON *value) {
    static const char *const groups[] = {"a", "b", "c", "verify"};
    for (int i = 0; i < 4; i++) {
        if (same_word(name, groups[i]) && (i < OPERANDS || cJSON_IsObject(value))) {
            return groups[i];
        }
    }
    return NULL;
}

bool describes_sweep(const char *name) {
    return starts_with_word(name, "sweep") || starts_with_word(name, "sweep_together");
}

static Outcome read_member(JobReader *reader, const char *name, const cJSON *value) {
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

/* Keys are tracked as they are read, which leaves the members that hold keys. */
static Outcome check_once(const cJSON *object, const cJSON *member) {
    const char *name = member->string;
    const char *group = same_word(name, "sweep")            ? "sweep"
                        : same_word(name, "sweep_together") ? "sweep_together"
                        : same_word(name, "$schema")        ? "$schema"
                                                            : group_named(name, member);
    for (const cJSON *before = object->child; group && before != member; before = before->next) {
        if (same_word(before->string, group)) {
            return FAILURE(BAD_INPUT, "\"%s\" is given twice", group);
        }
    }
    return SUCCESS;
}

Outcome job_read(Job *job, const Source *source, const cJSON *object) {
    if (!cJSON_IsObject(object)) {
        return FAILURE(BAD_INPUT, "a job must be an object, such as {\"size\": 2048}");
    }
    JobReader reader = {source, job, {0}};
    for (const cJSON *member = object->child; member; member = member->next) {
        const bool is_key =
            !describes_sweep(member->string) && !same_word(member->string, "$schema");
        CHECK(is_key ? read_member(&reader, member->string, member) : SUCCESS);
        CHECK(check_once(object, member));
    }
    return SUCCESS;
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

Outcome job_override(Job *job, const Source *source, const char *name, const cJSON *value) {
    const Job before = *job;
    CHECK(read_member(&(JobReader){source, job, {0}}, name, value));
    drop_overridden(job, &before);
    return SUCCESS;
}
