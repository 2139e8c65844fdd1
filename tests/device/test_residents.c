/* Matrices in device memory. usage: test_residents BACKEND */
#include "device/setting.h"

#include "backend/device/staging.h"

#include <math.h>
#include <sys/uio.h>

static void copy(const Setting *setting, const weft_matrix *source, weft_matrix *target) {
    EXPECT_OK(weft_copy(setting->context, 'N', weft_real(1), source, weft_real(0), target));
}

static weft_matrix *twin_of(const Setting *setting, const Mirror *mirror) {
    const weft_layout layout = weft_matrix_layout(mirror->matrix);
    weft_matrix *twin = NULL;
    EXPECT_OK(weft_matrix_create_on_device(setting->grid, weft_matrix_type(mirror->matrix), &layout,
                                           &twin));
    EXPECT(weft_matrix_is_on_device(twin) && !weft_matrix_data(twin));
    return twin;
}

/* The mirror's whole form is what the device must hold. */
static void expect_on_device(const Setting *setting, const weft_matrix *resident,
                             const Mirror *expected, int64_t terms) {
    copy(setting, resident, expected->matrix);
    mirror_check(expected, terms);
}

static void expect_only_messages_cross(const Setting *setting) {
    /* Each launch also sends its runs, here a few along each dimension. */
    enum { RUN_BYTES = 24 * 16 };
    const Device *device = setting->device;
    const int64_t received = weft_counter_read(setting->context, WEFT_COUNTER_BYTES_RECEIVED);
    const int64_t sent = weft_counter_read(setting->context, WEFT_COUNTER_BYTES_SENT);
    EXPECT(device->downloaded_bytes <= sent && (device->downloaded_bytes > 0) == (sent > 0));
    EXPECT(device->uploaded_bytes >= received);
    EXPECT(device->uploaded_bytes <= received + device->launches * RUN_BYTES);
}

static void start_counting(const Setting *setting) {
    weft_counters_reset(setting->context);
    setting->device->uploaded_bytes = setting->device->downloaded_bytes = 0;
    setting->device->launches = 0;
}

static void check_traffic(const Setting *setting) {
    enum { ORDER = 96 };
    weft_context *context = setting->context;
    Mirror a = mirror_create(setting->grid, WEFT_COMPLEX128, square_blocks(ORDER, ORDER, 16));
    Mirror c = mirror_create(setting->grid, WEFT_COMPLEX128, square_blocks(ORDER, ORDER, 24));
    weft_matrix *there[] = {twin_of(setting, &a), twin_of(setting, &c)};
    mirror_fill(&c, 0);
    expect_on_device(setting, there[1], &c, 0);
    copy(setting, a.matrix, there[0]);

    start_counting(setting);
    EXPECT_OK(weft_copy(context, 'C', weft_real(2), there[0], weft_real(0), there[1]));
    EXPECT(setting->device->launches > 0);
    expect_only_messages_cross(setting);
    mirror_copy(context, 'C', 2, &a, 0, &c);
    expect_on_device(setting, there[1], &c, 1);

    for (weft_algorithm algorithm = 1; weft_algorithm_name(algorithm); algorithm++) {
        expect_context("%s", weft_algorithm_name(algorithm));
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, algorithm));
        start_counting(setting);
        EXPECT_OK(weft_multiply(context, 'N', 'T', weft_real(1), there[0], there[0],
                                weft_real(0.25), there[1]));
        expect_only_messages_cross(setting);
        mirror_multiply(context, "NT", 1, &a, &a, 0.25, &c);
        expect_on_device(setting, there[1], &c, 2L * ORDER);
    }
    weft_matrix_free(there[0]);
    weft_matrix_free(there[1]);
    mirror_free(&a);
    mirror_free(&c);
}

/* What beta = 0 and alpha = 0 leave unread may be NaN. */
static void check_unread_values(const Setting *setting, weft_type type) {
    weft_context *context = setting->context;
    Mirror a = mirror_create(setting->grid, type, square_blocks(19, 19, 3));
    Mirror c = mirror_create(setting->grid, type, square_blocks(19, 19, 3));
    weft_matrix *there = twin_of(setting, &c);
    for (int variant = 0; variant < 4; variant++) {
        const double alpha = variant % 2;
        mirror_fill(&c, NAN);
        copy(setting, c.matrix, there);
        if (variant < 2) {
            EXPECT_OK(weft_copy(context, 'T', weft_real(alpha), a.matrix, weft_real(0), there));
            mirror_copy(context, 'T', alpha, &a, 0, &c);
        } else {
            EXPECT_OK(weft_multiply(context, 'N', 'N', weft_real(alpha), a.matrix, a.matrix,
                                    weft_real(0), there));
            mirror_multiply(context, "NN", alpha, &a, &a, 0, &c);
        }
        expect_on_device(setting, there, &c, 19);
    }
    weft_matrix_free(there);
    mirror_free(&a);
    mirror_free(&c);
}

