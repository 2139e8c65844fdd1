/* A call as the keys of a job. */
#include "dropin/record.h"
#include "scalapack/call.h"

#include <inttypes.h>
#include <string.h>

static void write_pair(FILE *text, const char *before, const char *key, int64_t row,
                       int64_t column) {
    fprintf(text, "%s\"%s\": [%" PRId64 ", %" PRId64 "]", before, key, row, column);
}

static void write_matrix(FILE *text, const Call *call, int operand) {
    const Submatrix *matrix = &call->operands[operand];
    const Subaxis *rows = &matrix->axes[ROW];
    const Subaxis *columns = &matrix->axes[COLUMN];
    fprintf(text, ", \"%c\": ", "abc"[operand]);
    if (operand == B && call->b_is_a) {
        fputs("{\"same_as\": \"a\"}", text);
        return;
    }
    write_pair(text, "{", "block", rows->block, columns->block);
    if (rows->first_block != rows->block || columns->first_block != columns->block) {
        write_pair(text, ", ", "first_block", rows->first_block, columns->first_block);
    }
    if (rows->source != 0 || columns->source != 0) {
        write_pair(text, ", ", "source", rows->source, columns->source);
    }
    if (rows->whole != rows->extent || columns->whole != columns->extent) {
        write_pair(text, ", ", "shape", rows->whole, columns->whole);
        write_pair(text, ", ", "offset", rows->offset, columns->offset);
    }
    if (operand != C && call->positions->context != 0) { /* each matrix has a grid of its own */
        write_pair(text, ", ", "grid", matrix->placement.shape[ROW],
                   matrix->placement.shape[COLUMN]);
    }
    if (operand != C && matrix->structure != WEFT_GENERAL) {
        fprintf(text, ", \"structure\": \"%s\"", weft_structure_name(matrix->structure));
    }
    if (matrix->structure != WEFT_GENERAL && call->operation->takes_structure[operand]) {
        fprintf(text, ", \"triangle\": \"%s\"", call->triangle == WEFT_LOWER ? "lower" : "upper");
    }
    fputc('}', text);
}

static void write_parameters(FILE *text, const Call *call) {
    const Operation *operation = call->operation;
    for (int size = M; size <= (operation_has_k(operation) ? K : N); size++) {
        fprintf(text, ", \"%c\": %" PRId64, "mnk"[size], (int64_t)call -> sizes[size]);
    }
    for (int input = A; input <= B; input++) {
        if (operation_uses(operation, input) && strlen(operation->ops[input]) > 1) {
            fprintf(text, ", \"trans_%c\": \"%c\"", "ab"[input], call -> ops[input]);
        }
    }
    if (operation->takes_side) {
        fprintf(text, ", \"side\": \"%s\"", call->side == WEFT_LEFT ? "left" : "right");
    }
    if (operation->takes_eigenproblem) {
        fprintf(text, ", \"eigenproblem\": %d", call->eigenproblem);
    }
    if (operation->takes_alpha) {
        record_write_scalar(text, "alpha", call->alpha);
    }
    if (operation->takes_beta) {
        record_write_scalar(text, "beta", call->beta);
    }
}

void call_write_job(FILE *text, const Call *call, int ranks) {
    fprintf(text, "\"name\": \"%s\", \"operation\": \"%s\", \"type\": \"%s\"", call->name,
            call->operation->name, weft_type_name(call->type));
    write_parameters(text, call);
    fprintf(text, ", \"ranks\": %d", ranks);
    const int *shape = call->operands[C].placement.shape;
    write_pair(text, ", ", "grid", shape[ROW], shape[COLUMN]);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (operation_uses(call->operation, operand)) {
            write_matrix(text, call, operand);
        }
    }
}
