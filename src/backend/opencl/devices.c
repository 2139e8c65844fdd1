/* Finding and opening OpenCL devices. They are numbered through all platforms, GPUs first. */
#ifdef WEFT_HAS_OPENCL
#include "backend/opencl/opencl.h"

#include "base/integers.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_DEVICES = 64,
    /* Of extensions, which older headers lack. */
    DEVICE_PCI_BUS_INFO_KHR = 0x410F,
    DEVICE_UUID_KHR = 0x106A,
    DEVICE_TOPOLOGY_AMD = 0x4037,
    DEVICE_WAVEFRONT_WIDTH_AMD = 0x4043,
    TOPOLOGY_IS_PCIE = 1,
};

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

/* A simulator claims to be of every type. */
static void add_device(cl_device_id device) {
    int number = 0;
    while (number < found.count && found.ids[number] != device) {
        number++;
    }
    if (number == found.count && number < MOST_DEVICES) {
        found.ids[found.count++] = device;
    }
}

static void add_devices(const cl_platform_id *platforms, cl_uint count, cl_device_type type) {
    for (cl_uint i = 0; i < count; i++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint devices = 0;
        if (opencl.clGetDeviceIDs(platforms[i], type, MOST_DEVICES, ids, &devices) == CL_SUCCESS) {
            for (cl_uint j = 0; j < devices && j < MOST_DEVICES; j++) {
                add_device(ids[j]);
            }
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

/* For what a device need not know. */
#define KNOWS(device, what, answer)                                                                \
    (opencl.clGetDeviceInfo(device, what, sizeof(answer), &(answer), NULL) == CL_SUCCESS)

/* ROCm has only its own query, which leaves out the domain. */
static void find_address(cl_device_id device, DeviceFacts *facts) {
    struct {
        cl_uint domain, bus, device, function;
    } pci = {0};
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } topology = {0};
    if (!KNOWS(device, DEVICE_PCI_BUS_INFO_KHR, pci)) {
        if (!KNOWS(device, DEVICE_TOPOLOGY_AMD, topology) || topology.type != TOPOLOGY_IS_PCIE) {
            return;
        }
        pci.bus = topology.bus;
        pci.device = topology.device;
        pci.function = topology.function;
    }
    snprintf(facts->pci_address, sizeof facts->pci_address, "%04x:%02x:%02x.%x",
             pci.domain & 0xffff, pci.bus & 0xff, pci.device & 0x1f, pci.function & 7);
}

static weft_status identify(cl_device_id device, DeviceFacts *facts) {
    char name[1024] = "";
    char version[1024] = "";
    char driver[1024] = "";
    TRY(ASK(device, CL_DEVICE_NAME, name));
    TRY(ASK(device, CL_DEVICE_VERSION, version));
    TRY(ASK(device, CL_DRIVER_VERSION, driver));
    snprintf(facts->name, sizeof facts->name, "%.*s", (int)sizeof facts->name - 1, name);
    snprintf(facts->software, sizeof facts->software, "%.120s, driver %.60s", version, driver);
    (void)KNOWS(device, DEVICE_UUID_KHR, facts->uuid);
    find_address(device, facts);
    return WEFT_OK;
}

weft_status opencl_describe(int number, DeviceFacts *facts) {
    cl_device_id device = found.ids[number];
    cl_ulong memory = 0;
    cl_ulong largest = 0;
    cl_ulong shared = 0;
    cl_uint units = 0;
    cl_uint alignment_bits = 0;
    size_t threads = 0;
    cl_device_type type = 0;
    TRY(ASK(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory));
    TRY(ASK(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest));
    TRY(ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, shared));
    TRY(ASK(device, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    TRY(ASK(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits));
    TRY(ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, threads));
    TRY(ASK(device, CL_DEVICE_TYPE, type));
    cl_device_fp_config doubles = 0;
    cl_uint lanes = 0;
    *facts = (DeviceFacts){
        .memory_bytes = (int64_t)memory,
        .largest_buffer = (int64_t)largest,
        .gemm_reach = INT32_MAX, /* CLBlast's kernels count in an int */
        .alignment = (int)larger(alignment_bits / 8, 128),
        .lanes = KNOWS(device, DEVICE_WAVEFRONT_WIDTH_AMD, lanes) && lanes > 0 ? (int)lanes : 32,
        .shared_bytes = (int64_t)shared,
        .units = (int)units,
        .most_threads = (int)threads,
        .has_float64 = KNOWS(device, CL_DEVICE_DOUBLE_FP_CONFIG, doubles) && doubles != 0,
        .is_processor = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU};
    return identify(device, facts);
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
