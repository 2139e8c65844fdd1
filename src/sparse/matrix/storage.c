#include "sparse/matrix/storage.h"

#include "base/integers.h"
#include "base/status.h"
#include "sparse/tuning.h"

#include <stdlib.h>
#include <string.h>

weft_status sparse_set_up(weft_sparse *matrix, const weft_blocking *rows,
                          const weft_blocking *columns, const int pooled[2]) {
    const weft_grid *grid = matrix->grid;
    if (weft_type_size(matrix->type) == 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no element type %d", (int)matrix->type);
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        TRY(blocking_create(&matrix->blockings[d], d == ROWS ? rows : columns,
                            d == ROWS ? "row" : "column", grid->map.shape[d], grid->position[d],
                            pooled[d]));
    }
    matrix->rows = calloc((size_t)sparse_row_count(matrix) + 1, sizeof(BlockRow));
    matrix->occupied = calloc((size_t)bits_words(sparse_row_count(matrix)) + 1, sizeof(uint64_t));
    return matrix->rows && matrix->occupied ? WEFT_OK : sparse_out_of_memory(matrix);
}

void sparse_release(weft_sparse *matrix) {
    free(matrix->rows);
    free(matrix->occupied);
    blocking_free(&matrix->blockings[ROWS]);
    blocking_free(&matrix->blockings[COLUMNS]);
}

static weft_status set_structure(weft_sparse *matrix, weft_structure structure,
                                 weft_triangle triangle) {
    const Blocking *rows = &matrix->blockings[ROWS];
    const Blocking *columns = &matrix->blockings[COLUMNS];
    TRY(structure_check_choice(structure, triangle, WEFT_UNIT_TRIANGULAR, "block-sparse"));
    matrix->structure = structure;
    matrix->is_upper = structure != WEFT_GENERAL && triangle == WEFT_UPPER;
    if (structure != WEFT_GENERAL && !blockings_have_same_sizes(rows, columns)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "to be %s, a matrix needs its rows and columns cut into the same block sizes "
                    "(%d and %d blocks)",
                    weft_structure_name(structure), rows->count, columns->count);
    }
    return WEFT_OK;
}

weft_status weft_sparse_create_as(const weft_grid *grid, weft_type type, const weft_blocking *rows,
                                  const weft_blocking *columns, weft_structure structure,
                                  weft_triangle triangle, weft_sparse **matrix) {
    *matrix = NULL;
    if (!grid) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the grid is NULL");
    }
    weft_sparse *made = calloc(1, sizeof *made);
    weft_status status = made ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for a matrix");
    if (made) {
        *made = (weft_sparse){.grid = grid, .type = type};
        status = arena_allow_threads(&made->arena, 1)
                     ? sparse_set_up(made, rows, columns, (int[]){1, 1})
                     : sparse_out_of_memory(made);
        status = status == WEFT_OK ? set_structure(made, structure, triangle) : status;
    }
    status = comm_agree_on(&grid->context->comm, status, made ? sparse_signature(made) : 0);
    if (status != WEFT_OK) {
        weft_sparse_free(made);
        return status;
    }
    *matrix = made;
    return WEFT_OK;
}

weft_status weft_sparse_create(const weft_grid *grid, weft_type type, const weft_blocking *rows,
                               const weft_blocking *columns, weft_sparse **matrix) {
    return weft_sparse_create_as(grid, type, rows, columns, WEFT_GENERAL, WEFT_LOWER, matrix);
}

weft_status weft_sparse_create_like(const weft_sparse *model, weft_sparse **matrix) {
    *matrix = NULL;
    if (!model) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the model is NULL");
    }
    const weft_blocking rows = weft_sparse_row_blocking(model);
    const weft_blocking columns = weft_sparse_column_blocking(model);
    return weft_sparse_create_as(model->grid, model->type, &rows, &columns, model->structure,
                                 weft_sparse_triangle(model), matrix);
}

void weft_sparse_free(weft_sparse *matrix) {
    if (!matrix) {
        return;
    }
    for (int row = 0; matrix->rows && row < sparse_row_count(matrix); row++) {
        free(matrix->rows[row].blocks);
    }
    free(matrix->unsorted.table);
    arena_release(&matrix->arena);
    sparse_release(matrix);
    free(matrix);
}

uint64_t sparse_signature(const weft_sparse *matrix) {
    uint64_t hash = hash_add(matrix->grid->map.signature, matrix->type);
    hash = hash_add(hash_add(hash, matrix->structure), matrix->is_upper);
    return hash_add(hash_add(hash, (int64_t)matrix->blockings[ROWS].signature),
                    (int64_t)matrix->blockings[COLUMNS].signature);
}

