/* Fails each allocation of each call in turn, on one of 4 ranks. All ranks must give one answer,
 * the same call must then work, and nothing may be left. */
#include "allocator.h"
#include "scene.h"
#include "support/mirror.h"

#include <dirent.h>

typedef struct Call Call;
struct Call {
    const char *name;
    weft_status (*run)(Scene *scene, const Call *call);
    weft_option option;
    int value;
    const char *path;
    bool is_local;
    bool may_stop_midway; /* since it adds blocks or reads a file */
    bool writes;          /* the file, which is then read back */
};

static weft_status make_context(Scene *scene, const Call *call) {
    (void)scene, (void)call;
    weft_context *context = NULL;
    const weft_status status = weft_context_create(MPI_COMM_WORLD, &context);
    EXPECT_EQUAL(context != NULL, status == WEFT_OK);
    weft_context_free(context);
    return status;
}

static weft_status make_handles(Scene *scene, const Call *call) {
    (void)call;
    const weft_layout layout = weft_matrix_layout(scene->a);
    weft_grid *grids[2] = {NULL, NULL};
    weft_matrix *matrices[2] = {NULL, NULL};
    const weft_status statuses[] = {
        weft_grid_create(scene->context, 1, 4, WEFT_ROW_MAJOR, &grids[0]),
        weft_grid_create_mapped(scene->context, 1, 2, (int[]){3, 0}, &grids[1]),
        weft_matrix_view(scene->a, 1, 1, 9, 9, &matrices[0]),
        weft_matrix_wrap(scene->grid, WEFT_FLOAT64, &layout, weft_matrix_data(scene->a),
                         weft_matrix_stride(scene->a), &matrices[1])};
    weft_status status = WEFT_OK;
    for (int i = 0; i < 4; i++) {
        EXPECT_EQUAL(i < 2 ? grids[i] != NULL : matrices[i - 2] != NULL, statuses[i] == WEFT_OK);
        status = statuses[i] == WEFT_OK ? status : statuses[i];
    }
    for (int i = 0; i < 2; i++) {
        weft_matrix_free(matrices[i]);
        weft_grid_free(grids[i]);
    }
    return status;
}

/* Large enough to be mapped, and not taken from the heap. */
static weft_status make_dense(Scene *scene, const Call *call) {
    (void)call;
    weft_matrix *matrix = NULL;
    const weft_layout layout = square_blocks(1200, 1200, 50);
    const weft_status status = weft_matrix_create(scene->grid, WEFT_FLOAT64, &layout, &matrix);
    EXPECT_EQUAL(matrix != NULL, status == WEFT_OK);
    weft_matrix_free(matrix);
    return status;
}

static weft_status make_sparse(Scene *scene, const Call *call) {
    (void)call;
    weft_sparse *matrix = NULL;
    const weft_status status = scene_create_sparse(scene, SCENE_BLOCKS, &matrix);
    EXPECT_EQUAL(matrix != NULL, status == WEFT_OK);
    weft_sparse_free(matrix);
    return status;
}

static weft_status put_blocks(Scene *scene, const Call *call) {
    (void)call;
    weft_status status = WEFT_OK;
    for (int cell = 0; status == WEFT_OK && cell < SCENE_BLOCKS * SCENE_BLOCKS; cell++) {
        const int row = cell / SCENE_BLOCKS;
        if (weft_sparse_owner(scene->sparse_c, row, cell % SCENE_BLOCKS) == scene->rank) {
            status = weft_sparse_put(scene->sparse_c, row, cell % SCENE_BLOCKS, NULL);
        }
    }
    return status;
}

static weft_status multiply(Scene *scene, const Call *call) {
    (void)call;
    return weft_multiply(scene->context, 'N', 'T', weft_real(1), scene->a, scene->a, weft_real(0),
                         scene->c);
}

static weft_status transpose(Scene *scene, const Call *call) {
    (void)call;
    return weft_copy(scene->context, 'T', weft_real(2), scene->a, weft_real(0), scene->c);
}

static weft_status update_rank_2k(Scene *scene, const Call *call) {
    (void)call;
    return weft_update_rank_2k(scene->context, 'N', 'T', weft_real(1), scene->a, scene->a,
                               weft_real(0), scene->c);
}

