/* Products with a short dimension, which read their large operand once and where it lies. BLAS
 * would first pack it, and scale C in a pass of its own. Part of typed_kernels.h.
 *
 * In C = alpha X Y + beta C, vectors run down the columns of X and C. Y is read one number at a
 * time, so it may be stored either way. */

#define ThinProduct TYPED(ThinProduct)
#define ThinFactor TYPED(ThinFactor)

typedef struct {
    const REAL *data;
    int64_t down, across; /* from one element to the next, in numbers */
    bool is_conjugated;
} ThinFactor;

typedef struct {
    ThinFactor x, y;
    REAL *c;
    int64_t c_across, m, n, k;
    weft_scalar alpha, beta;
} ThinProduct;

/* ---- Vectors along m ---- */

#define EACH_THIN_VECTOR _Pragma("GCC unroll 4") for (int64_t v = 0; v < vectors; v++)

/* A single vector may be short. x y = x Re y + i x Im y, and `signs` make x and i x. */
INLINE void TYPED(thin_tile)(const ThinProduct *task, const Factors *factors, const Vector signs[2],
                             int64_t top, int64_t left, int64_t vectors, int64_t columns) {
    const int64_t lanes = smaller((task->m - top) * COMPONENTS, LANES);
    const REAL *x = task->x.data + top * COMPONENTS;
    const REAL *y = task->y.data + left * task->y.across;
    Vector sums[8][4];
    EACH_COLUMN {
        EACH_THIN_VECTOR {
            sums[j][v] = (Vector){0};
        }
    }
    for (int64_t l = 0; l < task->k; l++, x += task->x.across, y += task->y.down) {
#pragma GCC unroll 2
        for (int part = 0; part < COMPONENTS; part++) {
            Vector column[4];
            EACH_THIN_VECTOR {
                const Vector some = TYPED(load_lanes)(x + v * LANES, lanes, vectors == 1);
                column[v] = COMPONENTS == 1 ? some
                            : part == 0     ? some * signs[0]
                                            : SHUFFLE(some, some, EACH_LANE(SWAPPED, 0)) * signs[1];
            }
            EACH_COLUMN {
                const Vector factor = y[j * task->y.across + part] - (Vector){0};
                EACH_THIN_VECTOR {
                    sums[j][v] = FUSED(column[v], factor, sums[j][v]);
                }
            }
        }
    }
    const bool reads_c = !scalar_is(task->beta, 0);
    const bool is_short = vectors == 1 && lanes < LANES;
    REAL *c = task->c + top * COMPONENTS + left * task->c_across;
    EACH_COLUMN {
        EACH_THIN_VECTOR {
            Vector sum = TYPED(times)(sums[j][v], &factors->alpha);
            if (reads_c) {
                sum = TYPED(add_times)(TYPED(load_lanes)(c + v * LANES, lanes, is_short),
                                       &factors->beta, sum);
            }
            TYPED(store_lanes)(c + v * LANES, sum, lanes, is_short);
        }
        c += task->c_across;
    }
}

/* Half of the registers hold sums. */
#define THIN_COLUMNS(vectors) AT_MOST_8(REGISTERS / 2 / (vectors))

/* All rows, in columns from `left` on for as long as so many are left. Gives the next column. */
INLINE int64_t TYPED(thin_strips)(const ThinProduct *task, const Factors *factors,
                                  const Vector signs[2], int64_t left, int64_t vectors,
                                  int64_t columns) {
    for (; columns <= THIN_COLUMNS(vectors) && left + columns <= task->n; left += columns) {
        int64_t top = 0;
        for (; vectors > 1 && top + vectors * WIDTH <= task->m; top += vectors * WIDTH) {
            TYPED(thin_tile)(task, factors, signs, top, left, vectors, columns);
        }
        for (; top < task->m; top += WIDTH) {
            TYPED(thin_tile)(task, factors, signs, top, left, 1, columns);
        }
    }
    return left;
}

INLINE void TYPED(thin_tiles)(const ThinProduct *task, const Factors *factors,
                              const Vector signs[2], int64_t vectors) {
    int64_t left = 0;
#pragma GCC unroll 4
    for (int64_t columns = 8; columns > 0; columns /= 2) {
        left = TYPED(thin_strips)(task, factors, signs, left, vectors, columns);
    }
}

/* The columns of X have no gaps. */
static void TYPED(thin_part)(const ThinProduct task) {
    const Factors factors = {TYPED(factor)(task.alpha, false), TYPED(factor)(task.beta, false)};
    const REAL x_sign = task.x.is_conjugated ? -1 : 1;
    const REAL y_sign = task.y.is_conjugated ? -1 : 1;
    const Vector signs[2] = {TYPED(repeat)(1, x_sign), TYPED(repeat)(-x_sign * y_sign, y_sign)};
    if (REGISTERS == 32 && task.m >= 4L * WIDTH) {
        TYPED(thin_tiles)(&task, &factors, signs, 4);
    } else if (task.m >= 2L * WIDTH) {
        TYPED(thin_tiles)(&task, &factors, signs, 2);
    } else {
        TYPED(thin_tiles)(&task, &factors, signs, 1);
    }
}

