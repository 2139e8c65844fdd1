/* All three matrices borrow DBM's blocks where they lie. Weft finds C's new blocks first, DBM
 * reserves them, and the products go straight into those. */
#include "dbm/multiply.h"

#include "dropin/failure.h"
#include "dropin/record.h"

#include <omp.h>
#include <pthread.h>

static void check(const Call *call, weft_status status) {
    if (status != WEFT_OK) {
        call_abort_together(call, call->operands[C].communicator, weft_error_message());
    }
}

static void borrow_blocks(const Call *call, int operand, weft_sparse *matrix) {
    bool has_failed = false;
    static char cause[256];
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel
    {
        DbmIterator *iterator = NULL;
        dbm.iterator_start(&iterator, call->operands[operand].matrix);
        pthread_mutex_lock(&turn);
        while (!has_failed && dbm.iterator_blocks_left(iterator)) {
            int row = 0;
            int column = 0;
            double *values = NULL;
            dbm.iterator_next_block(iterator, &row, &column, &values, &(int){0}, &(int){0});
            if (weft_sparse_borrow(matrix, row, column, values) != WEFT_OK) {
                snprintf(cause, sizeof cause, "%s", weft_error_message());
                has_failed = true;
            }
        }
        pthread_mutex_unlock(&turn);
        dbm.iterator_stop(iterator);
    }
    if (has_failed) {
        call_abort(call, cause);
    }
}

static void reserve_in_c(const Call *call, int64_t count, const int *rows, const int *columns) {
#pragma omp parallel
    {
        const int64_t begin = count * omp_get_thread_num() / omp_get_num_threads();
        const int64_t end = count * (omp_get_thread_num() + 1) / omp_get_num_threads();
        dbm.reserve_blocks((DbmMatrix *)call->operands[C].matrix, (int)(end - begin), rows + begin,
                           columns + begin);
    }
}

static weft_status provide_blocks(weft_sparse *c, int64_t count, const int *rows,
                                  const int *columns, void *call) {
    if (count > 0) {
        reserve_in_c(call, count, rows, columns);
        borrow_blocks(call, C, c);
    }
    return WEFT_OK;
}

static weft_sparse *wrap(const Call *call, int operand) {
    const DbmOperand *source = &call->operands[operand];
    weft_sparse *matrix = NULL;
    check(call, weft_sparse_create(source->session->grid, WEFT_FLOAT64, &source->blockings[ROW],
                                   &source->blockings[COLUMN], &matrix));
    borrow_blocks(call, operand, matrix);
    return matrix;
}

static void multiply(Call *call, weft_context *context) {
    const DbmOperand *operands = call->operands;
    weft_sparse *a = wrap(call, A);
    weft_sparse *b = wrap(call, B);
    weft_sparse *c = wrap(call, C);
    check(call,
          weft_sparse_multiply_into(context, operands[A].op, operands[B].op, weft_real(call->alpha),
                                    a, b, weft_real(call->beta), c, call->filter_eps,
                                    call->retains_sparsity ? WEFT_RETAIN_SPARSITY : 0,
                                    call->retains_sparsity ? NULL : provide_blocks, call));
    /* What Weft's filter has removed is still in DBM's matrix, with its final values. */
    if (weft_sparse_local_blocks(c) < dbm.get_num_blocks(operands[C].matrix)) {
        dbm.filter((DbmMatrix *)operands[C].matrix, call->filter_eps);
    }
    weft_sparse_free(a);
    weft_sparse_free(b);
    weft_sparse_free(c);
}

static void count_blocks(Call *call) {
    for (DbmOperand *operand = call->operands; operand < call->operands + OPERANDS; operand++) {
        operand->blocks = dbm.get_num_blocks(operand->matrix);
        MPI_Allreduce(MPI_IN_PLACE, &operand->blocks, 1, MPI_INT64_T, MPI_SUM,
                      call->operands[C].communicator);
    }
}

/* Another team size would make OpenMP end and start threads around every call. With layers, a
 * rank's flops would not be those of its own blocks of C, as DBM's are. */
static const Session *enter_sessions(Call *call) {
    for (DbmOperand *operand = call->operands; operand < call->operands + OPERANDS; operand++) {
        operand->session = session_find(call, operand->communicator, &operand->placement);
    }
    const Session *session = call->operands[C].session;
    weft_context_set(session->engine->context, WEFT_OPTION_THREADS, omp_get_max_threads());
    weft_context_set(session->engine->context, WEFT_OPTION_LAYERS, 1);
    return session;
}

int64_t call_multiply(Call *call) {
    const Session *session = enter_sessions(call);
    weft_context *context = session->engine->context;
    if (session->records) {
        count_blocks(call);
    }
    const double start = record_start(context); /* which also resets the flops */
    multiply(call, context);
    if (!session->engine->keeps_buffers) {
        weft_context_trim(context);
    }
    if (session->records) {
        record_call(call, context, session->communicator, start);
    }
    return weft_counter_read(context, WEFT_COUNTER_FLOPS);
}
