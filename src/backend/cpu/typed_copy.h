/* Copying, scaling and adding along columns. Part of typed_kernels.h. */

/* Updates `count` elements, which is 1 or WIDTH, or with MASKS any number between. Callers pass a
 * constant for `mode`, so that each loop is compiled without the other cases. */
INLINE void TYPED(update)(REAL *to, const REAL *from, int count, const Factors *factors,
                          CopyMode mode) {
    if (count < WIDTH && mode == MOVES) {
        memcpy(to, from, sizeof(REAL) * COMPONENTS);
        return;
    }
    const int64_t lanes = (int64_t)count * COMPONENTS;
    Vector x = mode & MASKS ? TYPED(load_lanes)(from, lanes, true) : TYPED(load)(from, count);
    if (mode & CONJUGATES) {
        x = TYPED(conjugate)(x);
    }
    if (mode & SCALES) {
        x = TYPED(times)(x, &factors->alpha);
    }
    if (mode & ADDS) {
        const Vector old =
            mode & MASKS ? TYPED(load_lanes)(to, lanes, true) : TYPED(load)(to, count);
        x += mode & SCALES ? TYPED(times)(old, &factors->beta) : old;
    }
    if (mode & STREAMS) {
        vector_stream(to, &x);
    } else if (mode & MASKS) {
        TYPED(store_lanes)(to, x, lanes, true);
    } else if (count < WIDTH) {
        const REAL element[2] = {x[0], x[1]};
        memcpy(to, element, sizeof(REAL) * COMPONENTS);
    } else {
        memcpy(to, &x, sizeof x);
    }
}

/* With MASKS, the last elements may go as one short vector. */
INLINE void TYPED(update_range)(REAL *to, const REAL *from, int64_t begin, int64_t end,
                                const Factors *factors, CopyMode mode) {
    for (; begin + WIDTH <= end; begin += WIDTH) {
        TYPED(update)
        (to + begin * COMPONENTS, from + begin * COMPONENTS, WIDTH, factors, mode & ~MASKS);
    }
#ifdef STORE_FIRST
    if (mode & MASKS && end - begin > 2) {
        TYPED(update)
        (to + begin * COMPONENTS, from + begin * COMPONENTS, (int)(end - begin), factors, mode);
        return;
    }
#endif
    for (; begin < end && !(mode & STREAMS); begin++) {
        TYPED(update)
        (to + begin * COMPONENTS, from + begin * COMPONENTS, 1, factors, mode & ~MASKS);
    }
}

/* Only whole cache lines are streamed: a partial one would cost a trip to memory of its own. So
 * would a masked store that reaches into one, and cost a large transpose 10 to 25%. */
INLINE void TYPED(update_run)(REAL *to, const REAL *from, int64_t length, int64_t lead,
                              const Factors *factors, CopyMode mode) {
    const int64_t bytes = sizeof(REAL) * COMPONENTS;
    const int64_t gap = (int64_t)(-(uintptr_t)to % CACHE_LINE);
    int64_t done = 0;
    if ((mode & STREAMS) && gap % bytes == 0 && gap + CACHE_LINE <= length * bytes) {
        const int64_t head = gap / bytes;
        done = length - (length - head) % (CACHE_LINE / bytes);
        TYPED(update_range)(to, from, 0, head, factors, mode & ~STREAMS);
        for (int64_t i = head; i < done; i += CACHE_LINE / bytes) {
            __builtin_prefetch((const char *)(from + i * COMPONENTS) + lead, 0, 2);
            TYPED(update_range)
            (to + i * COMPONENTS, from + i * COMPONENTS, 0, CACHE_LINE / bytes, factors, mode);
        }
    }
    TYPED(update_range)
    (to, from, done, length, factors, mode & STREAMS ? mode & ~STREAMS : mode | MASKS);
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
        (to + run->to * COMPONENTS, from + run->from * COMPONENTS, run->length, rows->lead, factors,
         mode);
    }
}

