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

/* ---- Small cubes, with all three sizes compiled in ---- */

INLINE void TYPED(request_block)(const void *block, int64_t bytes) {
#pragma GCC unroll 16
    for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)block + offset);
    }
    __builtin_prefetch((const char *)block + bytes - 1);
}

/* Runs the groups from `group` on for as long as they have this size, and returns the next. */
INLINE const ProductGroup *TYPED(multiply_cubes)(const Stack *stack, const ProductGroup *group,
                                                 TileTask task, int size) {
    task.sizes = (Sizes){size * ELEMENT_BYTES, size, ELEMENT_BYTES, size * ELEMENT_BYTES};
    const int vectors = (size + LANES - 1) / LANES;
    const int columns = size <= MOST_COLUMNS(vectors) ? size : (size + 1) / 2;
    const int64_t bytes = ELEMENT_BYTES * size * size;
    for (const ProductGroup *end = stack->groups + stack->count;
         group < end && group->m == size && group->n == size && group->k == size &&
         group->count <= MOST_CUBES;
         group++) {
        task.begin = stack->products + group->first;
        task.end = task.begin + group->count;
        task.c = group->c;
        task.is_fresh = group->is_fresh;
        for (const BlockProduct *product = task.begin; product < task.end; product++) {
            TYPED(request_block)(product[PRODUCTS_AHEAD].a, bytes);
            TYPED(request_block)(product[PRODUCTS_AHEAD].b, bytes);
        }
        if (group + PRODUCTS_AHEAD < end) {
            TYPED(request_block)(group[PRODUCTS_AHEAD].c, bytes);
        }
        TYPED(multiply_tile)(&task, 0, 0, vectors, columns, size < LANES, false, 0);
        if (columns < size) {
            TYPED(multiply_tile)(&task, 0, columns, vectors, size - columns, false, false, 0);
        }
        TYPED(bound_norm)(group);
    }
    return group;
}

#define HAS_CUBE(size) (COMPONENTS == 1 && (size) <= LARGEST_CUBE && (size) <= 3 * LANES)
#define CUBE_FUNCTION(unused, size)                                                                \
    static const ProductGroup *TYPED(cubes_##size)(const Stack *stack, const ProductGroup *group,  \
                                                   const TileTask *task) {                         \
        return HAS_CUBE(size) ? TYPED(multiply_cubes)(stack, group, *task, size) : group;          \
    }
#define CUBE_NAME(unused, size) TYPED(cubes_##size),

EACH_WIDTH(CUBE_FUNCTION, 0)
static const ProductGroup *(*const TYPED(cubes)[LARGEST_CUBE])(const Stack *, const ProductGroup *,
                                                               const TileTask *) = {
    EACH_WIDTH(CUBE_NAME, 0)};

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
    task->ahead = smaller(at_once, PRODUCTS_AHEAD);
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
        if (is_plain && HAS_CUBE(m) && n == m && group->k == m && group->count <= MOST_CUBES) {
            group = TYPED(cubes)[m - 1](stack, group, &task);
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
