/* A record as one level of fields with dotted names, which is how both formats are read. */
#pragma once

#include "json.h"

/* Arrays, notes and swept values stay whole. */
cJSON *fields_of(const cJSON *record);

static inline cJSON *field(const cJSON *fields, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(fields, name);
}

/* "" and NaN where the field is missing. */
const char *field_text(const cJSON *fields, const char *name);
double field_number(const cJSON *fields, const char *name);

/* GFLOP/s for a product, and GB/s for a copy. */
double field_rate(const cJSON *fields);
