/* Seeded random calls on a direct transport, against plain loops and against the host transport.
 * usage: test_transports mpi|nccl CASES */
#include "device/setting.h"

#include "backend/device/staging.h"

enum { A, B, C, OPERANDS };

/* The table of a launch's runs is all that a direct call may upload. */
enum { RUN_BYTES = 24, LARGEST_ORDER = 150 };

static const weft_counter traffic[] = {WEFT_COUNTER_BYTES_SENT, WEFT_COUNTER_BYTES_RECEIVED,
                                       WEFT_COUNTER_MESSAGES_SENT, WEFT_COUNTER_FLOPS,
                                       WEFT_COUNTER_STEPS};
enum { FIGURES = sizeof traffic / sizeof *traffic };

typedef struct {
    weft_context *context;
    bool multiplies;
    char ops[3];
    double alpha, beta;
    int64_t terms;
    Mirror mirrors[OPERANDS];
    weft_matrix *residents[OPERANDS];
} Call;

static void copy(weft_context *context, const weft_matrix *source, weft_matrix *target) {
    EXPECT_OK(weft_copy(context, 'N', weft_real(1), source, weft_real(0), target));
}

static void add_operand(Call *call, int operand, const weft_grid *grid, weft_type type,
                        weft_layout layout) {
    if (operand != C && call->ops[operand] != 'N') {
        layout = square_blocks(layout.columns, layout.rows, layout.block_rows);
    }
    layout.block_columns = one_in(4) ? random_between(1, 30) : layout.block_columns;
    call->mirrors[operand] = mirror_create(grid, type, layout);
    EXPECT_OK(weft_matrix_create_on_device(grid, type, &layout, &call->residents[operand]));
    copy(call->context, call->mirrors[operand].matrix, call->residents[operand]);
}

static Call random_call(weft_context *context, const weft_grid *grid, int number) {
    Call call = {context,
                 number % 3 > 0,
                 {"NTC"[random_below(3)], "NTC"[random_below(3)]},
                 .alpha = 2 * random_real(),
                 .beta = one_in(2) ? random_real() : 0};
    const weft_type type = (weft_type)(number % 4);
    const int64_t block = random_between(1, 20);
    const int64_t m = random_between(1, one_in(6) ? 9 : LARGEST_ORDER);
    const int64_t n = random_between(1, LARGEST_ORDER);
    const int64_t k = call.multiplies ? random_between(1, LARGEST_ORDER) : n;
    call.terms = call.multiplies ? k + 2 : 2;
    add_operand(&call, A, grid, type, square_blocks(m, k, block));
    add_operand(&call, B, grid, type, square_blocks(k, n, block));
    add_operand(&call, C, grid, type, square_blocks(m, n, block));
    return call;
}

static weft_status call_on_device(const Call *call) {
    weft_matrix *const *there = call->residents;
    const weft_scalar alpha = weft_real(call->alpha);
    const weft_scalar beta = weft_real(call->beta);
    return call->multiplies
               ? weft_multiply(call->context, call->ops[A], call->ops[B], alpha, there[A], there[B],
                               beta, there[C])
               : weft_copy(call->context, call->ops[A], alpha, there[A], beta, there[C]);
}

/* A limit that is too small is refused with the least that will do, which gives the most rounds. */
static void run(const Call *call, weft_transport transport, int64_t figures[FIGURES]) {
    weft_context *context = call->context;
    Device *device = context->backend.device;
    const int64_t limit = weft_context_get(context, WEFT_OPTION_MEMORY_LIMIT);
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_TRANSPORT, transport));
    copy(context, call->mirrors[C].matrix, call->residents[C]);
    weft_counters_reset(context);
    device->uploaded_bytes = device->downloaded_bytes = device->launches = device_spy.drains = 0;
    if (call_on_device(call) == WEFT_ERROR_MEMORY) {
        const int64_t least = strtoll(strrchr(weft_error_message(), ' '), NULL, 10);
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, least));
        EXPECT_OK(call_on_device(call));
    }
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, limit));
    for (int i = 0; i < FIGURES; i++) {
        figures[i] = weft_counter_read(context, traffic[i]);
    }
}

static void expect_nothing_through_the_host(const Call *call) {
    const Device *device = call->context->backend.device;
    EXPECT_EQUAL(device->downloaded_bytes, 0);
    EXPECT(device->uploaded_bytes <= device->launches * 2 * LARGEST_ORDER * RUN_BYTES);
    EXPECT_EQUAL(device->uploaded_bytes % RUN_BYTES, 0);
    /* Only as the call ends and gives back each of its buffers, however many rounds it has. */
    EXPECT(device_spy.drains <= 4L * STREAMS);
}

static void check_call(Call *call, weft_transport transport) {
    int64_t expected[FIGURES];
    int64_t figures[FIGURES];
    run(call, WEFT_TRANSPORT_HOST, expected);
    run(call, transport, figures);
    expect_nothing_through_the_host(call);
    for (int i = 0; i < FIGURES; i++) {
        EXPECT_EQUAL(figures[i], expected[i]);
    }
    const Mirror *mirrors = call->mirrors;
    EXPECT_OK(weft_context_set(call->context, WEFT_OPTION_MEMORY_LIMIT, 0));
    if (call->multiplies) {
        mirror_multiply(call->context, call->ops, call->alpha, &mirrors[A], &mirrors[B], call->beta,
                        &mirrors[C]);
    } else {
        mirror_copy(call->context, call->ops[A], call->alpha, &mirrors[A], call->beta, &mirrors[C]);
    }
    copy(call->context, call->residents[C], mirrors[C].matrix);
    mirror_check(&mirrors[C], call->terms);
}

static void check_case(const Setting *setting, weft_transport transport, int number) {
    random_seed((uint64_t)number * 100 + (uint64_t)setting->ranks);
    expect_context("case %d", number);
    weft_context *context = setting->context;
    int rows = 0;
    do {
        rows = (int)random_between(1, setting->ranks);
    } while (setting->ranks % rows != 0);
    weft_grid *grid = NULL;
    EXPECT_OK(weft_grid_create(context, rows, setting->ranks / rows, WEFT_ROW_MAJOR, &grid));
    /* Without shared memory each rank is a node, and panels are relayed. */
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_SHARED_MEMORY, one_in(3)));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, number % 5));
    Call call = random_call(context, grid, number);
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT,
                               one_in(4) ? 0 : 1L << random_between(16, 18)));
    check_call(&call, transport);
    for (int operand = A; operand < OPERANDS; operand++) {
        weft_matrix_free(call.residents[operand]);
        mirror_free(&call.mirrors[operand]);
    }
    weft_grid_free(grid);
}

int main(int count, char **arguments) {
    EXPECT(count == 3);
    const weft_backend backend = start_test(2, (char *[]){NULL, "cuda"});
    const weft_transport transport =
        strcmp(arguments[1], "mpi") == 0 ? WEFT_TRANSPORT_MPI : WEFT_TRANSPORT_NCCL;
    const Setting setting = setting_open(backend, 16 << 20);
    const bool runs =
        weft_context_set(setting.context, WEFT_OPTION_TRANSPORT, transport) == WEFT_OK &&
        (transport == WEFT_TRANSPORT_MPI || setting.context->devices.sharers_in_context == 1);
    for (int number = 0; runs && number < strtol(arguments[2], NULL, 10); number++) {
        check_case(&setting, transport, number);
    }
    setting_close(&setting);
    MPI_Finalize();
    return runs ? 0 : SKIPPED;
}
