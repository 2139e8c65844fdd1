#include "output/table.h"

#include "outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Table table_start(const char *const *headings) {
    Table table = {0};
    for (; headings[table.columns]; table.columns++) {
        table_add(&table, "%s", headings[table.columns]);
    }
    return table;
}

void table_add(Table *table, const char *format, ...) {
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    table->cells = grow(table->cells, table->count, sizeof(char *));
    table->cells[table->count++] = format_text("%s", text);
}

void table_finish(Table *table) {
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
