/* The trade is the nonblocking consensus of Hoefler, Siebert and Lumsdaine: a rank enters a
 * barrier once its synchronous sends are matched, and receives until the barrier is complete. */
#include "comm/loads.h"

#include <limits.h>
#include <stdlib.h>

enum { LOADS_PER_MESSAGE = 64, SENDS_AT_ONCE = 16 };
enum { RECEIVING = SENDS_AT_ONCE, BARRIER, REQUESTS };

Load *loads_append(LoadList *list, Load load) {
    if (list->is_incomplete || list->count == INT_MAX ||
        list_reserve(&list->memory, list->count + 1L, sizeof load) != WEFT_OK) {
        list->is_incomplete = true;
        return NULL;
    }
    loads_of(list)[list->count] = load;
    return &loads_of(list)[list->count++];
}

static int compare_peers(const void *a, const void *b, void *user) {
    const int rank = *(const int *)user;
    const int first = ((const Load *)a)->peer;
    const int second = ((const Load *)b)->peer;
    return (first <= rank) == (second <= rank) ? first - second : first <= rank ? 1 : -1;
}

static int compare_rounds(const void *a, const void *b, void *user) {
    const int difference = ((const Load *)a)->round - ((const Load *)b)->round;
    return difference != 0 ? difference : compare_peers(a, b, user);
}

static void sort(LoadList *list, int (*compare)(const void *, const void *, void *), int rank) {
    if (list->count > 0) {
        qsort_r(loads_of(list), (size_t)list->count, sizeof(Load), compare, &rank);
    }
}

/* Sends some of one peer's loads from `first` on, and gives how many. */
static int send_some(const Communicator *comm, const LoadList *sent, int first,
                     MPI_Request *request) {
    const Load *loads = loads_of(sent) + first;
    int count = 1;
    while (count < LOADS_PER_MESSAGE && first + count < sent->count &&
           loads[count].peer == loads->peer) {
        count++;
    }
    MPI_Issend(loads, count * (int)sizeof(Load), MPI_BYTE, loads->peer, LOADS_TAG, comm->all,
               request);
    return count;
}

static void keep(LoadList *received, const Load *loads, const MPI_Status *status) {
    int bytes = 0;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    for (const Load *load = loads; load < loads + bytes / (int)sizeof(Load); load++) {
        loads_append(received, (Load){load->round, status->MPI_SOURCE, load->blocks, load->bytes});
    }
}

static void trade(const Communicator *comm, const LoadList *sent, LoadList *received) {
    Load arrived[LOADS_PER_MESSAGE];
    MPI_Request requests[REQUESTS];
    MPI_Status status;
    for (int index = 0; index < REQUESTS; index++) {
        requests[index] = MPI_REQUEST_NULL;
    }
    for (int next = 0, completed = -1; completed != BARRIER;) {
        bool is_sending = false;
        for (MPI_Request *send = requests; send < requests + SENDS_AT_ONCE; send++) {
            if (*send == MPI_REQUEST_NULL && next < sent->count) {
                next += send_some(comm, sent, next, send);
            }
            is_sending = is_sending || *send != MPI_REQUEST_NULL;
        }
        if (!is_sending && requests[BARRIER] == MPI_REQUEST_NULL) {
            MPI_Ibarrier(comm->all, &requests[BARRIER]);
        }
        if (requests[RECEIVING] == MPI_REQUEST_NULL) {
            MPI_Irecv(arrived, sizeof arrived, MPI_BYTE, MPI_ANY_SOURCE, LOADS_TAG, comm->all,
                      &requests[RECEIVING]);
        }
        MPI_Waitany(REQUESTS, requests, &completed, &status);
        if (completed == RECEIVING) {
            keep(received, arrived, &status);
        }
    }
    int is_cancelled = 0;
    MPI_Cancel(&requests[RECEIVING]);
    MPI_Wait(&requests[RECEIVING], &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    if (!is_cancelled) {
        keep(received, arrived, &status);
    }
}

bool loads_trade(const Communicator *comm, LoadList *sent, LoadList *received) {
    sort(sent, compare_peers, comm->rank);
    int for_others = sent->count;
    while (for_others > 0 && loads_of(sent)[for_others - 1].peer == comm->rank) {
        loads_append(received, loads_of(sent)[--for_others]);
    }
    if (comm->ranks > 1) {
        trade(comm, &(LoadList){sent->memory, for_others, false}, received);
    }
    sort(sent, compare_rounds, comm->rank);
    sort(received, compare_rounds, comm->rank);
    return !sent->is_incomplete && !received->is_incomplete;
}
