#include "backend/device/stack_lists.h"

#include <limits.h>

int stack_list_groups(const DeviceStack *stack, DeviceGroup *groups) {
    int count = 0;
    int first = 0;
    for (const ProductRun *run = stack->runs; run < stack->runs + stack->count; run++) {
        if (count > 0 && groups[count - 1].c == run->group.c) {
            groups[count - 1].count += run->group.count;
        } else {
            groups[count] = run->group;
            groups[count++].first = first;
        }
        first += run->group.count;
    }
    return count;
}

/* What is left of a row's runs. */
typedef struct {
    const ProductRun *next, *end;
    int first;
} ListCursor;

/* Takes the lowest column that any of the rows has left. */
static void take_column(ListCursor *rows, int row_count, DeviceGroup *groups) {
    int column = INT_MAX;
    for (const ListCursor *row = rows; row < rows + row_count; row++) {
        column = row->next < row->end && row->next->column < column ? row->next->column : column;
    }
    for (int i = 0; i < row_count; i++) {
        ListCursor *row = &rows[i];
        groups[i] = (DeviceGroup){0};
        if (row->next < row->end && row->next->column == column) {
            groups[i] = row->next++->group;
            groups[i].first = row->first;
            row->first += groups[i].count;
        }
    }
}

static int runs_left(const ListCursor *rows, int row_count) {
    int left = 0;
    for (const ListCursor *row = rows; row < rows + row_count; row++) {
        left += (int)(row->end - row->next);
    }
    return left;
}

int stack_list_squares(const DeviceStack *stack, int share_m, int share_n, DeviceGroup *groups) {
    const ProductRun *end = stack->runs + stack->count;
    int count = 0;
    int first = 0;
    for (const ProductRun *run = stack->runs; run < end;) {
        ListCursor rows[MOST_SHARED];
        for (int i = 0; i < share_m; i++) {
            rows[i] = (ListCursor){run, run, first};
            for (; run < end && run->row == rows[i].next->row; run++) {
                first += run->group.count;
            }
            rows[i].end = run;
        }
        while (runs_left(rows, share_m) > 0) {
            for (int j = 0; j < share_n; j++, count += share_m) {
                take_column(rows, share_m, groups + count);
            }
        }
    }
    return count;
}
