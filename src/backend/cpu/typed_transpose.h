/* Transposing a tile in registers. Part of typed_kernels.h. */

/* A square is transposed by swapping the off-diagonal corners of ever larger sub-squares, which
 * are `size` lanes wide. */
#define UPPER(lane, size) ((lane) & (size) ? LANES + (lane) - (size) : (lane))
#define LOWER(lane, size) ((lane) & (size) ? LANES + (lane) : (lane) + (size))
#define SWAP_CORNERS(square, size)                                                                 \
    _Pragma("GCC unroll 16") for (int i = 0; i < WIDTH; i++) {                                     \
        if (!(i & ((size) / COMPONENTS))) {                                                        \
            const Vector a = (square)[i];                                                          \
            const Vector b = (square)[i + (size) / COMPONENTS];                                    \
            (square)[i] = SHUFFLE(a, b, EACH_LANE(UPPER, size));                                   \
            (square)[i + (size) / COMPONENTS] = SHUFFLE(a, b, EACH_LANE(LOWER, size));             \
        }                                                                                          \
    }

INLINE void TYPED(transpose_square)(const REAL *const *columns, int64_t row, REAL *const *outputs,
                                    int64_t place) {
    Vector square[WIDTH];
#pragma GCC unroll 16
    for (int i = 0; i < WIDTH; i++) {
        square[i] = TYPED(load)(columns[i] + row * COMPONENTS, WIDTH);
    }
#if COMPONENTS == 1
    SWAP_CORNERS(square, 1)
#endif
#if LANES > 2
    SWAP_CORNERS(square, 2)
#endif
#if LANES > 4
    SWAP_CORNERS(square, 4)
#endif
#if LANES > 8
    SWAP_CORNERS(square, 8)
#endif
#pragma GCC unroll 16
    for (int i = 0; i < WIDTH; i++) {
        memcpy(outputs[i] + place * COMPONENTS, &square[i], sizeof(Vector));
    }
}

#define RowGroups TYPED(RowGroups)

/* The tile's rows in groups of WIDTH consecutive source rows. A row of a group that the tile does
 * not want is transposed along with the others, into a bin: with small blocks that is still much
 * faster than moving single elements. */
typedef struct {
    int count;
    int64_t starts[TILE_MOST_ROWS];
    REAL *outputs[TILE_MOST_ROWS][WIDTH];
    REAL bin[TILE_MOST_COLUMNS * COMPONENTS];
} RowGroups;

/* No group reaches outside the tile's first and last rows, so there are none if those are close. */
static void TYPED(find_groups)(const TransposeTile *tile, RowGroups *groups) {
    const int64_t last_start = tile->rows[tile->row_count - 1] - (WIDTH - 1);
    groups->count = 0;
    for (int i = 0; i < tile->row_count && last_start >= tile->rows[0]; groups->count++) {
        const int64_t start = tile->rows[i] < last_start ? tile->rows[i] : last_start;
        groups->starts[groups->count] = start;
        for (int lane = 0; lane < WIDTH; lane++) {
            const bool wanted = i < tile->row_count && tile->rows[i] == start + lane;
            groups->outputs[groups->count][lane] =
                wanted ? (REAL *)tile->out + i++ * tile->out_stride * COMPONENTS : groups->bin;
        }
    }
}

/* Goes down `squares` * WIDTH columns at once. */
INLINE void TYPED(transpose_strip)(const TransposeTile *tile, const RowGroups *groups, int first,
                                   int squares) {
    const REAL *columns[CACHE_LINE / sizeof(REAL)];
    for (int j = 0; j < squares * WIDTH; j++) {
        columns[j] = (const REAL *)tile->source + tile->column_offsets[first + j] * COMPONENTS;
    }
    for (int group = 0; group < groups->count; group++) {
#pragma GCC unroll 4
        for (int j = 0; j < squares * WIDTH; j += WIDTH) {
            TYPED(transpose_square)
            (columns + j, groups->starts[group], groups->outputs[group], first + j);
        }
    }
}

static void TYPED(transpose)(const TransposeTile *tile) {
    enum { SQUARES_PER_LINE = CACHE_LINE / VECTOR_BYTES };
    RowGroups groups;
    TYPED(find_groups)(tile, &groups);
    const int vectorised = groups.count > 0 ? tile->column_count : 0;
    int j = 0;
    for (; j + SQUARES_PER_LINE * WIDTH <= vectorised; j += SQUARES_PER_LINE * WIDTH) {
        TYPED(transpose_strip)(tile, &groups, j, SQUARES_PER_LINE);
    }
    for (; j + WIDTH <= vectorised; j += WIDTH) {
        TYPED(transpose_strip)(tile, &groups, j, 1);
    }
    for (; j < tile->column_count; j++) {
        const REAL *column = (const REAL *)tile->source + tile->column_offsets[j] * COMPONENTS;
        for (int i = 0; i < tile->row_count; i++) {
            REAL *to = (REAL *)tile->out + (j + i * tile->out_stride) * COMPONENTS;
            TYPED(update)(to, column + tile->rows[i] * COMPONENTS, 1, NULL, MOVES);
        }
    }
}
