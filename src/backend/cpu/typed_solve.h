/* Substitution with a small triangle, with one right-hand side in each element of a vector:
 *
 *     x_j = (alpha b_j - sum of c_lj x_l over the l before j) / c_jj
 *
 * where c is op(A) on the right, and its transpose on the left. BLAS's trsm will not do: OpenBLAS's
 * masks with zeros, which carry an infinity to unknowns that do not depend on it. */

#define SIDES (4L * WIDTH) /* right-hand sides at a time */

INLINE Vector TYPED(times_i)(Vector x) {
    const Vector conjugate = TYPED(conjugate)(x);
    return SHUFFLE(conjugate, conjugate, EACH_LANE(SWAPPED, 0));
}

/* The unknowns replace the columns of `b`, and are also kept in `x`, which may be the same. */
static void TYPED(substitute)(const SolveTask *task, const REAL *reciprocals, const Factor *alpha,
                              REAL *b, int64_t stride, Vector (*x)[4]) {
    const int64_t order = solve_order(task);
    const bool is_transposed = (task->side == WEFT_LEFT) == (task->op == WEFT_OP_N);
    const int64_t l_step = (is_transposed ? task->a_stride : 1) * COMPONENTS;
    const int64_t j_step = (is_transposed ? 1 : task->a_stride) * COMPONENTS;
    const int64_t step = solve_runs_forward(task) ? 1 : -1;
    const int64_t first = step > 0 ? 0 : order - 1;
    for (int64_t j = first; j != first + step * order; j += step) {
        Vector sums[4] = {0};
        Vector imaginary[4] = {0};
        for (int64_t l = first; l != j; l += step) {
            const REAL *c = (const REAL *)task->a + l * l_step + j * j_step;
#pragma GCC unroll 4
            for (int v = 0; v < 4; v++) {
                sums[v] = FUSED(x[l][v], c[0] - (Vector){0}, sums[v]);
                if (COMPONENTS == 2) {
                    imaginary[v] = FUSED(x[l][v], c[1] - (Vector){0}, imaginary[v]);
                }
            }
        }
#pragma GCC unroll 4
        for (int v = 0; v < 4; v++) {
            REAL *place = b + j * stride * COMPONENTS + (int64_t)v * LANES;
            Vector rest = TYPED(times)(TYPED(load)(place, WIDTH), alpha) - sums[v];
            if (COMPONENTS == 2) {
                rest -= TYPED(times_i)(task->op == WEFT_OP_C ? -imaginary[v] : imaginary[v]);
            }
            x[j][v] = rest * reciprocals[2 * j];
            if (COMPONENTS == 2 && !task->is_unit) {
                x[j][v] += TYPED(times_i)(rest) * reciprocals[2 * j + 1];
            }
            TYPED(store_lanes)(place, x[j][v], LANES, false);
        }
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
    int64_t offsets[TILE_MOST_ROWS];
    for (int i = 0; i < TILE_MOST_ROWS; i++) {
        indices[i] = i;
        offsets[i] = i * source_stride;
    }
    const TransposeTile tile = {source, indices, offsets, rows, columns, target, target_stride};
    TYPED(transpose)(&tile);
}

static void TYPED(solve)(const SolveTask *task) {
    const int order = (int)solve_order(task);
    const bool is_left = task->side == WEFT_LEFT;
    const int64_t sides = is_left ? task->n : task->m;
    const Factor alpha = TYPED(factor)(task->alpha, false);
    REAL reciprocals[2 * KERNEL_SOLVE_ORDER];
    for (int64_t j = 0; j < order; j++) {
        const REAL *c = (const REAL *)task->a + (j + j * task->a_stride) * COMPONENTS;
        REAL _Complex reciprocal = 1;
        if (!task->is_unit) {
            reciprocal = COMPONENTS == 1
                             ? 1 / c[0]
                             : 1 / __builtin_complex(c[0], task->op == WEFT_OP_C ? -c[1] : c[1]);
        }
        memcpy(&reciprocals[2 * j], &reciprocal, sizeof reciprocal);
    }
    Vector x[KERNEL_SOLVE_ORDER][4];
    for (int64_t start = 0; start < sides; start += SIDES) {
        const int count = (int)smaller(SIDES, sides - start);
        const int64_t stride = task->b_stride;
        REAL *b = (REAL *)task->b + start * (is_left ? stride : 1) * COMPONENTS;
        if (count == SIDES && !is_left) {
            TYPED(substitute)(task, reciprocals, &alpha, b, stride, x);
            continue;
        }
        if (count < SIDES) {
            memset(x, 0, (size_t)order * sizeof *x);
        }
        const int rows = is_left ? order : count;
        TYPED(move_sides)(b, stride, x, SIDES, rows, is_left ? count : order, is_left);
        TYPED(substitute)(task, reciprocals, &alpha, (REAL *)x, SIDES, x);
        TYPED(move_sides)(x, SIDES, b, stride, count, order, is_left);
    }
}
