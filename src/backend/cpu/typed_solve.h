/* Substitution with a small triangle, with one right-hand side in each element of a vector:
 *
 *     x_j = (b_j - sum of c_lj x_l over the l before j) / c_jj
 *
 * where c is op(A) on the right, and its transpose on the left. BLAS's trsm will not do: OpenBLAS's
 * masks with zeros, which carry an infinity to unknowns that do not depend on it.
 *
 * Every sum runs in the order of l. So the result does not depend on the width of a vector, or on
 * which right-hand sides are solved together. */

/* So many right-hand sides and unknowns at a time. Their sums fill half of the registers. */
#define SIDES (4L * WIDTH)
#define UNKNOWNS (REGISTERS / 8 / COMPONENTS)
#define Substitution TYPED(Substitution)

/* The unknowns are numbered in the order in which they are solved, so the steps may be negative. */
typedef struct {
    const REAL *c;
    int64_t l_step, j_step;
    bool conjugates, has_real_factors, multiplies;
    Vector (*x)[4];
    int64_t x_step;
    REAL factors[2 * MOST_SOLVE_ORDER]; /* 1 / c_jj, or c_jj to multiply */
} Substitution;

INLINE Vector TYPED(times_i)(Vector x) {
    const Vector conjugate = TYPED(conjugate)(x);
    return SHUFFLE(conjugate, conjugate, EACH_LANE(SWAPPED, 0));
}

/* sums[0] += Re(c) x and sums[1] += Im(c) x. */
INLINE void TYPED(add_term)(const REAL *c, const Vector *x, int vectors, Vector (*sums)[4]) {
#pragma GCC unroll 8
    for (int i = 0; i < COMPONENTS * vectors; i++) {
        Vector *sum = &sums[i / vectors][i % vectors];
        *sum = FUSED(x[i % vectors], c[i / vectors] - (Vector){0}, *sum);
    }
}

INLINE Vector TYPED(scale)(const Substitution *s, int64_t j, Vector x) {
    const Vector straight = x * s->factors[2 * j];
    return COMPONENTS == 1 || s->has_real_factors
               ? straight
               : straight + TYPED(times_i)(x) * s->factors[2 * j + 1];
}

/* The sums of `count` unknowns from `first` on, over the l before `first`. */
INLINE void TYPED(sum_earlier)(const Substitution *s, int64_t first, int count, int vectors,
                               Vector (*sums)[COMPONENTS][4]) {
    const REAL *c = s->c + first * s->j_step;
    for (int64_t l = 0; l < first; l++) {
        Vector x[4];
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            x[v] = s->x[l * s->x_step][v];
            IN_REGISTER(x[v]);
        }
#pragma GCC unroll 4
        for (int j = 0; j < count; j++) {
            TYPED(add_term)(c + l * s->l_step + j * s->j_step, x, vectors, sums[j]);
        }
    }
}

/* Adds the terms of unknown j from `first` up to `end`, and leaves the whole in sums[0]. */
INLINE void TYPED(finish_sum)(const Substitution *s, int64_t j, int64_t first, int end, int vectors,
                              Vector (*sums)[4]) {
#pragma GCC unroll 4
    for (int l = 0; l < end; l++) {
        const REAL *c = s->c + (first + l) * s->l_step + j * s->j_step;
        TYPED(add_term)(c, s->x[(first + l) * s->x_step], vectors, sums);
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors * (COMPONENTS - 1); v++) {
        const Vector imaginary = sums[COMPONENTS - 1][v];
        sums[0][v] += TYPED(times_i)(s->conjugates ? -imaginary : imaginary);
    }
}

/* Solves for `count` unknowns from `first` on. Without `divides`, one is left undivided. */
INLINE void TYPED(substitute)(const Substitution *s, int64_t first, int count, int vectors,
                              bool divides) {
    Vector sums[UNKNOWNS][COMPONENTS][4] = {0};
    TYPED(sum_earlier)(s, first, count, vectors, sums);
#pragma GCC unroll 4
    for (int j = 0; j < count; j++) {
        TYPED(finish_sum)(s, first + j, first, j, vectors, sums[j]);
        Vector *x = s->x[(first + j) * s->x_step];
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            x[v] -= sums[j][0][v];
            x[v] = divides ? TYPED(scale)(s, first + j, x[v]) : x[v];
        }
    }
}

