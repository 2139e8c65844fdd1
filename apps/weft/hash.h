/* FNV-1a. Stored reports hold its results in case_id, so it must not change. */
#pragma once

#include <stdint.h>

#define HASH_START 0xcbf29ce484222325U

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    do {
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    } while (*text++);
    return hash;
}
