/* A context whose device is spied on, with a grid of all ranks. */
#pragma once

#include "context/context.h"
#include "device/device_spy.h"
#include "support/mirror.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    weft_context *context;
    weft_grid *grid;
    Device *device;
    int rank, ranks;
} Setting;

static inline weft_backend backend_named(const char *name) {
    return strcmp(name, "cuda") == 0 ? WEFT_BACKEND_CUDA : WEFT_BACKEND_OPENCL;
}

static inline bool has_device(weft_backend backend) {
    return weft_device_count(backend, &(int){0}) == WEFT_OK;
}

/* Starts MPI and gives the back end that the first argument names. Without its device the test ends
 * as skipped. */
static inline weft_backend start_test(int count, char **arguments) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    EXPECT(count > 1);
    const weft_backend backend = backend_named(arguments[1]);
    if (!has_device(backend)) {
        MPI_Finalize();
        exit(SKIPPED);
    }
    return backend;
}

static inline Setting setting_open(weft_backend backend, int64_t device_memory) {
    Setting setting = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &setting.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &setting.ranks);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &setting.context));
    EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_THREADS, 1));
    EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_OFFLOAD, WEFT_OFFLOAD_ALL));
    EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_DEVICE_MEMORY, device_memory));
    EXPECT_OK(weft_context_use(setting.context, backend, WEFT_DEFAULT_DEVICE));
    const int rows = setting.ranks % 4 == 0 ? 2 : 1;
    EXPECT_OK(weft_grid_create(setting.context, rows, setting.ranks / rows, WEFT_ROW_MAJOR,
                               &setting.grid));
    setting.device = setting.context->backend.device;
    device_spy = (DeviceSpy){0};
    device_spy_on(setting.device);
    return setting;
}

static inline void setting_close(const Setting *setting) {
    weft_grid_free(setting->grid);
    weft_context_free(setting->context);
    EXPECT_EQUAL(device_spy.alive, 0);
}

static inline void expect_failure(weft_status status, weft_status expected, const char *words) {
    EXPECT_EQUAL(status, expected);
    if (!strstr(weft_error_message(), words)) {
        expect_fail(__FILE__, __LINE__, "\"%s\" lacks \"%s\"", weft_error_message(), words);
    }
}
