/* DBCSR, from libdbcsr_c.so. NULL stands for an optional argument that is left out. */
#include "base/mpi_handles.h"
#include "contenders/dbm.h"

#include <stdlib.h>

enum { REAL_8 = 3 };

typedef struct {
    void (*init)(int *ranks, int *output_unit);
    void (*distribution_new)(void **distribution, int *grid, int *row_owners, int rows,
                             int *column_owners, int columns);
    void (*distribution_release)(void **distribution);
    void (*create)(void **matrix, const char *name, void *distribution, char symmetry,
                   const int *row_sizes, int rows, const int *column_sizes, int columns, void *,
                   const int *type, void *, void *, void *, void *);
    void (*clear)(void **matrix);
    void (*put_block)(void *matrix, int row, int column, const double *values, int rows,
                      int columns, void *, void *);
    void (*finalize)(void *matrix);
    void (*iterator_start)(void **iterator, void *matrix, void *, void *, void *, void *, void *);
    bool (*blocks_left)(void *iterator);
    void (*next_block)(void *iterator, int *row, int *column, double **values, bool *is_transposed,
                       void *, void *, void *, void *, void *);
    void (*iterator_stop)(void **iterator);
    void (*release)(void **matrix);
    void (*multiply)(char op_a, char op_b, double alpha, void *a, void *b, double beta, void *c,
                     void *, void *, void *, void *, void *, void *, const bool *retains_sparsity,
                     const double *filter_eps, void *);

    MPI_Comm grid;
    void *matrices[OPERANDS];
    weft_sparse *upper_c; /* for a C with a triangle, as DBCSR stores it */
} Dbcsr;

/* DBCSR takes a C with a triangle for symmetric. A A^T is that, and with a mirror A A. It makes as
 * many products for any other, but its result is then not the job's. */
static bool gives_same_c(const Job *job) {
    const bool transposes_one = (job_op(job, A) == WEFT_OP_N) != (job_op(job, B) == WEFT_OP_N);
    return job_structure(job, C) == WEFT_GENERAL ||
           (job_stored_as(job, B) == A && (job_has_mirror(job, A) || transposes_one));
}

static weft_structure structure_of(const Job *job, int operand) {
    const weft_structure own = job_structure(job, operand);
    return own == WEFT_GENERAL || own == WEFT_ANTISYMMETRIC ? own : WEFT_SYMMETRIC;
}

static void create(Dbcsr *dbcsr, const Sparse *sparse, int operand) {
    const DbmBlocking blocks = dbm_blocking(sparse, operand);
    const weft_structure structure = structure_of(sparse->job, operand);
    const char symmetry = (char)(structure == WEFT_GENERAL     ? 'N'
                                 : structure == WEFT_SYMMETRIC ? 'S'
                                                               : 'A');
    void *distribution = NULL;
    dbcsr->distribution_new(&distribution, &(int){COMM_TO_FORTRAN(dbcsr->grid)}, blocks.owners[ROW],
                            blocks.counts[ROW], blocks.owners[COLUMN], blocks.counts[COLUMN]);
    dbcsr->create(&dbcsr->matrices[operand], "matrix", distribution, symmetry, blocks.sizes[ROW],
                  blocks.counts[ROW], blocks.sizes[COLUMN], blocks.counts[COLUMN], NULL,
                  &(int){REAL_8}, NULL, NULL, NULL, NULL);
    dbcsr->distribution_release(&distribution);
    free(blocks.owners[ROW]);
    free(blocks.owners[COLUMN]);
}

static void fill(Dbcsr *dbcsr, int operand, const weft_sparse *source) {
    dbcsr->clear(&dbcsr->matrices[operand]);
    for (weft_block block = {0}; weft_sparse_next(source, &block);) {
        dbcsr->put_block(dbcsr->matrices[operand], block.row, block.column, block.values,
                         block.rows, block.columns, NULL, NULL);
    }
    dbcsr->finalize(dbcsr->matrices[operand]);
}

/* Collective. A matrix with a mirror and the upper triangle has DBCSR's blocks and owners. */
static Outcome load(Dbcsr *dbcsr, const Sparse *sparse, int operand, const weft_sparse *source) {
    const weft_structure structure = structure_of(sparse->job, operand);
    weft_sparse *upper = NULL;
    Outcome outcome = SUCCESS;
    if (structure != WEFT_GENERAL) {
        CHECK(sparse_create_as(sparse, operand, structure, WEFT_UPPER, &upper));
        const bool is_lower_c = operand == C && job_triangle(sparse->job, C) == WEFT_LOWER;
        outcome = from_library(weft_sparse_add(sparse->context, is_lower_c ? WEFT_OP_T : WEFT_OP_N,
                                               weft_real(1), source, weft_real(0), upper));
    }
    fill(dbcsr, operand, upper ? upper : source);
    weft_sparse_free(upper);
    return outcome;
}

