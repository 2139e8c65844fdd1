#include "dense/run/shortcut.h"

#include "dense/operands.h"
#include "dense/run/small_gather.h"

static bool has_one_owner(const Dimension *dimension) {
    return dimension->axis.first >= dimension->axis.extent;
}

/* Whether the ranks that hold some of C also hold all of this dimension of an input. */
static bool is_whole_where_needed(const Dimension *dimension, const Distribution *result) {
    if (dimension->axis.parts == 1) {
        return true;
    }
    const Dimension *beside = &result->dimensions[dimension->dealing];
    return has_one_owner(dimension) && has_one_owner(beside) &&
           dimension->axis.source == beside->axis.source;
}

/* Whether each rank's part of the input is just what its part of C needs. */
static bool is_in_place(const SmallInput *input, const weft_matrix *c) {
    if (input->matrix->grid->map.signature != c->grid->map.signature) {
        return false;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *held = &input->matrix->distribution.dimensions[d];
        const Dimension *needed = input->follows[d];
        const bool is_dealt_alike =
            needed && held->dealing == needed->dealing && axis_equal(&held->axis, &needed->axis);
        const bool needs_whole = !needed || has_one_owner(needed);
        if (!is_dealt_alike && !(needs_whole && is_whole_where_needed(held, &c->distribution))) {
            return false;
        }
    }
    return true;
}

/* `rows` and `columns` are the dimensions of C that those of op(matrix) go with. */
static void describe(SmallInput *input, const weft_matrix *matrix, weft_op op,
                     const Dimension *rows, const Dimension *columns) {
    input->matrix = matrix;
    input->follows[ROWS] = op == WEFT_OP_N ? rows : columns;
    input->follows[COLUMNS] = op == WEFT_OP_N ? columns : rows;
    input->panel = place_of_matrix(matrix);
}

/* Gives each input its panel, or false. */
static bool bring(weft_context *context, SmallInput *inputs, int count, const weft_matrix *c) {
    int64_t bytes[2] = {0, 0};
    for (int i = 0; i < count; i++) {
        inputs[i].number = i;
        bytes[i] = is_in_place(&inputs[i], c) ? 0 : small_message_bytes(inputs[i].matrix);
        if (bytes[i] > EAGER_BYTES) {
            return false;
        }
    }
    if (bytes[0] > 0 && bytes[1] > 0 && bytes[0] + bytes[1] <= EAGER_BYTES) {
        small_gather(context, inputs, 2, c);
        return true;
    }
    for (int i = 0; i < count; i++) {
        if (bytes[i] > 0) {
            small_gather(context, &inputs[i], 1, c);
        }
    }
    return true;
}

bool shortcut_multiply(weft_context *context, const weft_op ops[2], weft_scalar alpha,
                       const weft_matrix *const inputs[2], weft_scalar beta, weft_matrix *c) {
    SmallInput panels[2];
    describe(&panels[0], inputs[0], ops[0], &c->distribution.dimensions[ROWS], NULL);
    describe(&panels[1], inputs[1], ops[1], NULL, &c->distribution.dimensions[COLUMNS]);
    /* The copies of a replicated C would each repeat the work. */
    if (context->algorithm != WEFT_ALGORITHM_AUTO || context->layers > 0 ||
        distribution_copies(&c->distribution) > 1 || !bring(context, panels, 2, c)) {
        return false;
    }
    const GemmTask task = {.type = c->type,
                           .op_a = ops[0],
                           .op_b = ops[1],
                           .m = c->local[ROWS],
                           .n = c->local[COLUMNS],
                           .k = operand_extent(inputs[0], ops[0], COLUMNS),
                           .alpha = alpha,
                           .beta = beta,
                           .a = panels[0].panel.data,
                           .b = panels[1].panel.data,
                           .c = c->data,
                           .a_stride = panels[0].panel.stride,
                           .b_stride = panels[1].panel.stride,
                           .c_stride = c->stride};
    if (task.m > 0 && task.n > 0) {
        backend_enter(&context->backend);
        local_gemm(context, &task);
        backend_leave(&context->backend);
    }
    context_note_plan(context, WEFT_ALGORITHM_STATIONARY_C, 1, 1);
    return true;
}

bool shortcut_copy(weft_context *context, weft_op op, const weft_matrix *a, weft_matrix *c,
                   const Update *update) {
    const Dimension *dimensions = c->distribution.dimensions;
    SmallInput input;
    describe(&input, a, op, &dimensions[ROWS], &dimensions[COLUMNS]);
    if (distribution_copies(&c->distribution) > 1 || !bring(context, &input, 1, c)) {
        return false;
    }
    local_update(context, &input.panel, c, op != WEFT_OP_N, update);
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 1);
    return true;
}