static void keep(const Device *device, const void *note, const void *data) {
    (void)device;
    const struct iovec *place = note;
    memcpy(place->iov_base, data, place->iov_len);
}

/* Two matrices side by side in one buffer of the caller's, read back without the copy kernel. */
static void check_wrapping(const Setting *setting) {
    enum { ORDER = 12, STRIDE = 2 * ORDER + 1, OFFSET = 3, ELEMENTS = OFFSET + STRIDE * ORDER };
    Device *device = setting->device;
    void *buffer = NULL;
    void *native = NULL;
    EXPECT_OK(weft_context_native(setting->context, &native));
    EXPECT(native && DEVICE_CALL(device, allocate, ELEMENTS * sizeof(double), &buffer));
    Mirror a = mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(ORDER, ORDER, 2));
    const weft_layout layout = weft_matrix_layout(a.matrix);
    weft_matrix *parts[3] = {NULL};
    const int64_t offsets[] = {OFFSET, OFFSET + ORDER, OFFSET + 1};
    for (int i = 0; i < 3; i++) {
        EXPECT_OK(weft_matrix_wrap_on_device(setting->grid, WEFT_FLOAT64, &layout, buffer,
                                             offsets[i], STRIDE, &parts[i]));
    }
    int64_t offset = 0;
    EXPECT(weft_matrix_buffer(parts[1], &offset) == buffer && offset == offsets[1]);
    copy(setting, a.matrix, parts[0]);
    EXPECT_OK(weft_copy(setting->context, 'T', weft_real(1), parts[0], weft_real(0), parts[1]));
    expect_failure(weft_copy(setting->context, 'N', weft_real(1), parts[0], weft_real(0), parts[2]),
                   WEFT_ERROR_ARGUMENT, "overlaps");
    expect_failure(weft_context_use(setting->context, WEFT_BACKEND_CPU, 0), WEFT_ERROR_ARGUMENT,
                   "still has a matrix");

    double values[ELEMENTS];
    const struct iovec place = {values, sizeof values};
    staging_fetch(device, STREAM_DOWNLOAD, (DeviceAddress){buffer, 0}, sizeof values, keep, &place,
                  sizeof place);
    EXPECT_OK(device_finish(device));
    for (int64_t j = 0; j < weft_matrix_local_columns(a.matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(a.matrix); i++) {
            EXPECT(values[offset + i + j * STRIDE] ==
                   a.values[weft_matrix_global_column(a.matrix, j) +
                            weft_matrix_global_row(a.matrix, i) * ORDER]);
        }
    }
    for (int i = 0; i < 3; i++) {
        weft_matrix_free(parts[i]);
    }
    expect_failure(
        weft_matrix_wrap_on_device(setting->grid, WEFT_FLOAT64, &layout, buffer, -1, STRIDE, parts),
        WEFT_ERROR_ARGUMENT, "offset");
    device->api->release(device->session, buffer);
    mirror_free(&a);
}

/* So little workspace that there are many steps, and panels are gathered and put together while
 * products run. In the second product C is a part of the matrix that holds the inputs. */
