/* Which of two merged lists goes on is as good as random, so that is computed and not branched on.
 */
#include "sparse/matrix/block_row.h"

#include "base/integers.h"

#include <stdlib.h>
#include <string.h>

/* In a row so many times as long as a list of columns, each is searched for. */
enum { SEARCH_RATIO = 16 };

static int compare_columns(const void *a, const void *b) {
    return ((const Block *)a)->column - ((const Block *)b)->column;
}

void blocks_sort(Block *blocks, int count) {
    qsort(blocks, (size_t)count, sizeof *blocks, compare_columns);
}

static const Block *end_of_run(const Block *block, const Block *end) {
    while (block < end && ++block < end && block[-1].column < block->column) {
    }
    return block;
}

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
int row_promise(BlockRow *row, const int *columns, int count, int missing, Block **found) {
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
