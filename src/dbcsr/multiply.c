/* The inputs borrow DBCSR's blocks where they lie, and so does C if its old values count. New
 * blocks of C arise in Weft's memory, and are copied once the filter has settled the pattern.
 * Finding them beforehand, for DBCSR to reserve, would go through all products twice. */
#include "base/integers.h"
#include "dbcsr/library.h"
#include "dropin/failure.h"

#include <stdlib.h>
#include <string.h>

static const int yes = 1, no = 0;

static double *data_of(const DbcsrMatrix *matrix) {
    FortranVector data = {0};
    dbcsr.get_data_d(&data, matrix, &(double){0}, NULL, NULL);
    return data.data;
}

/* Takes one of DBCSR's blocks, and says whether to go on. */
typedef bool BlockAction(weft_sparse *matrix, int row, int column, double *values);

/* False if an action fails, or a block is stored transposed. */
static bool for_each_block(const Call *call, int operand, BlockAction *action, weft_sparse *own) {
    const DbcsrMatrix *matrix = call->operands[operand].matrix;
    if (dbcsr.get_num_blocks(matrix) == 0) {
        return true;
    }
    double *data = data_of(matrix);
    DbcsrIterator *iterator = new_variable(call, dbcsr.iterator_type);
    bool goes_on = true;
    dbcsr.iterator_start(iterator, matrix, &no, NULL, NULL, NULL, NULL);
    while (goes_on && dbcsr.iterator_blocks_left(iterator)) {
        int row = 0;
        int column = 0;
        int place = 0;
        dbcsr.iterator_next_block_index(iterator, &row, &column, &(int){0}, &place);
        goes_on = place > 0 && action(own, row - 1, column - 1, data + place - 1);
    }
    dbcsr.iterator_stop(iterator);
    free(iterator);
    return goes_on;
}

static bool borrow_block(weft_sparse *matrix, int row, int column, double *values) {
    return weft_sparse_borrow(matrix, row, column, values) == WEFT_OK;
}

static bool has_block(weft_sparse *matrix, int row, int column, double *values) {
    (void)values;
    return weft_sparse_get(matrix, row, column);
}

static bool store_block(weft_sparse *c, int row, int column, double *values) {
    const double *result = weft_sparse_get(c, row, column);
    if (result != values) {
        memcpy(values, result,
               sizeof(double) * (size_t)weft_sparse_row_blocking(c).sizes[row] *
                   (size_t)weft_sparse_column_blocking(c).sizes[column]);
    }
    return true;
}

/* With beta = 0, DBCSR drops C's old pattern, unless that is to be retained. */
static bool keeps_c(const Call *call) {
    return call->beta != 0 || call->retains_sparsity;
}

static bool c_shares_its_data(const Call *call) {
    const double *data = data_of(call->operands[C].matrix);
    return call->operands[C].blocks > 0 &&
           (data == data_of(call->operands[A].matrix) || data == data_of(call->operands[B].matrix));
}

/* Collective. */
static bool borrow_all(const Call *call, weft_sparse *const matrices[OPERANDS]) {
    int is_done = !c_shares_its_data(call);
    for (int x = A; x < (keeps_c(call) ? OPERANDS : C) && is_done; x++) {
        const SparseOperand *operand = &call->operands[x];
        is_done = (operand->blocks == 0 || dbcsr.valid_index(operand->matrix)) &&
                  for_each_block(call, x, borrow_block, matrices[x]);
    }
    MPI_Allreduce(MPI_IN_PLACE, &is_done, 1, MPI_INT, MPI_LAND, call->operands[C].communicator);
    return is_done;
}

/* Gives DBCSR's C the blocks that Weft's has, and no others. */
static void replace_pattern(const Call *call, const weft_sparse *c) {
    const int64_t count = weft_sparse_local_blocks(c);
    int *rows = call_allocate(call, 2 * count + 1, sizeof(int));
    int *columns = rows + count;
    int64_t listed = 0;
    for (weft_block block = {0}; weft_sparse_next(c, &block); listed++) {
        rows[listed] = block.row + 1;
        columns[listed] = block.column + 1;
    }
    const FortranVector lists[] = {fortran_integers(rows, count), fortran_integers(columns, count)};
    dbcsr.clear(call->operands[C].matrix);
    dbcsr.reserve_blocks(call->operands[C].matrix, &lists[ROW], &lists[COLUMN], NULL);
    dbcsr.finalize(call->operands[C].matrix, NULL);
    free(rows);
}

static void store_c(const Call *call, weft_sparse *c) {
    const SparseOperand *target = &call->operands[C];
    DbcsrMatrix *lender = NULL;
    if (weft_sparse_local_blocks(c) != target->blocks || !dbcsr.valid_index(target->matrix) ||
        !for_each_block(call, C, has_block, c)) {
        if (keeps_c(call)) { /* the borrowed blocks must outlive the old pattern */
            lender = new_variable(call, dbcsr.matrix_type);
            dbcsr.copy(lender, target->matrix, NULL, NULL, &yes, NULL, NULL, 0, 0);
        }
        replace_pattern(call, c);
    }
    for_each_block(call, C, store_block, c);
    if (lender) {
        dbcsr.release(lender);
        free(lender);
    }
}

/* DBCSR does not filter a retained pattern. What Weft's filter removes then stays in DBCSR's
 * matrix, with its final values. */
static void multiply(const Call *call, weft_context *context, weft_sparse *const x[OPERANDS]) {
    const unsigned flags =
        WEFT_WHOLE_DIAGONAL_BLOCKS | (call->retains_sparsity ? WEFT_RETAIN_SPARSITY : 0);
    call_check(call, weft_sparse_multiply(context, call->operands[A].op, call->operands[B].op,
                                          weft_real(call->alpha), x[A], x[B], weft_real(call->beta),
                                          x[C], call->filter_eps, flags));
    if (!call->retains_sparsity) {
        store_c(call, x[C]);
    }
}

/* One communicator may carry several of DBCSR's grids, so each matrix gets its own. */
bool serve_call(const Call *call, int64_t *flops) {
    const CallRun run = call_begin(call);
    weft_context *context = run.session->engine->context;
    weft_grid *grids[OPERANDS];
    weft_sparse *matrices[OPERANDS];
    for (int x = A; x < OPERANDS; x++) {
        const int *position = call->operands[x].placement.position;
        call_check(call, weft_grid_create_from_positions(context, position[ROW], position[COLUMN],
                                                         &grids[x]));
        matrices[x] = call_create_matrix(call, x, grids[x]);
    }
    const bool is_served = borrow_all(call, matrices);
    if (is_served) {
        multiply(call, context, matrices);
    }
    for (int x = A; x < OPERANDS; x++) {
        weft_sparse_free(matrices[x]);
        weft_grid_free(grids[x]);
    }
    const int64_t own_flops = is_served ? call_end(call, run) : 0;
    if (is_served && flops) { /* the mean over the ranks, rounded up */
        MPI_Allreduce(&own_flops, flops, 1, MPI_INT64_T, MPI_SUM, run.session->communicator);
        *flops = divide_up(*flops, run.session->ranks);
    }
    return is_served;
}
