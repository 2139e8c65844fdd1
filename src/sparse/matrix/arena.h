/* The memory of a matrix's blocks. They are handed out one after another from large chunks, so they
 * never move as the matrix grows, and an emptied arena gives out the same warm pages again. Each
 * thread fills a chunk of its own. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

typedef struct ArenaChunk ArenaChunk;

/* The unused part of a thread's chunk. */
typedef struct {
    _Alignas(CACHE_LINE) char *next;
    char *end;
    int64_t chunk_bytes;
} ArenaCursor;

typedef struct {
    ArenaChunk *used, *spare;
    int64_t used_bytes; /* in the chunks that are in use */
    ArenaCursor *cursors;
    int threads;
    char *borrowed; /* what is next in someone else's memory, if there are no chunks */
} Arena;

/* Blocks start at multiples of this. */
enum { BLOCK_ALIGNMENT = 16 };

static inline int64_t aligned_block_bytes(int64_t bytes) {
    return (bytes + BLOCK_ALIGNMENT - 1) & -BLOCK_ALIGNMENT;
}

/* Lets so many threads take memory at once. False if the system refuses. */
bool arena_allow_threads(Arena *arena, int threads);

/* Not zeroed. NULL only if the system refuses, even for 0 bytes. */
char *arena_take(Arena *arena, int thread, int64_t bytes);

/* An arena for any threads in someone else's memory, which must be large enough. */
static inline Arena arena_borrow(char *memory) {
    return (Arena){.borrowed = memory};
}

bool arena_holds(const Arena *arena, const char *place);

/* The bytes that have been taken since it was last emptied, and the gaps between them. */
int64_t arena_taken(const Arena *arena);

void arena_empty(Arena *arena);
void arena_release(Arena *arena);
