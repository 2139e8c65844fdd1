/* Block products with the vectors down the columns of A and C. Part of typed_kernels.h.
 *
 * A block of C is cut into tiles of up to three vectors by a few columns, and a tile stays in
 * registers through the products of its group. B is read one number at a time, so it may be stored
 * either way. If the rows do not fill the last vector, that one moves up and repeats rows of its
 * neighbour; only blocks shorter than a vector need masks. */

/* The registers that A's vectors and one element of B leave for sums. A complex product keeps the
 * parts of B apart, in two sums. */
#define MOST_COLUMNS(vectors) AT_MOST_8(REGISTERS * 3 / 4 / COMPONENTS / (vectors))
#define AT_MOST_8(count) ((count) < 8 ? (count) : 8)

#define TileTask TYPED(TileTask)
#define Sizes TYPED(Sizes)

/* In bytes, but for k. */
typedef struct {
    int64_t height, k;
    int64_t b_down, b_across; /* from one element of op(B) to the next */
} Sizes;

/* Some products of a group. */
typedef struct {
    Factor alpha;
    Vector signs[COMPONENTS]; /* of the terms of a complex product */
    Sizes sizes;
    const BlockProduct *begin, *end;
    int64_t ahead; /* the blocks of the product so many places on are requested */
    Requests requests;
    char *c;
    bool is_fresh;
} TileTask;

#define ELEMENT_BYTES ((int64_t)REAL_BYTES * COMPONENTS)
#define EACH_VECTOR _Pragma("GCC unroll 3") for (int64_t v = 0; v < vectors; v++)
#define EACH_COLUMN _Pragma("GCC unroll 8") for (int64_t j = 0; j < columns; j++)
#define EACH_SUM _Pragma("GCC unroll 16") for (int64_t s = 0; s < columns * COMPONENTS; s++)
#define VECTOR_AT(top) (REAL *)((top) + (v == vectors - 1 && v > 0 ? last : v * VECTOR_BYTES))

/* alpha * x + y */
INLINE Vector TYPED(add_times)(Vector x, const Factor *alpha, Vector y) {
    return COMPONENTS == 1 ? (Vector)FUSED(x, alpha->straight, y) : TYPED(times)(x, alpha) + y;
}

INLINE void TYPED(store_tile)(const TileTask *task, char *c, Vector sums[][3], int64_t height,
                              int64_t last, int64_t vectors, int64_t columns, bool is_short,
                              bool is_fresh) {
    const int64_t lanes = height / REAL_BYTES;
    const char *old = c;
    EACH_COLUMN {
        EACH_VECTOR {
            Vector x = sums[j * COMPONENTS][v];
#if COMPONENTS == 2
            const Vector y = sums[j * COMPONENTS + 1][v];
            x += SHUFFLE(y, y, EACH_LANE(SWAPPED, 0)) * task->signs[0];
#endif
            sums[j][v] = is_fresh
                             ? TYPED(times)(x, &task->alpha)
                             : TYPED(add_times)(x, &task->alpha,
                                                TYPED(load_lanes)(VECTOR_AT(old), lanes, is_short));
        }
        old += height;
        OPAQUE(old);
    }
    /* Only now: vectors may share rows, and a load that meets a recent store has to wait for it. */
    EACH_COLUMN {
        EACH_VECTOR {
            TYPED(store_lanes)(VECTOR_AT(c), sums[j][v], lanes, is_short);
        }
        c += height;
        OPAQUE(c);
    }
}

/* The tile whose corner is `top` bytes down and `left` columns across. `request` is the size of a
 * whole block of B that each product asks for, or one of the values in tiling.h. */
