/* Messages and copies take the time that costs.h says. It runs on three hosts of two ranks. */
#include "backend/backend.h"
#include "costs.h"
#include "rank.h"
#include "support/expect.h"

#include <math.h>
#include <mpi.h>

enum { LONG_BYTES = 25 << 20 };
#define LINK_SECONDS (LONG_BYTES / LINK_BYTES_PER_SECOND)

static int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static double start_together(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static void expect_elapsed(double start, double seconds, double tolerance) {
    double elapsed = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    expect_context("%g s have passed, for %g", elapsed, seconds);
    EXPECT(fabs(elapsed / seconds - 1) < tolerance);
}

static void post(int source, int target, void *data, int bytes, MPI_Request *request) {
    *request = MPI_REQUEST_NULL;
    if (own_rank() == source) {
        MPI_Isend(data, bytes, MPI_BYTE, target, 0, MPI_COMM_WORLD, request);
    } else if (own_rank() == target) {
        MPI_Irecv(data, bytes, MPI_BYTE, source, 0, MPI_COMM_WORLD, request);
    }
}

static void check_pair(const int first[2], const int second[2], double seconds) {
    const double start = start_together();
    MPI_Request requests[2];
    post(first[0], first[1], rank_reserve(LONG_BYTES), LONG_BYTES, &requests[0]);
    post(second[0], second[1], rank_reserve(LONG_BYTES), LONG_BYTES, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    expect_elapsed(start, seconds, 0.01);
}

static void check_short_messages(int target, double post_seconds, double latency) {
    enum { COUNT = 100 };
    const double start = start_together();
    MPI_Request requests[COUNT];
    char numbers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = (char)(own_rank() == target ? -1 : i);
        post(0, target, &numbers[i], 1, &requests[i]);
    }
    expect_elapsed(start, COUNT * post_seconds, 1e-6);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT; i++) {
        EXPECT_EQUAL(numbers[i], i);
    }
    const double restart = start_together();
    post(0, target, NULL, 0, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    expect_elapsed(restart, post_seconds + latency, 1e-6);
}

/* A long message waits for its receiver, and a test sees it neither early nor late. */
static void check_late_receiver(void) {
    const double start = start_together();
    rank_spend(own_rank() == 2 ? LINK_SECONDS : 0);
    MPI_Request request = MPI_REQUEST_NULL;
    post(0, 2, rank_reserve(LONG_BYTES), LONG_BYTES, &request);
    for (int is_complete = 0; !is_complete;) {
        MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    }
    EXPECT(request == MPI_REQUEST_NULL);
    expect_elapsed(start, 2 * LINK_SECONDS, 0.01);
}

static void check_copy(int runs, double beta, int passes) {
    enum { SIDE = 1024 };
    const CopyTask task = {.type = WEFT_FLOAT64,
                           .rows = {NULL, runs, SIDE},
                           .columns = {NULL, 1, SIDE},
                           .update = {.alpha = {1, 0}, .beta = {beta, 0}}};
    const double start = start_together();
    backend_copy(NULL, &task);
    const double bytes = (double)sizeof(double) * SIDE * SIDE * passes;
    expect_elapsed(start, bytes / MEMORY_BYTES_PER_SECOND + runs * SIDE * SECONDS_PER_RUN, 1e-6);
}

int main(void) {
    check_copy(1, 0, 2);
    check_copy(512, 0, 2);
    check_copy(1, 1, 3);
    check_pair((int[]){0, 2}, (int[]){1, 4}, 2 * LINK_SECONDS); /* out of one host */
    check_pair((int[]){2, 0}, (int[]){4, 1}, 2 * LINK_SECONDS); /* into one host */
    check_pair((int[]){0, 2}, (int[]){3, 1}, LINK_SECONDS);     /* one each way */
    check_pair((int[]){0, 1}, (int[]){2, 3}, 2 * LONG_BYTES / MEMORY_BYTES_PER_SECOND);
    check_short_messages(1, SECONDS_PER_HOST_POST, HOST_LATENCY);
    check_short_messages(2, SECONDS_PER_NETWORK_POST, NETWORK_LATENCY);
    check_late_receiver();
    return 0;
}
