#include "comm/link.h"

#include <stdio.h>

/* A call over a link downloads nothing, which leaves that stream free. */
static const Stream STREAM_MESSAGES = STREAM_DOWNLOAD;

/* Asking is no part of the standard. MPICH and those made from it have one way, Open MPI another.
 */
#ifdef MPIX_GPU_SUPPORT_CUDA
static bool mpi_takes_device_memory(void) {
    int answer = 0;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &answer);
    return answer;
}
#else
int MPIX_Query_cuda_support(void) __attribute__((weak, visibility("default")));

static bool mpi_takes_device_memory(void) {
    return MPIX_Query_cuda_support && MPIX_Query_cuda_support();
}
#endif

weft_status link_find(weft_transport transport) {
    if (transport == WEFT_TRANSPORT_MPI && !mpi_takes_device_memory()) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "the mpi transport needs a GPU-aware MPI, and this MPI "
                                            "does not say that it supports CUDA");
    }
    if (transport == WEFT_TRANSPORT_NCCL && nccl_load() != WEFT_OK) {
        char reason[STATUS_MESSAGE_BYTES];
        snprintf(reason, sizeof reason, "%s", weft_error_message());
        return FAIL(WEFT_ERROR_UNAVAILABLE, "the nccl transport needs NCCL: %s", reason);
    }
    return WEFT_OK;
}

/* Both libraries find the device by the context that is current. */
static weft_status hold_device(const Link *link, const Communicator *comm, const Device *device) {
    TRY(link_find(link->transport));
    if (!device || !device->api->hold) {
        return FAIL(
            WEFT_ERROR_UNAVAILABLE, "the %s transport needs a cuda device, and rank %d has %s",
            weft_transport_name(link->transport), comm->rank, device ? "an opencl one" : "none");
    }
    if (link->transport == WEFT_TRANSPORT_NCCL && device->sharers > 1) {
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "the nccl transport needs a GPU for each rank, and rank %d is one of %d that "
                    "share %s",
                    comm->rank, device->sharers, device->facts.name);
    }
    return device->api->hold(device->session);
}

weft_status link_open(Link *link, const Communicator *comm, Device *device, void *boxes) {
    const weft_status held = hold_device(link, comm, device);
    link->comm = comm;
    link->device = held == WEFT_OK ? device : NULL;
    link->boxes = (Workspace){.memory = boxes};
    weft_status status = comm_agree(comm, held);
    if (status == WEFT_OK && link->transport == WEFT_TRANSPORT_NCCL && !link->nccl) {
        status = nccl_connect(comm, &link->nccl);
    }
    if (status != WEFT_OK) {
        link_close(link);
    }
    return status;
}

void link_close(Link *link) {
    if (link->device) {
        link->device->api->let_go();
        link->device = NULL;
    }
}

void link_disconnect(Link *link, Device *device) {
    if (link->nccl && device->api->hold(device->session) == WEFT_OK) {
        nccl_disconnect(link->nccl);
        device->api->let_go();
    }
    link->nccl = NULL;
}

void link_add(Link *link, const Parcel *parcel) {
    if (parcel->is_sent && parcel->hop > FIRST_HOP && !link_relays_ahead(link)) {
        parcel_post(link->comm, parcel);
    } else {
        link->parcels[link->count++] = *parcel;
    }
}

/* The probe is there to let MPI move earlier rounds while the device works. */
static void start_with_mpi(const Link *link) {
    Device *device = link->device;
    device_mark(device, STREAM_COMPUTE, &device->order);
    for (bool has_passed = false;
         DEVICE_CALL(device, poll, device->order.handle, &has_passed) && !has_passed;) {
        MPI_Iprobe(MPI_ANY_SOURCE, PAIR_TAG, link->comm->all, &(int){0}, MPI_STATUS_IGNORE);
    }
    for (const Parcel *parcel = link->parcels; parcel < link->parcels + link->count; parcel++) {
        parcel_post(link->comm, parcel);
    }
}

/* A rank whose device has failed still takes part. If NCCL itself fails, the peers' streams wait
 * for ever and nothing can tell them, so the job ends as it would after an error in MPI. */
static void start_with_nccl(const Link *link, DeviceEvent *moved) {
    Device *device = link->device;
    device_order(device, STREAM_COMPUTE, STREAM_MESSAGES);
    void *stream = device->api->native_stream(device->session, STREAM_MESSAGES);
    if (nccl_queue(link->nccl, stream, link->parcels, link->count) != WEFT_OK) {
        fprintf(stderr, "weft: rank %d: %s\n", link->comm->rank, weft_error_message());
        MPI_Abort(link->comm->all, 3);
    }
    device_mark(device, STREAM_MESSAGES, moved);
}

void link_start(Link *link, DeviceEvent *moved) {
    if (link->count > 0 && link->transport == WEFT_TRANSPORT_NCCL) {
        start_with_nccl(link, moved);
    } else if (link->count > 0) {
        start_with_mpi(link);
    }
    link->count = 0;
}
