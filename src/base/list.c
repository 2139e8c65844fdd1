#include "base/list.h"

#include "base/integers.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>

weft_status list_reserve(List *list, int64_t count, int64_t size) {
    if (list->items && count * size <= list->bytes) {
        return WEFT_OK;
    }
    const int64_t bytes = larger(larger(count, 1) * size, list->bytes + list->bytes / 2);
    void *items = realloc(list->items, (size_t)bytes);
    if (!items) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of %" PRId64 " bytes", bytes);
    }
    *list = (List){items, bytes};
    return WEFT_OK;
}
