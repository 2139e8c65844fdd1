#include "report/fields.h"

#include "job/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `prefix` ends with its dot. */
static void move_members(cJSON *fields, const char *prefix, cJSON *object) {
    while (object->child) {
        cJSON *member = cJSON_DetachItemViaPointer(object, object->child);
        char name[256];
        char *end = stpncpy(stpcpy(name, prefix), member->string, sizeof name - 2 - strlen(prefix));
        *end = '\0';
        if (cJSON_IsObject(member) && strcmp(prefix, "sweep.") != 0 &&
            strcmp(name, "job.notes") != 0 && end < name + sizeof name / 2) {
            stpcpy(end, ".");
            move_members(fields, name, member);
        } else {
            json_add(fields, name, member);
        }
    }
    cJSON_Delete(object);
}

cJSON *fields_take(cJSON *record) {
    cJSON *fields = cJSON_CreateObject();
    move_members(fields, "", record);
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

uint64_t field_hash(const cJSON *fields, const char *name) {
    return strtoull(field_text(fields, name), NULL, 16);
}

cJSON *field_array(const cJSON *fields, const char *name) {
    const cJSON *value = field(fields, name);
    cJSON *array =
        cJSON_IsString(value) ? cJSON_Parse(value->valuestring) : cJSON_Duplicate(value, true);
    if (cJSON_IsArray(array)) {
        return array;
    }
    cJSON_Delete(array);
    return cJSON_CreateArray();
}

double field_rate(const cJSON *fields) {
    return field_number(fields, field(fields, "gflops") ? "gflops" : "gbytes_per_second");
}
