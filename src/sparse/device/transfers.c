/* Moving blocks to the device, and its sums back.
 *
 * A block of C whose sums are there has its number among the residents in its `mark`. That counts
 * only if the entry leads back to the block, so nothing has to be reset. A block that the multiply
 * has just made stays unset on the host, and its sums are copied there, which saves two passes over
 * it. */
#include "sparse/device/offload.h"

void offload_upload(Offload *offload, int input, Range rows, Range columns) {
    const Work *work = offload->work;
    const SparsePanel *panel = input == INPUT_A ? work->a : work->b;
    const int64_t bytes = elements[offload->engine.type].bytes;
    uint32_t *places = offload_list(offload, input, panel_blocks(panel), sizeof *places);
    Piece *pieces = offload_list(offload, UPLOADS, panel_blocks(panel), sizeof *pieces);
    int64_t count = 0;
    for (int64_t row = rows.begin; places && pieces && row < rows.end; row++) {
        const Range blocks = panel_row(panel, row, columns);
        for (int64_t i = blocks.begin; i < blocks.end; i++, count++) {
            const Block *block = &panel->blocks[i];
            const int line = work_size(work, input, input == INPUT_A ? row : block->column);
            const int k = work->k_blocks[input == INPUT_A ? block->column : row].size;
            pieces[count] = piece_after(pieces, count, block->values, bytes * line * k);
            places[i] = (uint32_t)(pieces[count].start / bytes);
        }
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    stack_engine_upload(&offload->engine, (Store)input, pieces, count);
    meter_stop(&work->product->context->meter, &event);
}

/* Marks count from here. Read as bounds on norms they are negative, so the filter trusts none. */
enum { FIRST_MARK = BLOCK_UNSET + 1 };

static Piece *find_resident(const Offload *offload, const Block *block) {
    Piece *pieces = offload->lists[RESIDENTS].items;
    const int64_t number = (int64_t)block->mark - FIRST_MARK;
    return number >= 0 && number < offload->residents && pieces[number].host == block->values
               ? &pieces[number]
               : NULL;
}

int64_t offload_place_in_c(Offload *offload, Block *block, int64_t element_count) {
    const int bytes = elements[offload->engine.type].bytes;
    const Piece *known = find_resident(offload, block);
    if (known) {
        return known->start / bytes;
    }
    const int64_t count = offload->residents;
    Piece *pieces =
        count < INT32_MAX ? offload_list(offload, RESIDENTS, count + 1, sizeof *pieces) : NULL;
    const int64_t place = pieces ? stack_engine_add_block(&offload->engine, element_count) : -1;
    if (place >= 0) {
        pieces[count] = piece_after(pieces, count, block->values, element_count * bytes);
        pieces[count].is_unset = block->mark == BLOCK_UNSET;
        block->mark = (int32_t)(FIRST_MARK + offload->residents++);
    }
    return place;
}

bool offload_claim(const Offload *offload, Block *block) {
    Piece *piece = find_resident(offload, block);
    if (!piece) {
        return block_claim(block);
    }
    const bool is_unset = piece->is_unset;
    piece->is_unset = false;
    return is_unset;
}

void offload_download(Offload *offload) {
    if (offload->residents > 0) {
        stack_engine_collect(&offload->engine, offload->lists[RESIDENTS].items, offload->residents);
        offload->residents = 0;
    }
}

void offload_collect(Offload *offload) {
    if (offload->has_sums) {
        weft_event event = meter_start(WEFT_EVENT_STACKS);
        offload_download(offload);
        offload->has_sums = false;
        meter_stop(&offload->work->product->context->meter, &event);
    }
}
