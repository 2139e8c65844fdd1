#include "scalapack/short_calls.h"

#include "dropin/failure.h"
#include "scalapack/check.h"
#include "scalapack/descriptor.h"
#include "scalapack/host.h"

/* Of 2,500 random small calls, these leave to ScaLAPACK nine in ten of those in which it was
 * faster. It takes under 40 us for nearly all of them. Its solvers slow down with each block. */
enum { SHORT_ELEMENTS = 1 << 15, SHORT_REAL_PRODUCTS = 1 << 18, SHORT_BLOCKS = 4 };

ShortCall *weft_pblas_short_call;

/* Weft keeps every Cholesky factorisation, since ScaLAPACK's may not stop at a NaN. */
static bool is_short(const Call *call) {
    const Operation *operation = call->operation;
    double elements = 0;
    for (int operand = A; operand < OPERANDS; operand++) {
        const Subaxis *axes = call->operands[operand].axes;
        elements += (double)axes[ROW].extent * (double)axes[COLUMN].extent;
    }
    const bool is_complex = call->type == WEFT_COMPLEX64 || call->type == WEFT_COMPLEX128;
    const WEFT_INT depth = operation_uses(operation, B) || operation->is_solver
                               ? call->sizes[operation->shapes[A][COLUMN]]
                               : 0;
    const double products =
        (is_complex ? 4 : 1) * (double)call->sizes[M] * (double)call->sizes[N] * (double)depth;
    return elements < SHORT_ELEMENTS && products < SHORT_REAL_PRODUCTS &&
           operation != &operations[CHOLESKY] &&
           (!operation->works_in_place ||
            depth <= SHORT_BLOCKS * call->operands[A].axes[ROW].block);
}

/* The addresses from a rank's first element of a submatrix to its last. */
static Range span_of(const Call *call, int operand) {
    const Submatrix *matrix = &call->operands[operand];
    const Range rows = operand_local_range(matrix, ROW);
    const Range columns = operand_local_range(matrix, COLUMN);
    const int64_t bytes = weft_type_size(call->type);
    const intptr_t data = (intptr_t)matrix->data;
    return rows.begin < rows.end && columns.begin < columns.end
               ? (Range){data + (rows.begin + columns.begin * matrix->stride) * bytes,
                         data + (rows.end + (columns.end - 1) * matrix->stride) * bytes}
               : (Range){0, 0};
}

/* Factorisations work on parts of one array, which lie in different rows of the same columns. */
static bool lie_in_other_rows(const Submatrix *x, const Submatrix *y) {
    return x->data == y->data && x->stride == y->stride &&
           range_length(
               range_intersection(operand_local_range(x, ROW), operand_local_range(y, ROW))) == 0;
}

static void copy_overlapping_inputs(const Call *call, ShortCall *short_call) {
    const Range result = span_of(call, C);
    for (int input = A; input <= B; input++) {
        const Submatrix *matrix = &call->operands[input];
        const Range span = call_reads(call, input) ? span_of(call, input) : (Range){0, 0};
        if (range_length(range_intersection(span, result)) > 0 &&
            !lie_in_other_rows(matrix, &call->operands[C])) {
            const int place = input != call->first;
            const char *first = (char *)matrix->data + (span.begin - (intptr_t)matrix->data);
            short_call->copies[place] = memcpy(call_allocate(call, range_length(span), 1), first,
                                               (size_t)range_length(span));
            short_call->shifts[place] = (intptr_t)short_call->copies[place] - span.begin;
        }
    }
}

/* A record is to hold every call. Only the session knows whether any rank was asked for one. */
bool call_is_passed_on(const Call *call) {
    ShortCall *short_call = weft_pblas_short_call;
    weft_pblas_short_call = NULL;
    const Placement *placement = &call->operands[C].placement;
    if (!short_call || call->sizes[M] <= 0 || call->sizes[N] <= 0 ||
        !placement_is_member(placement) || !is_short(call) ||
        session_of_context(call, placement)->records) {
        return false;
    }
    if (!call->operation->is_solver || check_call(call).key == 0) {
        copy_overlapping_inputs(call, short_call);
    }
    short_call->is_passed_on = true;
    return true;
}
