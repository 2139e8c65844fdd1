/* CP2K's DBM, from libcp2k.so. */
#include "contenders/dbm.h"

#include "base/mpi_handles.h"
#include "dbm/interface.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

typedef struct {
    DBM_POINTER(library_init);
    DBM_POINTER(distribution_new);
    DBM_POINTER(distribution_release);
    DBM_POINTER(create);
    DBM_POINTER(put_block);
    DBM_POINTER(clear);
    DBM_POINTER(iterator_start);
    DBM_POINTER(iterator_blocks_left);
    DBM_POINTER(iterator_next_block);
    DBM_POINTER(iterator_stop);
    DBM_POINTER(release);
    DBM_POINTER(multiply);

    MPI_Comm grid;
    DbmMatrix *matrices[OPERANDS];
    int64_t flops;      /* of this rank, in the latest call */
    int64_t weft_flops; /* the same of Weft's */
} Dbm;

Outcome dbm_check_job(const Job *job) {
    const int64_t *grid = job->matrices[C].grid;
    const bool has_one_grid = memcmp(job->matrices[A].grid, grid, sizeof job->grid) == 0 &&
                              memcmp(job->matrices[B].grid, grid, sizeof job->grid) == 0;
    if (!job_is_sparse(job) || job->operation != MULTIPLY || job->type != WEFT_FLOAT64 ||
        !has_one_grid || grid[ROW] * grid[COLUMN] != job->ranks) {
        return FAILURE(BAD_INPUT, "DBM and DBCSR take only block-sparse multiplies in float64, on "
                                  "one grid of all the case's ranks");
    }
    return SUCCESS;
}

static Outcome check_general_job(const Job *job) {
    CHECK(dbm_check_job(job));
    return job_has_structure(job)
               ? FAILURE(BAD_INPUT, "DBM takes no \"structure\" or \"triangle\"; DBCSR does")
               : SUCCESS;
}

/* Its matrices, and as much again for its buffers or for the copy of C that is compared. */
double dbm_bytes(const Job *job, int rank) {
    (void)rank;
    return 2 * sparse_expected_bytes(job, true);
}

bool dbm_prepare_threads(const void *start, const Job *job) {
    static struct {
        const void *start;
        int64_t threads;
    } started[MOST_CONTENDERS];
    int i = 0;
    while (started[i].start && started[i].start != start) {
        i++;
    }
    const bool is_new = !started[i].start;
    if (is_new) {
        started[i].start = start;
        started[i].threads = job->threads;
    }
    omp_set_num_threads(
        (int)(job->threads < started[i].threads ? job->threads : started[i].threads));
    return is_new;
}

MPI_Comm dbm_grid(const Case *run) {
    const int shape[2] = {(int)run->job->matrices[C].grid[ROW],
                          (int)run->job->matrices[C].grid[COLUMN]};
    int position[2];
    weft_grid_position(run->grids[C], &position[ROW], &position[COLUMN]);
    MPI_Comm by_rows = MPI_COMM_NULL;
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Comm_split(run->ranks, 0, position[ROW] * shape[COLUMN] + position[COLUMN], &by_rows);
    MPI_Cart_create(by_rows, 2, shape, (int[]){1, 1}, 0, &grid);
    MPI_Comm_free(&by_rows);
    return grid;
}

DbmBlocking dbm_blocking(const Sparse *sparse, int operand) {
    DbmBlocking blocking;
    for (int d = ROW; d <= COLUMN; d++) {
        const Cut *cut = sparse_cut(sparse, operand, d);
        blocking.counts[d] = cut->count;
        blocking.sizes[d] = cut->sizes;
        blocking.owners[d] = cut_owners(cut, (int)sparse->job->matrices[C].grid[d]);
    }
    return blocking;
}

static void create(Dbm *dbm, const Sparse *sparse, int operand) {
    const DbmBlocking blocks = dbm_blocking(sparse, operand);
    DbmDistribution *distribution = NULL;
    dbm->distribution_new(&distribution, COMM_TO_FORTRAN(dbm->grid), blocks.counts[ROW],
                          blocks.counts[COLUMN], blocks.owners[ROW], blocks.owners[COLUMN]);
    dbm->create(&dbm->matrices[operand], distribution, "matrix", blocks.counts[ROW],
                blocks.counts[COLUMN], blocks.sizes[ROW], blocks.sizes[COLUMN]);
    dbm->distribution_release(distribution);
    free(blocks.owners[ROW]);
    free(blocks.owners[COLUMN]);
}

