/* Tests and times a device back end alone. It needs no MPI, no BLAS for the host and no hwloc. */
#include "checks.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_WRONG = 1, EXIT_USAGE = 2, EXIT_NO_DEVICE = 3, USUAL_ORDER = 16384 };

typedef struct {
    const DeviceApi *api;
    long device, order;
    bool checks, times;
    bool only_kernels; /* Weft's own, on small inputs */
} CheckOptions;

static bool read_number(const char *text, long least, long *number) {
    enum { MOST = 1 << 20 };
    char *end = NULL;
    *number = text ? strtol(text, &end, 10) : -1;
    return text && end != text && *end == '\0' && *number >= least && *number <= MOST;
}

static bool read_request(char **words, CheckOptions *request) {
    *request = (CheckOptions){&cuda_api, 0, USUAL_ORDER, true, true, false};
    bool is_valid = true;
    for (; is_valid && *words; words++) {
        if (strcmp(*words, "cuda") == 0 || strcmp(*words, "opencl") == 0) {
            request->api = strcmp(*words, "cuda") == 0 ? &cuda_api : &opencl_api;
        } else if (strcmp(*words, "check") == 0 || strcmp(*words, "kernels") == 0 ||
                   strcmp(*words, "time") == 0) {
            request->times = strcmp(*words, "time") == 0;
            request->checks = !request->times;
            request->only_kernels = strcmp(*words, "kernels") == 0;
        } else if (strcmp(*words, "--device") == 0) {
            is_valid = read_number(*++words, 0, &request->device);
        } else {
            is_valid = strcmp(*words, "--order") == 0 && read_number(*++words, 1, &request->order);
        }
    }
    return is_valid;
}

/* With the lines that follow, this is all that a report of a fault or a speed needs. */
static void describe(const Device *device) {
    const DeviceFacts *facts = &device->facts;
    const char *overrides = getenv("WEFT_STACKS");
    printf("Weft %d.%d.%d; %d host threads with %s; WEFT_STACKS=%s\n", WEFT_VERSION_MAJOR,
           WEFT_VERSION_MINOR, WEFT_VERSION_PATCH, device->host->threads,
           backend_simd_name(device->host), overrides ? overrides : "");
    printf("%s device %d: %s, %.1f GiB, %d units; %s\n", device->api->name, device->number,
           facts->name, (double)facts->memory_bytes / (1 << 30), facts->units, facts->software);
}

static bool run(Device *device, const CheckOptions *request) {
    describe(device);
    bool is_right = true;
    if (request->checks) {
        const bool is_thorough = !device->facts.is_processor && !request->only_kernels;
        is_right &= request->only_kernels || products_check(device, is_thorough);
        is_right &= copies_check(device, request->only_kernels);
        is_right &= stacks_check(device, is_thorough);
    }
    if (request->times) {
        is_right &= dense_time(device, request->order);
        is_right &= stacks_time(device);
    }
    puts(is_right ? "All results are right." : "SOMETHING WENT WRONG.");
    return is_right;
}

int main(int count, char **arguments) {
    CheckOptions request;
    if (count < 1 || !read_request(arguments + 1, &request)) {
        fputs("usage: weft-device-check [cuda | opencl] [check | kernels | time] [--device N] "
              "[--order N]\n",
              stderr);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    Backend host;
    Device *device = NULL;
    if (backend_open(&host) != WEFT_OK ||
        device_open(request.api, (int)request.device, &host, &device) != WEFT_OK) {
        fprintf(stderr, "weft-device-check: no %s device: %s\n", request.api->name,
                weft_error_message());
        return EXIT_NO_DEVICE;
    }
    host.threads = omp_get_max_threads();
    const bool is_right = run(device, &request);
    device_close(device);
    return is_right ? EXIT_SUCCESS : EXIT_WRONG;
}
