#include "comm/team.h"

#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>

weft_status team_open(Team *team, MPI_Comm communicator) {
    *team = (Team){0};
    MPI_Comm_dup(communicator, &team->all);
    /* After a failed transfer no rank can tell what the others have done. */
    MPI_Comm_set_errhandler(team->all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(team->all, &team->rank);
    MPI_Comm_size(team->all, &team->ranks);
    MPI_Comm_split_type(team->all, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &team->node);
    MPI_Comm_rank(team->node, &team->node_rank);
    MPI_Comm_size(team->node, &team->node_ranks);
    MPI_Allreduce(&team->node_ranks, &team->most_node_ranks, 1, MPI_INT, MPI_MAX, team->all);

    team->node_members = malloc(sizeof(int) * (size_t)team->node_ranks);
    TRY(team_agree(team, team->node_members ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory")));
    MPI_Allgather(&team->rank, 1, MPI_INT, team->node_members, 1, MPI_INT, team->node);
    return WEFT_OK;
}

void team_close(Team *team) {
    free(team->node_members);
    MPI_Comm_free(&team->node);
    MPI_Comm_free(&team->all);
}

static int compare_ranks(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int team_node_rank(const Team *team, int rank) {
    const int *found =
        bsearch(&rank, team->node_members, (size_t)team->node_ranks, sizeof rank, compare_ranks);
    return found ? (int)(found - team->node_members) : -1;
}

static weft_status share_failure(const Team *team, int failed_rank, weft_status status) {
    struct {
        weft_status status;
        char message[STATUS_MESSAGE_BYTES];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", weft_error_message());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, failed_rank, team->all);
    return FAIL(failure.status, "%s", failure.message);
}

weft_status team_vote(const Team *team, weft_status status, uint64_t signature) {
    if (team->ranks == 1) {
        return status;
    }
    /* One reduction finds the lowest failed rank and the smallest and largest signature. */
    const int64_t mark = (int64_t)(signature >> 1);
    int64_t least[3] = {status == WEFT_OK ? team->ranks : team->rank, mark, -mark};
    MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, team->all);
    if (least[0] < team->ranks) {
        return share_failure(team, (int)least[0], status);
    }
    if (least[1] != -least[2]) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "ranks passed different sizes, layouts, scalars or options to one call");
    }
    return WEFT_OK;
}

void team_broadcast(const Team *team, void *data, int bytes) {
    MPI_Bcast(data, bytes, MPI_BYTE, 0, team->all);
}

void team_sum(const Team *team, int64_t *numbers, int count) {
    MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT64_T, MPI_SUM, team->all);
}

void team_most(const Team *team, int64_t *numbers, int count) {
    MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT64_T, MPI_MAX, team->all);
}

void team_unite(const Team *team, unsigned char *bits, int bytes) {
    MPI_Allreduce(MPI_IN_PLACE, bits, bytes, MPI_BYTE, MPI_BOR, team->all);
}

void team_sum_reals(const Team *team, double *numbers, int count) {
    MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_DOUBLE, MPI_SUM, team->all);
}

int64_t team_sum_before(const Team *team, int64_t number) {
    int64_t sum = 0;
    MPI_Scan(&number, &sum, 1, MPI_INT64_T, MPI_SUM, team->all);
    return sum - number;
}

static int64_t find_starts(const Team *team, Shares shares) {
    int64_t total = 0;
    for (int rank = 0; rank < team->ranks; rank++) {
        shares.starts[rank] = (int)total;
        total += shares.counts[rank];
    }
    return total;
}

int64_t team_count_shares(const Team *team, Shares sent, Shares received) {
    MPI_Alltoall(sent.counts, 1, MPI_INT, received.counts, 1, MPI_INT, team->all);
    find_starts(team, sent);
    return find_starts(team, received);
}

void team_deal(const Team *team, const void *numbers, Shares sent, void *room, Shares received) {
    MPI_Alltoallv(numbers, sent.counts, sent.starts, MPI_INT64_T, room, received.counts,
                  received.starts, MPI_INT64_T, team->all);
}

/* The largest that every MPI has. Exchanges count theirs from 0. */
enum { PAIR_TAG = 32767 };

void team_send(const Team *team, int rank, const void *data, int bytes) {
    MPI_Send(data, bytes, MPI_BYTE, rank, PAIR_TAG, team->all);
}

void team_receive(const Team *team, int rank, void *data, int bytes) {
    MPI_Recv(data, bytes, MPI_BYTE, rank, PAIR_TAG, team->all, MPI_STATUS_IGNORE);
}
