/* Arrays that grow. */
#pragma once

#include "weft.h"

typedef struct {
    void *items;
    int64_t bytes;
} List;

/* Makes room for so many items, and keeps those that it has. Free `items` in the end. */
weft_status list_reserve(List *list, int64_t count, int64_t size);
