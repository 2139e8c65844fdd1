#include "sparse/matrix/storage.h"

#include "base/integers.h"
#include "base/status.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static weft_status set_up(weft_sparse *matrix, const weft_blocking *rows,
                          const weft_blocking *columns) {
    const weft_grid *grid = matrix->grid;
    if (weft_type_size(matrix->type) == 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no element type %d", (int)matrix->type);
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        TRY(blocking_create(&matrix->blockings[d], d == ROWS ? rows : columns,
                            d == ROWS ? "row" : "column", grid->map.shape[d], grid->position[d]));
    }
    matrix->rows = calloc((size_t)sparse_row_count(matrix) + 1, sizeof(BlockRow));
    return matrix->rows ? WEFT_OK : sparse_out_of_memory(matrix);
}

weft_status weft_sparse_create(const weft_grid *grid, weft_type type, const weft_blocking *rows,
                               const weft_blocking *columns, weft_sparse **matrix) {
    *matrix = NULL;
    if (!grid) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the grid is NULL");
    }
    weft_sparse *made = calloc(1, sizeof *made);
    weft_status status = made ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for a matrix");
    if (made) {
        *made = (weft_sparse){.grid = grid, .type = type};
        status = set_up(made, rows, columns);
    }
    status = comm_agree_on(&grid->context->comm, status, made ? sparse_signature(made) : 0);
    if (status != WEFT_OK) {
        weft_sparse_free(made);
        return status;
    }
    *matrix = made;
    return WEFT_OK;
}

void weft_sparse_free(weft_sparse *matrix) {
    if (!matrix) {
        return;
    }
    for (int row = 0; matrix->rows && row < sparse_row_count(matrix); row++) {
        free(matrix->rows[row].blocks);
    }
    free(matrix->rows);
    arena_release(&matrix->arena);
    blocking_free(&matrix->blockings[ROWS]);
    blocking_free(&matrix->blockings[COLUMNS]);
    free(matrix);
}

uint64_t sparse_signature(const weft_sparse *matrix) {
    const uint64_t hash = hash_add(matrix->grid->map.signature, matrix->type);
    return hash_add(hash_add(hash, (int64_t)matrix->blockings[ROWS].signature),
                    (int64_t)matrix->blockings[COLUMNS].signature);
}

weft_status sparse_out_of_memory(const weft_sparse *matrix) {
    return FAIL(WEFT_ERROR_MEMORY, "rank %d has no memory left for the blocks of a matrix",
                matrix->grid->context->comm.rank);
}

int blocks_find(const Block *blocks, int count, int64_t column) {
    int low = 0;
    while (count > 0) {
        const int half = count / 2;
        const bool is_before = blocks[low + half].column < column;
        low += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return low;
}

/* Marks the missing ones as fresh, and counts them. Which of two merged lists goes on is as good as
 * random, so here and below that is computed and not branched on. */
static int find_blocks(const BlockRow *row, Lookup *lookups, int count) {
    int found = 0;
    int next = 0;
    for (int place = blocks_find(row->blocks, row->count, lookups->column);
         place < row->count && next < count;) {
        const int have = row->blocks[place].column;
        const int want = lookups[next].column;
        lookups[next].is_fresh = have != want;
        lookups[next].block = have == want ? &row->blocks[place] : NULL;
        found += have == want;
        place += have <= want;
        next += have >= want;
    }
    for (; next < count; next++) {
        lookups[next].is_fresh = true;
        lookups[next].block = NULL;
    }
    return count - found;
}

static bool make_room(BlockRow *row, int missing, int most) {
    if (row->count + missing <= row->capacity) {
        return true;
    }
    const int64_t capacity = smaller(larger(row->count + missing, row->capacity * 3L / 2), most);
    Block *blocks = realloc(row->blocks, sizeof(Block) * (size_t)capacity);
    if (blocks) {
        *row = (BlockRow){blocks, row->count, (int)capacity};
    }
    return blocks;
}

/* Merges from the back, so that each old block moves once. The new ones' values lie in order. */
static void insert_fresh(BlockRow *row, Lookup *lookups, int count, int missing,
                         int64_t column_bytes, char *values_end) {
    Block *blocks = row->blocks;
    int old = row->count;
    int place = row->count += missing;
    while (count > 0) {
        Lookup *lookup = &lookups[count - 1];
        const int have = old > 0 ? blocks[old - 1].column : -1;
        const bool is_new = have < lookup->column;
        values_end -= is_new * aligned_block_bytes(column_bytes * lookup->columns);
        const Block choices[2] = {blocks[old - (old > 0)], {lookup->column, {0}, values_end}};
        blocks[--place] = choices[is_new];
        lookup->block = &blocks[place];
        count -= have <= lookup->column;
        old -= !is_new;
    }
}

bool sparse_find_or_insert(weft_sparse *matrix, int local_row, Lookup *lookups, int count,
                           bool creates) {
    BlockRow *row = &matrix->rows[local_row];
    const int missing = count > 0 ? find_blocks(row, lookups, count) : 0;
    if (missing == 0 || !creates) {
        return true;
    }
    const Blocking *rows = &matrix->blockings[ROWS];
    const int64_t column_bytes =
        (int64_t)rows->sizes[rows->own[local_row]] * elements[matrix->type].bytes;
    int64_t bytes = 0;
    for (const Lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        bytes += lookup->is_fresh * aligned_block_bytes(column_bytes * lookup->columns);
    }
    static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&arena_lock);
    char *values = arena_take(&matrix->arena, bytes);
    pthread_mutex_unlock(&arena_lock);
    if (!values || !make_room(row, missing, matrix->blockings[COLUMNS].own_count)) {
        return false;
    }
    insert_fresh(row, lookups, count, missing, column_bytes, values + bytes);
    return true;
}

char *sparse_obtain(weft_sparse *matrix, int row, int column) {
    const int local_row = matrix->blockings[ROWS].locals[row];
    Lookup lookup = {.column = column, .columns = matrix->blockings[COLUMNS].sizes[column]};
    if (!sparse_find_or_insert(matrix, local_row, &lookup, 1, true) || !lookup.block) {
        return NULL;
    }
    if (lookup.is_fresh) {
        memset(lookup.block->values, 0, (size_t)sparse_block_bytes(matrix, local_row, column));
    }
    return lookup.block->values;
}
