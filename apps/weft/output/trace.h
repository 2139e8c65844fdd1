/* The file of --trace: Chrome's trace format, complete after every case. */
#pragma once

#include "run/result.h"

typedef struct {
    const char *path; /* NULL without --trace */
    int file;         /* on the first rank */
    int64_t length;   /* without the closing brackets */
    int64_t origin;   /* of the timeline, on the first rank's clock */
    int64_t messages;
    int64_t named_ranks; /* whose tracks have their names */
} Trace;

/* Collective. An earlier trace is replaced, unless the first rank `continues` it. Any other file is
 * refused. */
Outcome trace_open(Trace *trace, const char *path, bool continues);
void trace_close(const Trace *trace);

/* Collective. `node` holds the ranks that share a clock with this one. */
Outcome trace_add(Trace *trace, Result *result, MPI_Comm node);
