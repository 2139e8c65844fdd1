/* A block-sparse multiply adds no more than its limit to a rank's resident memory, as the kernel
 * counts it. Run on 4 ranks. */
#include "pattern.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI's buffers and the stack may still grow, and the kernel counts pages in batches. */
enum { SLACK = 512 << 10 };

typedef struct {
    const char *name;
    Pattern a, b;
    weft_op op_a;
    int layers;
} Case;

static int64_t status_bytes(const char *key) {
    FILE *file = fopen("/proc/self/status", "re");
    EXPECT(file);
    int64_t bytes = -1;
    for (char line[256]; fgets(line, sizeof line, file);) {
        bytes = strncmp(line, key, strlen(key)) == 0 ? strtol(line + strlen(key), NULL, 10) << 10
                                                     : bytes;
    }
    fclose(file);
    EXPECT(bytes > 0);
    return bytes;
}

/* Returns what is resident now. */
static int64_t reset_peak(void) {
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "we");
    if (!file || fputs("5", file) < 0 || fclose(file) != 0) {
        exit(SKIPPED);
    }
    return status_bytes("VmHWM:");
}

/* The first call gives C its memory, and warms MPI and BLAS. */
static int64_t growth(weft_context *context, const Case *x, weft_sparse *const matrices[3],
                      int64_t limit) {
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, limit));
    int64_t before = 0;
    for (int call = 0; call < 2; call++) {
        weft_context_trim(context);
        weft_sparse_clear(matrices[2]);
        weft_counters_reset(context);
        before = reset_peak();
        EXPECT_OK(weft_sparse_multiply(context, x->op_a, WEFT_OP_N, weft_real(1), matrices[0],
                                       matrices[1], weft_real(0), matrices[2], 1e-9, 0));
    }
    EXPECT(weft_counter_read(context, WEFT_COUNTER_WORKSPACE_BYTES) <= limit);
    return status_bytes("VmHWM:") - before;
}

static void check(weft_context *context, const weft_grid *grid, const Case *x) {
    const Pattern empty = {x->a.rows, x->b.columns, .size = x->a.size};
    weft_sparse *const matrices[3] = {pattern_create(grid, &x->a, x->op_a),
                                      pattern_create(grid, &x->b, WEFT_OP_N),
                                      pattern_create(grid, &empty, WEFT_OP_N)};
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_LAYERS, x->layers));
    for (int64_t limit = 1 << 20; limit <= 64 << 20; limit *= 8) {
        const int64_t added = growth(context, x, matrices, limit);
        expect_context("%s: %lld bytes more with a limit of %lld", x->name, (long long)added,
                       (long long)limit);
        EXPECT(added <= limit + SLACK);
        /* Left free, the call takes more than the lower limits allow. */
        EXPECT(limit < 64 << 20 || added > (8 << 20) + SLACK);
    }
    for (int i = 0; i < 3; i++) {
        weft_sparse_free(matrices[i]);
    }
}

/* As many blocks again, in shorter rows, fit the pages that the long rows have warmed. */
static void check_reuse(weft_context *context, const weft_grid *grid) {
    enum { SIZE = 24, STEP = 5, ROWS = 8 * STEP, COLUMNS = 10240, HUGE_SLACK = 4 << 20 };
    weft_sparse *c = pattern_create(grid, &(Pattern){ROWS, COLUMNS, .size = SIZE}, WEFT_OP_N);
    int64_t resident[2];
    for (int call = 0; call < 2; call++) {
        const Pattern rows = {1, ROWS, SIZE, 100, .column_step = call == 0 ? STEP : 0};
        const Pattern columns = {1, COLUMNS, SIZE, 100, .column_step = call == 0 ? 0 : STEP};
        weft_sparse *a = pattern_create(grid, &rows, WEFT_OP_N);
        weft_sparse *b = pattern_create(grid, &columns, WEFT_OP_N);
        weft_sparse_clear(c);
        EXPECT_OK(weft_sparse_multiply(context, WEFT_OP_T, WEFT_OP_N, weft_real(1), a, b,
                                       weft_real(0), c, 0, 0));
        EXPECT_EQUAL(weft_sparse_local_blocks(c), ROWS * COLUMNS / STEP / 4);
        weft_sparse_free(a);
        weft_sparse_free(b);
        weft_context_trim(context);
        resident[call] = reset_peak();
    }
    const int64_t added = resident[1] - resident[0];
    expect_context("a second pattern: %lld bytes more", (long long)added);
    EXPECT(added <= HUGE_SLACK);
    weft_sparse_free(c);
}

int main(void) {
    static const Case cases[] = {
        {"plain", {24, 1600, 16, 30, .seed = 1}, {1600, 24, 16, 30, .seed = 2}, WEFT_OP_N, 1},
        {"transposed", {24, 1600, 16, 30, .seed = 1}, {1600, 24, 16, 30, .seed = 2}, WEFT_OP_T, 1},
        {"layers", {64, 200, 16, 20, .seed = 1}, {200, 64, 16, 20, .seed = 2}, WEFT_OP_N, 4},
        {"long tables", {16, 60000, 2, 40, .seed = 1}, {60000, 4, 2, 40, .seed = 2}, WEFT_OP_N, 1},
    };
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_THREADS, 1));
    EXPECT_OK(weft_grid_create(context, 1, 4, WEFT_ROW_MAJOR, &grid));
    for (const Case *x = cases; x < cases + sizeof cases / sizeof *cases; x++) {
        check(context, grid, x);
    }
    check_reuse(context, grid);
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