weft_status sparse_out_of_memory(const weft_sparse *matrix) {
    return FAIL(WEFT_ERROR_MEMORY, "rank %d has no memory left for the blocks of a matrix",
                matrix->grid->context->comm.rank);
}

static void note_occupied(weft_sparse *matrix, int local_row) {
    if (matrix->rows[local_row].count == 0) {
        __atomic_fetch_or(&matrix->occupied[local_row / 64], (uint64_t)1 << local_row % 64,
                          __ATOMIC_RELAXED);
    }
}

bool sparse_find_or_insert(weft_sparse *matrix, int local_row, const int *columns, int count,
                           Block **found, Range *places) {
    BlockRow *row = &matrix->rows[local_row];
    const int missing = row->count > 0 ? row_locate(row, columns, count, found) : count;
    *places = (Range){0, 0};
    if (missing == 0) {
        return true;
    }
    if (!row_reserve(row, missing, matrix->blockings[COLUMNS].own_count)) {
        return false;
    }
    note_occupied(matrix, local_row);
    places->begin = row_insert(row, columns, count, missing, found);
    places->end = places->begin + count;
    if (row->blocks[places->end - 1].column != columns[count - 1]) {
        places->end = blocks_find(row->blocks, row->count, columns[count - 1] + 1L);
    }
    return true;
}

void sparse_remove_unallocated(weft_sparse *matrix, int local_row) {
    BlockRow *row = &matrix->rows[local_row];
    int kept = 0;
    for (int place = 0; place < row->count; place++) {
        row->blocks[kept] = row->blocks[place];
        kept += row->blocks[place].values != NULL;
    }
    row->count = kept;
}

/* Gives memory to the blocks that lack it, from `begin` on, until a piece is full. Returns the next
 * block, or NULL without memory. */
static Block *allocate_piece(weft_sparse *matrix, int thread, int local_row, Block *begin,
                             const Block *end) {
    /* A thin row's widths each lie in another cache line. Reading them although they are all equal
     * makes a very sparse multiply take 1.03 times as long. */
    const Blocking *columns = &matrix->blockings[COLUMNS];
    const int *widths = columns->kinds.count == 1 ? &columns->largest : columns->sizes;
    const int mask = columns->kinds.count == 1 ? 0 : -1;
    const int64_t column_bytes =
        (int64_t)sparse_height(matrix, local_row) * elements[matrix->type].bytes;
    int64_t bytes = 0;
    Block *stop = begin;
    for (; stop < end && bytes < ARENA_PIECE_BYTES; stop++) {
        bytes += !stop->values * aligned_block_bytes(column_bytes * widths[stop->column & mask]);
    }
    char *next = arena_take(&matrix->arena, thread, bytes);
    if (!next) {
        return NULL;
    }
    for (Block *block = begin; block < stop; block++) {
        const bool is_new = !block->values;
        block->values = is_new ? next : block->values;
        next += is_new * aligned_block_bytes(column_bytes * widths[block->column & mask]);
    }
    return stop;
}

bool sparse_allocate_blocks(weft_sparse *matrix, int thread, int local_row, Range places) {
    Block *blocks = matrix->rows[local_row].blocks;
    while (places.begin < places.end && blocks[places.begin].values) {
        places.begin++;
    }
    while (places.begin < places.end) {
        const Block *next =
            allocate_piece(matrix, thread, local_row, blocks + places.begin, blocks + places.end);
        if (!next) {
            sparse_remove_unallocated(matrix, local_row);
            return false;
        }
        places.begin = next - blocks;
    }
    return true;
}

Block *sparse_place(weft_sparse *matrix, int row, int column, void *lent, bool *is_new) {
    const BlockIndex position = sparse_position(matrix, row, column);
    const int local_row = matrix->blockings[ROWS].locals[position.row];
    Block *block = rows_find(matrix->rows, &matrix->unsorted, local_row, position.column);
    *is_new = !block || !block->values;
    if (!*is_new) {
        return block;
    }
    char *values =
        lent ? lent : arena_take(&matrix->arena, 0, sparse_bytes_at(matrix, row, column));
    if (values && block) {
        block->values = values;
        return block;
    }
    if (!values ||
        !row_reserve(&matrix->rows[local_row], 1, matrix->blockings[COLUMNS].own_count)) {
        return NULL;
    }
    note_occupied(matrix, local_row);
    block = rows_insert(matrix->rows, &matrix->unsorted, local_row, position.column);
    if (block) {
        *block = (Block){position.column, {.mark = BLOCK_UNSET}, values};
    }
    return block;
}

char *sparse_obtain(weft_sparse *matrix, int row, int column) {
    bool is_new = false;
    const Block *block = sparse_place(matrix, row, column, NULL, &is_new);
    if (block && is_new) {
        memset(block->values, 0, (size_t)sparse_bytes_at(matrix, row, column));
    }
    return block ? block->values : NULL;
}
