/* The part of NCCL's interface that Weft calls, as it has been since release 2.7. It is written out
 * so that a build needs no NCCL. scripts/test-nccl holds it against the real header. */
#pragma once

#include <stddef.h>

struct ncclComm;
struct CUstream_st;

#ifndef NCCL_H_
typedef enum { ncclSuccess = 0 } ncclResult_t;
typedef enum { ncclInt8 = 0 } ncclDataType_t;
typedef struct {
    char internal[128];
} ncclUniqueId;
#endif

ncclResult_t ncclGetUniqueId(ncclUniqueId *identity);
ncclResult_t ncclCommInitRank(struct ncclComm **comm, int ranks, ncclUniqueId identity, int rank);
ncclResult_t ncclCommDestroy(struct ncclComm *comm);
const char *ncclGetErrorString(ncclResult_t result);
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);
ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer,
                      struct ncclComm *comm, struct CUstream_st *stream);
ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer,
                      struct ncclComm *comm, struct CUstream_st *stream);
