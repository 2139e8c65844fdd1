/* The contender without communication: what a case would cost if its data lay just right. */
#pragma once

#include "run/case.h"

typedef struct {
    const Case *run;
    Job job; /* dense, even for a block-sparse case */
    int calls;
    int64_t sizes[SIZES]; /* of this rank's product */
    size_t copied_bytes;
    const void *source;
    void *target;
    weft_grid *grid;
    weft_matrix *memory[OPERANDS]; /* from Weft's allocator, so that the pages are alike */
} Limit;

/* What the limit allocates on a rank. */
double limit_bytes(const Job *job, int rank);

/* The file that holds the routine it calls. */
const char *limit_file(const Job *job);

/* Collective, after a call of Weft's. Close it whatever the outcome. */
Outcome limit_open(Limit *limit, const Case *run);
void limit_run(const Limit *limit);
void limit_close(Limit *limit);
