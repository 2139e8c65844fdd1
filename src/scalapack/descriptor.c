#include "scalapack/descriptor.h"

#include "scalapack/host.h"

Placement placement_in(WEFT_INT context) {
    WEFT_INT shape[2];
    WEFT_INT position[2];
    HOST_CALL(Cblacs_gridinfo, context, &shape[ROW], &shape[COLUMN], &position[ROW],
              &position[COLUMN]);
    for (int d = ROW; d <= COLUMN; d++) {
        if (position[d] < 0 || position[d] >= shape[d]) {
            return (Placement){{-1, -1}, {-1, -1}};
        }
    }
    return (Placement){{(int)shape[ROW], (int)shape[COLUMN]},
                       {(int)position[ROW], (int)position[COLUMN]}};
}

void operand_read(Submatrix *operand, MatrixArguments arguments) {
    const WEFT_INT *descriptor = arguments.descriptor;
    operand->descriptor_type = descriptor[ENTRY_TYPE - 1];
    operand->context = descriptor_context(descriptor);
    operand->data = (void *)arguments.data;
    /* A short descriptor lacks the first block's two entries, so that the block stands in. */
    const int shift = operand->descriptor_type == LONG_DESCRIPTOR ? 1 : 3;
    for (int d = ROW; d <= COLUMN; d++) {
        operand->axes[d] =
            (Subaxis){.whole = descriptor[ENTRY_WHOLE - 1 + d],
                      .first_block = descriptor[ENTRY_FIRST_BLOCK - 1 + d],
                      .block = descriptor[ENTRY_BLOCK - shift + d],
                      .source = descriptor[ENTRY_SOURCE - shift + d],
                      .offset = (int64_t)(d == ROW ? arguments.row : arguments.column) - 1};
    }
    operand->stride = descriptor[ENTRY_STRIDE - shift];
}

void operand_set_extents(Call *call, int operand) {
    const bool is_transposed = operand != C && call->ops[operand] != WEFT_OP_N;
    for (int d = ROW; d <= COLUMN; d++) {
        call->operands[operand].axes[d].extent =
            call->sizes[operation_size_along(call->operation, operand, is_transposed, d)];
    }
}

void call_place(Call *call) {
    Submatrix *operands = call->operands;
    call->context = operands[call->first].context;
    const Placement placement = placement_in(call->context);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (operation_uses(call->operation, operand)) {
            operands[operand].placement = placement;
            operand_set_extents(call, operand);
        }
    }
}

/* A replicated axis has one part, which every rank holds. */
static Axis whole_axis(const Submatrix *operand, int dimension, int *part) {
    const Subaxis *axis = &operand->axes[dimension];
    const bool is_distributed = axis->source >= 0;
    *part = is_distributed ? operand->placement.position[dimension] : 0;
    return axis_make(axis->whole, axis->first_block, axis->block,
                     is_distributed ? (int)axis->source : 0,
                     is_distributed ? operand->placement.shape[dimension] : 1);
}

int64_t operand_held(const Submatrix *operand, int dimension) {
    int part = 0;
    const Axis axis = whole_axis(operand, dimension, &part);
    return axis_count(&axis, part);
}

Range operand_local_range(const Submatrix *operand, int dimension) {
    const Subaxis *given = &operand->axes[dimension];
    int part = 0;
    const Axis axis = whole_axis(operand, dimension, &part);
    return (Range){axis_count_below(&axis, part, given->offset),
                   axis_count_below(&axis, part, given->offset + given->extent)};
}

/* The submatrix's own axis, and how many of the rank's indices lie before it. */
static Axis slice(const Submatrix *operand, int dimension, int64_t *skipped) {
    const Subaxis *given = &operand->axes[dimension];
    if (given->offset == 0) { /* the usual case, which small calls have no time to work out */
        *skipped = 0;
        return (Axis){given->extent, given->first_block, given->block,
                      .source = (int)given->source};
    }
    int part = 0;
    const Axis whole = whole_axis(operand, dimension, &part);
    *skipped = axis_count_below(&whole, part, given->offset);
    Axis axis = axis_slice(&whole, given->offset, given->extent);
    axis.source = given->source == WEFT_REPLICATED ? WEFT_REPLICATED : axis.source;
    return axis;
}

int64_t operand_locate(const Submatrix *operand, weft_layout *layout) {
    int64_t skipped[2];
    const Axis rows = slice(operand, ROW, &skipped[ROW]);
    const Axis columns = slice(operand, COLUMN, &skipped[COLUMN]);
    *layout = (weft_layout){rows.extent, columns.extent, rows.block,  columns.block,
                            rows.first,  columns.first,  rows.source, columns.source};
    return skipped[ROW] + skipped[COLUMN] * operand->stride;
}
