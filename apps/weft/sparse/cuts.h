/* How a block-sparse job cuts m, n and k into blocks, and who owns those. */
#pragma once

#include "job/job.h"

typedef struct {
    int count;
    int *sizes;
    int64_t *starts; /* one more than there are blocks */
} Cut;

/* How many blocks a dimension has, without listing them. */
double cut_count(const Job *job, int size);

Cut cut_make(const Job *job, int size);
void cut_free(Cut *cut);

/* The grid row or column of each block. The caller frees the list. */
int *cut_owners(const Cut *cut, int parts);
