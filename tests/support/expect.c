#include "support/expect.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char context[4096];
static uint64_t state;

void expect_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void expect_fail(const char *file, int line, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: failed: %s\n  in %s\n", file, line, text, context);
    _Exit(1);
}

void *test_allocate(int64_t count, int64_t size) {
    void *memory = calloc((size_t)count + 1, (size_t)size);
    EXPECT(memory);
    return memory;
}

/* Knuth's 64-bit linear congruential generator, of which only the upper bits are good. */
static uint64_t next_bits(void) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 16;
}

void random_seed(uint64_t seed) {
    state = seed * 0x9e3779b97f4a7c15U;
    next_bits();
}

int64_t random_between(int64_t least, int64_t most) {
    return least + (int64_t)((double)next_bits() * 0x1p-48 * (double)(most - least + 1));
}

double random_real(void) {
    return (double)next_bits() * 0x1p-47 - 1;
}