static weft_status multiply_blocks(Scene *scene, double filter_eps, unsigned flags) {
    return weft_sparse_multiply(scene->context, 'N', 'T', weft_real(1), scene->sparse_a,
                                scene->sparse_a, weft_real(0), scene->sparse_c, filter_eps, flags);
}

static weft_status multiply_filtering(Scene *scene, const Call *call) {
    (void)call;
    return multiply_blocks(scene, 0.5, 0);
}

static weft_status multiply_retaining(Scene *scene, const Call *call) {
    (void)call;
    return multiply_blocks(scene, 0, WEFT_RETAIN_SPARSITY);
}

static weft_status provide_nothing(weft_sparse *c, int64_t count, const int *rows,
                                   const int *columns, void *user) {
    (void)c, (void)count, (void)rows, (void)columns, (void)user;
    return WEFT_OK;
}

static weft_status multiply_into(Scene *scene, const Call *call) {
    (void)call;
    return weft_sparse_multiply_into(scene->context, 'N', 'T', weft_real(1), scene->sparse_a,
                                     scene->sparse_a, weft_real(0), scene->sparse_c, 0.5, 0,
                                     provide_nothing, NULL);
}

static weft_status multiply_dense(Scene *scene, const Call *call) {
    (void)call;
    return weft_sparse_multiply_dense(scene->context, 'T', weft_real(2), scene->sparse_a, scene->a,
                                      weft_real(0), scene->c);
}

static weft_status bound(Scene *scene, const Call *call) {
    (void)call;
    return weft_sparse_gershgorin(scene->sparse_a, &(double){0});
}

static weft_status add(Scene *scene, const Call *call) {
    (void)call;
    return weft_sparse_add(scene->context, 'T', weft_real(2), scene->sparse_a, weft_real(0),
                           scene->sparse_c);
}

static weft_status from_dense(Scene *scene, const Call *call) {
    (void)call;
    return weft_sparse_from_dense(scene->sparse_c, scene->a);
}

static weft_status to_dense(Scene *scene, const Call *call) {
    (void)call;
    return weft_sparse_to_dense(scene->sparse_a, scene->c);
}

static weft_status save_dense(Scene *scene, const Call *call) {
    return weft_matrix_save(scene->a, call->path);
}

static weft_status save_sparse(Scene *scene, const Call *call) {
    return weft_sparse_save(scene->sparse_a, call->path);
}

static weft_status load_dense(Scene *scene, const Call *call) {
    return weft_matrix_load(scene->c, call->path);
}

static weft_status load_sparse(Scene *scene, const Call *call) {
    return weft_sparse_load(scene->sparse_c, call->path);
}

static weft_status inspect(Scene *scene, const Call *call) {
    weft_type type = WEFT_FLOAT64;
    int64_t shape[2] = {0, 0};
    const weft_status status =
        weft_file_inspect(scene->context, call->path, &type, &shape[0], &shape[1]);
    EXPECT(status != WEFT_OK || shape[0] == SCENE_ORDER);
    return status;
}

