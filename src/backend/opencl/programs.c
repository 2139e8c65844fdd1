/* Compiling kernels. Programs last as long as their contexts, until the process ends: a sweep opens
 * the device anew for each case, and even a compiler's own cache takes tens of milliseconds. */
#ifdef WEFT_HAS_OPENCL
#include "backend/opencl/opencl.h"

#include <stdlib.h>
#include <string.h>

typedef struct Built {
    struct Built *next;
    cl_context context;
    cl_program program;
    char source[];
} Built;

static Built *programs;

static weft_status build(const OpenclSession *self, cl_program program, const char *name) {
    /* Without warnings, which some compilers count aloud on standard error. */
    const cl_int code = opencl.clBuildProgram(program, 1, &self->device, "-w", NULL, NULL);
    if (code != CL_BUILD_PROGRAM_FAILURE) {
        return opencl_check("clBuildProgram", code);
    }
    size_t bytes = 0;
    opencl.clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log) {
        opencl.clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    }
    status_describe("the kernel %s does not compile: %s", name, log ? log : "");
    free(log);
    return WEFT_ERROR_DEVICE;
}

static weft_status add_program(const OpenclSession *self, const char *source, const char *name) {
    cl_int code = CL_SUCCESS;
    cl_program program = opencl.clCreateProgramWithSource(self->context, 1, &source, NULL, &code);
    TRY(opencl_check("clCreateProgramWithSource", code));
    const size_t bytes = strlen(source) + 1;
    Built *built = malloc(sizeof *built + bytes);
    const weft_status status =
        built ? build(self, program, name) : FAIL(WEFT_ERROR_MEMORY, "out of memory for a kernel");
    if (status != WEFT_OK) {
        opencl.clReleaseProgram(program);
        free(built);
        return status;
    }
    *built = (Built){programs, self->context, program};
    memcpy(built->source, source, bytes);
    programs = built;
    return WEFT_OK;
}

weft_status opencl_compile(DeviceSession *session, const char *source, const char *name,
                           void **kernel) {
    const OpenclSession *self = session;
    const Built *built = programs;
    while (built && (built->context != self->context || strcmp(built->source, source) != 0)) {
        built = built->next;
    }
    if (!built) {
        TRY(add_program(self, source, name));
        built = programs;
    }
    cl_int code = CL_SUCCESS;
    *kernel = opencl.clCreateKernel(built->program, name, &code);
    return opencl_check("clCreateKernel", code);
}
#endif
