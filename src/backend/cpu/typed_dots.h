/* Block products with the vectors along k, for a transposed A and a plain B as they are stored.
 * Part of typed_kernels.h.
 *
 * Each element of a tile of C has a vector of partial sums, which is added up after the last
 * product of its group. No lane is wasted on a block of five rows, as it is with vectors down the
 * columns. */

/* Beside the sums, registers hold one vector of A and one for each column of B. A complex product
 * has two sums, and B's vector also with its parts swapped. */
#define DOT_COLUMNS(rows)                                                                          \
    (REGISTERS / COMPONENTS == 32 && (rows) <= 5 ? 5 : REGISTERS / 8 / COMPONENTS)
#define DOT_ROWS (COMPONENTS == 1 ? 6 : 4)

#define EACH_DOT_ROW _Pragma("GCC unroll 6") for (int64_t i = 0; i < rows; i++)
#define EACH_DOT_SUM _Pragma("GCC unroll 5") for (int64_t s = 0; s < columns * COMPONENTS; s++)

INLINE void TYPED(add_dots)(Vector sums[][5], const REAL *a, const REAL *b, int64_t length,
                            int64_t rows, int64_t columns, int64_t lanes, bool is_short) {
    Vector factors[5];
    EACH_DOT_SUM {
        const Vector x = TYPED(load_lanes)(b + s / COMPONENTS * length, lanes, is_short);
        factors[s] = s % COMPONENTS ? SHUFFLE(x, x, EACH_LANE(SWAPPED, 0)) : x;
    }
    EACH_DOT_ROW {
        Vector x = TYPED(load_lanes)(a + i * length, lanes, is_short);
        IN_REGISTER(x);
        EACH_DOT_SUM {
            sums[i][s] = FUSED(x, factors[s], sums[i][s]);
        }
    }
}

#define KEPT_LANE(lane, apart) ((lane) + ((lane) & (apart) ? LANES : 0))
#define CROSSED_LANE(lane, apart) ((KEPT_LANE(lane, apart) ^ (apart)) % (2 * LANES))

/* Adds lanes that are so far apart, and so makes one vector of every two. */
#define FOLD(apart)                                                                                \
    _Pragma("GCC unroll 8") for (int64_t i = 0; (apart) < LANES && i < count; i += 2) {            \
        const Vector x = vectors[i];                                                               \
        const Vector y = vectors[i + (i + 1 < count)];                                             \
        vectors[i / 2] = SHUFFLE(x, y, EACH_LANE(KEPT_LANE, apart)) +                              \
                         SHUFFLE(x, y, EACH_LANE(CROSSED_LANE, apart));                            \
    }                                                                                              \
    count = (count + 1) / 2

/* Lane i of the result is the sum of the lanes of vector i, for `count` up to LANES of them. */
INLINE Vector TYPED(sum_across)(Vector *vectors, int64_t count) {
    FOLD(1);
    FOLD(2);
    FOLD(4);
    FOLD(8);
    (void)count;
    return vectors[0];
}

/* Adds up the sums for `count` numbers down a column, from the tile's number `first` on. */
INLINE void TYPED(store_dots)(const TileTask *task, REAL *c, Vector sums[][5], int64_t column,
                              int64_t first, int64_t count) {
    Vector parts[LANES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < count; i++) {
        parts[i] = sums[(first + i) / COMPONENTS][column * COMPONENTS + i % COMPONENTS];
#if COMPONENTS == 2
        parts[i] *= task->signs[i % 2];
#endif
    }
    Vector x = TYPED(times)(TYPED(sum_across)(parts, count), &task->alpha);
    if (!task->is_fresh) {
        x += TYPED(load_lanes)(c + first, count, count < LANES);
    }
    TYPED(store_lanes)(c + first, x, count, count < LANES);
}

