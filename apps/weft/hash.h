/* FNV-1a. Stored reports hold its results, so it must not change. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#define HASH_START 0xcbf29ce484222325U

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    do {
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    } while (*text++);
    return hash;
}

static inline uint64_t hash_number(uint64_t hash, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return hash_text(hash, text);
}
