#include "comm/courier.h"

#include <assert.h>

void courier_carve(Courier *courier, Carver *carver) {
    const int ranks = courier->team->ranks;
    courier->outgoing = carve(carver, ranks, courier->slot_bytes);
    courier->incoming = carve(carver, ranks, courier->slot_bytes);
    courier->sizes_out = carve(carver, ranks, sizeof(int));
    courier->sizes_in = carve(carver, ranks, sizeof(int));
    courier->starts = carve(carver, ranks, sizeof(int));
}

void courier_start(Courier *courier) {
    for (int rank = 0; rank < courier->team->ranks; rank++) {
        courier->sizes_out[rank] = 0;
        courier->starts[rank] = rank * courier->slot_bytes;
    }
}

static void deliver_own(Courier *courier) {
    const int rank = courier->team->rank;
    courier->recipient(courier->user, courier->outgoing + courier->starts[rank],
                       courier->sizes_out[rank]);
    courier->sizes_out[rank] = 0;
}

/* Whether all ranks have finished. */
static bool run_round(Courier *courier, int has_finished) {
    const Team *team = courier->team;
    deliver_own(courier);
    if (courier->activity) {
        meter_stop(courier->meter, courier->activity);
    }
    weft_event event = meter_start(WEFT_EVENT_WAIT);
    MPI_Allreduce(MPI_IN_PLACE, &has_finished, 1, MPI_INT, MPI_MIN, team->all);
    MPI_Alltoall(courier->sizes_out, 1, MPI_INT, courier->sizes_in, 1, MPI_INT, team->all);
    MPI_Alltoallv(courier->outgoing, courier->sizes_out, courier->starts, MPI_BYTE,
                  courier->incoming, courier->sizes_in, courier->starts, MPI_BYTE, team->all);
    meter_stop(courier->meter, &event);
    if (courier->activity) {
        *courier->activity = meter_start(courier->activity->kind);
    }
    int64_t *counters = courier->meter->counters;
    for (int rank = 0; rank < team->ranks; rank++) {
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
        if (peer == courier->team->rank) {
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
