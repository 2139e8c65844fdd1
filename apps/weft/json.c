#include "json.h"

#include "outcome.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

cJSON *json_integer(int64_t value) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    return cJSON_CreateRaw(text);
}

cJSON *json_real(double value) {
    if (!isfinite(value)) {
        return cJSON_CreateNull();
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    return cJSON_CreateRaw(text);
}

char *json_text(const cJSON *value) {
    return cJSON_IsString(value) || cJSON_IsRaw(value) ? format_text("%s", value->valuestring)
                                                       : cJSON_PrintUnformatted(value);
}

cJSON *json_reals(const double *values, int count) {
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < count; i++) {
        cJSON_AddItemToArray(array, json_real(values[i]));
    }
    return array;
}

cJSON *json_exact_copy(const cJSON *value) {
    if (cJSON_IsNumber(value)) {
        return json_real(value->valuedouble);
    }
    cJSON *copy = cJSON_Duplicate(value, 0);
    for (const cJSON *child = value->child; child; child = child->next) {
        if (cJSON_IsObject(value)) {
            json_add(copy, child->string, json_exact_copy(child));
        } else {
            cJSON_AddItemToArray(copy, json_exact_copy(child));
        }
    }
    return copy;
}
