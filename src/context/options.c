#include "context/options.h"

#include "base/integers.h"
#include "base/status.h"
#include "comm/topology.h"
#include "context/context.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024 };

const char *weft_algorithm_name(weft_algorithm algorithm) {
    static const char *const names[] = {
        [WEFT_ALGORITHM_AUTO] = "auto",
        [WEFT_ALGORITHM_STATIONARY_A] = "stationary-a",
        [WEFT_ALGORITHM_STATIONARY_B] = "stationary-b",
        [WEFT_ALGORITHM_STATIONARY_C] = "stationary-c",
        [WEFT_ALGORITHM_LAYERED] = "layered",
    };
    return (size_t)algorithm < sizeof names / sizeof *names ? names[algorithm] : NULL;
}

/* Batch scripts often export a variable with nothing in it, which means the same as not at all. */
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

weft_status options_start(weft_context *context) {
    const int share = topology_core_share(&context->team);
    const char *threads = variable("OMP_NUM_THREADS");
    const long asked = threads ? strtol(threads, NULL, 10) : 0;
    context->default_threads = (int)smaller(asked > 0 ? asked : share, MOST_THREADS);
    context->backend.threads = context->default_threads;

    context->cross_checks = true;

    const char *shared = variable("WEFT_SHARED_MEMORY");
    context->shared_memory = !shared || strcmp(shared, "1") == 0;
    if (!context->shared_memory && strcmp(shared, "0") != 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "WEFT_SHARED_MEMORY is \"%s\": it must be 0 or 1", shared);
    }
    const char *limit = variable("WEFT_MEMORY_LIMIT");
    if (limit && weft_parse_bytes(limit, &context->memory_limit) != WEFT_OK) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "WEFT_MEMORY_LIMIT is \"%s\": it must be a size such as 256MiB", limit);
    }
    return WEFT_OK;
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
    }
    return -1;
}
