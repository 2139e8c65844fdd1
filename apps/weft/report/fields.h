/* A record as one level of fields with dotted names, which is how both formats are read. */
#pragma once

#include "json.h"

#include <stdint.h>
#include <string.h>

/* Takes the record apart. Arrays, notes and swept values stay whole. */
cJSON *fields_take(cJSON *record);

/* The rest of a name that starts so, or NULL. */
static inline const char *after(const char *name, const char *prefix) {
    return *name == *prefix && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix)
                                                                          : NULL;
}

static inline cJSON *field(const cJSON *fields, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(fields, name);
}

/* "" and NaN where the field is missing. */
const char *field_text(const cJSON *fields, const char *name);
double field_number(const cJSON *fields, const char *name);

/* A field of hexadecimal digits; 0 if it is missing. */
uint64_t field_hash(const cJSON *fields, const char *name);

/* A copy of an array, which CSV has as text; empty if it is missing. The caller deletes it. */
cJSON *field_array(const cJSON *fields, const char *name);

/* GFLOP/s for a product, and GB/s for a copy. */
double field_rate(const cJSON *fields);
