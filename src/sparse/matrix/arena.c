#include "sparse/matrix/arena.h"

#include "base/integers.h"
#include "sparse/tuning.h"

#include <pthread.h>
#include <stdlib.h>

/* The header of a chunk fills its first cache line. */
struct ArenaChunk {
    ArenaChunk *next;
    int64_t bytes;
};

bool arena_allow_threads(Arena *arena, int threads) {
    if (threads <= arena->threads) {
        return true;
    }
    ArenaCursor *cursors = memory_allocate(threads * (int64_t)sizeof(ArenaCursor));
    if (!cursors) {
        return false;
    }
    for (int thread = 0; thread < arena->threads; thread++) {
        cursors[thread] = arena->cursors[thread];
    }
    memory_release(arena->cursors, arena->threads * (int64_t)sizeof(ArenaCursor));
    arena->cursors = cursors;
    arena->threads = threads;
    return true;
}

static ArenaChunk *take_chunk(Arena *arena, int64_t least_bytes, int64_t usual_bytes) {
    ArenaChunk **link = &arena->spare;
    while (*link && (*link)->bytes < least_bytes) {
        link = &(*link)->next;
    }
    ArenaChunk *chunk = *link;
    if (chunk) {
        *link = chunk->next;
    } else {
        const int64_t bytes = larger(least_bytes, usual_bytes);
        chunk = memory_allocate(bytes);
        if (!chunk) {
            return NULL;
        }
        chunk->bytes = bytes;
    }
    chunk->next = arena->used;
    arena->used = chunk;
    arena->used_bytes += chunk->bytes;
    return chunk;
}

char *arena_take(Arena *arena, int thread, int64_t bytes) {
    bytes = aligned_block_bytes(bytes);
    if (!arena->cursors) {
        return __atomic_fetch_add(&arena->borrowed, bytes, __ATOMIC_RELAXED);
    }
    ArenaCursor *cursor = &arena->cursors[thread];
    if (!cursor->next || cursor->end - cursor->next < bytes) {
        const int64_t doubled = larger(2 * cursor->chunk_bytes, SMALLEST_CHUNK);
        static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        pthread_mutex_lock(&lock);
        ArenaChunk *chunk = take_chunk(arena, CACHE_LINE + bytes, smaller(doubled, LARGEST_CHUNK));
        pthread_mutex_unlock(&lock);
        if (!chunk) {
            return NULL;
        }
        *cursor =
            (ArenaCursor){(char *)chunk + CACHE_LINE, (char *)chunk + chunk->bytes, chunk->bytes};
    }
    cursor->next += bytes;
    return cursor->next - bytes;
}

bool arena_holds(const Arena *arena, const char *place) {
    const ArenaChunk *chunk = arena->used;
    while (chunk && (uintptr_t)place - (uintptr_t)chunk > (uintptr_t)chunk->bytes) {
        chunk = chunk->next;
    }
    return chunk;
}

int64_t arena_taken(const Arena *arena) {
    int64_t bytes = arena->used_bytes;
    for (int thread = 0; thread < arena->threads; thread++) {
        bytes -= arena->cursors[thread].end - arena->cursors[thread].next;
    }
    return bytes;
}

/* The chunks come back in the order in which they were taken. */
void arena_empty(Arena *arena) {
    while (arena->used) {
        ArenaChunk *chunk = arena->used;
        arena->used = chunk->next;
        chunk->next = arena->spare;
        arena->spare = chunk;
    }
    arena->used_bytes = 0;
    for (int thread = 0; thread < arena->threads; thread++) {
        arena->cursors[thread] = (ArenaCursor){0};
    }
}

void arena_release(Arena *arena) {
    arena_empty(arena);
    for (ArenaChunk *chunk = arena->spare; chunk;) {
        ArenaChunk *next = chunk->next;
        memory_release(chunk, chunk->bytes);
        chunk = next;
    }
    memory_release(arena->cursors, arena->threads * (int64_t)sizeof(ArenaCursor));
    *arena = (Arena){0};
}