INLINE void TYPED(multiply_tile)(const TileTask *task, int64_t top, int64_t left, int64_t vectors,
                                 int64_t columns, bool is_short, int64_t request, int64_t number) {
    const Sizes sizes = task->sizes;
    const bool is_for_b = number < task->requests.tiles_for_b;
    const int64_t request_step = task->requests.steps[is_for_b];
    const int64_t first_request =
        (number - (is_for_b ? 0 : task->requests.tiles_for_b)) * request_step * sizes.k;
    const int64_t to_coming =
        task->ahead * (int64_t)sizeof(BlockProduct) + is_for_b * (int64_t)offsetof(BlockProduct, b);
    const int64_t last = smaller((vectors - 1) * VECTOR_BYTES, sizes.height - VECTOR_BYTES - top);
    Vector sums[8 * COMPONENTS][3];
    EACH_SUM {
        EACH_VECTOR {
            sums[s][v] = (Vector){0};
        }
    }
    const BlockProduct *product = task->begin;
    do {
        const char *a = (const char *)product->a + top;
        const char *b = (const char *)product->b + left * sizes.b_across;
        const char *coming =
            *(const char *const *)((const char *)product + to_coming) + first_request;
        if (request > 0) {
            request_bytes(product[smaller(TINY_BYTES_AHEAD / request, PRODUCTS_AHEAD)].b, request);
        }
        int64_t steps = sizes.k;
        do {
            if (request == SHARED_REQUEST) {
                __builtin_prefetch(coming);
                coming += request_step;
            }
            Vector column[3];
            EACH_VECTOR {
                column[v] = TYPED(load_lanes)(VECTOR_AT(a), sizes.height / REAL_BYTES, is_short);
            }
            EACH_SUM {
                const REAL *element = (const REAL *)(b + s / COMPONENTS * sizes.b_across);
                const Vector factor = element[s % COMPONENTS] - (Vector){0};
                EACH_VECTOR {
                    sums[s][v] = FUSED(column[v], factor, sums[s][v]);
                }
            }
            a += sizes.height;
            b += sizes.b_down;
        } while (--steps > 0);
    } while (++product < task->end);
    char *c = task->c + top + left * sizes.height;
    if (task->is_fresh) {
        TYPED(store_tile)(task, c, sums, sizes.height, last, vectors, columns, is_short, true);
    } else {
        TYPED(store_tile)(task, c, sums, sizes.height, last, vectors, columns, is_short, false);
    }
}

INLINE void TYPED(multiply_tiles)(const TileTask *restrict task, const TileGrid *restrict grid,
                                  int64_t vectors, int64_t columns, bool is_short) {
    const int64_t bottom = (grid->top + grid->down * vectors) * VECTOR_BYTES;
    const int64_t right = grid->left + grid->across * columns;
    int64_t left = grid->left;
    int64_t number = grid->number;
    do {
        int64_t top = (int64_t)grid->top * VECTOR_BYTES;
        do {
            TYPED(multiply_tile)
            (task, top, left, vectors, columns, is_short, SHARED_REQUEST, number++);
        } while ((top += vectors * VECTOR_BYTES) < bottom);
    } while ((left += columns) < right);
}

/* A function for each shape of tile; 0 vectors stands for a short one. Shapes that do not fit the
 * registers are never chosen, and stay empty. */
#define TILE_FUNCTION(vectors, columns)                                                            \
    static void TYPED(tiles_##vectors##_##columns)(const TileTask *restrict task,                  \
                                                   const TileGrid *restrict grid) {                \
        if ((columns) <= MOST_COLUMNS((vectors) + !(vectors))) {                                   \
            TYPED(multiply_tiles)(task, grid, (vectors) + !(vectors), columns, !(vectors));        \
        }                                                                                          \
    }
#define TILE_NAME(vectors, columns) TYPED(tiles_##vectors##_##columns),
#define EACH_WIDTH(f, v) f(v, 1) f(v, 2) f(v, 3) f(v, 4) f(v, 5) f(v, 6) f(v, 7) f(v, 8)
#define EACH_TILE(f) EACH_WIDTH(f, 0) EACH_WIDTH(f, 1) EACH_WIDTH(f, 2) EACH_WIDTH(f, 3)

EACH_TILE(TILE_FUNCTION)
static void (*const TYPED(tiles)[4 * 8])(const TileTask *,
                                         const TileGrid *) = {EACH_TILE(TILE_NAME)};

/* Tiles are three vectors high, unless two would let one tile span the columns. */
static void TYPED(cut_into_tiles)(BlockTiling *tiling, int m, int n) {
    const int vectors = (m * COMPONENTS + LANES - 1) / LANES;
    *tiling = (BlockTiling){.m = m, .n = n};
    const bool prefers_pairs = n > MOST_COLUMNS(3) ? n <= MOST_COLUMNS(2) : false;
    const int pairs = prefers_pairs ? vectors / 2 - vectors % 2 : vectors * 2 % 3;
    if (vectors == 1) {
        tiling_add(tiling, 0, 1, m * COMPONENTS == LANES, MOST_COLUMNS(1));
    } else {
        tiling_add(tiling, 0, (vectors - 2 * pairs) / 3, 3, MOST_COLUMNS(3));
        tiling_add(tiling, vectors - 2 * pairs, pairs, 2, MOST_COLUMNS(2));
    }
    tiling_share_requests(tiling, ELEMENT_BYTES);
}
