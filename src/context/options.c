/* A context's options, and the variables that give them their first values. */
#include "base/integers.h"
#include "base/status.h"
#include "comm/topology.h"
#include "context/context.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_THREADS = 1024 };

/* Each list of names is in the order of its values, and ends in NULL. */
static const char *const algorithms[] = {"auto",         "stationary-a", "stationary-b",
                                         "stationary-c", "layered",      NULL};
static const char *const backends[] = {"cpu", "cuda", "opencl", "auto", NULL};
static const char *const offloads[] = {"auto", "all", NULL};
static const char *const transports[] = {"host", "mpi", "nccl", NULL};
static const char *const switches[] = {"0", "1", NULL};

#define NAME_IN(names, value)                                                                      \
    ((size_t)(value) < sizeof(names) / sizeof *(names) ? (names)[value] : NULL)

const char *weft_algorithm_name(weft_algorithm algorithm) {
    return NAME_IN(algorithms, algorithm);
}

const char *weft_backend_name(weft_backend backend) {
    return NAME_IN(backends, backend);
}

const char *weft_offload_name(weft_offload offload) {
    return NAME_IN(offloads, offload);
}

const char *weft_transport_name(weft_transport transport) {
    return NAME_IN(transports, transport);
}

/* Batch scripts often export a variable with nothing in it, which means the same as not at all. */
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* These leave the value as it is if the variable is not set. */
static weft_status read_word(const char *name, const char *const *words, const char *choices,
                             int *value) {
    const char *text = variable(name);
    for (int index = 0; text && words[index]; index++) {
        if (strcasecmp(text, words[index]) == 0) {
            *value = index;
            return WEFT_OK;
        }
    }
    return text ? FAIL(WEFT_ERROR_ARGUMENT, "%s is \"%s\": it must be %s", name, text, choices)
                : WEFT_OK;
}

static weft_status read_bytes(const char *name, int64_t *value) {
    const char *text = variable(name);
    if (text && weft_parse_bytes(text, value) != WEFT_OK) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is \"%s\": it must be a size such as 256MiB", name,
                    text);
    }
    return WEFT_OK;
}

static weft_status read_number(const char *name, int *value) {
    const char *text = variable(name);
    char *end = NULL;
    const long number = text ? strtol(text, &end, 10) : *value;
    if (text && (*end || number < 0 || number > INT_MAX)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is \"%s\": it must be a number from 0", name, text);
    }
    *value = (int)number;
    return WEFT_OK;
}

static weft_status read_device_variables(DeviceChoice *devices) {
    int backend = WEFT_BACKEND_CPU;
    int offload = WEFT_OFFLOAD_AUTO;
    int verbose = 0;
    devices->usual_number = WEFT_DEFAULT_DEVICE;
    TRY(read_word("WEFT_BACKEND", backends, "cpu, cuda, opencl or auto", &backend));
    TRY(read_word("WEFT_OFFLOAD", offloads, "auto or all", &offload));
    TRY(read_word("WEFT_DEVICE_VERBOSE", switches, "0 or 1", &verbose));
    TRY(read_number("WEFT_DEVICE", &devices->usual_number));
    devices->backend = (weft_backend)backend;
    devices->settings.takes_all = offload == WEFT_OFFLOAD_ALL;
    devices->settings.is_verbose = verbose;
    return read_bytes("WEFT_DEVICE_MEMORY", &devices->settings.memory_limit);
}

weft_status options_start(weft_context *context) {
    const int share = topology_core_share(&context->comm);
    const char *threads = variable("OMP_NUM_THREADS");
    const long asked = threads ? strtol(threads, NULL, 10) : 0;
    context->default_threads = (int)smaller(asked > 0 ? asked : share, MOST_THREADS);
    context->backend.threads = context->default_threads;
    context->hardware = topology_hardware();
    context->hardware.threads = context->default_threads;
    context->hardware.has_wide_kernels = backend_has_wide_kernels(&context->backend);
    comm_least(&context->comm, &context->hardware.threads, sizeof(Hardware) / sizeof(int64_t));
    if (!context->hardware.has_wide_kernels) { /* all ranks' solves must round alike */
        backend_solve_portably(&context->backend);
    }

    context->cross_checks = true;

    int shared = 1;
    TRY(read_word("WEFT_SHARED_MEMORY", switches, "0 or 1", &shared));
    context->shared_memory = shared;
    int uses_3m = 0;
    TRY(read_word("WEFT_COMPLEX_PRODUCTS", (const char *[]){"4", "3", NULL}, "3 or 4", &uses_3m));
    context->uses_3m = uses_3m;
    int transport = WEFT_TRANSPORT_HOST;
    TRY(read_word("WEFT_TRANSPORT", transports, "host, mpi or nccl", &transport));
    context->link.transport = (weft_transport)transport;
    TRY(read_bytes("WEFT_MEMORY_LIMIT", &context->memory_limit));
    return read_device_variables(&context->devices);
}

