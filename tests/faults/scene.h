/* A context on 2 x 2 ranks with dense and block-sparse matrices, for calls that are to go wrong.
 * The values are small integers, so every plan gives the same bits. */
#pragma once

#include "support/expect.h"
#include "weft.h"

enum { SCENE_BLOCKS = 8, SCENE_BLOCK = 6, SCENE_ORDER = SCENE_BLOCKS * SCENE_BLOCK };

typedef struct {
    int rank;
    weft_context *context;
    weft_grid *grid;
    weft_matrix *a, *c;
    weft_sparse *sparse_a, *sparse_c;
} Scene;

/* Collective. */
Scene scene_create(void);
void scene_free(Scene *scene);

/* Collective. Up to SCENE_BLOCKS blocks a side, none of which exists. */
weft_status scene_create_sparse(const Scene *scene, int blocks, weft_sparse **matrix);

/* Hashes of this rank's parts of the two Cs. */
uint64_t scene_dense_digest(const Scene *scene);
uint64_t scene_sparse_digest(const Scene *scene);

/* Collective. All ranks have this status and, after a failure, one message. */
void expect_same_everywhere(weft_status status);
