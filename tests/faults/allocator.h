/* Stands between the library and the system's memory, through the linker's --wrap. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t countdown; /* if above 0, the allocation that takes it to 0 fails */
    int64_t live_blocks, mapped_bytes;
} Allocator;

extern Allocator allocator;
