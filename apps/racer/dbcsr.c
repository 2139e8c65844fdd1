/* DBCSR, from libdbcsr_c.so, with the same blocks on the same ranks. NULL stands for an optional
 * argument that is left out. */
#include "entrant.h"
#include "sparse/dbm.h"

enum { REAL_8 = 3, NO_SYMMETRY = 'N' };

static struct {
    void (*start)(MPI_Fint *ranks, int *output_unit);
    void (*distribute)(void **distribution, MPI_Fint *grid, int *row_owners, int rows,
                       int *column_owners, int columns);
    void (*create)(void **matrix, const char *name, void *distribution, char symmetry,
                   const int *row_sizes, int rows, const int *column_sizes, int columns, void *,
                   const int *type, void *, void *, void *, void *);
    void (*put)(void *matrix, int row, int column, const double *values, int rows, int columns,
                void *, void *);
    void (*finalize)(void *matrix);
    void (*clear)(void **matrix);
    void (*multiply)(char op_a, char op_b, double alpha, void *a, void *b, double beta, void *c,
                     void *, void *, void *, void *, void *, void *, void *,
                     const double *filter_eps, void *);
    void (*iterate)(void **iterator, void *matrix, void *, void *, void *, void *, void *);
    bool (*has_more)(void *iterator);
    void (*next)(void *iterator, int *row, int *column, double **values, bool *is_transposed,
                 void *, void *, void *, void *, void *);
    void *matrices[OPERANDS];
} dbcsr;

/* DBCSR may keep the lists of owners. */
static void create(const Sparse *sparse, MPI_Fint grid, int operand) {
    const Cut *rows = sparse_cut(sparse, operand, ROW);
    const Cut *columns = sparse_cut(sparse, operand, COLUMN);
    const int64_t *shape = sparse->job->matrices[C].grid;
    void *distribution = NULL;
    void **matrix = &dbcsr.matrices[operand];
    dbcsr.distribute(&distribution, &grid, cut_owners(rows, (int)shape[ROW]), rows->count,
                     cut_owners(columns, (int)shape[COLUMN]), columns->count);
    dbcsr.create(matrix, "matrix", distribution, NO_SYMMETRY, rows->sizes, rows->count,
                 columns->sizes, columns->count, NULL, &(int){REAL_8}, NULL, NULL, NULL, NULL);
    for (weft_block block = {0}; weft_sparse_next(sparse->matrices[operand], &block);) {
        dbcsr.put(*matrix, block.row, block.column, block.values, block.rows, block.columns, NULL,
                  NULL);
    }
    dbcsr.finalize(*matrix);
}

static Outcome open_dbcsr(Case *run, char **paths) {
    CHECK(dbm_check_job(run->job));
    CHECK(find_symbols(paths[0], (Symbol[]){{"c_dbcsr_init_lib_internal", &dbcsr.start},
                                            {"c_dbcsr_distribution_new_aux", &dbcsr.distribute},
                                            {"c_dbcsr_create_new", &dbcsr.create},
                                            {"c_dbcsr_put_block2d_d", &dbcsr.put},
                                            {"c_dbcsr_finalize", &dbcsr.finalize},
                                            {"c_dbcsr_clear", &dbcsr.clear},
                                            {"c_dbcsr_multiply_d", &dbcsr.multiply},
                                            {"c_dbcsr_iterator_start", &dbcsr.iterate},
                                            {"c_dbcsr_iterator_blocks_left", &dbcsr.has_more},
                                            {"c_dbcsr_iterator_next_2d_block_d", &dbcsr.next},
                                            {0}}));
    MPI_Fint grid = MPI_Comm_c2f(dbm_grid(&run->sparse, run->ranks));
    dbcsr.start(&grid, NULL);
    for (int operand = A; operand < OPERANDS; operand++) {
        create(&run->sparse, grid, operand);
    }
    return SUCCESS;
}

static Outcome reset_dbcsr(const Case *run) {
    (void)run;
    dbcsr.clear(&dbcsr.matrices[C]);
    return SUCCESS;
}

static Outcome call_dbcsr(const Case *run) {
    const Job *job = run->job;
    dbcsr.multiply((char)job_op(job, A), (char)job_op(job, B), job->alpha.real, dbcsr.matrices[A],
                   dbcsr.matrices[B], 0, dbcsr.matrices[C], NULL, NULL, NULL, NULL, NULL, NULL,
                   NULL, &job->filter_eps, NULL);
    return SUCCESS;
}

static Outcome digest_dbcsr(const Case *run, Digest *digest) {
    void *iterator = NULL;
    dbcsr.iterate(&iterator, dbcsr.matrices[C], NULL, NULL, NULL, NULL, NULL);
    while (dbcsr.has_more(iterator)) {
        int place[2];
        double *values = NULL;
        dbcsr.next(iterator, &place[ROW], &place[COLUMN], &values, &(bool){false}, NULL, NULL, NULL,
                   NULL, NULL);
        digest_block(digest, &run->sparse, place[ROW], place[COLUMN], values);
    }
    return SUCCESS;
}

const Entrant dbcsr_entrant = {"dbcsr",     1,          open_dbcsr,
                               reset_dbcsr, call_dbcsr, .finish = digest_dbcsr};
