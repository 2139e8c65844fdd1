/* Small block products. Part of typed_kernels.h.
 *
 * A block of C is cut into tiles of up to three vectors by a few columns, and a tile stays in
 * registers through all products of its group. Only the tile's shape is compiled in, so every block
 * size is as good as any other. If the rows do not fill the last vector, that one moves up and
 * repeats rows of its neighbour; only blocks shorter than a vector need masks. */

/* The registers that A's vectors and one element of B leave for sums. A complex product keeps the
 * parts of B apart, in two sums. */
#define MOST_COLUMNS(vectors) AT_MOST_8(REGISTERS * 3 / 4 / COMPONENTS / (vectors))
#define AT_MOST_8(count) ((count) < 8 ? (count) : 8)

#define Tile TYPED(Tile)

typedef struct {
    const ProductGroup *group, *next_group;
    int64_t height; /* of the blocks, in numbers */
    int64_t top;    /* where the first vector starts */
    int64_t last;   /* where the last one does, from there */
    int64_t left;
    Factor alpha;
} Tile;

INLINE Vector TYPED(load_column)(const REAL *from, int64_t height, bool is_short) {
    if (!is_short) {
        return TYPED(load)(from, WIDTH);
    }
#ifdef LOAD_FIRST
    return LOAD_FIRST(from, (int)height);
#else
    Vector x = {0};
    for (int lane = 0; lane < LANES - 1; lane++) {
        x[lane] = lane < height ? from[lane] : 0;
    }
    return x;
#endif
}

INLINE void TYPED(store_column)(REAL *to, Vector x, int64_t height, bool is_short) {
#ifdef STORE_FIRST
    if (is_short) {
        STORE_FIRST(to, x, (int)height);
        return;
    }
#endif
    memcpy(to, &x, is_short ? (size_t)height * sizeof(REAL) : sizeof x);
}

#define EACH_VECTOR _Pragma("GCC unroll 3") for (int64_t v = 0; v < vectors; v++)
#define EACH_SUM _Pragma("GCC unroll 16") for (int64_t s = 0; s < columns * COMPONENTS; s++)
#define VECTOR_START (v == vectors - 1 && v > 0 ? last : v * LANES)
#define ALTERNATING(lane, unused) ((lane) % 2 ? 1 : -1)

INLINE void TYPED(store_tile)(const Tile *tile, Vector sums[][3], int64_t vectors, int64_t columns,
                              bool is_short) {
    const int64_t height = tile->height;
    const int64_t last = tile->last;
    const bool is_fresh = tile->group->is_fresh;
    const Factor alpha = tile->alpha;
    REAL *c = (REAL *)tile->group->c + tile->top + tile->left * height;
#pragma GCC unroll 8
    for (int64_t j = 0; j < columns; j++, c += height) {
        Vector results[3];
        EACH_VECTOR {
            Vector x = sums[j * COMPONENTS][v];
#if COMPONENTS == 2
            const Vector y = sums[j * COMPONENTS + 1][v];
            x += SHUFFLE(y, y, EACH_LANE(SWAPPED, 0)) * (Vector){EACH_LANE(ALTERNATING, 0)};
#endif
            x = TYPED(times)(x, &alpha);
            results[v] = is_fresh ? x : x + TYPED(load_column)(c + VECTOR_START, height, is_short);
        }
        /* Only now, since the last two vectors may share rows. */
        EACH_VECTOR {
            TYPED(store_column)(c + VECTOR_START, results[v], height, is_short);
        }
    }
}

