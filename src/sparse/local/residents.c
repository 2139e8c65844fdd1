#include "sparse/local/residents.h"

static Piece *find(const Residents *residents, const Block *block) {
    Piece *pieces = residents->blocks.items;
    const int32_t number = block->mark;
    return number >= 0 && number < residents->count && pieces[number].host == block->values
               ? &pieces[number]
               : NULL;
}

int64_t residents_place(Residents *residents, StackEngine *engine, Block *block,
                        int64_t element_count) {
    const int bytes = elements[engine->type].bytes;
    const Piece *known = find(residents, block);
    if (known) {
        return known->start / bytes;
    }
    const int64_t count = residents->count;
    if (count == INT32_MAX ||
        !device_note(engine->device, list_reserve(&residents->blocks, count + 1, sizeof(Piece)))) {
        return -1;
    }
    const int64_t place = stack_engine_add_block(engine, element_count);
    if (place >= 0) {
        Piece *pieces = residents->blocks.items;
        pieces[count] = piece_after(pieces, count, block->values, element_count * bytes);
        pieces[count].is_unset = block->mark == BLOCK_UNSET;
        block->mark = (int32_t)residents->count++;
    }
    return place;
}

bool residents_claim(const Residents *residents, Block *block) {
    Piece *piece = find(residents, block);
    if (!piece) {
        return block_claim(block);
    }
    const bool is_unset = piece->is_unset;
    piece->is_unset = false;
    return is_unset;
}

void residents_collect(Residents *residents, StackEngine *engine) {
    if (residents->count > 0) {
        stack_engine_collect(engine, residents->blocks.items, residents->count);
        residents->count = 0;
    }
}
