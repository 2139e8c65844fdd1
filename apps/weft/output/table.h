/* A text table whose columns are as wide as their contents, aligned to the right. */
#pragma once

typedef struct {
    int columns;
    int count;
    char **cells; /* row by row */
} Table;

/* `headings` ends with NULL. */
Table table_start(const char *const *headings);

/* Fills the next cell. */
void table_add(Table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints and frees. */
void table_finish(Table *table);
