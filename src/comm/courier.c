#include "comm/courier.h"

#include <assert.h>

void courier_lay_out(Courier *courier, Bump *bump) {
    const int ranks = courier->comm->ranks;
    courier->outgoing = bump_take(bump, ranks, courier->slot_bytes);
    courier->incoming = bump_take(bump, ranks, courier->slot_bytes);
    courier->sizes_out = bump_take(bump, ranks, sizeof(int));
    courier->sizes_in = bump_take(bump, ranks, sizeof(int));
    courier->starts = bump_take(bump, ranks, sizeof(int));
}

void courier_start(Courier *courier) {
    for (int rank = 0; rank < courier->comm->ranks; rank++) {
        courier->sizes_out[rank] = 0;
        courier->starts[rank] = rank * courier->slot_bytes;
    }
}

static void deliver_own(Courier *courier) {
    const int rank = courier->comm->rank;
    courier->recipient(courier->user, courier->outgoing + courier->starts[rank],
                       courier->sizes_out[rank]);
    courier->sizes_out[rank] = 0;
}

/* Whether all ranks have finished. */
static bool run_round(Courier *courier, int has_finished) {
    const Communicator *comm = courier->comm;
    deliver_own(courier);
    if (courier->activity) {
        meter_stop(courier->meter, courier->activity);
    }
    weft_event event = meter_start(WEFT_EVENT_WAIT);
    MPI_Allreduce(MPI_IN_PLACE, &has_finished, 1, MPI_INT, MPI_MIN, comm->all);
    MPI_Alltoall(courier->sizes_out, 1, MPI_INT, courier->sizes_in, 1, MPI_INT, comm->all);
    MPI_Alltoallv(courier->outgoing, courier->sizes_out, courier->starts, MPI_BYTE,
                  courier->incoming, courier->sizes_in, courier->starts, MPI_BYTE, comm->all);
    meter_stop(courier->meter, &event);
    if (courier->activity) {
        *courier->activity = meter_start(courier->activity->kind);
    }
    int64_t *counters = courier->meter->counters;
    for (int rank = 0; rank < comm->ranks; rank++) {
        counters[WEFT_COUNTER_MESSAGES_SENT] += courier->sizes_out[rank] > 0;
        counters[WEFT_COUNTER_BYTES_SENT] += courier->sizes_out[rank];
        counters[WEFT_COUNTER_BYTES_RECEIVED] += courier->sizes_in[rank];
        courier->recipient(courier->user, courier->incoming + courier->starts[rank],
                           courier->sizes_in[rank]);
        courier->sizes_out[rank] = 0;
    }
    return has_finished;
}

char *courier_claim(Courier *courier, int peer, int64_t bytes) {
    assert(bytes <= courier->slot_bytes);
    if (courier->sizes_out[peer] + bytes > courier->slot_bytes) {
        if (peer == courier->comm->rank) {
            deliver_own(courier);
        } else {
            run_round(courier, false);
        }
    }
    char *record = courier->outgoing + courier->starts[peer] + courier->sizes_out[peer];
    courier->sizes_out[peer] += (int)bytes;
    return record;
}

void courier_finish(Courier *courier) {
    while (!run_round(courier, true)) {
    }
}