static Outcome open_dbcsr(ContenderCall *call) {
    const Case *run = call->run;
    Dbcsr found = {0};
    const Symbol symbols[] = {{"c_dbcsr_init_lib_internal", &found.init},
                              {"c_dbcsr_distribution_new_aux", &found.distribution_new},
                              {"c_dbcsr_distribution_release", &found.distribution_release},
                              {"c_dbcsr_create_new", &found.create},
                              {"c_dbcsr_clear", &found.clear},
                              {"c_dbcsr_put_block2d_d", &found.put_block},
                              {"c_dbcsr_finalize", &found.finalize},
                              {"c_dbcsr_iterator_start", &found.iterator_start},
                              {"c_dbcsr_iterator_blocks_left", &found.blocks_left},
                              {"c_dbcsr_iterator_next_2d_block_d", &found.next_block},
                              {"c_dbcsr_iterator_stop", &found.iterator_stop},
                              {"c_dbcsr_release", &found.release},
                              {"c_dbcsr_multiply_d", &found.multiply},
                              {0}};
    CHECK(contender_find_symbols(call, symbols));
    Dbcsr *dbcsr = call->state = allocate(1, sizeof *dbcsr);
    *dbcsr = found;
    /* Each rank starts by itself, since a later case may have more ranks than this one. */
    if (dbm_prepare_threads(*(void **)&dbcsr->init, run->job)) {
        dbcsr->init(&(int){COMM_TO_FORTRAN(MPI_COMM_SELF)}, NULL);
    }
    dbcsr->grid = dbm_grid(run);
    for (int operand = A; operand < OPERANDS; operand++) {
        create(dbcsr, &run->sparse, operand);
    }
    CHECK(load(dbcsr, &run->sparse, A, run->sparse.matrices[A]));
    CHECK(load(dbcsr, &run->sparse, B, run->sparse.matrices[B]));
    call->is_comparable = gives_same_c(run->job);
    return job_structure(run->job, C) == WEFT_GENERAL
               ? SUCCESS
               : sparse_create_as(&run->sparse, C, WEFT_SYMMETRIC, WEFT_UPPER, &dbcsr->upper_c);
}

static Outcome reset_c(const ContenderCall *call) {
    return load(call->state, &call->run->sparse, C, call->run->sparse.initial_c);
}

static Outcome multiply(const ContenderCall *call) {
    const Job *job = call->run->job;
    const Dbcsr *dbcsr = call->state;
    dbcsr->multiply((char)job_op(job, A), (char)job_op(job, B), job->alpha.real, dbcsr->matrices[A],
                    dbcsr->matrices[B], job->beta.real, dbcsr->matrices[C], NULL, NULL, NULL, NULL,
                    NULL, NULL, &(bool){job->retain_sparsity}, &job->filter_eps, NULL);
    return SUCCESS;
}

static Outcome get_blocks(const ContenderCall *call, weft_sparse *c) {
    const Dbcsr *dbcsr = call->state;
    weft_status status = WEFT_OK;
    void *iterator = NULL;
    dbcsr->iterator_start(&iterator, dbcsr->matrices[C], NULL, NULL, NULL, NULL, NULL);
    while (status == WEFT_OK && dbcsr->blocks_left(iterator)) {
        int row = 0;
        int column = 0;
        double *values = NULL;
        dbcsr->next_block(iterator, &row, &column, &values, &(bool){false}, NULL, NULL, NULL, NULL,
                          NULL);
        status = weft_sparse_put(dbcsr->upper_c ? dbcsr->upper_c : c, row, column, values);
    }
    dbcsr->iterator_stop(&iterator);
    CHECK(agree(call->run->ranks, from_library(status)));
    return dbcsr->upper_c ? sparse_copy(&call->run->sparse, dbcsr->upper_c, c) : SUCCESS;
}

static void close_dbcsr(const ContenderCall *call) {
    Dbcsr *dbcsr = call->state;
    for (int operand = A; operand < OPERANDS; operand++) {
        dbcsr->release(&dbcsr->matrices[operand]);
    }
    weft_sparse_free(dbcsr->upper_c);
    MPI_Comm_free(&dbcsr->grid);
}

const Adapter dbcsr_adapter = {.name = "dbcsr",
                               .symbol = "c_dbcsr_multiply_d",
                               .check_job = dbm_check_job,
                               .bytes = dbm_bytes,
                               .open = open_dbcsr,
                               .reset = reset_c,
                               .call = multiply,
                               .get_blocks = get_blocks,
                               .close = close_dbcsr};
