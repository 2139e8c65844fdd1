/* What Weft makes of a device that answers as AMD's do under ROCm. Any real device gives the other
 * answers. */
#include "backend/device/stack_tiling.h"
#include "backend/opencl/opencl.h"
#include "support/expect.h"

#include <CL/cl_ext.h>
#include <string.h>

static __typeof__(clGetDeviceInfo) *real;

static cl_int answer_as_rocm(cl_device_id device, cl_device_info what, size_t bytes, void *answer,
                             size_t *length) {
    /* The type "PCIe" comes first, and the bus, the device and the function last. */
    static const unsigned char topology[24] = {1, [21] = 0xc3, 0x1d, 2};
    static const cl_uint wavefront = 64;
    if (what == CL_DEVICE_TOPOLOGY_AMD || what == CL_DEVICE_WAVEFRONT_WIDTH_AMD) {
        const bool is_topology = what == CL_DEVICE_TOPOLOGY_AMD;
        EXPECT_EQUAL(bytes, is_topology ? sizeof topology : sizeof wavefront);
        memcpy(answer, is_topology ? (const void *)topology : &wavefront, bytes);
        return CL_SUCCESS;
    }
    return what == CL_DEVICE_PCI_BUS_INFO_KHR ? CL_INVALID_VALUE
                                              : real(device, what, bytes, answer, length);
}

int main(void) {
    if (opencl_api.count(&(int){0}) != WEFT_OK) {
        return SKIPPED;
    }
    real = opencl.clGetDeviceInfo;
    opencl.clGetDeviceInfo = answer_as_rocm;
    DeviceFacts facts;
    EXPECT_OK(opencl_api.describe(0, &facts));
    EXPECT(strcmp(facts.pci_address, "0000:c3:1d.2") == 0);
    StackSettings settings;
    EXPECT_OK(stack_settings_read(&settings, NULL));
    for (int size = 0; size <= 64; size++) {
        Tiling tiling;
        EXPECT(tiling_choose(&tiling, WEFT_FLOAT32, size, size, size, &settings, &facts));
        EXPECT_EQUAL(tiling.threads % 64, 0);
    }
    return 0;
}
