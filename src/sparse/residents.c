#include "sparse/residents.h"

#include "base/element.h"
#include "base/integers.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_SLOTS = 64 };

static uint32_t *slot_for(const Residents *residents, const char *values) {
    const Piece *blocks = residents->blocks.items;
    uint32_t *table = residents->table.items;
    const uint64_t mask = (uint64_t)residents->slots - 1;
    uint64_t slot = hash_add(0, (intptr_t)values) & mask;
    while (table[slot] && blocks[table[slot] - 1].host != values) {
        slot = (slot + 1) & mask;
    }
    return &table[slot];
}

/* The table stays at most half full. */
static weft_status make_room(Residents *residents) {
    if (2 * residents->count < residents->slots) {
        return WEFT_OK;
    }
    const int64_t slots = larger(2 * residents->slots, FEWEST_SLOTS);
    TRY(list_reserve(&residents->blocks, slots / 2, sizeof(Piece)));
    TRY(list_reserve(&residents->table, slots, sizeof(uint32_t)));
    residents->slots = slots;
    memset(residents->table.items, 0, (size_t)slots * sizeof(uint32_t));
    const Piece *blocks = residents->blocks.items;
    for (int64_t i = 0; i < residents->count; i++) {
        *slot_for(residents, blocks[i].host) = (uint32_t)i + 1;
    }
    return WEFT_OK;
}

int64_t residents_place(Residents *residents, StackEngine *engine, char *values,
                        int64_t element_count) {
    if (!device_note(engine->device, make_room(residents))) {
        return -1;
    }
    const int bytes = elements[engine->type].bytes;
    Piece *blocks = residents->blocks.items;
    uint32_t *slot = slot_for(residents, values);
    if (*slot) {
        return blocks[*slot - 1].start / bytes;
    }
    const int64_t place = stack_engine_add_block(engine, element_count);
    if (place >= 0) {
        blocks[residents->count] =
            piece_after(blocks, residents->count, values, element_count * bytes);
        *slot = (uint32_t)++residents->count;
    }
    return place;
}

void residents_collect(Residents *residents, StackEngine *engine) {
    if (residents->count > 0) {
        stack_engine_collect(engine, residents->blocks.items, residents->count);
        residents->count = residents->slots = 0;
    }
}

void residents_free(Residents *residents) {
    free(residents->blocks.items);
    free(residents->table.items);
}
