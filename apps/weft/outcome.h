/* How the command's functions fail, and how ranks come to fail together. */
#pragma once

#include "weft.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The values are the exit statuses. */
typedef enum {
    SUCCESS = 0,
    WRONG_RESULT = 1,
    BAD_INPUT = 2,
    NO_RESOURCE = 3,
    STOPPED = 4,
    INCONCLUSIVE = 5 /* only of a whole run: no case failed, but one could not be verified */
} Outcome;

enum { MESSAGE_BYTES = 2048 };

/* The cause of the latest failure. An argument may be the present message. */
const char *failure_message(void);
void failure_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define FAILURE(outcome, ...) (failure_describe(__VA_ARGS__), (outcome))

/* Only for functions that hold nothing to release. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        const Outcome checked = (call);                                                            \
        if (checked != SUCCESS) {                                                                  \
            return checked;                                                                        \
        }                                                                                          \
    } while (0)

static inline Outcome from_library(weft_status status) {
    if (status == WEFT_OK) {
        return SUCCESS;
    }
    const int is_input =
        status == WEFT_ERROR_ARGUMENT || status == WEFT_ERROR_READ || status == WEFT_ERROR_PIVOT;
    return FAILURE(is_input ? BAD_INPUT : NO_RESOURCE, "%s", weft_error_message());
}

/* Puts "place: " before the message of a failure. */
static inline Outcome at(const char *place, Outcome outcome) {
    return outcome == SUCCESS ? SUCCESS : FAILURE(outcome, "%s: %s", place, failure_message());
}

/* Collective. All get the outcome and message of the lowest rank that failed. */
Outcome agree(MPI_Comm ranks, Outcome outcome);

/* Collective. */
bool all_find(MPI_Comm ranks, bool finding);

int rank_in(MPI_Comm ranks);
int size_of(MPI_Comm ranks);

/* Also without MPI, from what a launcher puts in the environment. */
bool is_first_rank(void);

/* These print on standard error, on the run's first rank only. */
void print_failure(void);
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For what many cases of a sweep would say alike: only the first place is named. */
void warn_once(const char *place, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For bookkeeping, whose size does not follow the matrices': without it the run ends at once. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *or_abort(void *memory) __attribute__((returns_nonnull));
/* Makes room for one more in an array that has grown to `count` by this function alone. */
void *grow(void *memory, int count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Text that grows in memory and is written with stdio. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} TextBuffer;

static inline FILE *text_buffer_open(TextBuffer *buffer) {
    buffer->stream = or_abort(open_memstream(&buffer->text, &buffer->length));
    return buffer->stream;
}

/* The caller frees the text. */
static inline char *text_buffer_close(TextBuffer *buffer) {
    return or_abort(fclose(buffer->stream) == 0 ? buffer->text : NULL);
}