/* Files are loaded after they have been saved. */
static const Call calls[] = {
    {"context", .run = make_context},
    {"grids and views", make_handles, .is_local = true},
    {"dense matrix", .run = make_dense},
    {"sparse matrix", .run = make_sparse},
    {"put", put_blocks, .is_local = true, .may_stop_midway = true},
    {"multiply", .run = multiply},
    {"multiply by messages", multiply, WEFT_OPTION_SHARED_MEMORY, .value = 0},
    {"stationary A", multiply, WEFT_OPTION_ALGORITHM, .value = WEFT_ALGORITHM_STATIONARY_A},
    {"multiply in layers", multiply, WEFT_OPTION_LAYERS, .value = 2},
    {"transpose", .run = transpose},
    {"a list of steps", .run = update_rank_2k},
    {"a list of steps without cross-checks", update_rank_2k, WEFT_OPTION_CROSS_CHECK, .value = 0},
    {"sparse multiply", multiply_filtering, .may_stop_midway = true},
    {"sparse multiply in layers", multiply_filtering, WEFT_OPTION_LAYERS, 4,
     .may_stop_midway = true},
    {"retaining", .run = multiply_retaining},
    {"retaining in layers", multiply_retaining, WEFT_OPTION_LAYERS, .value = 2},
    {"multiply into", multiply_into, .may_stop_midway = true},
    {"multiply into, in layers", multiply_into, WEFT_OPTION_LAYERS, 2, .may_stop_midway = true},
    {"sparse times dense", .run = multiply_dense},
    {"Gershgorin's bound", .run = bound},
    {"sparse transpose", add, .may_stop_midway = true},
    {"from dense", from_dense, .may_stop_midway = true},
    {"to dense", .run = to_dense},
    {"save", save_dense, .path = "a.npy", .writes = true},
    {"save", save_dense, .path = "a.txt", .writes = true},
    {"sparse save", save_sparse, .path = "a.bin", .writes = true},
    {"sparse save", save_sparse, .path = "a.mtx.gz", .writes = true},
    {"inspect", inspect, .path = "a.txt"},
    {"load", load_dense, .path = "a.bin"},
    {"load", load_dense, .path = "a.mtx.gz", .may_stop_midway = true},
    {"sparse load", load_sparse, .path = "a.npy", .may_stop_midway = true},
    {"sparse load", load_sparse, .path = "a.txt", .may_stop_midway = true},
};

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    EXPECT(folder);
    int count = 0;
    while (readdir(folder)) {
        count++;
    }
    closedir(folder);
    return count;
}

static int64_t over_all_ranks(int64_t value, MPI_Op op) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, op, MPI_COMM_WORLD);
    return value;
}

static uint64_t digest(const Scene *scene) {
    return scene_dense_digest(scene) + scene_sparse_digest(scene);
}

typedef struct {
    bool was_reached, has_failed;
    uint64_t digest;
} Trial;

/* With `number` 0 nothing fails. A call may also make do without the memory, and succeed. */
static Trial try_call(const Call *call, int victim, int64_t number) {
    const Allocator before = allocator;
    Scene scene = scene_create();
    EXPECT_OK(weft_context_set(scene.context, call->option, call->value));
    const uint64_t untouched = digest(&scene);
    const int files = count_entries(".");
    MPI_Barrier(MPI_COMM_WORLD);
    allocator.countdown = scene.rank == victim ? number : 0;
    const weft_status status = call->run(&scene, call);
    Trial trial = {.was_reached = over_all_ranks(allocator.countdown, MPI_MAX) == 0,
                   .has_failed = over_all_ranks(status, MPI_MAX) != WEFT_OK};
    allocator.countdown = 0;
    if (!call->is_local) {
        expect_same_everywhere(status);
    }
    if (status != WEFT_OK) {
        if (status != WEFT_ERROR_MEMORY || !trial.was_reached) {
            expect_fail(__FILE__, __LINE__, "status %d: %s", (int)status, weft_error_message());
        }
        EXPECT(call->may_stop_midway || digest(&scene) == untouched);
        EXPECT_EQUAL(count_entries("."), files);
        EXPECT_OK(call->run(&scene, call));
    }
    if (call->writes) {
        EXPECT_OK(load_dense(&scene, call));
    }
    trial.digest = digest(&scene);
    scene_free(&scene);
    EXPECT_EQUAL(allocator.live_blocks, before.live_blocks);
    EXPECT_EQUAL(allocator.mapped_bytes, before.mapped_bytes);
    return trial;
}

/* The first rank has work of its own only in a file. */
static void fail_in_turn(const Call *call) {
    const uint64_t expected = try_call(call, 0, 0).digest;
    const int descriptors = count_entries("/proc/self/fd");
    int failures = 0;
    for (int victim = call->path ? 0 : 3; victim < 4; victim += 3) {
        Trial trial = {.was_reached = true};
        for (int number = 1; trial.was_reached; number++) {
            expect_context("%s %s, allocation %d on rank %d", call->name,
                           call->path ? call->path : "", number, victim);
            trial = try_call(call, victim, number);
            EXPECT(trial.digest == expected);
            failures += trial.has_failed;
        }
    }
    EXPECT(failures > 0);
    EXPECT_EQUAL(count_entries("/proc/self/fd"), descriptors);
}

int main(void) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    for (const Call *call = calls; call < calls + sizeof calls / sizeof *calls; call++) {
        fail_in_turn(call);
    }
    MPI_Finalize();
    return 0;
}
