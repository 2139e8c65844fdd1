#include "allocator.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/shm.h>

Allocator allocator;

static bool fails(void) {
    if (allocator.countdown > 0 && --allocator.countdown == 0) {
        errno = ENOMEM;
        return true;
    }
    return false;
}

static void *counted(void *block) {
    allocator.live_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void __real_free(void *block);
void *__real_mmap(void *place, size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void *place, size_t bytes);
int __real_shmget(key_t key, size_t bytes, int flags);

void *__wrap_malloc(size_t bytes) {
    return fails() ? NULL : counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t bytes) {
    return !block ? __wrap_malloc(bytes) : fails() ? NULL : __real_realloc(block, bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return fails() ? NULL : counted(__real_aligned_alloc(alignment, bytes));
}

void __wrap_free(void *block) {
    allocator.live_blocks -= block != NULL;
    __real_free(block);
}

void *__wrap_mmap(void *place, size_t bytes, int protection, int flags, int file, off_t offset) {
    void *mapped =
        fails() ? MAP_FAILED : __real_mmap(place, bytes, protection, flags, file, offset);
    allocator.mapped_bytes += mapped == MAP_FAILED ? 0 : (int64_t)bytes;
    return mapped;
}

int __wrap_munmap(void *place, size_t bytes) {
    allocator.mapped_bytes -= (int64_t)bytes;
    return __real_munmap(place, bytes);
}

int __wrap_shmget(key_t key, size_t bytes, int flags) {
    return fails() ? -1 : __real_shmget(key, bytes, flags);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
