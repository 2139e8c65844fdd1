#include "sparse/matrix/blocking.h"

#include "base/integers.h"
#include "base/status.h"

#include <stdlib.h>

weft_status blocking_check(const weft_blocking *given, const char *name, int parts) {
    if (!given || given->count < 0 || (given->count > 0 && !given->sizes)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the block %ss need a count of 0 or more, and sizes",
                    name);
    }
    for (int block = 0; block < given->count; block++) {
        if (given->sizes[block] < 0 || given->sizes[block] > WEFT_MAX_BLOCK) {
            return FAIL(WEFT_ERROR_ARGUMENT, "block %s %d has size %d: it must be from 0 to %d",
                        name, block, given->sizes[block], WEFT_MAX_BLOCK);
        }
        if (given->owners && (given->owners[block] < 0 || given->owners[block] >= parts)) {
            return FAIL(WEFT_ERROR_ARGUMENT, "block %s %d has owner %d, but the grid has %d %ss",
                        name, block, given->owners[block], parts, name);
        }
    }
    return WEFT_OK;
}

static void fill(Blocking *blocking, const weft_blocking *given, int parts, int own_part,
                 int pooled, int *dealt) {
    for (int block = 0; block < given->count; block++) {
        const int owner = (given->owners ? given->owners[block] : block % parts) / pooled;
        blocking->sizes[block] = given->sizes[block];
        blocking->starts[block + 1] = blocking->starts[block] + given->sizes[block];
        blocking->largest = (int)larger(blocking->largest, given->sizes[block]);
        blocking->owners[block] = owner;
        blocking->locals[block] = dealt[owner]++;
        if (owner == own_part) {
            blocking->own[blocking->own_count++] = block;
        }
        blocking->sizes_signature = hash_add(blocking->sizes_signature, given->sizes[block]);
        blocking->signature = hash_add(hash_add(blocking->signature, given->sizes[block]), owner);
    }
    kinds_find(&blocking->kinds, blocking->sizes, blocking->count, blocking->kind_of);
}

static weft_status make(Blocking *blocking, const weft_blocking *given, int parts, int own_part,
                        int pooled) {
    const size_t room = (size_t)given->count + 1;
    *blocking = (Blocking){.count = given->count,
                           .sizes = calloc(room, sizeof(int)),
                           .starts = calloc(room, sizeof(int64_t)),
                           .owners = calloc(room, sizeof(int)),
                           .locals = calloc(room, sizeof(int)),
                           .kind_of = calloc(room, 1),
                           .own = calloc(room, sizeof(int))};
    int *dealt = calloc((size_t)parts, sizeof(int));
    const bool complete = blocking->sizes && blocking->starts && blocking->owners &&
                          blocking->locals && blocking->kind_of && blocking->own && dealt;
    if (complete) {
        fill(blocking, given, parts, own_part < 0 ? -1 : own_part / pooled, pooled, dealt);
    }
    free(dealt);
    return complete
               ? WEFT_OK
               : FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of %d blocks", given->count);
}

weft_status blocking_create(Blocking *blocking, const weft_blocking *given, const char *name,
                            int parts, int own_part) {
    TRY(blocking_check(given, name, parts));
    return make(blocking, given, parts, own_part, 1);
}

weft_status blocking_pool(Blocking *blocking, const Blocking *source, int parts, int own_part,
                          int pooled) {
    const weft_blocking given = blocking_as_given(source);
    return make(blocking, &given, parts, own_part, pooled);
}

void blocking_free(Blocking *blocking) {
    free(blocking->sizes);
    free(blocking->starts);
    free(blocking->owners);
    free(blocking->locals);
    free(blocking->kind_of);
    free(blocking->own);
}

int64_t blocking_own_extent(const Blocking *blocking, int begin, int end) {
    int64_t extent = 0;
    for (int local = begin; local < end; local++) {
        extent += blocking->sizes[blocking->own[local]];
    }
    return extent;
}

int blocking_find(const Blocking *blocking, int64_t element) {
    int low = 0;
    for (int high = blocking->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (blocking->starts[middle + 1] <= element) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
