/* The copy loops for one element type: COMPONENTS numbers of type REAL, under the names that TYPED
 * makes. kernels.c includes this file once per type. */

#define LANES (VECTOR_BYTES / REAL_BYTES)
#define WIDTH (LANES / COMPONENTS) /* elements in a vector */
#if LANES == 2
#define EACH_LANE LANES_2
#elif LANES == 4
#define EACH_LANE LANES_4
#elif LANES == 8
#define EACH_LANE LANES_8
#else
#define EACH_LANE LANES_16
#endif

#define Vector TYPED(Vector)
#define Factor TYPED(Factor)
#define Factors TYPED(Factors)

typedef REAL Vector __attribute__((vector_size(VECTOR_BYTES)));

/* A product with a scalar is x * straight + x * crossed with real and imaginary parts swapped. A
 * real scalar leaves out the second term, so that an infinite part does not spoil the other. */
typedef struct {
    Vector straight, crossed;
    bool is_real;
} Factor;

typedef struct {
    Factor alpha, beta;
} Factors;

static Factor TYPED(factor)(weft_scalar scalar, bool conjugate) {
    Factor factor = {.is_real = COMPONENTS == 1 || scalar.imaginary == 0};
    for (int lane = 0; lane < LANES; lane++) {
        const bool imaginary = lane % COMPONENTS == 1;
        factor.straight[lane] = (REAL)(imaginary && conjugate ? -scalar.real : scalar.real);
        factor.crossed[lane] =
            (REAL)(imaginary || conjugate ? scalar.imaginary : -scalar.imaginary);
    }
    return factor;
}

#define SWAPPED(lane, unused) ((lane) ^ 1)

INLINE Vector TYPED(times)(Vector x, const Factor *factor) {
    if (COMPONENTS == 1 || factor->is_real) {
        return x * factor->straight;
    }
    return x * factor->straight + SHUFFLE(x, x, EACH_LANE(SWAPPED, 0)) * factor->crossed;
}

INLINE Vector TYPED(load)(const REAL *from, int count) {
    Vector x = {0};
    memcpy(&x, from, sizeof(REAL) * COMPONENTS * (size_t)count);
    return x;
}

/* Updates `count` elements, which is 1 or WIDTH. Callers pass constants for it and for `mode`, so
 * that each loop is compiled without the other cases. */
INLINE void TYPED(update)(REAL *to, const REAL *from, int count, const Factors *factors,
                          CopyMode mode) {
    if (count < WIDTH && mode == MOVES) {
        memcpy(to, from, sizeof(REAL) * COMPONENTS * (size_t)count);
        return;
    }
    Vector x = TYPED(load)(from, count);
    if (mode & SCALES) {
        x = TYPED(times)(x, &factors->alpha);
    }
    if (mode & ADDS) {
        x += TYPED(times)(TYPED(load)(to, count), &factors->beta);
    }
    if (mode & STREAMS) {
        vector_stream(to, &x);
    } else {
        memcpy(to, &x, sizeof(REAL) * COMPONENTS * (size_t)count);
    }
}

INLINE void TYPED(update_range)(REAL *to, const REAL *from, int64_t begin, int64_t end,
                                const Factors *factors, CopyMode mode) {
    for (; begin + WIDTH <= end; begin += WIDTH) {
        TYPED(update)(to + begin * COMPONENTS, from + begin * COMPONENTS, WIDTH, factors, mode);
    }
    for (; begin < end && !(mode & STREAMS); begin++) {
        TYPED(update)(to + begin * COMPONENTS, from + begin * COMPONENTS, 1, factors, mode);
    }
}

/* Only whole cache lines are streamed: a partial one would cost a trip to memory of its own. */
INLINE void TYPED(update_run)(REAL *to, const REAL *from, int64_t length, const Factors *factors,
                              CopyMode mode) {
    const int64_t bytes = sizeof(REAL) * COMPONENTS;
    const int64_t gap = (int64_t)(-(uintptr_t)to % CACHE_LINE);
    int64_t done = 0;
    if ((mode & STREAMS) && gap % bytes == 0 && gap + CACHE_LINE <= length * bytes) {
        const int64_t head = gap / bytes;
        done = length - (length - head) % (CACHE_LINE / bytes);
        TYPED(update_range)(to, from, 0, head, factors, mode & ~STREAMS);
        TYPED(update_range)(to, from, head, done, factors, mode);
    }
    TYPED(update_range)(to, from, done, length, factors, mode & ~STREAMS);
}

INLINE void TYPED(update_column)(REAL *to, const REAL *from, const RowPattern *rows,
                                 const Factors *factors, CopyMode mode) {
    const Single *singles = rows->singles;
    if (!(mode & STREAMS) && rows->is_even) {
        const Single step = {(singles[1].from - singles[0].from) * COMPONENTS,
                             (singles[1].to - singles[0].to) * COMPONENTS};
        from += singles[0].from * COMPONENTS;
        to += singles[0].to * COMPONENTS;
#pragma GCC unroll 8
        for (int64_t i = 0, count = rows->single_count; i < count; i++) {
            TYPED(update)(to + i * step.to, from + i * step.from, 1, factors, mode);
        }
        return;
    }
#pragma GCC unroll 4
    for (int i = 0, count = mode & STREAMS ? 0 : rows->single_count; i < count; i++) {
        const Single one = {singles[i].from * COMPONENTS, singles[i].to * COMPONENTS};
        TYPED(update)(to + one.to, from + one.from, 1, factors, mode);
    }
    for (const Run *run = rows->runs, *end = run + rows->run_count; run < end; run++) {
        TYPED(update_run)
        (to + run->to * COMPONENTS, from + run->from * COMPONENTS, run->length, factors, mode);
    }
}

