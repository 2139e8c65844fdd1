#include "output/text.h"

#include "outcome.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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

Quantity in_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) {
        bytes /= 1024;
    }
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return quantity;
}

Quantity in_seconds(double seconds) {
    const char *unit = seconds >= 1 || seconds == 0 ? "s" : seconds >= 1e-3 ? "ms" : "us";
    const double value = seconds * (unit[0] == 's' ? 1 : unit[0] == 'm' ? 1e3 : 1e6);
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, value < 999 ? "%.3g %s" : "%.0f %s", value, unit);
    return quantity;
}

TextTable table_start(const char *const *headings) {
    TextTable table = {0};
    for (; headings[table.columns]; table.columns++) {
        table_add(&table, "%s", headings[table.columns]);
    }
    return table;
}

void table_add(TextTable *table, const char *format, ...) {
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    table->cells = grow(table->cells, table->count, sizeof(char *));
    table->cells[table->count++] = format_text("%s", text);
}

void table_finish(TextTable *table) {
    int *widths = allocate((size_t)table->columns, sizeof *widths);
    for (int cell = 0; cell < table->count; cell++) {
        int *width = &widths[cell % table->columns];
        const int length = (int)strlen(table->cells[cell]);
        *width = length > *width ? length : *width;
    }
    for (int cell = 0; cell < table->count; cell++) {
        const int column = cell % table->columns;
        printf("  %*s%s", widths[column], table->cells[cell],
               column + 1 == table->columns ? "\n" : "");
        free(table->cells[cell]);
    }
    free(widths);
    free(table->cells);
}
