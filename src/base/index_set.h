/* Sets of indices, as one bit each. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

static inline int64_t bits_words(int64_t count) {
    return divide_up(count, 64);
}

static inline void bits_set(uint64_t *words, uint64_t bit) {
    words[bit / 64] |= (uint64_t)1 << bit % 64;
}

static inline bool bits_test(const uint64_t *words, uint64_t bit) {
    return words[bit / 64] >> bit % 64 & 1;
}

/* The first bit from `from` on that is set; `end` or more if none is before that. */
static inline int64_t bits_next(const uint64_t *words, int64_t from, int64_t end) {
    for (; from < end; from = (from | 63) + 1) {
        const uint64_t rest = words[from / 64] >> from % 64;
        if (rest) {
            return from + __builtin_ctzll(rest);
        }
    }
    return end;
}

/* Gives the number of the lowest bit that is set, and clears it. */
static inline int bits_pop(uint64_t *word) {
    const int bit = __builtin_ctzll(*word);
    *word &= *word - 1;
    return bit;
}

/* A set whose members are numbered from 0 in rising order, so that tables need no gaps. */
typedef struct {
    int range, count;
    uint64_t *words;
    int *before; /* by word, the members in those before it */
} IndexSet;

/* For indices below `range`. The words are the caller's, and not yet read. */
IndexSet index_set_lay_out(Bump *bump, int range, uint64_t *words);

/* Numbers the members, once their bits are set. */
void index_set_count(IndexSet *set);

static inline bool index_set_has(const IndexSet *set, int index) {
    return bits_test(set->words, (uint64_t)index);
}

/* How many members are below an index, which may be `range`. */
static inline int index_set_number(const IndexSet *set, int index) {
    if (set->count == set->range || index == set->range) {
        return (int)smaller(index, set->count);
    }
    const uint64_t below = set->words[index / 64U] & (((uint64_t)1 << index % 64U) - 1);
    return set->before[index / 64U] + __builtin_popcountll(below);
}

/* The member with a number; `range` for one past the last. */
int index_set_member(const IndexSet *set, int64_t number);
