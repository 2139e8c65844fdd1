/* Raising a failure and passing it up. */
#pragma once

#include "weft.h"

enum { STATUS_MESSAGE_BYTES = 1024 };

/* Sets what weft_error_message returns. No argument may point into the present message. */
void status_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A macro, so that compilers and analysers see which status comes out. */
#define FAIL(status, ...) (status_describe(__VA_ARGS__), (status))

/* Only for functions that hold nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const weft_status tried = (call);                                                          \
        if (tried != WEFT_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)
