/* All three matrices borrow DBM's blocks where they lie. Weft finds C's new blocks first, DBM
 * reserves them, and the products go straight into those. */
#include "dbm/library.h"
#include "dropin/failure.h"

#include <omp.h>
#include <pthread.h>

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
        dbm.reserve_blocks(call->operands[C].matrix, (int)(end - begin), rows + begin,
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

/* With layers, a rank's flops would not be those of its own blocks of C, as DBM's are. */
int64_t serve_call(Call *call) {
    const SparseOperand *operands = call->operands;
    const weft_grid *grids[OPERANDS];
    for (int x = A; x < OPERANDS; x++) {
        grids[x] = session_find(call, operands[x].communicator, &operands[x].placement)->grid;
    }
    const CallRun run = call_begin(call);
    weft_context *context = run.session->engine->context;
    weft_context_set(context, WEFT_OPTION_LAYERS, 1);
    weft_sparse *matrices[OPERANDS];
    for (int x = A; x < OPERANDS; x++) {
        matrices[x] = call_create_matrix(call, x, grids[x]);
        borrow_blocks(call, x, matrices[x]);
    }
    call_check(call, weft_sparse_multiply_into(
                         context, operands[A].op, operands[B].op, weft_real(call->alpha),
                         matrices[A], matrices[B], weft_real(call->beta), matrices[C],
                         call->filter_eps, call->retains_sparsity ? WEFT_RETAIN_SPARSITY : 0,
                         call->retains_sparsity ? NULL : provide_blocks, call));
    /* What Weft's filter has removed is still in DBM's matrix, with its final values. */
    if (weft_sparse_local_blocks(matrices[C]) < dbm.get_num_blocks(operands[C].matrix)) {
        dbm.filter(operands[C].matrix, call->filter_eps);
    }
    for (int x = A; x < OPERANDS; x++) {
        weft_sparse_free(matrices[x]);
    }
    return call_end(call, run);
}
