#include "scene.h"

#include "support/mirror.h"

#include <stdio.h>
#include <string.h>

static weft_matrix *dense_matrix(const Scene *scene, int64_t block) {
    weft_matrix *matrix = NULL;
    const weft_layout layout = square_blocks(SCENE_ORDER, SCENE_ORDER, block);
    EXPECT_OK(weft_matrix_create(scene->grid, WEFT_FLOAT64, &layout, &matrix));
    double *values = weft_matrix_data(matrix);
    for (int64_t j = 0; j < weft_matrix_local_columns(matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(matrix); i++) {
            values[i + j * weft_matrix_stride(matrix)] = (double)random_between(1, 999);
        }
    }
    return matrix;
}

weft_status scene_create_sparse(const Scene *scene, int blocks, weft_sparse **matrix) {
    int sizes[SCENE_BLOCKS];
    for (int block = 0; block < SCENE_BLOCKS; block++) {
        sizes[block] = SCENE_BLOCK;
    }
    const weft_blocking blocking = {blocks, sizes, NULL};
    return weft_sparse_create(scene->grid, WEFT_FLOAT64, &blocking, &blocking, matrix);
}

static weft_sparse *sparse_matrix(const Scene *scene) {
    weft_sparse *matrix = NULL;
    EXPECT_OK(scene_create_sparse(scene, SCENE_BLOCKS, &matrix));
    for (int cell = 0; cell < SCENE_BLOCKS * SCENE_BLOCKS; cell++) {
        const int row = cell / SCENE_BLOCKS;
        const int column = cell % SCENE_BLOCKS;
        if (weft_sparse_owner(matrix, row, column) == scene->rank && one_in(3)) {
            double values[SCENE_BLOCK * SCENE_BLOCK];
            for (int i = 0; i < SCENE_BLOCK * SCENE_BLOCK; i++) {
                values[i] = (double)random_between(1, 999);
            }
            EXPECT_OK(weft_sparse_put(matrix, row, column, values));
        }
    }
    return matrix;
}

Scene scene_create(void) {
    Scene scene;
    MPI_Comm_rank(MPI_COMM_WORLD, &scene.rank);
    random_seed((uint64_t)scene.rank);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &scene.context));
    EXPECT_OK(weft_context_set(scene.context, WEFT_OPTION_THREADS, 1));
    EXPECT_OK(weft_grid_create(scene.context, 2, 2, WEFT_ROW_MAJOR, &scene.grid));
    scene.a = dense_matrix(&scene, 5);
    scene.c = dense_matrix(&scene, 7);
    scene.sparse_a = sparse_matrix(&scene);
    scene.sparse_c = sparse_matrix(&scene);
    return scene;
}

void scene_free(Scene *scene) {
    weft_sparse_free(scene->sparse_a);
    weft_sparse_free(scene->sparse_c);
    weft_matrix_free(scene->a);
    weft_matrix_free(scene->c);
    weft_grid_free(scene->grid);
    weft_context_free(scene->context);
}

static uint64_t digest_values(uint64_t digest, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        digest = digest * 1000003 + (uint64_t)values[i];
    }
    return digest;
}

uint64_t scene_dense_digest(const Scene *scene) {
    const double *values = weft_matrix_data(scene->c);
    uint64_t digest = 0;
    for (int64_t j = 0; j < weft_matrix_local_columns(scene->c); j++) {
        digest = digest_values(digest, values + j * weft_matrix_stride(scene->c),
                               weft_matrix_local_rows(scene->c));
    }
    return digest;
}

uint64_t scene_sparse_digest(const Scene *scene) {
    uint64_t digest = 0;
    for (weft_block block = {0}; weft_sparse_next(scene->sparse_c, &block);) {
        digest = digest_values(digest, (double[]){block.row, block.column}, 2);
        digest = digest_values(digest, block.values, (int64_t)block.rows * block.columns);
    }
    return digest;
}

void expect_same_everywhere(weft_status status) {
    char own[512];
    char first[sizeof own];
    snprintf(own, sizeof own, "%d %s", (int)status, status == WEFT_OK ? "" : weft_error_message());
    memcpy(first, own, sizeof own);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (strcmp(own, first) != 0) {
        expect_fail(__FILE__, __LINE__, "\"%s\" here, but \"%s\" on rank 0", own, first);
    }
}
