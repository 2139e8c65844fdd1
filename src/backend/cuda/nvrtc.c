/* Compiling kernels with NVRTC. A cubin, unlike PTX, also loads on a driver older than the toolkit,
 * within one major release. */
#ifdef WEFT_HAS_CUDA
#include "backend/device/api.h"
#include "base/library.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

// clang-format off
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcCompileProgram) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcGetCUBIN)           \
    X(nvrtcGetCUBINSize) X(nvrtcGetErrorString) X(nvrtcGetProgramLog) X(nvrtcGetProgramLogSize)
// clang-format on

static struct { NVRTC_FUNCTIONS(LIBRARY_POINTER) } nvrtc;

static weft_status check(const char *function, nvrtcResult code) {
    if (code == NVRTC_SUCCESS) {
        return WEFT_OK;
    }
    return FAIL(code == NVRTC_ERROR_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE,
                "%s failed with %s", function, nvrtc.nvrtcGetErrorString(code));
}

#define NVRTC(function, ...) check(#function, nvrtc.function(__VA_ARGS__))

static weft_status build(nvrtcProgram program, int architecture) {
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    const char *const options[] = {target, "--disable-warnings"};
    const nvrtcResult code = nvrtc.nvrtcCompileProgram(program, 2, options);
    if (code == NVRTC_SUCCESS) {
        return WEFT_OK;
    }
    size_t bytes = 0;
    nvrtc.nvrtcGetProgramLogSize(program, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log) {
        nvrtc.nvrtcGetProgramLog(program, log);
    }
    status_describe("a kernel does not compile for sm_%d: %s: %s", architecture,
                    nvrtc.nvrtcGetErrorString(code), log ? log : "");
    free(log);
    return WEFT_ERROR_DEVICE;
}

static weft_status extract(nvrtcProgram program, char **cubin) {
    size_t bytes = 0;
    TRY(NVRTC(nvrtcGetCUBINSize, program, &bytes));
    *cubin = malloc(bytes);
    return *cubin ? NVRTC(nvrtcGetCUBIN, program, *cubin)
                  : FAIL(WEFT_ERROR_MEMORY, "out of memory for a kernel");
}

weft_status cuda_translate(const char *source, int architecture, char **cubin) {
#define SYMBOL(function) LIBRARY_SYMBOL(nvrtc, function)
    static const LibrarySymbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL){0}};
    static Library library = {"libnvrtc.so." WEFT_CUDA_RELEASE, cuda_folder, symbols,
                              .companion =
                                  "libnvrtc-builtins.so." WEFT_CUDA_RELEASE "." WEFT_CUDA_MINOR};
    *cubin = NULL;
    TRY(library_load(&library));
    nvrtcProgram program = NULL;
    TRY(NVRTC(nvrtcCreateProgram, &program, source, "weft.cu", 0, NULL, NULL));
    weft_status status = build(program, architecture);
    status = status == WEFT_OK ? extract(program, cubin) : status;
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
#endif