static void check_many_steps(const Setting *setting) {
    enum { ORDER = 160, WORKSPACE = 96 << 10 };
    weft_context *context = setting->context;
    Mirror a = mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(ORDER, ORDER, 7));
    Mirror c = mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(ORDER, ORDER, 5));
    mirror_multiply(context, "NT", 1, &a, &a, 0, &c);
    const weft_layout wide = square_blocks(ORDER, 2L * ORDER, 3);
    weft_matrix *whole = NULL;
    weft_matrix *input = NULL;
    weft_matrix *outputs[2] = {twin_of(setting, &c), NULL};
    EXPECT_OK(weft_matrix_create_on_device(setting->grid, WEFT_FLOAT64, &wide, &whole));
    EXPECT_OK(weft_matrix_view(whole, 0, 0, ORDER, ORDER, &input));
    EXPECT_OK(weft_matrix_view(whole, 0, ORDER, ORDER, ORDER, &outputs[1]));
    copy(setting, a.matrix, input);
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, WORKSPACE));
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(
            weft_multiply(context, 'N', 'T', weft_real(1), input, input, weft_real(0), outputs[i]));
        EXPECT(weft_counter_read(context, WEFT_COUNTER_STEPS) > 4);
        expect_on_device(setting, outputs[i], &c, ORDER);
        weft_matrix_free(outputs[i]);
    }
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 0));
    weft_matrix_free(input);
    weft_matrix_free(whole);
    mirror_free(&a);
    mirror_free(&c);
}

/* A matrix is refused if its last element lies beyond what the device's BLAS can index. */
static void check_reach(const Setting *setting) {
    Mirror a = mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(128, 128, 8));
    weft_matrix *there = twin_of(setting, &a);
    const int64_t reach = setting->device->facts.gemm_reach;
    const int64_t end = weft_matrix_local_rows(there) +
                        (weft_matrix_local_columns(there) - 1) * weft_matrix_stride(there);
    setting->device->facts.gemm_reach = setting->rank == 0 ? end - 1 : reach;
    const weft_scalar one = weft_real(1);
    expect_failure(weft_multiply(setting->context, 'N', 'N', one, there, there, one, a.matrix),
                   WEFT_ERROR_UNAVAILABLE, "BLAS reaches only");
    setting->device->facts.gemm_reach = end;
    EXPECT_OK(weft_multiply(setting->context, 'N', 'N', one, there, there, one, a.matrix));
    mirror_check(&a, 0);
    setting->device->facts.gemm_reach = reach;
    weft_matrix_free(there);
    mirror_free(&a);
}

static void check_files_and_refusals(const Setting *setting) {
    Mirror a = mirror_create(setting->grid, WEFT_FLOAT32, square_blocks(9, 14, 2));
    weft_matrix *there = twin_of(setting, &a);
    EXPECT_OK(weft_matrix_save(a.matrix, "host.npy"));
    EXPECT_OK(weft_matrix_load(there, "host.npy"));
    EXPECT_OK(weft_matrix_save(there, "device.npy"));
    EXPECT_OK(weft_copy(setting->context, 'N', weft_real(0), there, weft_real(0), a.matrix));
    EXPECT_OK(weft_matrix_load(a.matrix, "device.npy"));
    mirror_check(&a, 0);

    weft_matrix *huge = NULL;
    const weft_layout layout = square_blocks(1 << 24, 1 << 24, 64);
    expect_failure(weft_matrix_create_on_device(setting->grid, WEFT_FLOAT32, &layout, &huge),
                   WEFT_ERROR_MEMORY, "out of memory");
    if (setting->ranks > 1) {
        Mirror c = mirror_create(setting->grid, WEFT_FLOAT32, square_blocks(9, 14, 2));
        expect_failure(weft_copy(setting->context, 'N', weft_real(1),
                                 setting->rank ? there : a.matrix, weft_real(0), c.matrix),
                       WEFT_ERROR_ARGUMENT, "different");
        mirror_free(&c);
    }
    weft_sparse *sparse = NULL;
    EXPECT_OK(weft_sparse_create(setting->grid, WEFT_FLOAT32, &(weft_blocking){1, &(int){9}, NULL},
                                 &(weft_blocking){1, &(int){14}, NULL}, &sparse));
    expect_failure(weft_sparse_from_dense(sparse, there), WEFT_ERROR_ARGUMENT, "host");
    expect_failure(weft_sparse_to_dense(sparse, there), WEFT_ERROR_ARGUMENT, "host");
    weft_sparse_free(sparse);
    weft_matrix_free(there);
    mirror_free(&a);
}

int main(int count, char **arguments) {
    const Setting setting = setting_open(start_test(count, arguments), 0);
    for (weft_type type = 0; weft_type_name(type); type++) {
        check_unread_values(&setting, type);
    }
    check_wrapping(&setting);
    check_reach(&setting);
    check_many_steps(&setting);
    check_files_and_refusals(&setting);
    check_traffic(&setting);
    setting_close(&setting);
    MPI_Finalize();
    return 0;
}
