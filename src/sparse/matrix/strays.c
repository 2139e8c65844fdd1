#include "sparse/matrix/strays.h"

#include "base/integers.h"

#include <stdlib.h>

enum {
    /* Moving so many blocks aside costs less than an entry in the table. */
    MOST_MOVED = 256,
    SMALLEST_TABLE = 1 << 10,
    /* In place of a column: the entry's place is that of the row's first stray. */
    WHOLE_ROW = -1,
};

struct Stray {
    int row, column;
    int place; /* never 0, which marks a free entry */
};

/* The entry for a block, or the free one where it would go. */
static Stray *entry_for(const Strays *strays, int row, int column) {
    for (uint64_t slot = hash_add(hash_add(0, row), column);; slot++) {
        Stray *entry = &strays->table[slot & (uint64_t)(strays->capacity - 1)];
        if (entry->place == 0 || (entry->row == row && entry->column == column)) {
            return entry;
        }
    }
}

static int sorted_count(const Strays *strays, const BlockRow *rows, int row) {
    const int first_stray = strays->table ? entry_for(strays, row, WHOLE_ROW)->place : 0;
    return first_stray > 0 ? first_stray : rows[row].count;
}

Block *strays_find(const Strays *strays, const BlockRow *rows, int row, int column) {
    Block *blocks = rows[row].blocks;
    const int sorted = sorted_count(strays, rows, row);
    const bool is_beyond = sorted == 0 || blocks[sorted - 1].column < column;
    const int place = is_beyond ? sorted : blocks_find(blocks, sorted, column);
    if (place < sorted && blocks[place].column == column) {
        return &blocks[place];
    }
    const int stray = sorted < rows[row].count ? entry_for(strays, row, column)->place : 0;
    return stray > 0 ? &blocks[stray] : NULL;
}

/* For two more entries, in a table that is at most half full. */
static bool make_room(Strays *strays) {
    if (2 * (strays->count + 2) <= strays->capacity) {
        return true;
    }
    const int64_t capacity = larger(2 * strays->capacity, SMALLEST_TABLE);
    const Strays grown = {calloc((size_t)capacity, sizeof(Stray)), capacity, strays->count};
    if (!grown.table) {
        return false;
    }
    for (const Stray *entry = strays->table; entry != strays->table + strays->capacity; entry++) {
        if (entry->place > 0) {
            *entry_for(&grown, entry->row, entry->column) = *entry;
        }
    }
    free(strays->table);
    *strays = grown;
    return true;
}

static void note(Strays *strays, int row, int column, int place) {
    *entry_for(strays, row, column) = (Stray){row, column, place};
    strays->count++;
}

Block *strays_insert(Strays *strays, BlockRow *rows, int row, int column) {
    BlockRow *list = &rows[row];
    const bool is_sorted = sorted_count(strays, rows, row) == list->count;
    int place = list->count;
    if (is_sorted && (place <= MOST_MOVED || list->blocks[place - MOST_MOVED].column < column)) {
        for (; place > 0 && list->blocks[place - 1].column > column; place--) {
            list->blocks[place] = list->blocks[place - 1];
        }
    } else if (make_room(strays)) {
        if (is_sorted) {
            note(strays, row, WHOLE_ROW, place);
        }
        note(strays, row, column, place);
    } else {
        return NULL;
    }
    list->count++;
    return &list->blocks[place];
}

void strays_settle(Strays *strays, BlockRow *rows) {
    for (int64_t slot = 0; slot < strays->capacity; slot++) {
        const Stray *entry = &strays->table[slot];
        if (entry->place > 0 && entry->column == WHOLE_ROW) {
            blocks_sort(rows[entry->row].blocks, rows[entry->row].count);
        }
    }
    strays_forget(strays);
}

void strays_forget(Strays *strays) {
    free(strays->table);
    *strays = (Strays){0};
}
