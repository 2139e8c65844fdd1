/* The value of "block_sizes": one list for m, n and k, or an object with a list for each. */
#pragma once

#include "job/values.h"

extern const Kind block_sizes_kind;

/* A lone number counts as a list of one. */
static inline const cJSON *first_size(const cJSON *list) {
    return cJSON_IsArray(list) ? list->child : list;
}

static inline const cJSON *next_size(const cJSON *list, const cJSON *entry) {
    return cJSON_IsArray(list) ? entry->next : NULL;
}

/* A list repeats. */
static inline const cJSON *entry_after(const cJSON *list, const cJSON *entry) {
    return next_size(list, entry) ? next_size(list, entry) : first_size(list);
}

/* Whether two lists give the same blocks of so many elements. */
bool lists_cut_alike(const cJSON *first, const cJSON *second, int64_t extent);

/* Of a list that has been read. */
static inline int size_in(const cJSON *entry) {
    double size = 0;
    read_number(entry, &size);
    return (int)size;
}
