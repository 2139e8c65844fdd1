/* Preloaded, this makes MPI take the memory of the stand-in for CUDA. Like a real GPU-aware MPI, it
 * waits for no stream. With FAKE_CUDA_MODE at UNAWARE, it says that it does not. */
#ifdef WEFT_HAS_CUDA
#include "fake_cuda.h"

#include <mpi.h>

#ifdef MPIX_GPU_SUPPORT_CUDA
int MPIX_GPU_query_support(int kind, int *answer) {
    *answer = kind == MPIX_GPU_SUPPORT_CUDA && !fake_is_set("UNAWARE");
    return MPI_SUCCESS;
}
#else
bool opal_cuda_support;

/* As Open MPI 4, which says yes even if the support is switched off. */
int MPIX_Query_cuda_support(void) {
    opal_cuda_support = !fake_is_set("UNAWARE");
    return true;
}
#endif

static void *reach(const void *data, int count, MPI_Datatype type) {
    if (!((CUdeviceptr)data & DEVICE_TAG)) {
        return (void *)data;
    }
    RULE(type == MPI_BYTE && fake_current_device() >= 0);
    return fake_memory((CUdeviceptr)data, (size_t)count);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
              MPI_Request *request) {
    return PMPI_Issend(reach(data, count, type), count, type, peer, tag, ranks, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
              MPI_Request *request) {
    return PMPI_Irecv(reach(data, count, type), count, type, peer, tag, ranks, request);
}
#endif
