/* Assertions and seeded random numbers for the C tests. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* CTest shows a test that exits with this as skipped. */
enum { SKIPPED = 77 };

/* Says which case a later failure belongs to. */
void expect_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the program, and with it the other ranks. */
_Noreturn void expect_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : expect_fail(__FILE__, __LINE__, "%s", #condition))

#define EXPECT_EQUAL(got, expected)                                                                \
    expect_equal(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(expected))

static inline void expect_equal(const char *file, int line, const char *text, int64_t got,
                                int64_t expected) {
    if (got != expected) {
        expect_fail(file, line, "%s is %lld, not %lld", text, (long long)got, (long long)expected);
    }
}

/* For a weft_status or the command's Outcome, with the function that explains it. */
#define EXPECT_SUCCESS(call, message)                                                              \
    ((int)(call) == 0 ? (void)0 : expect_fail(__FILE__, __LINE__, "%s: %s", #call, message()))
#define EXPECT_OK(call) EXPECT_SUCCESS(call, weft_error_message)

/* Zeroed. */
void *test_allocate(int64_t count, int64_t size) __attribute__((returns_nonnull));

/* All ranks draw the same numbers. */
void random_seed(uint64_t seed);
int64_t random_between(int64_t least, int64_t most);
double random_real(void);

static inline int random_below(int count) {
    return (int)random_between(0, count - 1);
}

static inline bool one_in(int count) {
    return random_below(count) == 0;
}
