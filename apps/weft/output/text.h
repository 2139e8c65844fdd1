/* Standard output, whose failure must show in the exit status like that of any file. */
#pragma once

#include "outcome.h"

void standard_output_flush(void);

/* Says so and fails if anything that this process printed was lost. It needs no MPI. */
Outcome standard_output_close(void);

/* A name may hold line feeds, and a case has one line. */
void print_on_one_line(const char *text);

/* Quantities as people read them. The texts are returned by value, to be used within a printf. */
typedef struct {
    char text[32];
} Quantity;

Quantity in_bytes(double bytes);
Quantity in_seconds(double seconds);

/* A text table whose columns are as wide as their contents, aligned to the right. */
typedef struct {
    int columns;
    int count;
    char **cells; /* row by row */
} TextTable;

/* `headings` ends with NULL. */
TextTable table_start(const char *const *headings);

/* Fills the next cell. */
void table_add(TextTable *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints and frees. */
void table_finish(TextTable *table);
