#include "report/fields.h"

#include "job/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_members(cJSON *fields, const char *prefix, const cJSON *object) {
    for (const cJSON *member = object->child; member; member = member->next) {
        char *name = format_text("%s%s%s", prefix, *prefix ? "." : "", member->string);
        if (cJSON_IsObject(member) && strcmp(prefix, "sweep") != 0 &&
            strcmp(name, "job.notes") != 0) {
            add_members(fields, name, member);
        } else {
            json_add(fields, name, cJSON_Duplicate(member, true));
        }
        free(name);
    }
}

cJSON *fields_of(const cJSON *record) {
    cJSON *fields = cJSON_CreateObject();
    add_members(fields, "", record);
    return fields;
}

const char *field_text(const cJSON *fields, const char *name) {
    const char *text = cJSON_GetStringValue(field(fields, name));
    return text ? text : "";
}

double field_number(const cJSON *fields, const char *name) {
    const cJSON *value = field(fields, name);
    double number = 0;
    return value && read_number(value, &number) ? number : NAN;
}

double field_rate(const cJSON *fields) {
    return field_number(fields, field(fields, "gflops") ? "gflops" : "gbytes_per_second");
}