static weft_status check_range(const char *name, int64_t value, int64_t most) {
    if (value < 0 || value > most) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 ": it must be from 0 to %" PRId64, name,
                    value, most);
    }
    return WEFT_OK;
}

weft_status weft_context_set(weft_context *context, weft_option option, int64_t value) {
    switch (option) {
    case WEFT_OPTION_ALGORITHM:
        TRY(check_range("the algorithm", value, WEFT_ALGORITHM_LAYERED));
        context->algorithm = (weft_algorithm)value;
        return WEFT_OK;
    case WEFT_OPTION_MEMORY_LIMIT:
        TRY(check_range("the memory limit", value, INT64_MAX));
        context->memory_limit = smaller(value, SATURATED - 1);
        return WEFT_OK;
    case WEFT_OPTION_THREADS:
        TRY(check_range("the number of threads", value, MOST_THREADS));
        context->backend.threads = value > 0 ? (int)value : context->default_threads;
        return WEFT_OK;
    case WEFT_OPTION_SHARED_MEMORY:
        TRY(check_range("the shared-memory option", value, 1));
        context->shared_memory = value;
        return WEFT_OK;
    case WEFT_OPTION_CROSS_CHECK:
        TRY(check_range("the cross-check option", value, 1));
        context->cross_checks = value;
        return WEFT_OK;
    case WEFT_OPTION_LAYERS:
        TRY(check_range("the number of layers", value, INT_MAX));
        context->layers = (int)value;
        return WEFT_OK;
    case WEFT_OPTION_DEVICE_MEMORY:
        TRY(check_range("the device memory limit", value, INT64_MAX));
        context->devices.settings.memory_limit = smaller(value, SATURATED - 1);
        return WEFT_OK;
    case WEFT_OPTION_OFFLOAD:
        TRY(check_range("the offload option", value, WEFT_OFFLOAD_ALL));
        context->devices.settings.takes_all = value == WEFT_OFFLOAD_ALL;
        return WEFT_OK;
    case WEFT_OPTION_DEVICE_VERBOSE:
        TRY(check_range("the verbose option", value, 1));
        context->devices.settings.is_verbose = value;
        return WEFT_OK;
    case WEFT_OPTION_COMPLEX_PRODUCTS:
        if (value != 3 && value != 4) {
            return FAIL(WEFT_ERROR_ARGUMENT,
                        "a complex product takes 3 or 4 real ones, not %" PRId64, value);
        }
        context->uses_3m = value == 3;
        return WEFT_OK;
    case WEFT_OPTION_TRANSPORT:
        TRY(check_range("the transport", value, WEFT_TRANSPORT_NCCL));
        TRY(link_find((weft_transport)value));
        context->link.transport = (weft_transport)value;
        return WEFT_OK;
    }
    return FAIL(WEFT_ERROR_ARGUMENT, "there is no option %d", (int)option);
}

int64_t weft_context_get(const weft_context *context, weft_option option) {
    switch (option) {
    case WEFT_OPTION_ALGORITHM:
        return context->algorithm;
    case WEFT_OPTION_MEMORY_LIMIT:
        return context->memory_limit;
    case WEFT_OPTION_THREADS:
        return context->backend.threads;
    case WEFT_OPTION_SHARED_MEMORY:
        return context->shared_memory;
    case WEFT_OPTION_CROSS_CHECK:
        return context->cross_checks;
    case WEFT_OPTION_LAYERS:
        return context->layers;
    case WEFT_OPTION_DEVICE_MEMORY:
        return context->devices.settings.memory_limit;
    case WEFT_OPTION_OFFLOAD:
        return context->devices.settings.takes_all ? WEFT_OFFLOAD_ALL : WEFT_OFFLOAD_AUTO;
    case WEFT_OPTION_DEVICE_VERBOSE:
        return context->devices.settings.is_verbose;
    case WEFT_OPTION_COMPLEX_PRODUCTS:
        return context->uses_3m ? 3 : 4;
    case WEFT_OPTION_TRANSPORT:
        return context->link.transport;
    }
    return -1;
}
