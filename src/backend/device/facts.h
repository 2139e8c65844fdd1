/* What there is to know about a device, and to set, without opening it. */
#pragma once

#include "weft.h"

#include <stdbool.h>

typedef struct DeviceApi DeviceApi;

typedef struct {
    char name[128];
    char pci_address[16]; /* as in 0000:3b:00.0; empty if unknown */
    uint64_t uuid[2];   /* 0 if unknown; the slices of one GPU have one address, but each its own */
    char software[192]; /* the driver and its release, for reports */
    int64_t memory_bytes;
    int64_t largest_buffer; /* in bytes */
    int64_t gemm_reach;   /* the elements from a buffer's start that the vendor's GEMM can index */
    int alignment;        /* of a part of a buffer, in bytes */
    int lanes;            /* threads that run in lockstep: a warp, or a wavefront */
    int64_t shared_bytes; /* that a kernel may declare as SHARED */
    int units;            /* multiprocessors, or compute units */
    int most_threads;     /* in a group */
    int architecture;     /* 90 for sm_90; 0 on OpenCL */
    bool has_float64;
    bool is_processor; /* the host's own cores, behind a device's interface */
} DeviceFacts;

static inline bool facts_allow(const DeviceFacts *facts, weft_type type) {
    return facts->has_float64 || type == WEFT_FLOAT32 || type == WEFT_COMPLEX64;
}

/* What a call may need of a device. Each rests on a library of its own, and can fail alone. */
enum { ABILITY_KERNELS = 1, ABILITY_GEMM = 2, ALL_ABILITIES = 3 };

typedef struct {
    int64_t memory_limit; /* on the pool; 0 stands for most of this rank's share of the device */
    bool takes_all;       /* also work that is too small to pay for its transfer */
    bool is_verbose;
} DeviceSettings;
