/* Items under 64-bit keys. Add all, sort, and then look them up. The owner frees the slots. */
#pragma once

#include <stdint.h>

typedef struct {
    struct Slot *slots;
    int count;
} Index;

void index_add(Index *index, uint64_t key, void *item);
void index_sort(Index *index);

/* The items with a key, in the order of their adding. NULL past the last. */
void *index_find(const Index *index, uint64_t key, int number);

/* The same, but each call gives the next. */
void *index_take(Index *index, uint64_t key);