static void TYPED(pack_x)(ThinProduct *task, REAL *packed) {
    const ThinFactor x = task->x;
    const int64_t stride = round_up(task->m, WIDTH);
    task->x = (ThinFactor){packed, COMPONENTS, stride * COMPONENTS, x.is_conjugated};
    if (x.down == COMPONENTS) {
        const BlockCopy block = {x.data, packed,       x.across / COMPONENTS,
                                 stride, (int)task->m, (int)task->k};
        TYPED(update_block)(&block, false, NULL, MOVES);
        return;
    }
    int64_t terms[TILE_MOST_ROWS];
    int64_t offsets[TILE_MOST_COLUMNS];
    for (int64_t i = 0; i < task->m; i++) {
        offsets[i] = i * x.down / COMPONENTS;
    }
    for (int64_t first = 0; first < task->k; first += TILE_MOST_ROWS) {
        const int count = (int)smaller(TILE_MOST_ROWS, task->k - first);
        for (int l = 0; l < count; l++) {
            terms[l] = first + l;
        }
        TYPED(transpose)
        (&(TransposeTile){x.data, terms, offsets, count, (int)task->m,
                          packed + first * task->x.across, stride});
    }
}

/* ---- Vectors along k, for a few rows of X and a Y whose columns have no gaps ---- */

INLINE void TYPED(add_thin_dots)(Vector sums[][4], const REAL *x, int64_t x_stride, const REAL *y,
                                 int64_t y_stride, int64_t rows, int64_t columns, int64_t lanes,
                                 bool is_short) {
    EACH_COLUMN {
        const Vector column = TYPED(load_lanes)(y + j * y_stride, lanes, is_short);
        EACH_DOT_ROW {
            sums[j][i] = FUSED(column, TYPED(load)(x + i * x_stride, WIDTH), sums[j][i]);
        }
    }
}

/* Each number of C is the dot product of a column of Y with a row of `x`. */
INLINE void TYPED(thin_dots)(const ThinProduct *task, const Factors *factors, const REAL *x,
                             int64_t top, int64_t left, int64_t rows, int64_t columns) {
    const int64_t length = task->k * COMPONENTS;
    const int64_t stride = round_up(length, LANES);
    const int64_t across = task->y.across;
    const REAL *y = task->y.data + left * across;
    Vector sums[4][4];
    EACH_COLUMN {
        EACH_DOT_ROW {
            sums[j][i] = (Vector){0};
        }
    }
    x += top * stride;
    int64_t rest = length;
    for (; rest >= LANES; rest -= LANES, x += LANES, y += LANES) {
        TYPED(add_thin_dots)(sums, x, stride, y, across, rows, columns, LANES, false);
    }
    if (rest > 0) {
        TYPED(add_thin_dots)(sums, x, stride, y, across, rows, columns, rest, true);
    }
    EACH_COLUMN {
        Vector parts[4]; /* a copy, so that the sums can stay in registers */
        EACH_DOT_ROW {
            parts[i] = sums[j][i];
        }
        REAL *c = task->c + top + (left + j) * task->c_across;
        Vector sum = TYPED(times)(TYPED(sum_across)(parts, rows), &factors->alpha);
        if (!scalar_is(task->beta, 0)) {
            sum = TYPED(add_times)(TYPED(load_lanes)(c, rows, true), &factors->beta, sum);
        }
        TYPED(store_lanes)(c, sum, rows, true);
    }
}

INLINE void TYPED(dot_columns)(const ThinProduct *task, const Factors *factors, const REAL *x,
                               int64_t left, int64_t columns) {
    int64_t top = 0;
#pragma GCC unroll 3
    for (int64_t rows = 4; rows >= COMPONENTS; rows /= 2) {
        for (; top + rows <= task->m * COMPONENTS; top += rows) {
            TYPED(thin_dots)(task, factors, x, top, left, rows, columns);
        }
    }
}

/* A complex row of X is packed twice, for the real and for the imaginary parts of C. */
static void TYPED(dot_part)(const ThinProduct task, REAL *packed) {
    const int64_t stride = round_up(task.k * COMPONENTS, LANES);
    for (int64_t i = 0; i < task.m; i++) {
        REAL *row = packed + i * COMPONENTS * stride;
        for (int part = 1; part <= COMPONENTS; part++) {
            memset(row + part * stride - LANES, 0, VECTOR_BYTES);
        }
        for (int64_t l = 0; l < task.k; l++, row += COMPONENTS) {
            const REAL *x = task.x.data + i * task.x.down + l * task.x.across;
            row[0] = x[0];
            if (COMPONENTS == 2) {
                row[stride] = task.x.is_conjugated ? -x[1] : x[1];
                row[1] = task.y.is_conjugated ? row[stride] : -row[stride];
                row[stride + 1] = task.y.is_conjugated ? -x[0] : x[0];
            }
        }
    }
    const Factors factors = {TYPED(factor)(task.alpha, false), TYPED(factor)(task.beta, false)};
    int64_t left = 0;
    for (; left + REGISTERS / 8 <= task.n; left += REGISTERS / 8) {
        TYPED(dot_columns)(&task, &factors, packed, left, REGISTERS / 8);
    }
    for (; left < task.n; left++) {
        TYPED(dot_columns)(&task, &factors, packed, left, 1);
    }
}

