#include "scalapack/compute.h"

#include "base/integers.h"
#include "dropin/failure.h"
#include "dropin/record.h"
#include "scalapack/check.h"
#include "scalapack/descriptor.h"
#include "scalapack/host.h"
#include "scalapack/short_calls.h"

#include <stdlib.h>
#include <string.h>

/* A rank's share of a panel stays in the cache. Copying a few aside is not worth a reduction. */
enum { PANEL_ELEMENTS = 1 << 18, FEWEST_PANELS = 8 };

static weft_matrix *wrap(const Call *call, int operand, const weft_layout *layout, void *data,
                         int64_t stride) {
    weft_matrix *matrix = NULL;
    if (weft_matrix_wrap(call->operands[operand].grid, call->type, layout, data, stride, &matrix) !=
        WEFT_OK) {
        call_abort(call, weft_error_message());
    }
    return matrix;
}

static weft_matrix *wrap_operand(const Call *call, int operand) {
    const Submatrix *submatrix = &call->operands[operand];
    weft_layout layout;
    const int64_t start = operand_locate(submatrix, &layout) * weft_type_size(call->type);
    return wrap(call, operand, &layout, submatrix->data ? (char *)submatrix->data + start : NULL,
                submatrix->stride);
}

/* Weft refuses an input that overlaps C. Giving it a copy of this rank's part is a local matter, so
 * ranks need not agree on it. The caller frees the copy. */
static char *set_aside(const Call *call, int input, weft_matrix **matrix) {
    const int64_t rows = weft_matrix_local_rows(*matrix);
    const int64_t columns = weft_matrix_local_columns(*matrix);
    const int64_t bytes = weft_type_size(call->type);
    const int64_t step = weft_matrix_stride(*matrix) * bytes;
    const char *data = weft_matrix_data(*matrix);
    char *copy = malloc((size_t)(rows * columns * bytes));
    if (!copy) {
        call_abort(call, "out of memory for a copy of an input that overlaps C");
    }
    for (int64_t j = 0; j < columns; j++) {
        memcpy(copy + j * rows * bytes, data + j * step, (size_t)(rows * bytes));
    }
    const weft_layout layout = weft_matrix_layout(*matrix);
    weft_matrix_free(*matrix);
    *matrix = wrap(call, input, &layout, copy, rows);
    return copy;
}

/* Takes the place of a wrapped matrix, which owns nothing. */
static void give_structure(const Call *call, int operand, weft_matrix **matrix) {
    const weft_structure structure = call->operands[operand].structure;
    weft_matrix *view = NULL;
    if (structure != WEFT_GENERAL) {
        if (weft_matrix_view_as(*matrix, structure, call->triangle, &view) != WEFT_OK) {
            call_abort(call, weft_error_message());
        }
        weft_matrix_free(*matrix);
        *matrix = view;
    }
}

static weft_status dispatch(const Call *call, weft_context *context, weft_matrix *const inputs[2],
                            weft_matrix *c, int64_t *failed_at) {
    const weft_op *ops = call->ops;
    if (call->operation->is_solver) {
        return weft_apply_solver(context, call->solver, c, inputs[!call->operation->starts_as],
                                 failed_at);
    }
    if (call->side) {
        return (call->operation == &operations[SOLVE] ? weft_solve : weft_multiply_in_place)(
            context, call->side, ops[call->first], call->alpha, inputs[call->first], c);
    }
    if (!operation_uses(call->operation, B)) {
        return weft_copy(context, ops[A], call->alpha, inputs[A], call->beta, c);
    }
    return (call->operation == &operations[RANK_2K] ? weft_update_rank_2k : weft_multiply)(
        context, ops[A], ops[B], call->alpha, inputs[A], inputs[B], call->beta, c);
}

/* Collective. Of several zeros on the diagonal, ScaLAPACK names the last that is some rank's first.
 */
