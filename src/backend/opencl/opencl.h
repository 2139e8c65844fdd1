/* What the files of the OpenCL layer share. It needs OpenCL 1.2. */
#pragma once

#include "backend/device/api.h"
#include "base/library.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext)                 \
    X(clCreateKernel) X(clCreateProgramWithSource) X(clCreateSubBuffer)                            \
    X(clEnqueueBarrierWithWaitList) X(clEnqueueFillBuffer) X(clEnqueueMapBuffer)                   \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer)                \
    X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) X(clFinish) X(clFlush) X(clGetDeviceIDs)    \
    X(clGetDeviceInfo) X(clGetEventInfo) X(clGetPlatformIDs) X(clGetProgramBuildInfo)              \
    X(clReleaseCommandQueue) X(clReleaseEvent) X(clReleaseKernel) X(clReleaseMemObject)            \
    X(clReleaseProgram) X(clSetKernelArg) X(clWaitForEvents)
// clang-format on

typedef struct {
    OPENCL_FUNCTIONS(LIBRARY_POINTER)
} OpenclFunctions;

extern OpenclFunctions opencl;

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queues[STREAMS];
    int64_t memory_bytes;
} OpenclSession;

/* Turns the code that a function of OpenCL or CLBlast gave into a status. */
weft_status opencl_check(const char *function, cl_int code);

#define OPENCL(function, ...) opencl_check(#function, opencl.function(__VA_ARGS__))

weft_status opencl_count(int *devices);
weft_status opencl_describe(int number, DeviceFacts *facts);
weft_status opencl_open(int number, DeviceSession **session);
void opencl_close(DeviceSession *session);

weft_status opencl_compile(DeviceSession *session, const char *source, const char *name,
                           void **kernel);

weft_status opencl_open_blas(DeviceSession *session);
weft_status opencl_gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers);
