#include "sparse/dbm.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

bool dbm_find(void *handle, DbmLibrary *library) {
    const struct {
        const char *name;
        void **place;
    } routines[] = {
        {"dbm_library_init", (void **)&library->start},
        {"dbm_distribution_new", (void **)&library->distribution_new},
        {"dbm_distribution_release", (void **)&library->distribution_release},
        {"dbm_create", (void **)&library->create},
        {"dbm_put_block", (void **)&library->put_block},
        {"dbm_clear", (void **)&library->clear},
        {"dbm_multiply", (void **)&library->multiply},
        {"dbm_release", (void **)&library->release},
    };
    Dl_info found;
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        *routines[i].place = dlsym(handle, routines[i].name);
        if (!*routines[i].place || !dladdr(*routines[i].place, &found)) {
            return false;
        }
    }
    library->file = found.dli_fname;
    return true;
}

Outcome dbm_check_job(const Job *job) {
    const int64_t *grid = job->matrices[C].grid;
    const bool has_one_grid = memcmp(job->matrices[A].grid, grid, sizeof job->grid) == 0 &&
                              memcmp(job->matrices[B].grid, grid, sizeof job->grid) == 0;
    if (!job_is_sparse(job) || job->operation != MULTIPLY || job->type != WEFT_FLOAT64 ||
        !has_one_grid || grid[ROW] * grid[COLUMN] != job->ranks) {
        return FAILURE(BAD_INPUT, "DBM takes only block-sparse multiplies in float64, on one grid "
                                  "of all the case's ranks");
    }
    return SUCCESS;
}

static void put_blocks(const DbmCall *call, const weft_sparse *from, void *to) {
    for (weft_block block = {0}; weft_sparse_next(from, &block);) {
        call->library->put_block(to, block.row, block.column, false, block.values);
    }
}

static void create(DbmCall *call, int operand) {
    const Cut *rows = sparse_cut(call->sparse, operand, ROW);
    const Cut *columns = sparse_cut(call->sparse, operand, COLUMN);
    const int64_t *grid = call->sparse->job->matrices[C].grid;
    int *row_owners = cut_owners(rows, (int)grid[ROW]);
    int *column_owners = cut_owners(columns, (int)grid[COLUMN]);
    void *distribution = NULL;
    call->library->distribution_new(&distribution, MPI_Comm_c2f(call->grid), rows->count,
                                    columns->count, row_owners, column_owners);
    call->library->create(&call->matrices[operand], distribution, "matrix", rows->count,
                          columns->count, rows->sizes, columns->sizes);
    call->library->distribution_release(distribution);
    free(row_owners);
    free(column_owners);
}

MPI_Comm dbm_grid(const Sparse *sparse, MPI_Comm ranks) {
    const int shape[2] = {(int)sparse->job->matrices[C].grid[ROW],
                          (int)sparse->job->matrices[C].grid[COLUMN]};
    int position[2];
    weft_grid_position(sparse->grids[C], &position[ROW], &position[COLUMN]);
    MPI_Comm by_rows = MPI_COMM_NULL;
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Comm_split(ranks, 0, position[ROW] * shape[COLUMN] + position[COLUMN], &by_rows);
    MPI_Cart_create(by_rows, 2, shape, (int[]){1, 1}, 0, &grid);
    MPI_Comm_free(&by_rows);
    return grid;
}

void dbm_open(DbmCall *call, const DbmLibrary *library, const Sparse *sparse, MPI_Comm ranks) {
    /* DBM must start only once, and sizes its tables for the threads that it then finds. */
    static int started_threads;
    if (started_threads == 0) {
        started_threads = (int)sparse->job->threads;
        omp_set_num_threads(started_threads);
        library->start();
    }
    omp_set_num_threads(sparse->job->threads < started_threads ? (int)sparse->job->threads
                                                               : started_threads);

    *call = (DbmCall){.library = library, .sparse = sparse, .grid = dbm_grid(sparse, ranks)};
    for (int operand = A; operand < OPERANDS; operand++) {
        create(call, operand);
    }
    put_blocks(call, sparse->matrices[A], call->matrices[A]);
    put_blocks(call, sparse->matrices[B], call->matrices[B]);
}

void dbm_reset_c(const DbmCall *call) {
    call->library->clear(call->matrices[C]);
    put_blocks(call, call->sparse->initial_c, call->matrices[C]);
}

void dbm_run(DbmCall *call) {
    const Job *job = call->sparse->job;
    call->flops = 0;
    call->library->multiply(job_op(job, A) != WEFT_OP_N, job_op(job, B) != WEFT_OP_N,
                            job->alpha.real, call->matrices[A], call->matrices[B], job->beta.real,
                            call->matrices[C], job->retain_sparsity, job->filter_eps, &call->flops);
}

void dbm_close(DbmCall *call) {
    if (call->library) {
        for (int operand = A; operand < OPERANDS; operand++) {
            call->library->release(call->matrices[operand]);
        }
        MPI_Comm_free(&call->grid);
    }
}
