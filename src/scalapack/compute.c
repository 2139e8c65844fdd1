#include "scalapack/compute.h"

#include "scalapack/check.h"
#include "scalapack/direct.h"
#include "scalapack/failure.h"
#include "scalapack/record.h"

#include <stdlib.h>
#include <string.h>

static bool ranges_meet(int64_t begin, int64_t length, int64_t other_length) {
    return begin < other_length && begin + length > 0;
}

/* Exact for parts with one stride, as those of one array have. Otherwise it errs towards true. */
static bool may_overlap(const Part *a, const Part *c, int element_bytes) {
    if (!a->data || !c->data) {
        return false;
    }
    const int64_t distance = (int64_t)((intptr_t)c->data - (intptr_t)a->data);
    if (!ranges_meet(distance, ((c->columns - 1) * c->stride + c->rows) * element_bytes,
                     ((a->columns - 1) * a->stride + a->rows) * element_bytes)) {
        return false;
    }
    if (a->stride != c->stride) {
        return true;
    }
    /* C's corner in A's rows and columns. Its columns may run over into the next ones. */
    const int64_t step = a->stride * element_bytes;
    const int64_t down = (distance % step + step) % step;
    const int64_t across = (distance - down) / step;
    return (down < a->rows * element_bytes && ranges_meet(across, c->columns, a->columns)) ||
           (down + c->rows * element_bytes > step &&
            ranges_meet(across + 1, c->columns, a->columns));
}

/* Weft refuses an input that overlaps C. Giving it a copy of this rank's part is a local matter, so
 * ranks need not agree on it. The caller frees the copy. */
static char *set_aside(const Call *call, Part *part, int element_bytes) {
    const int64_t column_bytes = part->rows * element_bytes;
    char *copy = malloc((size_t)(part->columns * column_bytes));
    if (!copy) {
        call_abort(call, "out of memory for a copy of an input that overlaps C");
    }
    for (int64_t j = 0; j < part->columns; j++) {
        memcpy(copy + j * column_bytes, part->data + j * part->stride * element_bytes,
               (size_t)column_bytes);
    }
    part->data = copy;
    part->stride = part->rows;
    return copy;
}

static void run_in_weft(const Call *call, const Session *session, const Part parts[OPERANDS]) {
    weft_context *context = session->engine->context;
    weft_matrix *matrices[OPERANDS] = {NULL};
    for (int operand = A; operand < OPERANDS; operand++) {
        const Part *part = &parts[operand];
        if (call_uses(call, operand) &&
            weft_matrix_wrap(call->operands[operand].grid, call->type, &part->layout, part->data,
                             part->stride, &matrices[operand]) != WEFT_OK) {
            call_abort(call, weft_error_message());
        }
    }
    const weft_status status =
        call_multiplies(call)
            ? weft_multiply(context, call->ops[A], call->ops[B], call->alpha, matrices[A],
                            matrices[B], call->beta, matrices[C])
            : weft_copy(context, call->ops[A], call->alpha, matrices[A], call->beta, matrices[C]);
    if (status != WEFT_OK) {
        call_abort_together(call, session->communicator, weft_error_message());
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        weft_matrix_free(matrices[operand]);
    }
    if (!session->engine->keeps_buffers) {
        weft_context_trim(context);
    }
}

void compute(const Call *call, const Session *session) {
    const double start = session->records ? record_start(session->engine->context) : 0;
    const int element_bytes = weft_type_size(call->type);
    Part parts[OPERANDS];
    char *copies[OPERANDS] = {NULL};
    operand_find_part(&call->operands[C], element_bytes, &parts[C]);
    for (int input = A; input <= B && call_uses(call, input); input++) {
        operand_find_part(&call->operands[input], element_bytes, &parts[input]);
    }
    const bool must_offload = call_multiplies(call) && session->engine->offloads_all;
    /* A record takes its flops from Weft's counters. */
    const bool is_direct = !session->records && !must_offload &&
                           direct_applies(call, parts, session->engine->has_threads);
    const bool adds_to_itself = is_direct && !call_multiplies(call) && call->ops[A] == WEFT_OP_N &&
                                parts[A].data == parts[C].data &&
                                parts[A].stride == parts[C].stride;
    for (int input = A; input <= B && call_uses(call, input) && !adds_to_itself; input++) {
        if (may_overlap(&parts[input], &parts[C], element_bytes)) {
            copies[input] = set_aside(call, &parts[input], element_bytes);
        }
    }
    if (is_direct) {
        direct_run(call, parts);
    } else {
        run_in_weft(call, session, parts);
    }
    free(copies[A]);
    free(copies[B]);
    if (session->records) {
        record_call(call, session->engine->context, session->communicator, start);
    }
}

static void set_extents(Submatrix *operand, weft_op op, int rows, int columns) {
    operand->axes[ROW].extent = op == WEFT_OP_N ? rows : columns;
    operand->axes[COLUMN].extent = op == WEFT_OP_N ? columns : rows;
}

void compute_on_one_grid(Call *call) {
    Submatrix *operands = call->operands;
    call->context = operands[A].context;
    const Placement placement = placement_in(call->context);
    set_extents(&operands[A], call->ops[A], call->m, call_multiplies(call) ? call->k : call->n);
    set_extents(&operands[B], call->ops[B], call->k, call->n);
    set_extents(&operands[C], WEFT_OP_N, call->m, call->n);
    operands[A].placement = operands[B].placement = operands[C].placement = placement;
    const Fault fault = check_call(call);
    if (fault.key != 0) {
        fault_report(call, &fault);
        return;
    }
    const bool adds_nothing = scalar_equals(call->alpha, 0) || operand_is_empty(&operands[A]);
    if (operand_is_empty(&operands[C]) || (adds_nothing && scalar_equals(call->beta, 1))) {
        return;
    }
    /* Inputs that are not read may be null. A product without terms scales C and needs none. */
    if (adds_nothing) {
        static const Positions scaling = {.k = 1, .descriptors = {1, 1, 1}};
        call->positions = &scaling;
        call->k = 0;
        call->ops[A] = call->ops[B] = WEFT_OP_N;
        operands[A] = operands[B] = operands[C];
        operands[A].axes[COLUMN].extent = operands[B].axes[ROW].extent = 0;
    }
    const Session *session = session_find(call, &placement);
    operands[A].grid = operands[B].grid = operands[C].grid = session->grid;
    compute(call, session);
}