INLINE void TYPED(multiply_dots)(const TileTask *task, int64_t top, int64_t left, int64_t rows,
                                 int64_t columns, int64_t number) {
    const int64_t length = task->sizes.k * COMPONENTS;
    const int64_t step_in_a = task->requests.steps[0];
    const int64_t step_in_b = task->requests.steps[1];
    const int64_t earlier_steps = number * length / LANES;
    Vector sums[6][5];
    EACH_DOT_ROW {
        EACH_DOT_SUM {
            sums[i][s] = (Vector){0};
        }
    }
    const BlockProduct *product = task->begin;
    do {
        const REAL *a = (const REAL *)product->a + top * length;
        const REAL *b = (const REAL *)product->b + left * length;
        const char *coming_a = (const char *)product[task->ahead].a + earlier_steps * step_in_a;
        const char *coming_b = (const char *)product[task->ahead].b + earlier_steps * step_in_b;
        int64_t rest = length;
        for (; rest >= LANES; rest -= LANES, a += LANES, b += LANES) {
            __builtin_prefetch(coming_a);
            __builtin_prefetch(coming_b);
            coming_a += step_in_a;
            coming_b += step_in_b;
            TYPED(add_dots)(sums, a, b, length, rows, columns, LANES, false);
        }
        if (rest > 0) {
            TYPED(add_dots)(sums, a, b, length, rows, columns, rest, true);
        }
    } while (++product < task->end);
#pragma GCC unroll 5
    for (int64_t j = 0; j < columns; j++) {
        REAL *c = (REAL *)(task->c + (left + j) * task->sizes.height) + top * COMPONENTS;
#pragma GCC unroll 4
        for (int64_t first = 0; first < rows * COMPONENTS; first += LANES) {
            const int64_t rest = rows * COMPONENTS - first;
            TYPED(store_dots)(task, c, sums, j, first, rest < LANES ? rest : LANES);
        }
    }
}

/* In a grid of such tiles, a "vector" is one row. */
#define DOT_FUNCTION(rows, width)                                                                  \
    static void TYPED(dots_##rows##_##width)(const TileTask *task, const TileGrid *grid) {         \
        const bool fits = (rows) <= DOT_ROWS && (width) <= DOT_COLUMNS(rows);                      \
        for (int i = 0; fits && i < grid->down; i++) {                                             \
            for (int j = 0; j < grid->across; j++) {                                               \
                TYPED(multiply_dots)                                                               \
                (task, grid->top + i * (rows), grid->left + j * (width), rows, width,              \
                 grid->number + i * grid->across + j);                                             \
            }                                                                                      \
        }                                                                                          \
    }
#define DOT_NAME(rows, width) TYPED(dots_##rows##_##width),
#define EACH_DOT_WIDTH(f, r) f(r, 1) f(r, 2) f(r, 3) f(r, 4) f(r, 5)
#define EACH_DOT_TILE(f)                                                                           \
    EACH_DOT_WIDTH(f, 1)                                                                           \
    EACH_DOT_WIDTH(f, 2)                                                                           \
    EACH_DOT_WIDTH(f, 3) EACH_DOT_WIDTH(f, 4) EACH_DOT_WIDTH(f, 5) EACH_DOT_WIDTH(f, 6)

EACH_DOT_TILE(DOT_FUNCTION)
static void (*const TYPED(dots)[6 * 5])(const TileTask *,
                                        const TileGrid *) = {EACH_DOT_TILE(DOT_NAME)};

static void TYPED(cut_into_dots)(BlockTiling *tiling, int m, int n) {
    const Pieces rows = pieces_of(m, DOT_ROWS);
    *tiling = (BlockTiling){.m = m, .n = n};
    tiling_add(tiling, 0, rows.longer, rows.size + 1, DOT_COLUMNS(rows.size + 1));
    tiling_add(tiling, rows.longer * (rows.size + 1), rows.count - rows.longer, rows.size,
               DOT_COLUMNS(rows.size));
    /* Each tile asks for an equal share of both coming blocks, a step for each vector of k. */
    tiling->requests.steps[0] = (int)divide_up((int64_t)m * VECTOR_BYTES, tiling->tiles);
    tiling->requests.steps[1] = (int)divide_up((int64_t)n * VECTOR_BYTES, tiling->tiles);
}
