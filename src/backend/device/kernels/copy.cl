/* target = alpha * op(source) + beta * target, for listed runs of rows and columns.
 *
 * A group takes one tile through shared memory, so that neighbouring threads touch neighbouring
 * addresses in both matrices, also when it transposes. */

#define TILE 32
#define THREADS 256

#define TRANSPOSES 1
#define CONJUGATES 2
#define READS 4 /* the source; otherwise it counts as zero */
#define SCALES 8
#define ADDS 16

typedef struct {
    Index start; /* how many rows or columns the runs before this one hold */
    Index from, to;
} ListedRun;

FUNCTION int find_run(GLOBAL const ListedRun *runs, int count, Index position) {
    int low = 0;
    while (count > 1) {
        const int step = count / 2;
        low += runs[low + step].start <= position ? step : 0;
        count -= step;
    }
    return low;
}

KERNEL(THREADS)
copy_runs(GLOBAL char *target_buffer, Index target_offset, Index target_stride,
          GLOBAL char *source_buffer, Index source_offset, Index source_stride,
          GLOBAL const ListedRun *table, int row_runs, Index rows, int column_runs, Index columns,
          Value alpha, Value beta, int mode) {
    /* The tile's rows, then its columns; -1 past the end. */
    SHARED Index from[2 * TILE];
    SHARED Index to[2 * TILE];
    /* The odd length keeps a row's elements in different banks. */
    SHARED Value tile[TILE * (TILE + 1)];

    if (THREAD < 2 * TILE) {
        const bool is_row = THREAD < TILE;
        const Index tiles_down = (rows + TILE - 1) / TILE;
        const Index position =
            (is_row ? GROUP % tiles_down : GROUP / tiles_down) * TILE + THREAD % TILE;
        GLOBAL const ListedRun *run = table + (is_row ? 0 : row_runs);
        run += find_run(run, is_row ? row_runs : column_runs, position);
        const bool exists = position < (is_row ? rows : columns);
        from[THREAD] = exists ? run->from + position - run->start : -1;
        to[THREAD] = exists ? run->to + position - run->start : -1;
    }
    BARRIER();

    const int lane = THREAD % TILE;
    GLOBAL const Value *source = AT(Value, source_buffer, source_offset);
    for (int j = THREAD / TILE; j < TILE; j += THREADS / TILE) {
        Value value = value_zero();
        if ((mode & READS) && from[lane] >= 0 && from[TILE + j] >= 0) {
            value = source[from[lane] + from[TILE + j] * source_stride];
        }
        tile[mode & TRANSPOSES ? j + lane * (TILE + 1) : lane + j * (TILE + 1)] = value;
    }
    BARRIER();

    GLOBAL Value *target = AT(Value, target_buffer, target_offset);
    const Index row = to[mode & TRANSPOSES ? TILE + lane : lane];
    for (int j = THREAD / TILE; j < TILE; j += THREADS / TILE) {
        const Index column = to[mode & TRANSPOSES ? j : TILE + j];
        if (row >= 0 && column >= 0) {
            GLOBAL Value *place = target + row + column * target_stride;
            Value value = tile[lane + j * (TILE + 1)];
            if (mode & CONJUGATES) {
                value = value_conjugate(value);
            }
            if (mode & SCALES) {
                value = value_multiply(alpha, value);
            }
            if (mode & ADDS) {
                value = value_fma(beta, *place, value);
            }
            *place = value;
        }
    }
}
