/* A dense call's use of the devices: whether it has any, and how it begins and ends. */
#pragma once

#include "backend/device/copier.h"
#include "backend/device/streamer.h"
#include "dense/matrix.h"

typedef struct {
    Device *device; /* NULL on a rank that works on its processor */
    Copier copier;
    Streamer streamer;
    /* Where the panels of matrices on the device are put together: the whole, and its parts. */
    void *panels, *output_panels, *buffers;
    DoubleBuffer input_panels[2];
    bool overlaps; /* there is room to put one panel together while the last is multiplied */
} DeviceWork;

typedef struct {
    const weft_matrix *inputs[2], *output; /* a missing input is NULL */
    int64_t input_panel_bytes[2], output_panel_bytes;
    const StreamerNeeds *products; /* NULL for a copy */
    bool is_direct;
    int64_t buffer_bytes; /* of a direct call */
} DeviceNeeds;

/* Whether a call's messages go from device to device. A copy gives its input twice. */
static inline bool device_work_is_direct(const weft_context *context, const weft_matrix *a,
                                         const weft_matrix *b, const weft_matrix *c) {
    return context->link.transport != WEFT_TRANSPORT_HOST && a->is_on_device && b->is_on_device &&
           c->is_on_device;
}

/* Whether a product of matrices on the host goes to the devices. It is the same on every rank. */
bool device_work_takes(const weft_context *context, weft_type type, int64_t m, int64_t n,
                       int64_t k);

/* Collective. Takes all device memory that the call needs. After a failure nothing is held. */
weft_status device_work_begin(weft_context *context, const DeviceNeeds *needs, DeviceWork *work);

/* Collective. Waits for the device, gives the memory back, and shares any failure on the way. */
weft_status device_work_end(weft_context *context, DeviceWork *work);

/* Gives the room for an input's next panel, which the copies until it is closed must fill. */
void *device_work_open_panel(DeviceWork *work, int input);
void device_work_close_panel(DeviceWork *work);

/* As streamer_multiply, and counted. After the last product of a series, C is complete. */
void device_work_multiply(weft_context *context, DeviceWork *work, const GemmTask *task,
                          double products, const GemmBuffers *buffers, bool is_last);

/* Collective if the matrix lies on the device. A whole call that is only local_scale. */
weft_status device_work_scale(weft_context *context, const weft_matrix *matrix, weft_scalar beta);
