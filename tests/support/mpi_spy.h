/* Stands between a test and MPI, through the profiling interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool synchronous;    /* set it, and no send completes before its receive is posted */
    int ranks_per_node;  /* set it, and one machine poses as several nodes */
    bool deals_ranks;    /* to those nodes one by one, and not in runs */
    int64_t collectives; /* of the kinds that operations use */
    int64_t sends, sent_bytes, sends_to_self;
    int64_t live_communicators;
} MpiSpy;

extern MpiSpy mpi_spy;
