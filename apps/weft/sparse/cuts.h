/* How a block-sparse job cuts m, n and k into blocks, and deals those out. */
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

/* Blocks of each size are dealt cyclically. Dealing all in one cycle would give one of two ranks
 * every 5 of a list 5, 13, and the other every 13. The caller frees the list. */
int *cut_deal(const Cut *cut, int parts);
