#include "sparse/matrix/block_row.h"

#include "base/integers.h"
#include "sparse/tuning.h"

#include <stdlib.h>
#include <string.h>

static const Block *end_of_run(const Block *block, const Block *end) {
    while (block < end && ++block < end && block[-1].column < block->column) {
    }
    return block;
}

/* Which list goes on is unpredictable, so here and below that is computed and not branched on. */
static Block *merge(const Block *a, const Block *b, const Block *end, Block *out) {
    const Block *a_end = b;
    while (a < a_end && b < end) {
        const bool takes_b = b->column < a->column;
        *out++ = *(takes_b ? b : a);
        a += !takes_b;
        b += takes_b;
    }
    memcpy(out, a < a_end ? a : b, sizeof(Block) * (size_t)(a_end - a + end - b));
    return out + (a_end - a + end - b);
}

/* With qsort instead, a very sparse multiply takes 1.04 times as long. */
void blocks_merge_runs(Block *blocks, int count, Block *spare) {
    const Block *end = blocks + count;
    while (end_of_run(blocks, end) < end) {
        Block *out = spare;
        for (const Block *first = blocks; first < end; first = blocks + (out - spare)) {
            const Block *second = end_of_run(first, end);
            out = merge(first, second, end_of_run(second, end), out);
        }
        memcpy(blocks, spare, sizeof(Block) * (size_t)count);
    }
}

bool row_reserve(BlockRow *row, int more, int most) {
    if (row->count + more <= row->capacity) {
        return true;
    }
    const int64_t capacity = smaller(larger(row->count + more, row->capacity * 3L / 2), most);
    Block *blocks = realloc(row->blocks, sizeof(Block) * (size_t)capacity);
    if (blocks) {
        *row = (BlockRow){blocks, row->count, (int)capacity};
    }
    return blocks;
}

int row_locate(const BlockRow *row, const int *columns, int count, Block **found) {
    const bool searches = row->count / SEARCH_RATIO > count;
    int present = 0;
    int next = 0;
    for (int place = blocks_find(row->blocks, row->count, *columns);
         place < row->count && next < count;) {
        const int have = row->blocks[place].column;
        const int want = columns[next];
        if (searches && have < want) {
            place += blocks_find(row->blocks + place, row->count - place, want);
            continue;
        }
        if (found) {
            found[next] = have == want ? &row->blocks[place] : NULL;
        }
        present += have == want;
        place += have <= want;
        next += have >= want;
    }
    for (; found && next < count; next++) {
        found[next] = NULL;
    }
    return count - present;
}

/* Merges from the back, so that each old block moves once. */
int row_insert(BlockRow *row, const int *columns, int count, int missing, Block **found) {
    Block *blocks = row->blocks;
    const int later = blocks_find(blocks, row->count, columns[count - 1] + 1L);
    memmove(blocks + later + missing, blocks + later, sizeof(Block) * (size_t)(row->count - later));
    row->count += missing;
    int place = later + missing;
    for (int old = later; count > 0 && old > 0 && blocks[old - 1].column >= *columns;) {
        const int have = blocks[old - 1].column;
        const int want = columns[count - 1];
        const Block choices[2] = {blocks[old - 1], {want, {.mark = BLOCK_UNSET}, NULL}};
        blocks[--place] = choices[have < want];
        if (found) {
            found[count - 1] = &blocks[place];
        }
        count -= have <= want;
        old -= have >= want;
    }
    place -= count;
    for (int i = 0; i < count; i++) {
        blocks[place + i] = (Block){columns[i], {.mark = BLOCK_UNSET}, NULL};
        if (found) {
            found[i] = &blocks[place + i];
        }
    }
    return place;
}

/* ---- Single blocks, in any order ---- */

/* In place of a column: the entry has the place of the row's first unsorted block. */
enum { FIRST_UNSORTED = -1 };

typedef struct UnsortedEntry {
    int row, column;
    int place; /* never 0, which marks a free entry */
} UnsortedEntry;

/* The entry for a block, or the free one where it would go. */
static UnsortedEntry *entry_for(const UnsortedBlocks *unsorted, int row, int column) {
    for (uint64_t slot = hash_add(hash_add(0, row), column);; slot++) {
        UnsortedEntry *entry = &unsorted->table[slot & (uint64_t)(unsorted->capacity - 1)];
        if (entry->place == 0 || (entry->row == row && entry->column == column)) {
            return entry;
        }
    }
}

static int sorted_count(const BlockRow *rows, const UnsortedBlocks *unsorted, int row) {
    const int first = unsorted->table ? entry_for(unsorted, row, FIRST_UNSORTED)->place : 0;
    return first > 0 ? first : rows[row].count;
}

Block *rows_find(const BlockRow *rows, const UnsortedBlocks *unsorted, int row, int column) {
    Block *blocks = rows[row].blocks;
    const int sorted = sorted_count(rows, unsorted, row);
    const bool is_beyond = sorted == 0 || blocks[sorted - 1].column < column;
    int place = is_beyond ? sorted : blocks_find(blocks, sorted, column);
    if (place < sorted && blocks[place].column == column) {
        return &blocks[place];
    }
    place = sorted < rows[row].count ? entry_for(unsorted, row, column)->place : 0;
    return place > 0 ? &blocks[place] : NULL;
}

/* For two more entries, in a table that is at most half full. */
static bool make_room(UnsortedBlocks *unsorted) {
    if (2 * (unsorted->count + 2) <= unsorted->capacity) {
        return true;
    }
    UnsortedBlocks grown = {NULL, larger(2 * unsorted->capacity, 4), unsorted->count};
    grown.table = calloc((size_t)grown.capacity, sizeof *grown.table);
    if (!grown.table) {
        return false;
    }
    for (int64_t slot = 0; slot < unsorted->capacity; slot++) {
        const UnsortedEntry entry = unsorted->table[slot];
        if (entry.place > 0) {
            *entry_for(&grown, entry.row, entry.column) = entry;
        }
    }
    free(unsorted->table);
    *unsorted = grown;
    return true;
}

Block *rows_insert(BlockRow *rows, UnsortedBlocks *unsorted, int row, int column) {
    Block *blocks = rows[row].blocks;
    const int sorted = sorted_count(rows, unsorted, row);
    int place = rows[row].count;
    if (sorted == place &&
        (place <= MOST_MOVED_BLOCKS || blocks[place - MOST_MOVED_BLOCKS].column < column)) {
        for (; place > 0 && blocks[place - 1].column > column; place--) {
            blocks[place] = blocks[place - 1];
        }
    } else if (make_room(unsorted)) {
        unsorted->count += 1 + (sorted == place);
        *entry_for(unsorted, row, FIRST_UNSORTED) = (UnsortedEntry){row, FIRST_UNSORTED, sorted};
        *entry_for(unsorted, row, column) = (UnsortedEntry){row, column, place};
    } else {
        return NULL;
    }
    rows[row].count++;
    return &blocks[place];
}

static int compare_columns(const void *a, const void *b) {
    return ((const Block *)a)->column - ((const Block *)b)->column;
}

void rows_sort(BlockRow *rows, UnsortedBlocks *unsorted) {
    for (int64_t slot = 0; slot < unsorted->capacity; slot++) {
        const UnsortedEntry entry = unsorted->table[slot];
        if (entry.place > 0 && entry.column == FIRST_UNSORTED) {
            qsort(rows[entry.row].blocks, (size_t)rows[entry.row].count, sizeof(Block),
                  compare_columns);
        }
    }
    free(unsorted->table);
    *unsorted = (UnsortedBlocks){0};
}
