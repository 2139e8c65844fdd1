#include "dropin/launcher.h"

#include "dropin/loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Long enough for the first rank to reach the same call, and for the launcher to end the rest. */
enum { SECONDS_FOR_FIRST_RANK = 10 };

/* Looked up by name, so that linking this does not put Weft's MPI ahead of the program's. */
bool launcher_is_rank(void) {
    int (*ask)(int *) = NULL;
    *(void **)&ask = loader_find("MPI_Initialized", NULL);
    int has_started = 0;
    return ask && ask(&has_started) == 0 && has_started;
}

void launcher_abort(const char *format, ...) {
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (launcher_rank() > 0) {
        sleep(SECONDS_FOR_FIRST_RANK);
    }
    fprintf(stderr, "weft: %s\n", cause);
    fflush(NULL);
    _Exit(1);
}
