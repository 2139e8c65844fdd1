#include "outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char message[MESSAGE_BYTES];

const char *failure_message(void) {
    return message;
}

void failure_describe(const char *format, ...) {
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

int rank_in(MPI_Comm ranks) {
    int rank = 0;
    MPI_Comm_rank(ranks, &rank);
    return rank;
}

int size_of(MPI_Comm ranks) {
    int size = 0;
    MPI_Comm_size(ranks, &size);
    return size;
}

Outcome agree(MPI_Comm ranks, Outcome outcome) {
    int first = outcome == SUCCESS ? size_of(ranks) : rank_in(ranks);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks);
    if (first < size_of(ranks)) {
        MPI_Bcast(&outcome, sizeof outcome, MPI_BYTE, first, ranks);
        MPI_Bcast(message, sizeof message, MPI_CHAR, first, ranks);
    }
    return outcome;
}

void print_failure(void) {
    if (rank_in(MPI_COMM_WORLD) == 0) {
        fflush(stdout);
        fprintf(stderr, "weft: %s\n", message);
    }
}

void warn(const char *format, ...) {
    if (rank_in(MPI_COMM_WORLD) == 0) {
        char text[MESSAGE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        fprintf(stderr, "weft: warning: %s\n", text);
    }
}

static void *or_abort(void *memory) {
    if (!memory) {
        fputs("weft: out of memory\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, NO_RESOURCE);
        abort();
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return or_abort(calloc(count > 0 ? count : 1, size));
}

void *reallocate(void *memory, size_t count, size_t size) {
    return or_abort(reallocarray(memory, count > 0 ? count : 1, size));
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}
