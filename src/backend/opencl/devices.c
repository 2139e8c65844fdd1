/* Finding and opening OpenCL devices. They are numbered through all platforms, GPUs first. */
#ifdef WEFT_HAS_OPENCL
#include "backend/opencl/opencl.h"

#include "base/integers.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_DEVICES = 64,
    /* Of cl_khr_pci_bus_info, which older headers lack: domain, bus, device and function. */
    DEVICE_PCI_BUS_INFO = 0x410F,
};

/* CLBlast's kernels count elements in an int. */
#define LARGEST_BUFFER ((int64_t)INT32_MAX * 4)

OpenclFunctions opencl;

/* A device's context is made once and lasts, since CLBlast keeps its compiled kernels by context.
 */
static struct {
    int count;
    cl_device_id ids[MOST_DEVICES];
    cl_context contexts[MOST_DEVICES];
} found;

weft_status opencl_check(const char *function, cl_int code) {
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
        code == CL_INVALID_BUFFER_SIZE) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory in %s (error %d)", function, code);
    }
    return code == CL_SUCCESS ? WEFT_OK
                              : FAIL(WEFT_ERROR_DEVICE, "%s failed with error %d", function, code);
}

static void add_devices(const cl_platform_id *platforms, cl_uint count, cl_device_type type) {
    for (cl_uint i = 0; i < count && found.count < MOST_DEVICES; i++) {
        cl_uint devices = 0;
        if (opencl.clGetDeviceIDs(platforms[i], type, MOST_DEVICES - found.count,
                                  found.ids + found.count, &devices) == CL_SUCCESS) {
            found.count = (int)smaller(found.count + (int64_t)devices, MOST_DEVICES);
        }
    }
}

weft_status opencl_count(int *devices) {
#define SYMBOL(function) LIBRARY_SYMBOL(opencl, function)
    static const LibrarySymbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL){0}};
    static Library library = {.file = "libOpenCL.so.1", .symbols = symbols};
    TRY(library_load(&library));
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (found.count == 0 &&
        opencl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) == CL_SUCCESS) {
        count = (cl_uint)smaller(count, MOST_PLATFORMS);
        add_devices(platforms, count, CL_DEVICE_TYPE_GPU);
        add_devices(platforms, count, CL_DEVICE_TYPE_ACCELERATOR);
        add_devices(platforms, count, CL_DEVICE_TYPE_CPU);
    }
    *devices = found.count;
    return found.count > 0 ? WEFT_OK
                           : FAIL(WEFT_ERROR_UNAVAILABLE,
                                  "libOpenCL.so.1 lists %u platforms, and no device", count);
}

#define ASK(device, what, answer)                                                                  \
    OPENCL(clGetDeviceInfo, device, what, sizeof(answer), &(answer), NULL)

weft_status opencl_describe(int number, DeviceFacts *facts) {
    cl_device_id device = found.ids[number];
    char name[1024] = "";
    cl_ulong memory = 0;
    cl_ulong largest = 0;
    cl_ulong shared = 0;
    cl_uint units = 0;
    size_t threads = 0;
    cl_device_type type = 0;
    TRY(ASK(device, CL_DEVICE_NAME, name));
    TRY(ASK(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory));
    TRY(ASK(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest));
    TRY(ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, shared));
    TRY(ASK(device, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    TRY(ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, threads));
    TRY(ASK(device, CL_DEVICE_TYPE, type));
    cl_device_fp_config doubles = 0;
    opencl.clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    *facts = (DeviceFacts){.memory_bytes = (int64_t)memory,
                           .largest_buffer = smaller((int64_t)largest, LARGEST_BUFFER),
                           .shared_bytes = (int64_t)shared,
                           .units = (int)units,
                           .most_threads = (int)threads,
                           .has_float64 = doubles != 0,
                           .is_processor = (type & CL_DEVICE_TYPE_CPU) != 0};
    snprintf(facts->name, sizeof facts->name, "%.*s", (int)sizeof facts->name - 1, name);
    cl_uint pci[4];
    if (opencl.clGetDeviceInfo(device, DEVICE_PCI_BUS_INFO, sizeof pci, pci, NULL) == CL_SUCCESS) {
        snprintf(facts->pci_address, sizeof facts->pci_address, "%04x:%02x:%02x.%x",
                 pci[0] & 0xffff, pci[1] & 0xff, pci[2] & 0x1f, pci[3] & 7);
    }
    return WEFT_OK;
}

weft_status opencl_open(int number, DeviceSession **session) {
    OpenclSession *self = *session = calloc(1, sizeof *self);
    if (!self) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a device");
    }
    self->device = found.ids[number];
    TRY(ASK(self->device, CL_DEVICE_GLOBAL_MEM_SIZE, self->memory_bytes));
    cl_int code = CL_SUCCESS;
    if (!found.contexts[number]) {
        cl_platform_id platform = NULL;
        TRY(OPENCL(clGetDeviceInfo, self->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                   &platform, NULL));
        const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                    (cl_context_properties)platform, 0};
        found.contexts[number] =
            opencl.clCreateContext(properties, 1, &self->device, NULL, NULL, &code);
        TRY(opencl_check("clCreateContext", code));
    }
    self->context = found.contexts[number];
    for (Stream stream = 0; stream < STREAMS; stream++) {
        self->queues[stream] = opencl.clCreateCommandQueue(self->context, self->device, 0, &code);
        TRY(opencl_check("clCreateCommandQueue", code));
    }
    return WEFT_OK;
}

void opencl_close(DeviceSession *session) {
    OpenclSession *self = session;
    for (Stream stream = 0; stream < STREAMS && self->queues[stream]; stream++) {
        opencl.clFinish(self->queues[stream]);
        opencl.clReleaseCommandQueue(self->queues[stream]);
    }
    free(self);
}
#endif
