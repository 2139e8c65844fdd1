#include "dense/run/device_work.h"

#include "backend/device/probe.h"
#include "base/element.h"
#include "base/integers.h"
#include "dense/run/local.h"

#include <inttypes.h>

enum {
    /* A core does this many in the few hundred microseconds that a round trip to a device takes. */
    LEAST_FLOPS_PER_RANK = 1 << 24,
    /* A core does about this many while an element is packed and crosses the bus. */
    LEAST_FLOPS_PER_ELEMENT = 64,
};

bool device_work_takes(const weft_context *context, weft_type type, int64_t m, int64_t n,
                       int64_t k) {
    const double flops = elements[type].flops * (double)m * (double)n * (double)k;
    const double moved = (double)m * (double)n + (double)k * (double)(m + n);
    /* A call that must fail does so whatever its size, so that a wrong setting shows at once. */
    return context->devices.settings.takes_all || context->devices.refuses[type] ||
           (flops >= (double)LEAST_FLOPS_PER_RANK * context->comm.ranks &&
            flops >= LEAST_FLOPS_PER_ELEMENT * moved);
}

static weft_status release(weft_context *context, DeviceWork *work) {
    Device *device = work->device;
    if (!device) {
        return WEFT_OK;
    }
    streamer_close(&work->streamer);
    copier_close(&work->copier);
    context->devices.copier = NULL;
    device_give_back(device, work->panels);
    device_forget_pair(device, &work->input_panels[0]);
    device_forget_pair(device, &work->input_panels[1]);
    *work = (DeviceWork){0};
    const weft_status status = device_finish(device);
    link_close(&context->link);
    return status;
}

static bool is_resident(const weft_matrix *matrix) {
    return matrix && matrix->is_on_device;
}

static weft_status check_reach(const Device *device, const weft_matrix *matrix) {
    if (!matrix->buffer) {
        return WEFT_OK;
    }
    const int64_t end =
        address_of(matrix->buffer, matrix->data).offset / elements[matrix->type].bytes +
        (matrix->local[COLUMNS] - 1) * matrix->stride + matrix->local[ROWS];
    if (end > device->facts.gemm_reach) {
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "a matrix on %s device %d ends %" PRId64
                    " elements into its buffer, and the device's BLAS reaches only %" PRId64,
                    device->api->name, device->number, end, device->facts.gemm_reach);
    }
    return WEFT_OK;
}

/* Matrices on the device leave no choice, so there even the auto back end fails without GEMM. */
static weft_status find_device(weft_context *context, const DeviceNeeds *needs, bool has_residents,
                               Device **device) {
    const weft_type type = needs->output->type;
    TRY(context_device(context, type, has_residents ? ABILITY_KERNELS : ABILITY_GEMM, device));
    if (!*device || !needs->products) {
        return WEFT_OK;
    }
    TRY(check_reach(*device, needs->inputs[0]));
    TRY(check_reach(*device, needs->inputs[1]));
    TRY(check_reach(*device, needs->output));
    return device_probe(*device, ABILITY_GEMM, type);
}

static void open_copier(weft_context *context, const DeviceNeeds *needs, DeviceWork *work) {
    copier_open(&work->copier, work->device);
    context->devices.copier = &work->copier;
    /* If the output lies in the buffer of an input, it may be that only one stream can use that. */
    for (int input = 0; input < 2 && !work->device->api->shares_buffers; input++) {
        if (is_resident(needs->inputs[input]) &&
            needs->inputs[input]->buffer == needs->output->buffer) {
            work->copier.outbound = STREAM_COMPUTE;
        }
    }
}

static void take_panels(const DeviceNeeds *needs, DeviceWork *work) {
    Device *device = work->device;
    const int64_t inputs = round_up(needs->input_panel_bytes[0], device->facts.alignment) +
                           round_up(needs->input_panel_bytes[1], device->facts.alignment);
    const int64_t least =
        inputs + round_up(needs->output_panel_bytes, device->facts.alignment) + needs->buffer_bytes;
    /* A link keeps in step with one stream, and no bus makes its panels slow to put together. */
    work->overlaps = !needs->is_direct && work->copier.parts[STREAM_UPLOAD] &&
                     work->copier.outbound != STREAM_COMPUTE &&
                     least + inputs <= device_room(device) / 2;
    work->panels = least > 0 ? device_take(device, least + work->overlaps * inputs) : NULL;
    for (int input = 0; input < 2; input++) {
        void **pair = work->input_panels[input].buffers;
        const int64_t bytes = needs->input_panel_bytes[input];
        pair[0] = device_part(device, work->panels, bytes);
        pair[1] = work->overlaps ? device_part(device, work->panels, bytes) : pair[0];
    }
    work->output_panels = device_part(device, work->panels, needs->output_panel_bytes);
    work->buffers = device_part(device, work->panels, needs->buffer_bytes);
}

static weft_status take(weft_context *context, const DeviceNeeds *needs, DeviceWork *work) {
    const bool has_residents = is_resident(needs->inputs[0]) || is_resident(needs->inputs[1]) ||
                               is_resident(needs->output);
    Device *device = NULL;
    TRY(find_device(context, needs, has_residents, &device));
    if (!device) {
        return WEFT_OK;
    }
    work->device = device;
    if (has_residents) {
        open_copier(context, needs, work);
        take_panels(needs, work);
    }
    if (needs->products) {
        streamer_open(&work->streamer, device, needs->products);
    }
    return device_is_well(device) ? WEFT_OK : release(context, work);
}

weft_status device_work_begin(weft_context *context, const DeviceNeeds *needs, DeviceWork *work) {
    *work = (DeviceWork){0};
    weft_status status = comm_agree(&context->comm, take(context, needs, work));
    if (status == WEFT_OK && needs->is_direct) {
        status = link_open(&context->link, &context->comm, work->device, work->buffers);
    }
    if (status != WEFT_OK) {
        release(context, work);
    }
    return status;
}

weft_status device_work_end(weft_context *context, DeviceWork *work) {
    return comm_agree(&context->comm, release(context, work));
}

void *device_work_open_panel(DeviceWork *work, int input) {
    work->copier.inbound = work->overlaps ? STREAM_UPLOAD : STREAM_COMPUTE;
    return device_swap(work->device, &work->input_panels[input]);
}

void device_work_close_panel(DeviceWork *work) {
    device_order(work->device, STREAM_UPLOAD, STREAM_COMPUTE);
    work->copier.inbound = STREAM_COMPUTE;
}

void device_work_multiply(weft_context *context, DeviceWork *work, const GemmTask *task,
                          double products, const GemmBuffers *buffers, bool is_last) {
    if (task->m == 0 || task->n == 0 || (task->k == 0 && !is_last)) {
        return;
    }
    /* Without terms there is only the sum of the earlier steps to bring home. */
    weft_event event = meter_start(task->k > 0 ? WEFT_EVENT_GEMM : WEFT_EVENT_COPY);
    streamer_multiply(&work->streamer, task, buffers, is_last);
    if (is_last && !context->link.device) {
        device_drain(work->device);
    }
    local_count_gemm(context, task, products, &event);
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += event.flops;
}

weft_status device_work_scale(weft_context *context, const weft_matrix *matrix, weft_scalar beta) {
    DeviceWork work = {0};
    if (matrix->is_on_device) {
        TRY(device_work_begin(context, &(DeviceNeeds){.output = matrix}, &work));
    }
    local_make_diagonal_real(context, matrix);
    local_scale(context, matrix, beta);
    local_make_diagonal_real(context, matrix);
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 0);
    return matrix->is_on_device ? device_work_end(context, &work) : WEFT_OK;
}
