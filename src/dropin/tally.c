#include "dropin/tally.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const TallyEntry *)a)->key, ((const TallyEntry *)b)->key);
}

static bool make_room(Tally *tally) {
    if (tally->count < tally->capacity) {
        return true;
    }
    const int64_t capacity = 2 * tally->capacity + 16;
    TallyEntry **entries = realloc(tally->entries, sizeof(TallyEntry *) * (size_t)capacity);
    if (entries) {
        tally->entries = entries;
        tally->capacity = capacity;
    }
    return entries;
}

/* The key lies behind its entry, in one allocation. */
static TallyEntry *insert(Tally *tally, const char *key) {
    const size_t bytes = strlen(key) + 1;
    TallyEntry *entry = make_room(tally) ? calloc(1, sizeof *entry + bytes) : NULL;
    if (!entry) {
        return NULL;
    }
    entry->key = memcpy(entry + 1, key, bytes);
    if (!tsearch(entry, &tally->tree, compare_keys)) {
        free(entry);
        return NULL;
    }
    return tally->entries[tally->count++] = entry;
}

bool tally_add(Tally *tally, const char *key, const int64_t sums[SUMS]) {
    TallyEntry **found = tfind(&(TallyEntry){.key = (char *)key}, &tally->tree, compare_keys);
    TallyEntry *entry = found ? *found : insert(tally, key);
    for (int sum = 0; entry && sum < SUMS; sum++) {
        entry->sums[sum] += sums[sum];
    }
    return entry;
}

/* Each key with its terminator, and then its sums. An empty key ends the tally. */
void tally_store(const Tally *tally, FILE *file) {
    for (int64_t i = 0; i < tally->count; i++) {
        const TallyEntry *entry = tally->entries[i];
        fwrite(entry->key, strlen(entry->key) + 1, 1, file);
        fwrite(entry->sums, sizeof entry->sums, 1, file);
    }
    fputc('\0', file);
}

bool tally_load(Tally *tally, FILE *file) {
    char *key = NULL;
    size_t capacity = 0;
    int64_t sums[SUMS];
    bool complete = true;
    while (complete && getdelim(&key, &capacity, '\0', file) > 1 &&
           fread(sums, sizeof sums, 1, file) == 1) {
        complete = tally_add(tally, key, sums);
    }
    free(key);
    return complete;
}

void tally_sort(Tally *tally, int (*compare)(const void *, const void *)) {
    if (tally->count > 0) {
        qsort(tally->entries, (size_t)tally->count, sizeof(TallyEntry *), compare);
    }
}

void tally_free(Tally *tally) {
    tdestroy(tally->tree, free);
    free(tally->entries);
    *tally = (Tally){0};
}
