/* JSON numbers that read back exactly, which cJSON's own do not always. */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

cJSON *json_integer(int64_t value);

/* null if the value is not finite. */
cJSON *json_real(double value);
cJSON *json_reals(const double *values, int count);

/* A deep copy whose numbers print exactly. */
cJSON *json_exact_copy(const cJSON *value);

/* A string without its quotes, or any other value as JSON. The caller frees it. */
char *json_text(const cJSON *value);

static inline void json_add(cJSON *object, const char *key, cJSON *value) {
    cJSON_AddItemToObject(object, key, value);
}
