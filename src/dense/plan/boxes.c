#include "dense/plan/boxes.h"

#include "base/element.h"
#include "base/memory.h"

static int64_t box_bytes(const Redistribution *redistribution, Side side, weft_type type) {
    return round_up(saturating_product(redistribution_most_elements(redistribution, side),
                                       elements[type].bytes),
                    CACHE_LINE);
}

Boxes boxes_for(const Redistribution *redistribution, weft_type type, int64_t rounds, bool is_local,
                int64_t staged_bytes) {
    return (Boxes){.outbox = round_up(staged_bytes, CACHE_LINE) +
                             (is_local ? 0 : box_bytes(redistribution, SOURCE, type)),
                   .inbox = is_local ? 0 : box_bytes(redistribution, TARGET, type),
                   .slots = (int)smaller(rounds, SLOTS)};
}