INLINE void TYPED(multiply_tile)(const Tile *tile, int64_t vectors, int64_t columns,
                                 bool is_short) {
    const int64_t height = tile->height;
    const int64_t last = tile->last;
    Vector sums[8 * COMPONENTS][3];
    EACH_SUM {
        EACH_VECTOR {
            sums[s][v] = (Vector){0};
        }
    }
    /* Blocks lie anywhere, so no hardware can guess the next group's. Each step of this tile asks
     * for a line of them, and all tiles together cover them. Tall blocks are long enough for the
     * hardware, and their tiles have no instructions to spare. */
    const BlockProduct *coming = tile->next_group->products;
    const BlockProduct *last_coming = coming + tile->next_group->count - 1;
    const BlockProduct *product = tile->group->products;
    for (const BlockProduct *end = product + tile->group->count; product < end; product++) {
        const int64_t depth = (int64_t)product->k * COMPONENTS;
        const REAL *a = (const REAL *)product->a + tile->top;
        const REAL *b = (const REAL *)product->b + tile->left * depth;
        const REAL *b_end = b + depth;
        const intptr_t to_coming_a = (intptr_t)coming->a - (intptr_t)product->a;
        const REAL *coming_b = (const REAL *)coming->b + tile->left * depth;
        coming += coming < last_coming;
        do {
            if (vectors < 3) {
                __builtin_prefetch((const char *)a + to_coming_a, 0, 2);
                __builtin_prefetch(coming_b, 0, 2);
                coming_b += columns * COMPONENTS;
            }
            Vector column[3];
            EACH_VECTOR {
                column[v] = TYPED(load_column)(a + VECTOR_START, height, is_short);
            }
            EACH_SUM {
                const Vector factor = b[s / COMPONENTS * depth + s % COMPONENTS] - (Vector){0};
                EACH_VECTOR {
                    sums[s][v] = FUSED(column[v], factor, sums[s][v]);
                }
            }
            a += height;
            b += COMPONENTS;
        } while (b < b_end);
    }
    TYPED(store_tile)(tile, sums, vectors, columns, is_short);
}

/* A function for each shape of tile; 0 vectors stands for a short one. Shapes that do not fit the
 * registers are never chosen, and stay empty. */
#define TILE_FUNCTION(vectors, columns)                                                            \
    static void TYPED(tile_##vectors##_##columns)(const Tile *tile) {                              \
        if ((columns) <= MOST_COLUMNS((vectors) + !(vectors))) {                                   \
            TYPED(multiply_tile)(tile, (vectors) + !(vectors), columns, !(vectors));               \
        }                                                                                          \
    }
#define TILE_NAME(vectors, columns) TYPED(tile_##vectors##_##columns),
#define EACH_WIDTH(f, v) f(v, 1) f(v, 2) f(v, 3) f(v, 4) f(v, 5) f(v, 6) f(v, 7) f(v, 8)
#define EACH_TILE(f) EACH_WIDTH(f, 0) EACH_WIDTH(f, 1) EACH_WIDTH(f, 2) EACH_WIDTH(f, 3)

EACH_TILE(TILE_FUNCTION)
static void (*const TYPED(tiles)[4 * 8])(const Tile *tile) = {EACH_TILE(TILE_NAME)};

/* Tiles are as equal as they can be, since a narrow one has too few sums to keep the units busy. */
static void TYPED(multiply_group)(Tile *tile, int n) {
    const int height = (int)tile->height;
    tile->top = 0;
    for (int remaining = (height + LANES - 1) / LANES; remaining > 0;) {
        const int vectors = remaining == 4 ? 2 : remaining < 3 ? remaining : 3;
        const int most = vectors == 3   ? MOST_COLUMNS(3)
                         : vectors == 2 ? MOST_COLUMNS(2)
                                        : MOST_COLUMNS(1);
        remaining -= vectors;
        tile->last = remaining > 0 ? (vectors - 1L) * LANES : height - LANES - tile->top;
        for (int left = 0; left < n;) {
            const int rest = n - left;
            const int columns = rest <= most       ? rest
                                : rest <= 2 * most ? (rest + 1) / 2
                                : rest <= 3 * most ? (rest + 2) / 3
                                                   : most;
            tile->left = left;
            TYPED(tiles)[(height < LANES ? 0 : vectors) * 8 + columns - 1](tile);
            left += columns;
        }
        tile->top += (int64_t)vectors * LANES;
    }
}

static void TYPED(stack)(const Stack *stack) {
    Tile tile = {.height = (int64_t)stack->m * COMPONENTS,
                 .alpha = TYPED(factor)(stack->alpha, false)};
    for (int index = 0; index < stack->count; index++) {
        stack_prefetch(stack, index, COMPONENTS * sizeof(REAL));
        tile.group = &stack->groups[index];
        tile.next_group = tile.group + (index + 1 < stack->count);
        TYPED(multiply_group)(&tile, stack->n);
        const REAL first = *(const REAL *)tile.group->c;
        *tile.group->norm_bound = (float)(first * first);
    }
}