static void fill(const Dbm *dbm, int operand, const weft_sparse *source) {
    dbm->clear(dbm->matrices[operand]);
    for (weft_block block = {0}; weft_sparse_next(source, &block);) {
        dbm->put_block(dbm->matrices[operand], block.row, block.column, false, block.values);
    }
}

#define SYMBOL(name) ((Symbol){"dbm_" #name, &found.name})

static Outcome open_dbm(ContenderCall *call) {
    const Case *run = call->run;
    Dbm found = {.weft_flops = weft_counter_read(run->context, WEFT_COUNTER_FLOPS)};
    const Symbol symbols[] = {SYMBOL(library_init),
                              SYMBOL(distribution_new),
                              SYMBOL(distribution_release),
                              SYMBOL(create),
                              SYMBOL(put_block),
                              SYMBOL(clear),
                              SYMBOL(iterator_start),
                              SYMBOL(iterator_blocks_left),
                              SYMBOL(iterator_next_block),
                              SYMBOL(iterator_stop),
                              SYMBOL(release),
                              SYMBOL(multiply),
                              {0}};
    CHECK(contender_find_symbols(call, symbols));
    Dbm *dbm = call->state = allocate(1, sizeof *dbm);
    *dbm = found;
    if (dbm_prepare_threads(*(void **)&dbm->library_init, run->job)) {
        dbm->library_init();
    }
    dbm->grid = dbm_grid(run);
    for (int operand = A; operand < OPERANDS; operand++) {
        create(dbm, &run->sparse, operand);
    }
    fill(dbm, A, run->sparse.matrices[A]);
    fill(dbm, B, run->sparse.matrices[B]);
    call->is_comparable = true;
    return SUCCESS;
}

static Outcome reset_c(const ContenderCall *call) {
    fill(call->state, C, call->run->sparse.initial_c);
    return SUCCESS;
}

static Outcome multiply(const ContenderCall *call) {
    const Job *job = call->run->job;
    Dbm *dbm = call->state;
    dbm->flops = 0;
    dbm->multiply(job_op(job, A) != WEFT_OP_N, job_op(job, B) != WEFT_OP_N, job->alpha.real,
                  dbm->matrices[A], dbm->matrices[B], job->beta.real, dbm->matrices[C],
                  job->retain_sparsity, job->filter_eps, &dbm->flops);
    return SUCCESS;
}

static void compare_flops(const Dbm *dbm, const Case *run) {
    int64_t flops[2] = {dbm->weft_flops, dbm->flops};
    MPI_Allreduce(MPI_IN_PLACE, flops, 2, MPI_INT64_T, MPI_SUM, run->ranks);
    if (flops[0] != flops[1]) {
        warn("%s: Weft counts %" PRId64 " flops, and DBM %" PRId64, run->job->name, flops[0],
             flops[1]);
    }
}

/* DBM divides the blocks among the threads of a parallel region. */
static Outcome get_blocks(const ContenderCall *call, weft_sparse *c) {
    const Dbm *dbm = call->state;
    compare_flops(dbm, call->run);
    bool is_copied = true;
#pragma omp parallel
#pragma omp critical
    {
        DbmIterator *iterator = NULL;
        dbm->iterator_start(&iterator, dbm->matrices[C]);
        while (is_copied && dbm->iterator_blocks_left(iterator)) {
            int row = 0;
            int column = 0;
            double *values = NULL;
            dbm->iterator_next_block(iterator, &row, &column, &values, &(int){0}, &(int){0});
            is_copied = weft_sparse_put(c, row, column, values) == WEFT_OK;
        }
        dbm->iterator_stop(iterator);
    }
    return is_copied ? SUCCESS : FAILURE(NO_RESOURCE, "cannot copy its C");
}

static void close_dbm(const ContenderCall *call) {
    Dbm *dbm = call->state;
    for (int operand = A; operand < OPERANDS; operand++) {
        dbm->release(dbm->matrices[operand]);
    }
    MPI_Comm_free(&dbm->grid);
}

const Adapter dbm_adapter = {.name = "dbm",
                             .symbol = "dbm_multiply",
                             .check_job = check_general_job,
                             .bytes = dbm_bytes,
                             .open = open_dbm,
                             .reset = reset_c,
                             .call = multiply,
                             .get_blocks = get_blocks,
                             .close = close_dbm};