static int64_t zero_to_report(const weft_matrix *triangle, MPI_Comm communicator) {
    const int bytes = weft_type_size(weft_matrix_type(triangle));
    int64_t found = -1;
    int64_t i = 0;
    for (int64_t j = 0; j < weft_matrix_local_columns(triangle) && found < 0; j++) {
        const int64_t index = weft_matrix_global_column(triangle, j);
        while (i < weft_matrix_local_rows(triangle) &&
               weft_matrix_global_row(triangle, i) < index) {
            i++;
        }
        if (i < weft_matrix_local_rows(triangle) && weft_matrix_global_row(triangle, i) == index) {
            const char *element =
                (char *)weft_matrix_data(triangle) + (i + j * weft_matrix_stride(triangle)) * bytes;
            found = scalar_equals(read_scalar(weft_matrix_type(triangle), element), 0) ? index : -1;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT64_T, MPI_MAX, communicator);
    return found;
}

/* Gives a solver's INFO. */
static WEFT_INT run(const Call *call, const Session *session) {
    weft_matrix *c = wrap_operand(call, C);
    give_structure(call, C, &c);
    weft_matrix *inputs[2] = {NULL};
    char *copies[2] = {NULL};
    for (int input = A; input <= B; input++) {
        if (call_reads(call, input)) {
            inputs[input] = wrap_operand(call, input);
            copies[input] = weft_matrix_overlaps(inputs[input], c)
                                ? set_aside(call, input, &inputs[input])
                                : NULL;
            give_structure(call, input, &inputs[input]);
        }
    }
    int64_t failed_at = -1;
    if (dispatch(call, session->engine->context, inputs, c, &failed_at) != WEFT_OK &&
        failed_at < 0) {
        call_abort_together(call, session->communicator, weft_error_message());
    }
    if (failed_at >= 0 && call->solver != WEFT_CHOLESKY) {
        failed_at = zero_to_report(c, session->communicator);
    }
    for (int input = A; input <= B; input++) {
        weft_matrix_free(inputs[input]);
        free(copies[input]);
    }
    weft_matrix_free(c);
    return (WEFT_INT)failed_at + 1;
}

/* Collective. Only all ranks together can tell: one without elements may pass any address. */
static bool adds_to_itself(const Call *call, const Session *session) {
    const Submatrix *a = &call->operands[A];
    const Submatrix *c = &call->operands[C];
    if (call->operation != &operations[REDISTRIBUTE] || c->structure != WEFT_GENERAL ||
        a->grid != c->grid || memcmp(a->axes, c->axes, sizeof a->axes) != 0) {
        return false;
    }
    int is_itself = a->data == c->data && a->stride == c->stride;
    MPI_Allreduce(MPI_IN_PLACE, &is_itself, 1, MPI_INT, MPI_LAND, session->communicator);
    return is_itself;
}

/* A matrix is added to itself a few columns at a time, so that little of it is set aside. */
static void run_in_panels(const Call *call, const Session *session, int64_t panels) {
    Call panel = *call;
    const int64_t count = call->sizes[N];
    const int64_t width = divide_up(count, panels);
    for (int64_t done = 0; done < count; done += width) {
        Subaxis columns = call->operands[C].axes[COLUMN];
        columns.offset += done;
        columns.extent = smaller(count - done, width);
        panel.operands[A].axes[COLUMN] = panel.operands[C].axes[COLUMN] = columns;
        run(&panel, session);
    }
}

WEFT_INT compute(const Call *call, const Session *session) {
    weft_context *context = session->engine->context;
    const double start = session->records ? record_start(context) : 0;
    const int64_t panels =
        (int64_t)call->sizes[M] * call->sizes[N] / PANEL_ELEMENTS / session->ranks;
    WEFT_INT info = 0;
    if (panels >= FEWEST_PANELS && adds_to_itself(call, session)) {
        run_in_panels(call, session, panels);
    } else {
        info = run(call, session);
    }
    if (!session->engine->keeps_buffers) {
        weft_context_trim(context);
    }
    if (session->records) {
        record_call(call, context, session->communicator, start);
    }
    return info;
}

/* Inputs that are not read may be null. A product without terms scales C and needs none. */
static void reduce_to_scaling(Call *call) {
    call->operation = &operations[MULTIPLY];
    call->sizes[K] = 0;
    call->side = 0;
    call->b_is_a = false;
    for (int input = A; input <= B; input++) {
        call->ops[input] = WEFT_OP_N;
        call->operands[input] = call->operands[C];
        call->operands[input].structure = WEFT_GENERAL;
        operand_set_extents(call, input);
    }
}

static bool passes_checks(const Call *call) {
    const Fault fault = check_call(call);
    if (fault.key != 0) {
        fault_report(call, &fault);
    }
    return fault.key == 0;
}

static WEFT_INT compute_in_session(Call *call) {
    const Session *session = session_of_context(call, &call->operands[C].placement);
    call->operands[A].grid = call->operands[B].grid = call->operands[C].grid = session->grid;
    return compute(call, session);
}

WEFT_INT compute_solver(Call *call) {
    const bool is_unchecked = call->positions->descriptors[C] != 0;
    return operand_is_empty(&call->operands[C]) || (is_unchecked && !passes_checks(call))
               ? 0
               : compute_in_session(call);
}

void compute_on_one_grid(Call *call) {
    Submatrix *operands = call->operands;
    call_place(call);
    if (!passes_checks(call)) {
        return;
    }
    const bool adds_nothing = scalar_equals(call->alpha, 0) || operand_is_empty(&operands[A]);
    if (operand_is_empty(&operands[C]) || (adds_nothing && scalar_equals(call->beta, 1)) ||
        call_is_passed_on(call)) {
        return;
    }
    if (adds_nothing) {
        reduce_to_scaling(call);
    }
    compute_in_session(call);
}
