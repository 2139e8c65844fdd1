/* Running a stack's groups on the kernel that suits each. Part of typed_kernels.h. */

/* Down the columns, the sum with B's imaginary parts is multiplied by i, or by -i for conj(B).
 * Along k, the real part is a difference and the imaginary one a sum, or for conj(A) the reverse.
 */
static TileTask TYPED(start_task)(const Stack *stack) {
    TileTask task = {.alpha = TYPED(factor)(stack->alpha, false)};
    for (int lane = 0; COMPONENTS == 2 && lane < LANES; lane++) {
        const bool is_odd = lane % 2;
        if (stack->op_a == WEFT_OP_N) {
            task.signs[0][lane] = is_odd == (stack->op_b == WEFT_OP_C) ? -1 : 1;
        } else {
            task.signs[0][lane] = 1;
            task.signs[COMPONENTS - 1][lane] = 1;
            task.signs[stack->op_a == WEFT_OP_C ? COMPONENTS - 1 : 0][lane] = is_odd ? -1 : 1;
        }
    }
    return task;
}

INLINE void TYPED(bound_norm)(const ProductGroup *group) {
    const REAL first = *(const REAL *)group->c;
    *group->norm_bound = (float)(first * first);
}

/* In a thin matrix a group has a product or two, so blocks of C come as fast as those of B. */
INLINE void TYPED(request_c)(const Stack *stack, const ProductGroup *group) {
    if (group + GROUPS_AHEAD < stack->groups + stack->count) {
        const ProductGroup *coming = group + GROUPS_AHEAD;
        const int64_t bytes = ELEMENT_BYTES * coming->m * coming->n;
        for (int64_t offset = 0; offset < bytes && offset < MOST_REQUESTED_BYTES;
             offset += CACHE_LINE) {
            __builtin_prefetch((char *)coming->c + offset, 1);
        }
    }
}

/* ---- Tiny blocks, with all three sizes compiled in ---- */

INLINE void TYPED(multiply_tiny)(const Stack *stack, const ProductGroup *group, const Factor *alpha,
                                 int m, int n, int k) {
    const int vectors = (int)smaller((m + LANES - 1) / LANES, 3); /* taller ones never come */
    const int columns = n <= MOST_COLUMNS(vectors) ? n : (n + 1) / 2;
    const TileTask task = {.alpha = *alpha,
                           .sizes = {m * ELEMENT_BYTES, k, ELEMENT_BYTES, k * ELEMENT_BYTES},
                           .begin = stack->products + group->first,
                           .end = stack->products + group->first + group->count,
                           .c = group->c,
                           .is_fresh = group->is_fresh};
    if (group + TINY_GROUPS_AHEAD < stack->groups + stack->count) {
        request_bytes(group[TINY_GROUPS_AHEAD].c, ELEMENT_BYTES * m * n);
    }
    TYPED(multiply_tile)(&task, 0, 0, vectors, columns, m < LANES, ELEMENT_BYTES * k * n, 0);
    if (columns < n) {
        TYPED(multiply_tile)(&task, 0, columns, vectors, n - columns, false, NO_REQUEST, 0);
    }
    TYPED(bound_norm)(group);
}

/* The cubes, and the blocks between atoms with an s shell and with s and p shells. */
// clang-format off
#define EACH_TINY_SHAPE(f)                                                                         \
    f(1, 1, 1) f(2, 2, 2) f(3, 3, 3) f(4, 4, 4) f(5, 5, 5) f(6, 6, 6) f(7, 7, 7) f(8, 8, 8)        \
    f(1, 1, 4) f(1, 4, 1) f(4, 1, 1) f(1, 4, 4) f(4, 1, 4) f(4, 4, 1)
// clang-format on
#define SHAPE(m, n, k) ((uint64_t)(m) | (uint64_t)(n) << 16 | (uint64_t)(k) << 32)
#define TINY_CASE(m, n, k)                                                                         \
    case SHAPE(m, n, k):                                                                           \
        TYPED(multiply_tiny)(stack, group, &alpha, m, n, k);                                       \
        break;

/* Runs the groups from `group` on for as long as they have such a shape, and returns the next. */
static const ProductGroup *TYPED(tiny_groups)(const Stack *stack, const ProductGroup *group,
                                              Factor alpha) {
    for (const ProductGroup *end = stack->groups + stack->count;
         group < end && COMPONENTS == 1 && group->m <= 3 * LANES; group++) {
        switch (SHAPE(group->m, group->n, group->k)) {
            EACH_TINY_SHAPE(TINY_CASE)
        default:
            return group;
        }
    }
    return group;
}

/* ---- Any shape ---- */

/* Every tile goes through the same blocks, so a long group is taken a few products at a time, which
 * stay in the first-level cache beside the coming ones. */
static void TYPED(multiply_group)(const Stack *stack, const ProductGroup *group,
                                  const BlockTiling *tiling, TileTask *task) {
    const int64_t k = group->k;
    const bool is_plain = stack->op_b == WEFT_OP_N;
    task->sizes = (Sizes){group->m * ELEMENT_BYTES, k, (is_plain ? 1 : group->n) * ELEMENT_BYTES,
                          (is_plain ? k : 1) * ELEMENT_BYTES};
    const float bytes = (float)(ELEMENT_BYTES * (group->m + group->n) * k);
    const int at_once = (int)((float)CHUNK_BYTES / bytes) + LEAST_CHUNK;
    task->ahead = smaller(at_once, MOST_AHEAD);
    task->requests = tiling->requests;
    task->c = group->c;
    task->is_fresh = group->is_fresh;
    task->end = stack->products + group->first;
    for (int rest = group->count; rest > 0; task->is_fresh = false) {
        const int count = tiling->tiles == 1 || rest <= at_once * 3 / 2 ? rest : at_once;
        task->begin = task->end;
        task->end += count;
        rest -= count;
        for (const TileGrid *grid = tiling->grids; grid < tiling->grids + tiling->count; grid++) {
            if (stack->op_a == WEFT_OP_N) {
                TYPED(tiles)[grid->vectors * 8 + grid->columns - 1](task, grid);
            } else {
                TYPED(dots)[(grid->vectors - 1) * 5 + grid->columns - 1](task, grid);
            }
        }
    }
}

static void TYPED(stack)(const Stack *stack) {
    TileTask task = TYPED(start_task)(stack);
    BlockTiling tilings[KEPT_TILINGS];
    for (int i = 0; i < KEPT_TILINGS; i++) {
        tilings[i].m = tilings[i].n = 0;
    }
    const bool is_plain = stack->op_a == WEFT_OP_N && stack->op_b == WEFT_OP_N;
    for (const ProductGroup *group = stack->groups; group < stack->groups + stack->count;) {
        const int m = group->m;
        const int n = group->n;
        const ProductGroup *next =
            is_plain && m <= LARGEST_TINY ? TYPED(tiny_groups)(stack, group, task.alpha) : group;
        if (next > group) {
            group = next;
            continue;
        }
        BlockTiling *tiling = &tilings[(unsigned)(m * 5 + n) % KEPT_TILINGS];
        if (tiling->m != m || tiling->n != n) {
            (stack->op_a == WEFT_OP_N ? TYPED(cut_into_tiles) : TYPED(cut_into_dots))(tiling, m, n);
        }
        TYPED(request_c)(stack, group);
        TYPED(multiply_group)(stack, group, tiling, &task);
        TYPED(bound_norm)(group++);
    }
}
