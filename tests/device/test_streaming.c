/* What crosses the bus when the matrices lie on the host, and what a context refuses.
 * usage: test_streaming BACKEND */
#include "device/setting.h"

#include "backend/device/staging.h"

#include <math.h>

typedef struct {
    Mirror a, b, c;
} Operands;

static Operands operands_create(const Setting *setting, int64_t m, int64_t n, int64_t k) {
    return (Operands){mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(m, k, 8)),
                      mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(k, n, 8)),
                      mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(m, n, 8))};
}

static void operands_free(Operands *operands) {
    mirror_free(&operands->a);
    mirror_free(&operands->b);
    mirror_free(&operands->c);
}

static void multiply(const Setting *setting, const Operands *operands, double beta) {
    weft_counters_reset(setting->context);
    mirror_multiply(setting->context, "NN", 2, &operands->a, &operands->b, beta, &operands->c);
}

static weft_status try_multiply(const Setting *setting, const Operands *operands) {
    return weft_multiply(setting->context, 'N', 'N', weft_real(1), operands->a.matrix,
                         operands->b.matrix, weft_real(0), operands->c.matrix);
}

static int64_t counter(const Setting *setting, weft_counter which) {
    return weft_counter_read(setting->context, which);
}

/* The host waits only when all eight are in use, also if the one that is free is not the oldest. */
static void check_pinned_buffers(weft_backend backend) {
    enum { BUFFERS = 8 };
    const Setting setting = setting_open(backend, 1 << 16);
    Device *device = setting.device;
    void *buffer = device_take(device, device->facts.alignment + 1);
    const DeviceAddress target = {device_part(device, buffer, 1), 0};
    const DeviceAddress other = {device_part(device, buffer, 1), 0};
    for (int i = 0; i < BUFFERS - 1; i++) {
        staging_upload(device, STREAM_UPLOAD, "a", target, 1);
    }
    for (int i = 0; i < 2 * BUFFERS; i++) {
        staging_upload(device, STREAM_COMPUTE, "b", other, 1);
        EXPECT(DEVICE_CALL(device, drain, STREAM_COMPUTE));
    }
    EXPECT_EQUAL(device_spy.waits, 0);
    for (int i = 0; i < 2 * BUFFERS; i++) {
        staging_upload(device, STREAM_UPLOAD, "c", target, 1);
    }
    EXPECT(device_spy.allocations <= 1 + BUFFERS);
    device_give_back(device, buffer);
    EXPECT_OK(device_finish(device));
    setting_close(&setting);
}

/* k goes round the ring of slots and, on several ranks, through several steps. */
static void check_that_everything_crosses_once(weft_backend backend) {
    enum { K = 20 * 1024 };
    const Setting setting = setting_open(backend, 0);
    EXPECT_OK(
        weft_context_set(setting.context, WEFT_OPTION_ALGORITHM, WEFT_ALGORITHM_STATIONARY_C));
    Operands operands = operands_create(&setting, 16, 16, K);
    multiply(&setting, &operands, -1);
    const int64_t m = weft_matrix_local_rows(operands.c.matrix);
    const int64_t n = weft_matrix_local_columns(operands.c.matrix);
    EXPECT(setting.ranks == 1 || counter(&setting, WEFT_COUNTER_STEPS) > 1);
    EXPECT_EQUAL(setting.device->uploaded_bytes, (m + n) * K * 8);
    EXPECT_EQUAL(setting.device->downloaded_bytes, m * n * 8);
    EXPECT_EQUAL(counter(&setting, WEFT_COUNTER_DEVICE_FLOPS), 2 * m * n * K);

    /* The pool has kept its buffer, and beta = 0 reads nothing. */
    const int64_t peak = setting.device->peak_bytes;
    const void *blocks = setting.device->blocks;
    mirror_fill(&operands.c, NAN);
    multiply(&setting, &operands, 0);
    EXPECT(setting.device->blocks == blocks && setting.device->peak_bytes == peak);
    weft_context_trim(setting.context);
    EXPECT(!setting.device->blocks);
    operands_free(&operands);
    setting_close(&setting);
}

