#include "scalapack/descriptor.h"

#include "scalapack/host.h"

#include <stddef.h>

Placement placement_in(int context) {
    Placement found;
    HOST_CALL(Cblacs_gridinfo, context, &found.shape[ROW], &found.shape[COLUMN],
              &found.position[ROW], &found.position[COLUMN]);
    for (int d = ROW; d <= COLUMN; d++) {
        if (found.position[d] < 0 || found.position[d] >= found.shape[d]) {
            return (Placement){{-1, -1}, {-1, -1}};
        }
    }
    return found;
}

void operand_read(Submatrix *operand, const void *data, int row, int column,
                  const int *descriptor) {
    operand->descriptor_type = descriptor[ENTRY_TYPE - 1];
    operand->context = descriptor_context(descriptor);
    operand->data = (void *)data;
    /* A short descriptor lacks the first block's two entries, so that the block stands in. */
    const int shift = operand->descriptor_type == LONG_DESCRIPTOR ? 1 : 3;
    for (int d = ROW; d <= COLUMN; d++) {
        operand->axes[d] = (Subaxis){.whole = descriptor[ENTRY_WHOLE - 1 + d],
                                     .first_block = descriptor[ENTRY_FIRST_BLOCK - 1 + d],
                                     .block = descriptor[ENTRY_BLOCK - shift + d],
                                     .source = descriptor[ENTRY_SOURCE - shift + d],
                                     .offset = (int64_t)(d == ROW ? row : column) - 1};
    }
    operand->stride = descriptor[ENTRY_STRIDE - shift];
}

int64_t operand_held_below(const Submatrix *operand, int dimension, int64_t index) {
    const Subaxis *axis = &operand->axes[dimension];
    const int parts = operand->placement.shape[dimension];
    if (parts == 1 || axis->source == WEFT_REPLICATED) {
        return index;
    }
    const int64_t distance = operand->placement.position[dimension] - axis->source;
    if (index <= axis->first_block) {
        return distance == 0 ? index : 0;
    }
    const int64_t rest = index - axis->first_block;
    const int64_t cycle = axis->block * parts;
    const int64_t blocks_before = distance > 0 ? distance - 1 : distance - 1 + parts;
    const int64_t last = rest % cycle - blocks_before * axis->block;
    return (distance == 0 ? axis->first_block : 0) + rest / cycle * axis->block +
           (last < 0             ? 0
            : last < axis->block ? last
                                 : axis->block);
}

/* The submatrix's first block is what is left of the block in which it starts. */
static void find_start(const Submatrix *operand, int dimension, int64_t *first_block, int *source) {
    const Subaxis *axis = &operand->axes[dimension];
    const int64_t past = axis->offset - axis->first_block;
    *first_block = past < 0 ? -past : axis->block - past % axis->block;
    *source = (int)axis->source;
    if (past >= 0 && axis->source != WEFT_REPLICATED) {
        *source =
            (int)((axis->source + 1 + past / axis->block) % operand->placement.shape[dimension]);
    }
}

void operand_find_part(const Submatrix *operand, int element_bytes, Part *part) {
    const Subaxis *axes = operand->axes;
    *part = (Part){.layout = {.rows = axes[ROW].extent,
                              .columns = axes[COLUMN].extent,
                              .block_rows = axes[ROW].block,
                              .block_columns = axes[COLUMN].block},
                   .stride = operand->stride};
    find_start(operand, ROW, &part->layout.first_rows, &part->layout.source_row);
    find_start(operand, COLUMN, &part->layout.first_columns, &part->layout.source_column);
    if (!placement_is_member(&operand->placement)) {
        return;
    }
    const int64_t i = operand_held_below(operand, ROW, axes[ROW].offset);
    const int64_t j = operand_held_below(operand, COLUMN, axes[COLUMN].offset);
    part->rows = operand_held_below(operand, ROW, axes[ROW].offset + axes[ROW].extent) - i;
    part->columns =
        operand_held_below(operand, COLUMN, axes[COLUMN].offset + axes[COLUMN].extent) - j;
    if (part->rows > 0 && part->columns > 0 && operand->data) {
        part->data = (char *)operand->data + (i + j * part->stride) * element_bytes;
    }
}
