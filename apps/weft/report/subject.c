#include "report/subject.h"

#include "hash.h"
#include "job/keys.h"
#include "outcome.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_problem_label(const char *key) {
    static const char *const keys[] = {"operation", "type",         "size",      "m",        "n",
                                       "k",         "trans_a",      "trans_b",   "storage",  "side",
                                       "same_as",   "eigenproblem", "structure", "triangle", NULL};
    return key_is_among(key, keys);
}

char *swept_text(const cJSON *value) {
    char *text = json_text(value);
    const size_t length = strlen(text);
    char *comma = strchr(text, ',');
    if (comma && comma == strrchr(text, ',') && *text == '[' && text[length - 1] == ']' &&
        strspn(text, "[]0123456789,") == length) {
        *comma = 'x';
        text[length - 1] = '\0';
        memmove(text, text + 1, length - 1);
    }
    return text;
}

static uint64_t hash_value(uint64_t hash, const cJSON *value) {
    uint64_t bits = (uint64_t)(value->type & 0xff);
    if (cJSON_IsNumber(value)) {
        memcpy(&bits, &value->valuedouble, sizeof bits);
    }
    hash = hash_text(hash ^ bits ^ bits >> 32, value->valuestring ? value->valuestring : "");
    for (const cJSON *part = value->child; part; part = part->next) {
        hash = hash_value(hash, part);
    }
    return hash;
}

/* Takes the label. */
static char *extended(char *label, const char *gap, const char *key, const cJSON *value) {
    char *text = swept_text(value);
    char *longer = format_text("%s%s%s=%s", label, *label ? gap : "", key, text);
    free(text);
    free(label);
    return longer;
}

Subject subject_of(const cJSON *fields) {
    Subject subject = {format_text("%s", field_text(fields, "problem")), format_text("%s", ""), 0,
                       0};
    bool is_swept = false;
    for (const cJSON *value = fields->child; value; value = value->next) {
        const char *swept = after(value->string, "sweep.");
        const char *key = after(value->string, "job.");
        is_swept |= swept != NULL;
        if (swept && key_is_setting(swept)) {
            subject.setting = extended(subject.setting, " ", swept, value);
            subject.keys += hash_text(HASH_START, swept);
        } else if (swept && !is_in_problem_label(swept)) {
            subject.problem = extended(subject.problem, ", ", swept, value);
        } else if (key && !key_is_setting(key)) {
            subject.work += hash_value(hash_text(HASH_START, key), value);
        }
    }
    subject.work = hash_text(subject.work, subject.problem);
    if (!is_swept) {
        free(subject.setting);
        subject.setting = format_text("%s", field_text(fields, "job.name"));
    }
    return subject;
}

void subject_free(const Subject *subject) {
    free(subject->problem);
    free(subject->setting);
}
