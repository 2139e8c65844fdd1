#include "output/standard.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The stream remembers that a write failed, but not why. */
static int cause;

void standard_output_flush(void) {
    cause = fflush(stdout) != 0 ? errno : cause;
}

Outcome standard_output_close(void) {
    standard_output_flush();
    const bool has_failed = ferror(stdout);
    /* A run that was started without one, and printed nothing, has lost nothing. */
    cause = fclose(stdout) != 0 && errno != EBADF ? errno : cause;
    if (!has_failed && cause == 0) {
        return SUCCESS;
    }
    fprintf(stderr, "weft: cannot write standard output%s%s\n", cause ? ": " : "",
            cause ? strerror(cause) : "");
    return NO_RESOURCE;
}

void print_on_one_line(const char *text) {
    for (; *text; text++) {
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
}
