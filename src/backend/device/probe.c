#include "backend/device/probe.h"

#include "backend/device/registry.h"
#include "base/element.h"

extern const char kernel_text_probe[];

enum { PROBE_BYTES = 64 };

static void launch_trivial(Device *device, void *buffer) {
    const KernelRecipe recipe = {kernel_text_probe, "probe", WEFT_FLOAT32, NULL};
    const Launch launch = {device_kernel(device, &recipe), 1, 1, {ARGUMENT(buffer)}};
    device_launch(device, STREAM_COMPUTE, &launch);
}

static void multiply_trivial(Device *device, void *buffer, weft_type type) {
    const GemmTask task = {.type = type,
                           .op_a = WEFT_OP_N,
                           .op_b = WEFT_OP_N,
                           .m = 1,
                           .n = 1,
                           .k = 1,
                           .alpha = weft_real(1),
                           .a = buffer,
                           .b = buffer,
                           .c = address_pointer((DeviceAddress){buffer, elements[type].bytes}),
                           .a_stride = 1,
                           .b_stride = 1,
                           .c_stride = 1};
    if (device_is_well(device) && device_note(device, device->api->open_blas(device->session))) {
        device_clear(device, STREAM_COMPUTE, (DeviceAddress){buffer, 0}, PROBE_BYTES);
        (void)DEVICE_CALL(device, gemm, &task, &(GemmBuffers){buffer, buffer, buffer});
    }
}

weft_status device_probe(Device *device, unsigned abilities, weft_type type) {
    const unsigned untried = abilities & ~device->proven;
    if (!untried) {
        return WEFT_OK;
    }
    void *buffer = NULL;
    const bool has_buffer = DEVICE_CALL(device, allocate, PROBE_BYTES, &buffer);
    if (untried & ABILITY_KERNELS) {
        launch_trivial(device, buffer);
    }
    if (untried & ABILITY_GEMM) {
        multiply_trivial(device, buffer, type);
    }
    const weft_status status = device_finish(device);
    if (has_buffer) {
        device->api->release(device->session, buffer);
    }
    device->proven |= status == WEFT_OK ? untried : 0;
    return status;
}