INLINE void TYPED(update_columns)(const CopyTask *task, const RowPattern *rows, CopyMode mode) {
    const Factors factors = {TYPED(factor)(task->update.alpha, task->update.conjugate),
                             TYPED(factor)(task->update.beta, false)};
    const int64_t from_step = task->source_stride * COMPONENTS;
    const int64_t to_step = task->target_stride * COMPONENTS;
    int64_t written = 0;
    for (int index = 0; index < task->columns.count; index++) {
        const Run run = task->columns.runs[index];
        const REAL *from = (const REAL *)task->source + run.from * from_step;
        REAL *to = (REAL *)task->target + run.to * to_step;
        for (int64_t j = 0; j < run.length; j++) {
            if (rows->lookahead) {
                lookahead_request(rows->lookahead, written++);
            }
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
    } else if (COMPONENTS == 2 && mode == CONJUGATES) {
        TYPED(update_columns)(task, rows, CONJUGATES);
    } else if (COMPONENTS == 2 && mode == (CONJUGATES | STREAMS)) {
        TYPED(update_columns)(task, rows, CONJUGATES | STREAMS);
    } else if (mode == SCALES) {
        TYPED(update_columns)(task, rows, SCALES);
    } else if (mode == (SCALES | STREAMS)) {
        TYPED(update_columns)(task, rows, SCALES | STREAMS);
    } else {
        TYPED(update_columns)(task, rows, SCALES | ADDS);
    }
}

/* The inner loop runs along the longer dimension. */
INLINE void TYPED(update_narrow)(const CopyTask *task, CopyMode mode) {
    const Factors factors = {TYPED(factor)(task->update.alpha, task->update.conjugate),
                             TYPED(factor)(task->update.beta, false)};
    const Single down = {1, task->transpose ? task->target_stride : 1};
    const Single across = {task->source_stride, task->transpose ? 1 : task->target_stride};
    const bool has_few_rows = task->rows.length <= task->columns.length;
    const RunList few = has_few_rows ? task->rows : task->columns;
    const RunList many = has_few_rows ? task->columns : task->rows;
    const Single outer = has_few_rows ? down : across;
    const Single inner = has_few_rows ? across : down;
    for (const Run *lines = few.runs; lines < few.runs + few.count; lines++) {
        for (int64_t i = 0; i < lines->length; i++) {
            const REAL *from =
                (const REAL *)task->source + (lines->from + i) * outer.from * COMPONENTS;
            REAL *to = (REAL *)task->target + (lines->to + i) * outer.to * COMPONENTS;
            for (int index = 0; index < many.count; index++) {
                const Run run = many.runs[index];
                for (int64_t j = 0; j < run.length; j++) {
                    TYPED(update)
                    (to + (run.to + j) * inner.to * COMPONENTS,
                     from + (run.from + j) * inner.from * COMPONENTS, 1, &factors, mode);
                }
            }
        }
    }
}

static void TYPED(copy_narrow)(const CopyTask *task) {
    if (!scalar_is(task->update.beta, 0)) {
        TYPED(update_narrow)(task, SCALES | ADDS);
    } else if (!scalar_is(task->update.alpha, 1)) {
        TYPED(update_narrow)(task, SCALES);
    } else if (COMPONENTS == 2 && task->update.conjugate) {
        TYPED(update_narrow)(task, CONJUGATES);
    } else {
        TYPED(update_narrow)(task, MOVES);
    }
}

static void TYPED(copy_ragged)(const RaggedCopy *copy) {
    const Update update = copy->update;
    const Factors factors = {TYPED(factor)(update.alpha, false), TYPED(factor)(update.beta, false)};
    for (int j = 0; j < copy->rows.count; j++) {
        const Run run = copy->rows.runs[j];
        const REAL *from =
            (const REAL *)copy->source + (run.from + j * copy->source_stride) * COMPONENTS;
        REAL *to = (REAL *)copy->target + (run.to + j * copy->target_stride) * COMPONENTS;
        if (scalar_is(update.alpha, 0)) {
            memset(to, 0, sizeof(REAL) * COMPONENTS * (size_t)run.length);
        } else if (!scalar_is(update.beta, 0)) {
            TYPED(update_range)(to, from, 0, run.length, &factors, SCALES | ADDS | MASKS);
        } else if (!scalar_is(update.alpha, 1)) {
            TYPED(update_range)(to, from, 0, run.length, &factors, SCALES | MASKS);
        } else {
            TYPED(update_range)(to, from, 0, run.length, NULL, MASKS);
        }
    }
}

INLINE void TYPED(update_block)(const BlockCopy *block, bool transpose, const Factors *factors,
                                CopyMode mode) {
    const int64_t from_step = block->source_stride * COMPONENTS;
    for (int64_t j = 0; j < block->columns; j++) {
        REAL *to = (REAL *)block->target + j * block->target_stride * COMPONENTS;
        const REAL *from = (const REAL *)block->source + j * (transpose ? COMPONENTS : from_step);
        if (!transpose) {
            /* Blocks come row by row, so the next row's are further down the same columns. */
            __builtin_prefetch(
                (const char *)(from + (int64_t)block->rows * COMPONENTS) + CACHE_LINE, 0, 2);
            __builtin_prefetch((char *)(to + (int64_t)block->rows * COMPONENTS) + CACHE_LINE, 1, 2);
            TYPED(update_range)(to, from, 0, block->rows, factors, mode | MASKS);
        }
        for (int64_t i = 0; transpose && i < block->rows; i++) {
            TYPED(update)(to + i * COMPONENTS, from + i * from_step, 1, factors, mode);
        }
    }
}

static void TYPED(copy_block)(const BlockCopy *block, bool transpose, const Update *update) {
    const BlockCopy copy = *block; /* which no store can then change */
    const bool is_plain = scalar_is(update->alpha, 1) && !update->conjugate;
    if (is_plain && scalar_is(update->beta, 0)) {
        TYPED(update_block)(&copy, transpose, NULL, MOVES);
        return;
    }
    if (COMPONENTS == 2 && scalar_is(update->alpha, 1) && scalar_is(update->beta, 0)) {
        TYPED(update_block)(&copy, transpose, NULL, CONJUGATES);
        return;
    }
    if (is_plain && scalar_is(update->beta, 1)) {
        TYPED(update_block)(&copy, transpose, NULL, ADDS);
        return;
    }
    const Factors factors = {TYPED(factor)(update->alpha, update->conjugate),
                             TYPED(factor)(update->beta, false)};
    if (scalar_is(update->beta, 0)) {
        TYPED(update_block)(&copy, transpose, &factors, SCALES);
    } else {
        TYPED(update_block)(&copy, transpose, &factors, SCALES | ADDS);
    }
}

/* A column of one vector needs no loop of its own. */
INLINE void TYPED(update_blocks)(const BlockCopy *blocks, int count, CopyMode mode) {
    for (const BlockCopy *next = blocks; next < blocks + count; next++) {
        BlockCopy block = *next;
        if (block.rows == WIDTH) {
            block.rows = WIDTH;
            TYPED(update_block)(&block, false, NULL, mode);
        } else {
            TYPED(update_block)(&block, false, NULL, mode);
        }
    }
}

static void TYPED(copy_blocks)(const BlockCopy *blocks, int count, bool adds) {
    if (adds) {
        TYPED(update_blocks)(blocks, count, ADDS);
    } else {
        TYPED(update_blocks)(blocks, count, MOVES);
    }
}

#define Doubles TYPED(Doubles)
typedef double Doubles __attribute__((vector_size(LANES * sizeof(double))));

/* In double whatever the type, as the filter's rule asks. */
static double TYPED(squared_norm)(const void *values, int64_t count) {
    const REAL *numbers = values;
    Doubles sums[2] = {{0}, {0}};
    int64_t rest = count * COMPONENTS;
    for (; rest > 0; rest -= LANES, numbers += LANES) {
        const Doubles x =
            __builtin_convertvector(TYPED(load_lanes)(numbers, rest, rest < LANES), Doubles);
        const Doubles sum = sums[0] + x * x;
        sums[0] = sums[1];
        sums[1] = sum;
    }
    double lanes[LANES];
    sums[0] += sums[1];
    memcpy(lanes, sums, sizeof lanes);
#pragma GCC unroll 4
    for (int apart = LANES / 2; apart > 0; apart /= 2) {
#pragma GCC unroll 8
        for (int lane = 0; lane < apart; lane++) {
            lanes[lane] += lanes[lane + apart];
        }
    }
    return lanes[0];
}

/* Adding 1 to an exponent of all ones carries into the sign. Integer arithmetic cannot trap. */
static bool TYPED(is_finite)(const void *values, int64_t rows, int64_t columns, int64_t stride) {
    typedef __typeof__(_Generic((REAL)0, float : 0U, double : 0ULL)) Word;
    typedef Word Words __attribute__((vector_size(VECTOR_BYTES)));
    const Word sign = (Word)1 << (8 * REAL_BYTES - 1);
    const Word one = (Word)1 << (REAL_BYTES == 4 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1);
    const int64_t length = rows * COMPONENTS;
    Words sums = {0};
    for (int64_t j = 0; j < columns; j++) {
        const REAL *column = (const REAL *)values + j * stride * COMPONENTS;
        for (int64_t i = 0; i < length; i += LANES) {
            const Vector x = TYPED(load_lanes)(column + i, length - i, length - i < LANES);
            sums |= ((Words)x & (sign - one)) + one;
        }
    }
    Word carries = 0;
    for (int lane = 0; lane < LANES; lane++) {
        carries |= sums[lane] & sign;
    }
    return carries == 0;
}