/* The reverse: b_j = c_jj x_j + the sum, from the last j to the first. */
INLINE void TYPED(multiply)(const Substitution *s, int64_t first, int count, int vectors) {
    Vector sums[UNKNOWNS][COMPONENTS][4] = {0};
    TYPED(sum_earlier)(s, first, count, vectors, sums);
#pragma GCC unroll 4
    for (int j = count - 1; j >= 0; j--) {
        TYPED(finish_sum)(s, first + j, first, j, vectors, sums[j]);
        Vector *x = s->x[(first + j) * s->x_step];
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            x[v] = TYPED(scale)(s, first + j, x[v]) + sums[j][0][v];
        }
    }
}

INLINE void TYPED(sweep_vectors)(const Substitution *s, int64_t order, int vectors) {
    const int64_t even = order - order % UNKNOWNS;
    if (s->multiplies) {
        for (int64_t j = order - 1; j >= even; j--) {
            TYPED(multiply)(s, j, 1, vectors);
        }
        for (int64_t j = even - UNKNOWNS; j >= 0; j -= UNKNOWNS) {
            TYPED(multiply)(s, j, UNKNOWNS, vectors);
        }
        return;
    }
    for (int64_t j = 0; j < even; j += UNKNOWNS) {
        TYPED(substitute)(s, j, UNKNOWNS, vectors, true);
    }
    for (int64_t j = even; j < order; j++) {
        TYPED(substitute)(s, j, 1, vectors, true);
    }
}

static void TYPED(sweep)(const Substitution *s, int64_t order, int64_t sides) {
    if (sides <= WIDTH) {
        TYPED(sweep_vectors)(s, order, 1);
    } else {
        TYPED(sweep_vectors)(s, order, 4);
    }
}

/* The source is rows x columns. */
static void TYPED(move_sides)(const void *source, int64_t source_stride, void *target,
                              int64_t target_stride, int rows, int columns, bool transposes) {
    if (!transposes) {
        const BlockCopy block = {source, target, source_stride, target_stride, rows, columns};
        TYPED(update_block)(&block, false, NULL, MOVES);
        return;
    }
    int64_t indices[TILE_MOST_ROWS];
    int64_t offsets[TILE_MOST_COLUMNS];
    for (int j = 0; j < columns; j++) {
        offsets[j] = j * source_stride;
    }
    for (int top = 0; top < rows; top += TILE_MOST_ROWS) {
        const int height = (int)smaller(TILE_MOST_ROWS, rows - top);
        for (int i = 0; i < height; i++) {
            indices[i] = top + i;
        }
        REAL *out = (REAL *)target + top * target_stride * COMPONENTS;
        const TransposeTile tile = {source, indices, offsets, height, columns, out, target_stride};
        TYPED(transpose)(&tile);
    }
}

/* Spare lanes hold zeros, which raise no exceptions. */
static void TYPED(take_sides)(const REAL *b, int64_t stride, bool are_columns, int order, int count,
                              Vector (*x)[4]) {
    if (count < SIDES) {
        memset(x, 0, (size_t)order * sizeof *x);
    }
    const int rows = are_columns ? order : count;
    TYPED(move_sides)(b, stride, x, SIDES, rows, are_columns ? count : order, are_columns);
}

