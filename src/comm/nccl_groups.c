#include "comm/nccl_groups.h"

#include "backend/device/library.h"
#include "base/integers.h"
#include "comm/nccl_interface.h"

// clang-format off
#define NCCL_FUNCTIONS(X)                                                                          \
    X(ncclCommDestroy) X(ncclCommInitRank) X(ncclGetErrorString) X(ncclGetUniqueId)                \
    X(ncclGroupEnd) X(ncclGroupStart) X(ncclRecv) X(ncclSend)
// clang-format on

static struct { NCCL_FUNCTIONS(LIBRARY_POINTER) } functions;

static weft_status check(const char *function, ncclResult_t code) {
    return code == ncclSuccess ? WEFT_OK
                               : FAIL(WEFT_ERROR_DEVICE, "%s failed: %s", function,
                                      functions.ncclGetErrorString(code));
}

#define NCCL(function, ...) check(#function, functions.function(__VA_ARGS__))

weft_status nccl_load(void) {
#define SYMBOL(function) LIBRARY_SYMBOL(functions, function)
    static const LibrarySymbol symbols[] = {NCCL_FUNCTIONS(SYMBOL){0}};
    static Library library = {"libnccl.so.2", .symbols = symbols};
    return library_load(&library);
}

weft_status nccl_connect(const Communicator *comm, Nccl **nccl) {
    ncclUniqueId identity = {0};
    TRY(comm_agree(comm, comm->rank == 0 ? NCCL(ncclGetUniqueId, &identity) : WEFT_OK));
    comm_broadcast(comm, &identity, sizeof identity);
    Nccl *made = NULL;
    const weft_status status = NCCL(ncclCommInitRank, &made, comm->ranks, identity, comm->rank);
    const weft_status agreed = comm_agree(comm, status);
    if (status == WEFT_OK && agreed != WEFT_OK) {
        nccl_disconnect(made);
    }
    *nccl = agreed == WEFT_OK ? made : NULL;
    return agreed;
}

void nccl_disconnect(Nccl *nccl) {
    functions.ncclCommDestroy(nccl);
}

static weft_status add_to_group(Nccl *nccl, void *stream, const Parcel *parcel) {
    const size_t bytes = (size_t)parcel->bytes;
    return parcel->is_sent
               ? NCCL(ncclSend, parcel->data, bytes, ncclInt8, parcel->peer, nccl, stream)
               : NCCL(ncclRecv, parcel->data, bytes, ncclInt8, parcel->peer, nccl, stream);
}

weft_status nccl_queue(Nccl *nccl, void *stream, const Parcel *parcels, int count) {
    int64_t last_hop = 0;
    for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++) {
        last_hop = larger(last_hop, parcel->hop);
    }
    for (int hop = FIRST_HOP; hop <= last_hop; hop++) {
        TRY(check("ncclGroupStart", functions.ncclGroupStart()));
        for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++) {
            TRY(parcel->hop == hop ? add_to_group(nccl, stream, parcel) : WEFT_OK);
        }
        TRY(check("ncclGroupEnd", functions.ncclGroupEnd()));
    }
    return WEFT_OK;
}
