/* Standard output, whose failure must show in the exit status like that of any file. */
#pragma once

#include "outcome.h"

void standard_output_flush(void);

/* Says so and fails if anything that this process printed was lost. It needs no MPI. */
Outcome standard_output_close(void);

/* A name may hold line feeds, and a case has one line. */
void print_on_one_line(const char *text);
