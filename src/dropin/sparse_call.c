#include "dropin/sparse_call.h"

#include "dropin/failure.h"
#include "dropin/launcher.h"
#include "dropin/mpi_mismatch.h"
#include "dropin/record.h"

#include <omp.h>

const char *call_name(const Call *call) {
    return call->name;
}

void call_end_program(const Call *call) {
    MPI_Abort(call->operands[C].communicator, 1);
}

bool call_would_use_gpu(const Call *call) {
    return call->would_use_gpu;
}

const char *program_obstacle(void) {
    int has_started = 0;
    MPI_Initialized(&has_started);
    return has_started ? mpi_mismatch() : "the program does not use MPI";
}

static const Session *session_of(const Call *call) {
    return session_find(call, call->operands[C].communicator, &call->operands[C].placement);
}

static bool blocks_fit(const weft_blocking *blocking) {
    bool fit = true;
    for (int block = 0; block < blocking->count; block++) {
        fit &= blocking->sizes[block] <= WEFT_MAX_BLOCK;
    }
    return fit;
}

const char *call_obstacle(const Call *call) {
    const SparseOperand *c = &call->operands[C];
    for (const SparseOperand *input = call->operands; input < c; input++) {
        int likeness = MPI_UNEQUAL;
        MPI_Comm_compare(input->communicator, c->communicator, &likeness);
        if (likeness == MPI_UNEQUAL) {
            return "the matrices lie on different ranks";
        }
        if (input->matrix == c->matrix) {
            return "C is also an input";
        }
    }
    for (int size = M; size < SIZES; size++) {
        if (!blocks_fit(call_blocking(call, size))) {
            return "a block is larger than Weft's limit";
        }
    }
    if (!(call->filter_eps >= 0)) {
        return "filter_eps is negative, or not a number";
    }
    /* Both libraries test products in float. Where that cannot fail, they compute each, count it
     * and let NaN through. Weft would read nothing. */
    if (call->alpha == 0 && !((float)call->filter_eps * (float)call->filter_eps > 0)) {
        return "alpha is 0, with no filter";
    }
    return session_of(call)->would_leave_gpu
               ? "it uses a GPU, and Weft would not; WEFT_BACKEND gives Weft one"
               : NULL;
}

void call_warn_once(const Call *call, const char *library, const char *obstacle) {
    static bool has_warned;
    if (!has_warned && launcher_rank() == 0) {
        fprintf(stderr, "weft: warning: %s is left to %s: %s\n", call->name, library, obstacle);
    }
    has_warned = true;
}

void call_check(const Call *call, weft_status status) {
    if (status != WEFT_OK) {
        call_abort_together(call, call->operands[C].communicator, weft_error_message());
    }
}

weft_sparse *call_create_matrix(const Call *call, int operand, const weft_grid *grid) {
    const SparseOperand *model = &call->operands[operand];
    weft_sparse *matrix = NULL;
    call_check(call, weft_sparse_create_as(grid, WEFT_FLOAT64, &model->blockings[ROW],
                                           &model->blockings[COLUMN], model->structure, WEFT_UPPER,
                                           &matrix));
    return matrix;
}

/* Another team size would make OpenMP end and start threads around every call. */
CallRun call_begin(const Call *call) {
    const Session *session = session_of(call);
    weft_context_set(session->engine->context, WEFT_OPTION_THREADS, omp_get_max_threads());
    return (CallRun){session, record_start(session->engine->context)}; /* which resets the flops */
}

int64_t call_end(const Call *call, CallRun run) {
    const Session *session = run.session;
    weft_context *context = session->engine->context;
    if (!session->engine->keeps_buffers) {
        weft_context_trim(context);
    }
    if (session->records) {
        Call whole = *call;
        for (int operand = A; operand < OPERANDS; operand++) {
            MPI_Allreduce(&call->operands[operand].blocks, &whole.operands[operand].blocks, 1,
                          MPI_INT64_T, MPI_SUM, session->communicator);
        }
        record_call(&whole, context, session->communicator, run.start);
    }
    return weft_counter_read(context, WEFT_COUNTER_FLOPS);
}