static void TYPED(solve)(const SolveTask *task) {
    const int order = (int)solve_order(task);
    const bool is_left = task->side == WEFT_LEFT;
    const bool is_transposed = is_left == (task->op == WEFT_OP_N);
    const int64_t step = solve_runs_forward(task) ? 1 : -1;
    const int64_t first = step > 0 ? 0 : order - 1;
    Vector(*x)[4] = scratch_borrow();
    _Static_assert(MOST_SOLVE_ORDER * sizeof *x <= SCRATCH_BYTES, "the sides must have room");
    Substitution s;
    s.c = (const REAL *)task->a + first * (1 + task->a_stride) * COMPONENTS;
    s.l_step = step * (is_transposed ? task->a_stride : 1) * COMPONENTS;
    s.j_step = step * (is_transposed ? 1 : task->a_stride) * COMPONENTS;
    s.conjugates = task->op == WEFT_OP_C;
    s.has_real_factors = task->is_unit;
    s.multiplies = task->multiplies;
    s.x = x + first;
    s.x_step = step;
    for (int64_t j = 0; j < order; j++) {
        const REAL *c = s.c + j * (s.l_step + s.j_step);
        REAL _Complex factor = 1;
        if (!task->is_unit && COMPONENTS == 1) {
            factor = task->multiplies ? c[0] : 1 / c[0];
        } else if (!task->is_unit) {
            factor = __builtin_complex(c[0], s.conjugates ? -c[1] : c[1]);
            factor = task->multiplies ? factor : 1 / factor;
        }
        memcpy(&s.factors[2 * j], &factor, sizeof factor);
    }
    const int64_t sides = is_left ? task->n : task->m;
    for (int64_t start = 0; start < sides; start += SIDES) {
        const int count = (int)smaller(SIDES, sides - start);
        REAL *b = (REAL *)task->b + start * (is_left ? task->b_stride : 1) * COMPONENTS;
        TYPED(take_sides)(b, task->b_stride, is_left, order, count, x);
        TYPED(sweep)(&s, order, count);
        TYPED(move_sides)(x, SIDES, b, task->b_stride, count, order, is_left);
    }
    scratch_return(x);
}

/* Some rows of L, in the columns from their first diagonal element on. There the substitution
 * yields its own coefficients, and l_jj^2 as the undivided x_j of row j. */
static int64_t TYPED(factor_diagonal)(Substitution *s, REAL *l, int64_t first, int64_t end) {
    for (int64_t j = first; j < end; j++) {
        REAL *column = l + j * s->l_step;
        REAL *x = (REAL *)s->x[j];
        for (int64_t i = first; i < first + SIDES; i++) {
            for (int part = 0; part < COMPONENTS; part++) {
                const bool is_read = i < end && i >= j + part;
                x[(i - first) * COMPONENTS + part] = is_read ? column[i * s->j_step + part] : 0;
            }
        }
        TYPED(substitute)(s, j, 1, 4, false);
        const REAL pivot = x[(j - first) * COMPONENTS];
        if (!isgreater(pivot, 0)) {
            return j;
        }
        const REAL root = (REAL)sqrt((double)pivot);
        s->factors[2 * j] = 1 / root;
        memset(x, 0, (size_t)(j - first + 1) * COMPONENTS * sizeof *x);
        for (int v = 0; v < 4; v++) {
            s->x[j][v] = TYPED(scale)(s, j, s->x[j][v]);
        }
        x[(j - first) * COMPONENTS] = root;
        for (int64_t i = j; i < end; i++) {
            memcpy(column + i * s->j_step, x + (i - first) * COMPONENTS, COMPONENTS * sizeof *x);
        }
    }
    return end;
}

/* By rows: L21 = A21 L11^-H. An upper triangle is the lower one of the transpose. */
static int64_t TYPED(cholesky)(const TriangleTask *task) {
    Vector(*x)[4] = scratch_borrow();
    Substitution s = {task->a,
                      (task->is_lower ? task->stride : 1) * COMPONENTS,
                      (task->is_lower ? 1 : task->stride) * COMPONENTS,
                      .conjugates = true,
                      .has_real_factors = true,
                      .x = x,
                      .x_step = 1};
    int64_t done = 0;
    for (int first = 0; first == done && first < task->order; first += SIDES) {
        const int count = (int)smaller(SIDES, task->order - first);
        REAL *rows = (REAL *)task->a + first * s.j_step;
        if (first > 0) {
            TYPED(take_sides)(rows, task->stride, !task->is_lower, first, count, x);
            TYPED(sweep)(&s, first, count);
            TYPED(move_sides)(x, SIDES, rows, task->stride, count, first, !task->is_lower);
        }
        done = TYPED(factor_diagonal)(&s, task->a, first, first + count);
    }
    scratch_return(x);
    return done;
}
