/* Parcels through NCCL, which is loaded when it is asked for. All but nccl_load need the CUDA
 * context of the rank's device to be current. */
#pragma once

#include "comm/parcel.h"

typedef struct ncclComm Nccl;

weft_status nccl_load(void);

/* Collective. After a failure on any rank, none has a communicator. */
weft_status nccl_connect(const Communicator *comm, Nccl **nccl);
void nccl_disconnect(Nccl *nccl);

/* Adds a round's parcels to a CUDA stream, as one group for each hop. A group's messages move
 * together, so one that is relayed must have arrived in the group before. */
weft_status nccl_queue(Nccl *nccl, void *stream, const Parcel *parcels, int count);
