/* Items under 64-bit keys. Add all, sort, and then look them up. The owner frees the slots. */
#pragma once

#include <stdint.h>

typedef struct {
    struct Slot *slots;
    int count;
} HashIndex;

void index_add(HashIndex *index, uint64_t key, void *item);
void index_sort(HashIndex *index);

/* The items with a key, in the order of their adding. NULL past the last. */
void *index_find(const HashIndex *index, uint64_t key, int number);

/* The same, but each call gives the next. */
void *index_take(HashIndex *index, uint64_t key);

/* Frees the slots, and each item by `release`. */
void index_free(HashIndex *index, void (*release)(void *));

/* For qsort and bsearch on doubles, or on structs that start with one. */
static inline int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