INLINE void TYPED(update_columns)(const CopyTask *task, const RowPattern *rows, CopyMode mode) {
    const Factors factors = {TYPED(factor)(task->update.alpha, task->update.conjugate),
                             TYPED(factor)(task->update.beta, false)};
    const int64_t from_step = task->source_stride * COMPONENTS;
    const int64_t to_step = task->target_stride * COMPONENTS;
    for (int index = 0; index < task->columns.count; index++) {
        const Run run = task->columns.runs[index];
        const REAL *from = (const REAL *)task->source + run.from * from_step;
        REAL *to = (REAL *)task->target + run.to * to_step;
        for (int64_t j = 0; j < run.length; j++) {
            if (j + PREFETCH_COLUMNS < run.length) {
                row_pattern_prefetch(rows, from + (j + PREFETCH_COLUMNS) * from_step,
                                     to + (j + PREFETCH_COLUMNS) * to_step);
            }
            TYPED(update_column)(to + j * to_step, from + j * from_step, rows, &factors, mode);
        }
    }
}

static void TYPED(copy)(const CopyTask *task, const RowPattern *rows) {
    const CopyMode mode = rows->mode;
    if (mode == MOVES) {
        TYPED(update_columns)(task, rows, MOVES);
    } else if (mode == STREAMS) {
        TYPED(update_columns)(task, rows, STREAMS);
    } else if (mode == SCALES) {
        TYPED(update_columns)(task, rows, SCALES);
    } else if (mode == (SCALES | STREAMS)) {
        TYPED(update_columns)(task, rows, SCALES | STREAMS);
    } else {
        TYPED(update_columns)(task, rows, SCALES | ADDS);
    }
    if (mode & STREAMS) {
        vector_stream_fence();
    }
}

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

#define Bands TYPED(Bands)

/* The tile's rows in bands of WIDTH consecutive source rows. A row of a band that the tile does not
 * want is transposed along with the others, into a bin: with small blocks that is still much faster
 * than moving single elements. */
typedef struct {
    int count;
    int64_t starts[TILE_MOST_ROWS];
    REAL *outputs[TILE_MOST_ROWS][WIDTH];
    REAL bin[TILE_MOST_COLUMNS * COMPONENTS];
} Bands;

/* No band reaches outside the tile's first and last rows, so there are none if those are close. */
static void TYPED(find_bands)(const TransposeTile *tile, Bands *bands) {
    const int64_t last_start = tile->rows[tile->row_count - 1] - (WIDTH - 1);
    bands->count = 0;
    for (int i = 0; i < tile->row_count && last_start >= tile->rows[0]; bands->count++) {
        const int64_t start = tile->rows[i] < last_start ? tile->rows[i] : last_start;
        bands->starts[bands->count] = start;
        for (int lane = 0; lane < WIDTH; lane++) {
            const bool wanted = i < tile->row_count && tile->rows[i] == start + lane;
            bands->outputs[bands->count][lane] =
                wanted ? (REAL *)tile->out + i++ * tile->out_stride * COMPONENTS : bands->bin;
        }
    }
}

/* Goes down `squares` * WIDTH columns at once. */
INLINE void TYPED(transpose_strip)(const TransposeTile *tile, const Bands *bands, int first,
                                   int squares) {
    const REAL *columns[CACHE_LINE / sizeof(REAL)];
    for (int j = 0; j < squares * WIDTH; j++) {
        columns[j] = (const REAL *)tile->source + tile->column_offsets[first + j] * COMPONENTS;
    }
    for (int band = 0; band < bands->count; band++) {
#pragma GCC unroll 4
        for (int j = 0; j < squares * WIDTH; j += WIDTH) {
            TYPED(transpose_square)
            (columns + j, bands->starts[band], bands->outputs[band], first + j);
        }
    }
}

static void TYPED(transpose)(const TransposeTile *tile) {
    enum { SQUARES_PER_LINE = CACHE_LINE / VECTOR_BYTES };
    Bands bands;
    TYPED(find_bands)(tile, &bands);
    const int vectorised = bands.count > 0 ? tile->column_count : 0;
    int j = 0;
    for (; j + SQUARES_PER_LINE * WIDTH <= vectorised; j += SQUARES_PER_LINE * WIDTH) {
        TYPED(transpose_strip)(tile, &bands, j, SQUARES_PER_LINE);
    }
    for (; j + WIDTH <= vectorised; j += WIDTH) {
        TYPED(transpose_strip)(tile, &bands, j, 1);
    }
    for (; j < tile->column_count; j++) {
        const REAL *column = (const REAL *)tile->source + tile->column_offsets[j] * COMPONENTS;
        for (int i = 0; i < tile->row_count; i++) {
            REAL *to = (REAL *)tile->out + (j + i * tile->out_stride) * COMPONENTS;
            TYPED(update)(to, column + tile->rows[i] * COMPONENTS, 1, NULL, MOVES);
        }
    }
}

static const TypedKernels TYPED(table) = {TYPED(copy), TYPED(transpose)};

#undef COMPONENTS
#undef TYPED
#undef EACH_LANE
