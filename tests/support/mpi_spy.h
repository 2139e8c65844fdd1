/* Stands between a test and MPI, through the profiling interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool synchronous;   /* set it, and no send completes before its receive is posted */
    int ranks_per_node; /* set it, and one machine poses as several nodes */
    int64_t sends, sent_bytes, sends_to_self;
    int64_t live_communicators;
} MpiSpy;

extern MpiSpy mpi_spy;
