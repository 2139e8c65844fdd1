/* The memory of a matrix's blocks. They are handed out one after another from large chunks, so they
 * never move as the matrix grows, and an emptied arena gives out the same warm pages again. */
#pragma once

#include <stdint.h>

typedef struct Chunk Chunk;

typedef struct {
    Chunk *first, *current;
    char *next, *end; /* the unused part of the current chunk */
    int64_t taken;    /* bytes since the arena was last emptied */
} Arena;

/* Blocks start at multiples of this. */
enum { BLOCK_ALIGNMENT = 16 };

static inline int64_t aligned_block_bytes(int64_t bytes) {
    return (bytes + BLOCK_ALIGNMENT - 1) & -BLOCK_ALIGNMENT;
}

/* Not zeroed. NULL only if the system refuses, even for 0 bytes. */
char *arena_take(Arena *arena, int64_t bytes);

/* An arena in someone else's memory, which starts at a cache line and must be large enough for all
 * that is taken and one line more. It is not released. */
Arena arena_borrow(char *memory, int64_t bytes);

void arena_empty(Arena *arena);
void arena_release(Arena *arena);
