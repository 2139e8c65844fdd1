#include "dense/device_work.h"

#include "base/element.h"
#include "dense/local.h"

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
           (flops >= (double)LEAST_FLOPS_PER_RANK * context->team.ranks &&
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
    *work = (DeviceWork){0};
    return device_finish(device);
}

/* With the auto back end, a device without its vendor's BLAS leaves products to the processor. */
static bool is_of_no_use(const weft_context *context, const DeviceNeeds *needs, Device *device) {
    return context->devices.backend == WEFT_BACKEND_AUTO && !needs->has_residents &&
           device->api->open_blas(device->session) == WEFT_ERROR_UNAVAILABLE;
}

static weft_status take(weft_context *context, const DeviceNeeds *needs, DeviceWork *work) {
    Device *device = NULL;
    TRY(context_device(context, needs->type, &device));
    if (!device || is_of_no_use(context, needs, device)) {
        return WEFT_OK;
    }
    work->device = device;
    if (needs->has_residents) {
        copier_open(&work->copier, device);
        context->devices.copier = &work->copier;
    }
    if (needs->panel_bytes > 0) {
        work->panels = device_take(device, needs->panel_bytes);
    }
    if (needs->products) {
        streamer_open(&work->streamer, device, needs->products);
    }
    return device_is_well(device) ? WEFT_OK : release(context, work);
}

weft_status device_work_begin(weft_context *context, const DeviceNeeds *needs, DeviceWork *work) {
    *work = (DeviceWork){0};
    const weft_status status = team_agree(&context->team, take(context, needs, work));
    if (status != WEFT_OK) {
        release(context, work);
    }
    return status;
}

weft_status device_work_end(weft_context *context, DeviceWork *work) {
    return team_agree(&context->team, release(context, work));
}

void device_work_multiply(weft_context *context, DeviceWork *work, const GemmTask *task,
                          const GemmBuffers *buffers, bool is_last) {
    if (task->m == 0 || task->n == 0 || (task->k == 0 && !is_last)) {
        return;
    }
    /* Without terms there is only the sum of the earlier steps to bring home. */
    weft_event event = meter_start(task->k > 0 ? WEFT_EVENT_GEMM : WEFT_EVENT_COPY);
    streamer_multiply(&work->streamer, task, buffers, is_last);
    if (is_last) {
        device_drain(work->device);
    }
    local_count_gemm(context, task, &event);
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += event.flops;
}

weft_status device_work_scale(weft_context *context, weft_matrix *matrix, weft_scalar beta) {
    DeviceWork work = {0};
    if (matrix->is_on_device) {
        TRY(device_work_begin(context, &(DeviceNeeds){matrix->type, .has_residents = true}, &work));
    }
    local_scale(context, matrix, beta);
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 0);
    return matrix->is_on_device ? device_work_end(context, &work) : WEFT_OK;
}
