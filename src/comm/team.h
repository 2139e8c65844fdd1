/* The ranks of a context, and how they come to one decision. */
#pragma once

#include "weft.h"

typedef struct {
    MPI_Comm all, node;
    int rank, ranks;
    int node_rank, node_ranks;
    int most_node_ranks; /* on any node */
    int *node_members;   /* the ranks on this node, rising */
} Team;

/* Collective. Close the team whatever the status. */
weft_status team_open(Team *team, MPI_Comm communicator);
void team_close(Team *team);

/* A rank's number on this node, or -1 if it is elsewhere. */
int team_node_rank(const Team *team, int rank);

/* Collective. If any rank failed, all get the status and message of the lowest that did. If none
 * did but their signatures differ, all get an argument error. */
weft_status team_vote(const Team *team, weft_status status, uint64_t signature);

static inline weft_status team_agree_on(const Team *team, weft_status status, uint64_t signature) {
    const weft_status agreed = team_vote(team, status, signature);
    return agreed != WEFT_OK ? agreed : status; /* shows analysers that a failure stays one */
}

static inline weft_status team_agree(const Team *team, weft_status status) {
    return team_agree_on(team, status, 0);
}

/* Collective. Combines the ranks' numbers one by one, in place. */
void team_sum(const Team *team, int64_t *numbers, int count);
void team_most(const Team *team, int64_t *numbers, int count);
void team_unite(const Team *team, unsigned char *bits, int bytes);
void team_sum_reals(const Team *team, double *numbers, int count);

/* Collective. The sum of `number` over the ranks before this one. */
int64_t team_sum_before(const Team *team, int64_t number);

/* How many numbers go to each rank or come from it, and where they start in their list. */
typedef struct {
    int *counts, *starts;
} Shares;

/* Collective. From this rank's counts for the others, finds theirs for it and all starts. Returns
 * how many numbers will come; the starts are of no use if an int cannot hold that. */
int64_t team_count_shares(const Team *team, Shares sent, Shares received);

/* Collective. Hands each rank its share of some 64-bit numbers. */
void team_deal(const Team *team, const void *numbers, Shares sent, void *room, Shares received);

/* Collective. Rank 0's bytes reach everyone. */
void team_broadcast(const Team *team, void *data, int bytes);

/* Blocking, between two ranks, and apart from any exchange that is under way. */
void team_send(const Team *team, int rank, const void *data, int bytes);
void team_receive(const Team *team, int rank, void *data, int bytes);
