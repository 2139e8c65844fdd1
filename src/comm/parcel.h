/* One end of a message, ready for MPI or NCCL to carry. */
#pragma once

#include "comm/communicator.h"

#include <stdbool.h>

/* A message from its origin is on its first hop, and each rank that relays it adds one. */
enum { FIRST_HOP = 1 };

typedef struct {
    void *data;
    int64_t bytes;
    int peer, hop, tag;
    bool is_sent;
    MPI_Request *request;
} Parcel;

static inline void parcel_post(const Communicator *comm, const Parcel *parcel) {
    if (parcel->is_sent) {
        MPI_Isend(parcel->data, (int)parcel->bytes, MPI_BYTE, parcel->peer, parcel->tag, comm->all,
                  parcel->request);
    } else {
        MPI_Irecv(parcel->data, (int)parcel->bytes, MPI_BYTE, parcel->peer, parcel->tag, comm->all,
                  parcel->request);
    }
}
