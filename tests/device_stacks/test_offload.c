/* What the random suite cannot show about block-sparse multiplies on a device: which kernel runs,
 * what travels, what waits for what, and how failures end. usage: test_offload BACKEND */
#include "device/setting.h"
#include "late_stream.h"
#include "sparse/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { A, B, C };

typedef struct {
    Model *models[3];
    weft_scalar alpha;
} Case;

static int64_t total(int64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

/* Over the shapes whose m, n and k are all `size`, or over all shapes if that is 0. */
static int64_t counted(const Setting *setting, weft_shape_counter counter, int size) {
    int64_t sum = 0;
    for (int shape = 0; shape < weft_shape_count(setting->context); shape++) {
        bool matches = true;
        for (weft_shape_counter d = WEFT_SHAPE_M; d <= WEFT_SHAPE_K; d++) {
            matches &= size == 0 || weft_shape_read(setting->context, shape, d) == size;
        }
        sum += matches ? weft_shape_read(setting->context, shape, counter) : 0;
    }
    return total(sum);
}

static int64_t counter_total(const Setting *setting, weft_counter counter) {
    return total(weft_counter_read(setting->context, counter));
}

static void set_up(const Setting *setting, const char *name, const char *overrides, bool takes_all,
                   int64_t memory) {
    expect_context("%s on %d ranks", name, setting->ranks);
    /* The general kernel is that of the random suite, which PoCL has compiled already. */
    char text[256];
    snprintf(text, sizeof text, "%s,%s", CHEAP_KERNEL, overrides);
    setenv("WEFT_STACKS", text, 1);
    EXPECT_OK(weft_context_set(setting->context, WEFT_OPTION_OFFLOAD,
                               takes_all ? WEFT_OFFLOAD_ALL : WEFT_OFFLOAD_AUTO));
    EXPECT_OK(weft_context_set(setting->context, WEFT_OPTION_DEVICE_MEMORY, memory));
}

/* Blocks of one size, but for every seventh. */
static Cut cut_of(int count, int usual, int rare) {
    Cut cut = {.count = count};
    for (int i = 0; i < count; i++) {
        cut.sizes[i] = i % 7 == 6 ? rare : usual;
        cut.starts[i + 1] = cut.starts[i] + cut.sizes[i];
    }
    return cut;
}

static Case make_case(const Setting *setting, weft_type type, Cut cut, double occupancy) {
    Case x = {.alpha = {0.7, type_is_complex(type) ? -0.4 : 0}};
    for (int matrix = A; matrix <= C; matrix++) {
        x.models[matrix] = model_create(setting->grid, setting->grid->map.shape, type, &cut, &cut,
                                        (Texture){.occupancy = matrix == C ? 0.2 : occupancy});
    }
    return x;
}

static void free_case(const Case *x) {
    for (int matrix = A; matrix <= C; matrix++) {
        model_free(x->models[matrix]);
    }
}

static weft_status multiply(const Setting *setting, const Case *x, double beta) {
    weft_counters_reset(setting->context);
    return weft_sparse_multiply(setting->context, WEFT_OP_N, WEFT_OP_N, x->alpha,
                                x->models[A]->matrix, x->models[B]->matrix, weft_real(beta),
                                x->models[C]->matrix, 0, 0);
}

/* Adds the product to C's plain copy, compares, and returns the elements that products reach. */
static int64_t check_product(const Case *x) {
    const Model *a = x->models[A];
    const Model *b = x->models[B];
    Model *c = x->models[C];
    const int depth = a->columns.starts[a->columns.count];
    int64_t reached = 0;
    EACH_BLOCK(c, row, column) {
        bool is_reached = false;
        for (int term = 0; term < a->columns.count; term++) {
            is_reached |= a->exists[row][term] && b->exists[term][column];
        }
        c->exists[row][column] |= is_reached;
        EACH_ELEMENT(c, row, column, i, j) {
            reached += is_reached;
            for (int l = 0; l < depth; l++) {
                *model_at(c, i, j) += value_of(x->alpha) * *model_at(a, i, l) * *model_at(b, l, j);
            }
        }
    }
    model_check(c, depth);
    return reached;
}

static void run_case(const Setting *setting, weft_type type, Cut cut, double occupancy) {
    const Case x = make_case(setting, type, cut, occupancy);
    EXPECT_OK(multiply(setting, &x, 1));
    check_product(&x);
    free_case(&x);
}

static void expect_all_on_device(const Setting *setting) {
    EXPECT(counted(setting, WEFT_SHAPE_PRODUCTS, 0) > 0);
    EXPECT_EQUAL(counted(setting, WEFT_SHAPE_ON_DEVICE, 0),
                 counted(setting, WEFT_SHAPE_PRODUCTS, 0));
    EXPECT_EQUAL(counter_total(setting, WEFT_COUNTER_DEVICE_FLOPS),
                 counted(setting, WEFT_SHAPE_FLOPS, 0));
    EXPECT_EQUAL(counter_total(setting, WEFT_COUNTER_FLOPS), counted(setting, WEFT_SHAPE_FLOPS, 0));
}

/* Runs a case in the verbose mode, and says whether any rank printed each of two texts. */
static void expect_launches(const Setting *setting, weft_type type, const char *first,
                            const char *second) {
    FILE *log = tmpfile();
    const int saved = dup(STDERR_FILENO);
    const Case x = make_case(setting, type, cut_of(20, 9, 2), 0.5);
    EXPECT(log && saved >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    EXPECT_OK(weft_context_set(setting->context, WEFT_OPTION_DEVICE_VERBOSE, 1));
    const weft_status status = multiply(setting, &x, 1);
    EXPECT(dup2(saved, STDERR_FILENO) >= 0);
    EXPECT_OK(status);
    EXPECT_OK(weft_context_set(setting->context, WEFT_OPTION_DEVICE_VERBOSE, 0));
    check_product(&x);
    char text[16384] = "";
    rewind(log);
    EXPECT(fread(text, 1, sizeof text - 1, log) < sizeof text - 1);
    EXPECT(total(strstr(text, first) != NULL) > 0 && total(strstr(text, second) != NULL) > 0);
    fclose(log);
    close(saved);
    free_case(&x);
}

static void check_kernels(const Setting *setting) {
    set_up(setting, "a common shape", "shapes=2,uniform_flops=0", true, 0);
    expect_launches(setting, WEFT_FLOAT64, "float64 stack 9 x 9 x 9, uniform, ", "stack mixed, ");
    expect_all_on_device(setting);
    EXPECT_EQUAL(counted(setting, WEFT_SHAPE_UNIFORM, 9), counted(setting, WEFT_SHAPE_PRODUCTS, 9));
    EXPECT(counted(setting, WEFT_SHAPE_UNIFORM, 0) < counted(setting, WEFT_SHAPE_PRODUCTS, 0));

    set_up(setting, "overrides",
           "shapes=2,uniform_flops=0,tile=5,threads=6,threads_m=2,depth=4,unroll=2", true, 0);
    expect_launches(setting, WEFT_COMPLEX128, "complex128 stack 9 x 9 x 9, uniform", " ms, ");

    set_up(setting, "tensor cores", "shapes=2,uniform_flops=0,tensor=1,share_m=3", true, 0);
    expect_launches(setting, WEFT_FLOAT64, "9 x 9 x 9, uniform, tensor", "stack mixed, ");
    expect_all_on_device(setting);

    set_up(setting, "more sizes than kinds", "", true, 0);
    Cut cut = {.count = 35};
    for (int i = 0; i < cut.count; i++) {
        cut.sizes[i] = cut.count - i;
        cut.starts[i + 1] = cut.starts[i] + cut.sizes[i];
    }
    Cut few = cut_of(2, 3, 3);
    Case x = {.alpha = {1, 0}};
    for (int matrix = A; matrix <= C; matrix++) {
        x.models[matrix] = model_create(setting->grid, setting->grid->map.shape, WEFT_FLOAT64,
                                        matrix == B ? &cut : &few, matrix == A ? &cut : &few,
                                        (Texture){.occupancy = 1});
    }
    EXPECT_OK(multiply(setting, &x, 1));
    check_product(&x);
    expect_all_on_device(setting);
    free_case(&x);
}

static int64_t existing_bytes(const Model *model) {
    int64_t bytes = 0;
    EACH_BLOCK(model, row, column) {
        bytes += (int64_t)model->exists[row][column] * model->rows.sizes[row] *
                 model->columns.sizes[column] * weft_type_size(model->type);
    }
    return bytes;
}

/* Many batches and strips, and on four ranks two steps. A product's list entries take 32 bytes. */
static void check_traffic(const Setting *setting) {
    set_up(setting, "traffic", "batch=500,strip_bytes=1", true, 0);
    const Case x = make_case(setting, WEFT_FLOAT64, cut_of(30, 12, 5), 0.5);
    const Device before = *setting->device;
    EXPECT_OK(multiply(setting, &x, 1));
    EXPECT(total(setting->device->launches - before.launches) > 8);
    EXPECT_EQUAL(total(setting->device->downloaded_bytes - before.downloaded_bytes),
                 check_product(&x) * (int64_t)sizeof(double));
    const int64_t panels = existing_bytes(x.models[A]) * setting->grid->map.shape[1] +
                           existing_bytes(x.models[B]) * setting->grid->map.shape[0];
    const int64_t lists = total(setting->device->uploaded_bytes - before.uploaded_bytes) - panels;
    EXPECT(lists > 0 && lists <= 32 * counted(setting, WEFT_SHAPE_PRODUCTS, 0));
    free_case(&x);
}

static void expect_padded_regions(const Setting *setting) {
    EXPECT(counter_total(setting, WEFT_COUNTER_EXECUTED_FLOPS) >
           counter_total(setting, WEFT_COUNTER_FLOPS));
}

static void check_regions(const Setting *setting) {
    const int64_t memories[] = {0, 1 << 20};
    for (int i = 0; i < 2; i++) {
        set_up(setting, "regions", "least_edge=32,region_block=2", true, memories[i]);
        run_case(setting, WEFT_FLOAT64, cut_of(50, 6, 3), 0.93);
        expect_all_on_device(setting);
        expect_padded_regions(setting);
    }
}

static void check_what_stays_on_the_cpu(const Setting *setting) {
    set_up(setting, "a small multiply", "", false, 0);
    const int64_t uploaded = setting->device->uploaded_bytes;
    run_case(setting, WEFT_FLOAT64, cut_of(8, 9, 2), 0.5);
    EXPECT_EQUAL(setting->device->uploaded_bytes, uploaded);
    EXPECT_EQUAL(counter_total(setting, WEFT_COUNTER_DEVICE_FLOPS), 0);

    set_up(setting, "a small stack", "shapes=2,uniform_flops=0,intensity=0,least_flops=150000",
           false, 0);
    run_case(setting, WEFT_FLOAT64, cut_of(20, 9, 1), setting->ranks == 1 ? 0.5 : 0.8);
    EXPECT(counted(setting, WEFT_SHAPE_ON_DEVICE, 9) > 0 &&
           counted(setting, WEFT_SHAPE_ON_KERNEL, 0) > 0);
    EXPECT_EQUAL(counted(setting, WEFT_SHAPE_ON_DEVICE, 0),
                 counted(setting, WEFT_SHAPE_ON_DEVICE, 9));
    EXPECT_EQUAL(counter_total(setting, WEFT_COUNTER_DEVICE_FLOPS),
                 counted(setting, WEFT_SHAPE_ON_DEVICE, 9) * 2 * 9 * 9 * 9);

    set_up(setting, "too much local memory", "mixed_tile=128,depth=128", true, 0);
    run_case(setting, WEFT_FLOAT64, cut_of(8, 9, 2), 0.5);
    EXPECT_EQUAL(counter_total(setting, WEFT_COUNTER_DEVICE_FLOPS), 0);

    set_up(setting, "a block beyond the memory", "intensity=0,least_flops=0", false, 32 << 10);
    run_case(setting, WEFT_FLOAT64, cut_of(2, 40, 2), 1);
    EXPECT_EQUAL(counter_total(setting, WEFT_COUNTER_DEVICE_FLOPS), 0);
}

/* The device adds 3 * 5 and the CPU 3 * -5, so the filter must not trust the CPU's norm. */
static void check_parts_that_cancel(const Setting *setting) {
    set_up(setting, "parts that cancel", "batch=1,decline=2", true, 0);
    const weft_blocking one = {1, (int[]){1}, (int[]){0}};
    const weft_blocking two = {2, (int[]){1, 1}, (int[]){0, 0}};
    weft_sparse *matrices[3];
    for (int matrix = A; matrix <= C; matrix++) {
        EXPECT_OK(weft_sparse_create(setting->grid, WEFT_FLOAT64, matrix == B ? &two : &one,
                                     matrix == A ? &two : &one, &matrices[matrix]));
    }
    for (int term = 0; setting->rank == 0 && term < 2; term++) {
        EXPECT_OK(weft_sparse_put(matrices[A], 0, term, (double[]){3}));
        EXPECT_OK(weft_sparse_put(matrices[B], term, 0, (double[]){term ? -5 : 5}));
    }
    EXPECT_OK(weft_sparse_multiply(setting->context, WEFT_OP_N, WEFT_OP_N, weft_real(1),
                                   matrices[A], matrices[B], weft_real(0), matrices[C], 1e-3, 0));
    EXPECT_EQUAL(counted(setting, WEFT_SHAPE_ON_DEVICE, 0), 1);
    EXPECT_EQUAL(counted(setting, WEFT_SHAPE_ON_KERNEL, 0), 1);
    EXPECT_EQUAL(weft_sparse_local_blocks(matrices[C]), 0);
    for (int matrix = A; matrix <= C; matrix++) {
        weft_sparse_free(matrices[matrix]);
    }
}

static void check_refusals(const Setting *setting) {
    static const char *const cases[][2] = {{"tiles=3", "\"tiles=3\", which names no setting"},
                                           {"depth=4,tensor=2", "from 0 to 1"},
                                           {"tile", "tile takes a whole number"},
                                           {"batch=1e3", "batch takes a whole number"},
                                           {"threads=32,threads_m=5", "a multiple of it"}};
    const Case x = make_case(setting, WEFT_FLOAT64, cut_of(2, 40, 2), 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_up(setting, cases[i][0], setting->rank + 1 == setting->ranks ? cases[i][0] : "", true,
               0);
        EXPECT_EQUAL(multiply(setting, &x, 0), WEFT_ERROR_ARGUMENT);
        EXPECT(strstr(weft_error_message(), cases[i][1]));
        model_check(x.models[C], 0);
    }
    set_up(setting, "a forced block beyond the memory", "", true, 32 << 10);
    EXPECT_EQUAL(multiply(setting, &x, 0), WEFT_ERROR_MEMORY);
    EXPECT(strstr(weft_error_message(), "too small for blocks of up to 40 x 40 x 40"));
    free_case(&x);
}

/* The memory is so small that each place in it is used again and again. */
static void check_dependencies(const Setting *setting) {
    late_stream_install(setting->device);
    for (Stream stream = 0; stream < STREAMS; stream++) {
        late_stream_choose(stream);
        set_up(setting, "a late stream", "least_edge=32,region_block=2", true, 300 << 10);
        run_case(setting, WEFT_FLOAT64, cut_of(26, 8, 3), 0.9);
        expect_all_on_device(setting);
        expect_padded_regions(setting);
    }
}

/* The first pass also breaks the calls that allocate, pin and compile. */
static void check_failures(const Setting *setting) {
    set_up(setting, "failures", "least_edge=32,region_block=2", true, 4 << 20);
    const Case x = make_case(setting, WEFT_FLOAT64, cut_of(12, 8, 3), 0.9);
    int failures = 0;
    for (int pass = 0, call = 1; pass < 2; call++) {
        expect_context("a failure of call %d", call);
        device_spy.failure = WEFT_OK;
        device_spy.failing_call = setting->rank + 1 == setting->ranks ? device_spy.calls + call : 0;
        const weft_status status = multiply(setting, &x, 0);
        const weft_status failure = (weft_status)total(device_spy.failure);
        /* Without the vendor's BLAS, stacks do the regions' work. */
        if (failure == WEFT_OK || failure == WEFT_ERROR_UNAVAILABLE) {
            EXPECT_OK(status);
        } else {
            expect_failure(status, failure, "the spy broke");
            failures++;
        }
        EXPECT_EQUAL(device_room(setting->device), 4 << 20);
        pass += failure == WEFT_OK;
        call = failure == WEFT_OK ? 0 : call;
    }
    device_spy.failing_call = 0;
    EXPECT(failures > 50);
    Model *c = x.models[C];
    const size_t extent = (size_t)c->rows.starts[c->rows.count];
    memset(c->values, 0, extent * extent * sizeof *c->values);
    check_product(&x);
    free_case(&x);
}

static void check_all(weft_backend backend) {
    static void (*const checks[])(const Setting *) = {check_failures,
                                                      check_kernels,
                                                      check_traffic,
                                                      check_regions,
                                                      check_parts_that_cancel,
                                                      check_refusals,
                                                      check_what_stays_on_the_cpu};
    Setting setting = setting_open(backend, 0);
    EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_LAYERS, 1));
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        random_seed(i);
        checks[i](&setting);
    }
    setting_close(&setting);
    setting = setting_open(backend, 0);
    check_dependencies(&setting);
    setting_close(&setting);
}

int main(int count, char **arguments) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    EXPECT(count > 1);
    const weft_backend backend = backend_named(arguments[1]);
    const bool runs = has_device(backend);
    if (runs) {
        check_all(backend);
    }
    MPI_Finalize();
    return runs ? 0 : SKIPPED;
}
