/* One of 4 ranks passes other sizes or settings than the rest. All must get one argument error,
 * with C untouched, and the context must go on working. */
#include "scene.h"
#include "support/mirror.h"

#include <string.h>

typedef struct {
    Scene scene;
    bool is_odd;
    uint64_t digests[2];
} Test;

static void expect_refusal(const Test *test, const char *name, weft_status status) {
    expect_context("%s: %s", name, weft_error_message());
    expect_same_everywhere(status);
    EXPECT_EQUAL(status, WEFT_ERROR_ARGUMENT);
    EXPECT(strstr(weft_error_message(), "differ"));
    EXPECT(scene_dense_digest(&test->scene) == test->digests[0]);
    EXPECT(scene_sparse_digest(&test->scene) == test->digests[1]);
}

static void creation_is_refused(const Test *test) {
    weft_matrix *dense = NULL;
    weft_sparse *sparse = NULL;
    const weft_layout layouts[] = {square_blocks(20 + test->is_odd, 20, 4),
                                   square_blocks(20, 20, 4 + test->is_odd)};
    for (int i = 0; i < 2; i++) {
        expect_refusal(test, "create",
                       weft_matrix_create(test->scene.grid, WEFT_FLOAT64, &layouts[i], &dense));
    }
    expect_refusal(test, "sparse create",
                   scene_create_sparse(&test->scene, 4 + test->is_odd, &sparse));
    EXPECT(!dense && !sparse);
}

/* On each rank alone, the views fit together. */
static void dense_calls_are_refused(const Test *test, int64_t order) {
    const Scene *scene = &test->scene;
    const weft_scalar one = weft_real(1);
    weft_matrix *a = NULL;
    weft_matrix *c = NULL;
    EXPECT_OK(weft_matrix_view(scene->a, 0, 0, order, order, &a));
    EXPECT_OK(weft_matrix_view(scene->c, 0, 0, order, order, &c));
    expect_refusal(test, "multiply", weft_multiply(scene->context, 'N', 'N', one, a, a, one, c));
    expect_refusal(test, "copy", weft_copy(scene->context, 'T', one, a, one, c));
    expect_refusal(test, "save", weft_matrix_save(a, "never.npy"));
    expect_refusal(test, "to dense", weft_sparse_to_dense(scene->sparse_a, c));
    expect_refusal(test, "from dense", weft_sparse_from_dense(scene->sparse_c, a));
    weft_matrix_free(a);
    weft_matrix_free(c);
}

static weft_status square(const Scene *scene, const weft_sparse *a, weft_sparse *c,
                          double filter_eps, unsigned flags) {
    return weft_sparse_multiply(scene->context, 'N', 'N', weft_real(1), a, a, weft_real(0), c,
                                filter_eps, flags);
}

static void sparse_calls_are_refused(const Test *test) {
    const Scene *scene = &test->scene;
    weft_sparse *smaller[2];
    EXPECT_OK(scene_create_sparse(scene, 3, &smaller[0]));
    EXPECT_OK(scene_create_sparse(scene, 3, &smaller[1]));
    const weft_sparse *a = test->is_odd ? smaller[0] : scene->sparse_a;
    weft_sparse *c = test->is_odd ? smaller[1] : scene->sparse_c;
    expect_refusal(test, "sparse multiply", square(scene, a, c, 0, 0));
    expect_refusal(test, "add",
                   weft_sparse_add(scene->context, 'N', weft_real(1), a, weft_real(0), c));
    expect_refusal(test, "dot", weft_sparse_dot(a, c, &(weft_scalar){0, 0}));
    expect_refusal(test, "bound", weft_sparse_gershgorin(a, &(double){0}));
    expect_refusal(test, "diagonal", weft_sparse_add_to_diagonal(c, weft_real(1)));
    expect_refusal(test, "sparse times dense",
                   weft_sparse_multiply_dense(scene->context, test->is_odd ? 'T' : 'N',
                                              weft_real(1), scene->sparse_a, scene->a, weft_real(0),
                                              scene->c));
    expect_refusal(test, "sparse save", weft_sparse_save(a, "never.mtx"));
    weft_sparse_free(smaller[0]);
    weft_sparse_free(smaller[1]);
}

static weft_status fail_if_odd(weft_sparse *c, int64_t count, const int *rows, const int *columns,
                               void *test) {
    (void)c, (void)count, (void)rows, (void)columns;
    return ((const Test *)test)->is_odd ? WEFT_ERROR_READ : WEFT_OK;
}

static void one_provider_fails_for_all(Test *test, int layers) {
    const Scene *scene = &test->scene;
    expect_context("a provider fails, with %d layers", layers);
    EXPECT_OK(weft_context_set(scene->context, WEFT_OPTION_LAYERS, layers));
    const weft_status status = weft_sparse_multiply_into(
        scene->context, 'N', 'N', weft_real(1), scene->sparse_a, scene->sparse_a, weft_real(1),
        scene->sparse_c, 0, 0, fail_if_odd, test);
    EXPECT_EQUAL(status, WEFT_ERROR_READ);
    expect_same_everywhere(status);
    for (weft_block block = {0}; weft_sparse_next(scene->sparse_c, &block);) {
        EXPECT(block.values);
    }
}

static void settings_are_refused(const Test *test) {
    const Scene *scene = &test->scene;
    const weft_scalar one = weft_real(1);
    const weft_sparse *a = scene->sparse_a;
    expect_refusal(test, "filter", square(scene, a, scene->sparse_c, test->is_odd, 0));
    expect_refusal(test, "flags", square(scene, a, scene->sparse_c, 0, test->is_odd));
    const weft_option options[] = {WEFT_OPTION_LAYERS, WEFT_OPTION_MEMORY_LIMIT};
    const int64_t values[] = {2, 1 << 20};
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(weft_context_set(scene->context, options[i], test->is_odd ? values[i] : 0));
        expect_refusal(test, "sparse option", square(scene, a, scene->sparse_c, 0, 0));
        expect_refusal(
            test, "dense option",
            weft_multiply(scene->context, 'N', 'N', one, scene->a, scene->a, one, scene->c));
        EXPECT_OK(weft_context_set(scene->context, options[i], 0));
    }
}

int main(void) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    for (int odd_rank = 0; odd_rank < 4; odd_rank++) {
        Test test = {.scene = scene_create()};
        test.is_odd = test.scene.rank == odd_rank;
        test.digests[0] = scene_dense_digest(&test.scene);
        test.digests[1] = scene_sparse_digest(&test.scene);
        creation_is_refused(&test);
        dense_calls_are_refused(&test, SCENE_ORDER - test.is_odd);
        dense_calls_are_refused(&test, test.is_odd ? 0 : SCENE_ORDER);
        sparse_calls_are_refused(&test);
        settings_are_refused(&test);
        one_provider_fails_for_all(&test, 1 + odd_rank % 2);
        EXPECT_OK(square(&test.scene, test.scene.sparse_a, test.scene.sparse_c, 0, 0));
        scene_free(&test.scene);
    }
    MPI_Finalize();
    return 0;
}
