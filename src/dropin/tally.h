/* Sums, kept by a text key. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The first two mean something for a call; all do for a rank. */
enum { CALLS, NANOSECONDS, FLOPS, GEMM_NANOSECONDS, BYTES_SENT, SUMS };

typedef struct {
    char *key;
    int64_t sums[SUMS];
} TallyEntry;

typedef struct {
    void *tree;
    TallyEntry **entries;
    int64_t count, capacity;
} Tally;

/* False if memory ran out. */
bool tally_add(Tally *tally, const char *key, const int64_t sums[SUMS]);

/* A tally in a file, for other processes of this program. Loading adds to the sums, and is false if
 * memory ran out. */
void tally_store(const Tally *tally, FILE *file);
bool tally_load(Tally *tally, FILE *file);

/* `compare` gets the addresses of two of `entries`. */
void tally_sort(Tally *tally, int (*compare)(const void *, const void *));
void tally_free(Tally *tally);
