/* The ranks of a context, and how they come to one decision. */
#pragma once

#include "weft.h"

#include <stddef.h>

/* The largest tags that every MPI has. Exchanges count theirs from 0. */
enum { LOADS_TAG = 32766, PAIR_TAG };

typedef struct {
    MPI_Comm all, node;
    int rank, ranks;
    int node_rank, node_ranks;
    int most_node_ranks; /* on any node */
    int *node_members;   /* the ranks on this node, rising */
    int *nodes;          /* by rank, the lowest rank on its node */
    int *places;         /* by rank, scratch for loads_add */
} Communicator;

/* Collective. Close the communicator whatever the status. */
weft_status comm_open(Communicator *comm, MPI_Comm communicator);
void comm_close(Communicator *comm);

/* A rank's number on this node, or -1 if it is elsewhere. */
int comm_node_rank(const Communicator *comm, int rank);

/* Collective. If any rank failed, all get the status and message of the lowest that did. If none
 * did but their signatures differ, all get an argument error. Each of the `count` numbers becomes
 * the least of the ranks'. */
enum { MOST_VOTED_NUMBERS = 8 };
weft_status comm_vote(const Communicator *comm, weft_status status, uint64_t signature,
                      int64_t *numbers, int count);

static inline weft_status comm_agree_on(const Communicator *comm, weft_status status,
                                        uint64_t signature) {
    const weft_status agreed = comm_vote(comm, status, signature, NULL, 0);
    return agreed != WEFT_OK ? agreed : status; /* shows analysers that a failure stays one */
}

static inline weft_status comm_agree(const Communicator *comm, weft_status status) {
    return comm_agree_on(comm, status, 0);
}

/* Collective. Combines the ranks' numbers one by one, in place. */
void comm_sum(const Communicator *comm, int64_t *numbers, int count);
void comm_most(const Communicator *comm, int64_t *numbers, int count);
void comm_least(const Communicator *comm, int64_t *numbers, int count);
void comm_unite(const Communicator *comm, uint64_t *bits, int words);
void comm_sum_ints(const Communicator *comm, int *numbers, int count);
void comm_most_reals(const Communicator *comm, double *numbers, int count);
void comm_sum_elements(const Communicator *comm, weft_type type, void *values, int64_t count);

/* Collective. Every rank gets the same bits, which MPI does not promise of a reduction. */
void comm_sum_reals(const Communicator *comm, double *numbers, int count);

/* Collective. The largest of numbers that are not negative, or NaN if one is. */
void comm_most_magnitude(const Communicator *comm, double *magnitude);

/* Collective. Of each 4 bytes, all ranks but one have zeros. Then all have that one's. */
void comm_merge(const Communicator *comm, void *data, int64_t bytes);

/* Collective. The sum of `number` over the ranks before this one. */
int64_t comm_sum_before(const Communicator *comm, int64_t number);

/* Collective. Rank 0's bytes reach everyone. */
void comm_broadcast(const Communicator *comm, void *data, int bytes);

/* Blocking, between two ranks, and apart from any exchange that is under way. */
void comm_send(const Communicator *comm, int rank, const void *data, int bytes);
void comm_receive(const Communicator *comm, int rank, void *data, int bytes);
