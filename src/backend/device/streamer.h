/* Dense products on the device, of matrices that may lie in the host's memory.
 *
 * A and B go up in slices along k, through a ring of slots, while earlier slices are multiplied. C
 * stays on the device for a whole series of products. The series' last slices are multiplied strip
 * by strip of C, and each finished strip comes down while the next is computed. If C does not fit,
 * every product is such a series for each tile of it. */
#pragma once

#include "backend/device/device.h"

enum { STREAMER_SLOTS = 8, STREAMER_STRIPS = 16 };

/* The largest product that will come, and which of its matrices may lie on the host. */
typedef struct {
    weft_type type;
    int64_t m, n, k;
    bool streams_a, streams_b, streams_c;
} StreamerNeeds;

typedef struct {
    int64_t rows, columns, depth; /* of a tile of C, and of a slice */
    int slots;
    int64_t a_bytes, b_bytes, c_bytes; /* a slot has one slice of A and one of B */
} StreamerPlan;

/* Pure. If even the smallest tiles exceed the room, the plan has those. */
StreamerPlan streamer_plan(const StreamerNeeds *needs, int64_t room, int alignment);

static inline int64_t streamer_bytes(const StreamerPlan *plan) {
    return plan->c_bytes + plan->slots * (plan->a_bytes + plan->b_bytes);
}

typedef struct {
    Device *device;
    StreamerPlan plan;
    void *buffer, *sum, *slots[STREAMER_SLOTS]; /* the whole, and its parts */
    int64_t slices;                             /* so far */
    DeviceEvent slot_used[STREAMER_SLOTS], strip_done[STREAMER_STRIPS];
    bool holds_sum;   /* the device has terms that the host's C lacks */
    weft_scalar beta; /* which that C is then still to be scaled by */
} Streamer;

/* Needs the vendor's BLAS open, and takes up to all of the pool's room. Closing a zeroed streamer
 * does nothing. */
void streamer_open(Streamer *streamer, Device *device, const StreamerNeeds *needs);
void streamer_close(Streamer *streamer);

/* The products of a series have the same C, and all but the first a beta of 1. Any may have k = 0,
 * and then adds and scales nothing. Inputs on the host are free again on return. After the last, a
 * C on the host is complete; one on the device is so at the end of STREAM_COMPUTE. */
void streamer_multiply(Streamer *streamer, const GemmTask *task, const GemmBuffers *buffers,
                       bool is_last);
