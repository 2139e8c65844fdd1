#include "sparse/matrix/arena.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stddef.h>

/* The header of a chunk fills its first cache line. */
struct Chunk {
    Chunk *next;
    int64_t bytes;
};

/* Chunks double between these, so that a small matrix stays small and a large one gets huge pages.
 */
enum { SMALLEST_CHUNK = 16 << 10, LARGEST_CHUNK = 32 << 20 };

static Chunk *next_chunk(Arena *arena, int64_t bytes) {
    Chunk **link = arena->current ? &arena->current->next : &arena->first;
    while (*link && (*link)->bytes < CACHE_LINE + bytes) {
        link = &(*link)->next;
    }
    if (!*link) {
        const int64_t doubled = arena->current ? 2 * arena->current->bytes : SMALLEST_CHUNK;
        const int64_t size = larger(smaller(doubled, LARGEST_CHUNK), CACHE_LINE + bytes);
        *link = memory_allocate(size);
        if (*link) {
            (*link)->bytes = size;
        }
    }
    return *link;
}

char *arena_take(Arena *arena, int64_t bytes) {
    bytes = aligned_block_bytes(bytes);
    if (!arena->current || arena->end - arena->next < bytes) {
        Chunk *chunk = next_chunk(arena, bytes);
        if (!chunk) {
            return NULL;
        }
        arena->current = chunk;
        arena->next = (char *)chunk + CACHE_LINE;
        arena->end = (char *)chunk + chunk->bytes;
    }
    arena->taken += bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

Arena arena_borrow(char *memory, int64_t bytes) {
    Chunk *chunk = (Chunk *)memory;
    *chunk = (Chunk){NULL, bytes};
    return (Arena){.first = chunk};
}

void arena_empty(Arena *arena) {
    *arena = (Arena){.first = arena->first};
}

void arena_release(Arena *arena) {
    for (Chunk *chunk = arena->first; chunk;) {
        Chunk *next = chunk->next;
        memory_release(chunk, chunk->bytes);
        chunk = next;
    }
    *arena = (Arena){0};
}