/* From no tiles, but strips, down to the smallest tiles. */
static void check_limits(weft_backend backend) {
    for (int64_t limit = 512 << 10; limit >= 16 << 10; limit /= 2) {
        expect_context("a limit of %lld", (long long)limit);
        const Setting setting = setting_open(backend, limit);
        Operands operands = operands_create(&setting, 127, 161, 97);
        multiply(&setting, &operands, 0.5);
        EXPECT(setting.device->peak_bytes > 0 && setting.device->peak_bytes <= limit);
        operands_free(&operands);
        setting_close(&setting);
    }
    const Setting setting = setting_open(backend, 1000);
    Operands operands = operands_create(&setting, 64, 64, 64);
    expect_failure(try_multiply(&setting, &operands), WEFT_ERROR_MEMORY, "1000 bytes is too small");
    mirror_check(&operands.c, 0);
    operands_free(&operands);
    setting_close(&setting);
}

static void check_what_stays_on_the_processor(weft_backend backend) {
    const Setting setting = setting_open(backend, 0);
    EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_OFFLOAD, WEFT_OFFLOAD_AUTO));
    Operands small = operands_create(&setting, 64, 64, 64);
    multiply(&setting, &small, 1);
    EXPECT(counter(&setting, WEFT_COUNTER_FLOPS) > 0);
    EXPECT_EQUAL(counter(&setting, WEFT_COUNTER_DEVICE_FLOPS), 0);
    mirror_copy(setting.context, 'T', 1, &small.a, 0, &small.c);
    EXPECT_EQUAL(device_spy.calls, 0);

    /* As the auto back end finds it on a rank whose device lacks float64. */
    EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_OFFLOAD, WEFT_OFFLOAD_ALL));
    setting.context->devices.backend = WEFT_BACKEND_AUTO;
    setting.device->facts.has_float64 = setting.rank > 0;
    multiply(&setting, &small, 1);
    EXPECT_EQUAL(counter(&setting, WEFT_COUNTER_DEVICE_FLOPS),
                 setting.rank > 0 ? counter(&setting, WEFT_COUNTER_FLOPS) : 0);
    setting.context->devices.backend = backend;
    expect_failure(try_multiply(&setting, &small), WEFT_ERROR_UNAVAILABLE, "has no float64");
    operands_free(&small);
    setting_close(&setting);
}

static void check_choices(weft_backend backend) {
    const Setting setting = setting_open(backend, 0);
    weft_context *context = setting.context;
    int count = 0;
    EXPECT_OK(weft_device_count(backend, &count));
    EXPECT_EQUAL(weft_context_device(context)->backend, backend);
    EXPECT(setting.device->sharers <= (setting.ranks + count - 1) / count ||
           backend == WEFT_BACKEND_OPENCL);
    EXPECT_OK(weft_context_use(context, backend, count - 1));
    EXPECT_EQUAL(weft_context_device(context)->number, count - 1);
    EXPECT_EQUAL(context->backend.device->sharers, weft_node(context, WEFT_NODE_RANKS));

    expect_failure(weft_context_use(context, 9, 0), WEFT_ERROR_ARGUMENT, "no back end 9");
    expect_failure(weft_context_use(context, backend, -2), WEFT_ERROR_ARGUMENT, "start at 0");
    expect_failure(weft_context_use(context, backend, setting.rank == setting.ranks - 1 ? 99 : 0),
                   WEFT_ERROR_UNAVAILABLE, "device 99: found");
    EXPECT(!weft_context_device(context) && weft_context_backend(context) == WEFT_BACKEND_CPU);
    weft_matrix *matrix = NULL;
    const weft_layout layout = square_blocks(4, 4, 2);
    expect_failure(weft_matrix_create_on_device(setting.grid, WEFT_FLOAT32, &layout, &matrix),
                   WEFT_ERROR_UNAVAILABLE, "has no device");
    Operands operands = operands_create(&setting, 20, 20, 20);
    multiply(&setting, &operands, 1);
    operands_free(&operands);
    setting_close(&setting);
}

int main(int count, char **arguments) {
    const weft_backend backend = start_test(count, arguments);
    check_pinned_buffers(backend);
    check_that_everything_crosses_once(backend);
    check_limits(backend);
    check_what_stays_on_the_processor(backend);
    check_choices(backend);
    MPI_Finalize();
    return 0;
}
