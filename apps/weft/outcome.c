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

bool all_find(MPI_Comm ranks, bool finding) {
    MPI_Allreduce(MPI_IN_PLACE, &finding, 1, MPI_C_BOOL, MPI_LAND, ranks);
    return finding;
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

static bool mpi_is_running(void) {
    int is_running = 0;
    MPI_Initialized(&is_running);
    return is_running;
}

bool is_first_rank(void) {
    if (mpi_is_running()) {
        return rank_in(MPI_COMM_WORLD) == 0;
    }
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

void print_failure(void) {
    if (is_first_rank()) {
        fflush(stdout);
        fprintf(stderr, "weft: %s\n", message);
    }
}

void warn(const char *format, ...) {
    if (is_first_rank()) {
        char text[MESSAGE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        fprintf(stderr, "weft: warning: %s\n", text);
    }
}

void warn_once(const char *place, const char *format, ...) {
    enum { MOST_WARNINGS = 64 };
    static char given[MOST_WARNINGS][256];
    static int count;
    char text[sizeof *given];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int i = 0; i < count; i++) {
        if (strcmp(given[i], text) == 0) {
            return;
        }
    }
    if (count < MOST_WARNINGS) {
        memcpy(given[count++], text, strlen(text) + 1);
        warn("%s: %s", place, text);
    }
}

void *or_abort(void *memory) {
    if (!memory) {
        fputs("weft: out of memory\n", stderr);
        if (mpi_is_running()) {
            MPI_Abort(MPI_COMM_WORLD, NO_RESOURCE);
        }
        exit(NO_RESOURCE);
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return or_abort(calloc(count > 0 ? count : 1, size));
}

void *reallocate(void *memory, size_t count, size_t size) {
    return or_abort(reallocarray(memory, count > 0 ? count : 1, size));
}

void *grow(void *memory, int count, size_t size) {
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? reallocate(memory, 2 * (size_t)count, size) : memory;
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}