/* ---- Pieces that fit the scratch ---- */

/* X is packed if it is transposed, or is read many times. Otherwise only a few columns of a large X
 * are read at a time, so that the hardware's prefetcher can follow them. */
static void TYPED(thin_product)(const ThinProduct *task, REAL *packed) {
    const bool has_dots =
        task->m * 2 <= WIDTH && task->y.down == COMPONENTS && task->k >= 2L * WIDTH;
    const bool packs = !has_dots && task->m > 1 &&
                       (task->x.down != COMPONENTS || (task->n > THIN_WIDTH && task->k > 2));
    const int64_t dot_depth = THIN_PACKED_BYTES / ELEMENT_BYTES / COMPONENTS / task->m;
    const int64_t tile_depth = task->m > THIN_SIDE && !packs ? THIN_STREAMS : THIN_DEPTH;
    const int64_t depth = smaller(task->k, has_dots ? dot_depth / WIDTH * WIDTH : tile_depth);
    const int64_t room = THIN_PACKED_BYTES / ELEMENT_BYTES / depth / WIDTH * WIDTH;
    const int64_t height = packs ? smaller(room, TILE_MOST_COLUMNS) : task->m;
    for (int64_t l = 0; l < task->k; l += depth) {
        for (int64_t i = 0; i < task->m; i += height) {
            ThinProduct part = *task;
            part.m = smaller(height, task->m - i);
            part.k = smaller(depth, task->k - l);
            part.x.data += i * task->x.down + l * task->x.across;
            part.y.data += l * task->y.down;
            part.c += i * COMPONENTS;
            part.beta = l == 0 ? task->beta : weft_real(1);
            if (packs) {
                TYPED(pack_x)(&part, packed);
            }
            if (has_dots) {
                TYPED(dot_part)(part, packed);
            } else {
                TYPED(thin_part)(part);
            }
        }
    }
}

static ThinFactor TYPED(thin_factor)(const void *data, int64_t stride, weft_op op,
                                     bool transposes) {
    const bool is_transposed = (op != WEFT_OP_N) != transposes;
    return (ThinFactor){data, (is_transposed ? stride : 1) * COMPONENTS,
                        (is_transposed ? 1 : stride) * COMPONENTS, op == WEFT_OP_C};
}

/* The large factor must be read down its stored columns. If it is transposed, the kernels therefore
 * compute C^T = op(B)^T op(A)^T in the scratch, which is then transposed into C. */
static void TYPED(thin_gemm)(const GemmTask *task, void *scratch) {
    const int64_t side = smaller(task->m, task->n);
    const bool transposes = side <= THIN_WIDTH && larger(task->m, task->n) > THIN_SIDE &&
                            side < task->k &&
                            (task->m > task->n ? task->op_a : task->op_b) != WEFT_OP_N;
    const ThinFactor a = TYPED(thin_factor)(task->a, task->a_stride, task->op_a, transposes);
    const ThinFactor b = TYPED(thin_factor)(task->b, task->b_stride, task->op_b, transposes);
    if (!transposes) {
        TYPED(thin_product)
        (&(ThinProduct){a, b, task->c, task->c_stride * COMPONENTS, task->m, task->n, task->k,
                        task->alpha, task->beta},
         scratch);
        return;
    }
    REAL *sums = (REAL *)scratch + THIN_PACKED_BYTES / REAL_BYTES;
    const int64_t length = THIN_PACKED_BYTES / ELEMENT_BYTES / side / 8 * 8;
    for (int64_t start = 0; start < larger(task->m, task->n); start += length) {
        const int64_t i = task->m > task->n ? start : 0;
        const int64_t j = start - i;
        ThinProduct part = {b,
                            a,
                            sums,
                            0,
                            smaller(length, task->n - j),
                            smaller(length, task->m - i),
                            task->k,
                            .alpha = weft_real(1)};
        part.c_across = part.m * COMPONENTS;
        part.x.data += j * b.down;
        part.y.data += i * a.across;
        TYPED(thin_product)(&part, scratch);
        const BlockCopy block = {
            sums,        (REAL *)task->c + (i + j * task->c_stride) * COMPONENTS,
            part.m,      task->c_stride,
            (int)part.n, (int)part.m};
        TYPED(copy_block)(&block, true, &(Update){task->alpha, .beta = task->beta});
    }
}
