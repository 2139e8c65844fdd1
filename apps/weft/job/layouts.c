/* Ranks, grids and blocks: chosen where the job leaves them open, and checked against the run. */

#include "job/resolve.h"
#include "outcome.h"

#include <inttypes.h>
#include <stdio.h>

static int planned_ranks;

int run_ranks(void) {
    return planned_ranks > 0 ? planned_ranks : size_of(MPI_COMM_WORLD);
}

const char *run_ranks_option(void) {
    return planned_ranks > 0 ? "--ranks" : "mpirun -np";
}

void run_ranks_pretend(int ranks) {
    planned_ranks = ranks;
}

static void inherit(int64_t pair[2], const int64_t from[2]) {
    if (pair[ROW] == UNSET) {
        pair[ROW] = from[ROW];
        pair[COLUMN] = from[COLUMN];
    }
}

static Outcome check_grid(const Job *job, const char *key, const int64_t grid[2]) {
    const int64_t needed = grid[ROW] * grid[COLUMN];
    if (needed <= job->ranks) {
        return SUCCESS;
    }
    failure_describe("\"%s\" is %" PRId64 " x %" PRId64 ", which needs %" PRId64 " ranks", key,
                     grid[ROW], grid[COLUMN], needed);
    if (job->ranks < run_ranks()) {
        return FAILURE(BAD_INPUT, "%s, but \"ranks\" is %" PRId64, failure_message(), job->ranks);
    }
    return FAILURE(BAD_INPUT, "%s, but the run has %" PRId64 "; use %s %" PRId64, failure_message(),
                   job->ranks, run_ranks_option(), needed);
}

static Outcome choose_grid(Job *job) {
    if (job_is_sparse(job)) {
        /* C stays, so the squarest grid moves the least. Its longer side goes along C's. */
        int shape[2] = {0, 0};
        MPI_Dims_create((int)job->ranks, 2, shape);
        const int longer = job->sizes[M] > job->sizes[N] ? ROW : COLUMN;
        inherit(job->grid, (int64_t[]){shape[longer != ROW], shape[longer != COLUMN]});
        return SUCCESS;
    }
    int rows = 1;
    int columns = 1;
    CHECK(from_library(weft_grid_choose(
        (int)job->ranks, job_op(job, A), job_op(job, B), job->sizes[M], job->sizes[N],
        job_operation(job)->is_solver ? job->sizes[M] : job_k_or_zero(job), &rows, &columns)));
    inherit(job->grid, (int64_t[]){rows, columns});
    return SUCCESS;
}

static void choose_block(Job *job) {
    int64_t block = INT64_MAX;
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(job, operand)) {
            const int64_t own =
                weft_block_choose(job_extent(job, operand, ROW), job_extent(job, operand, COLUMN),
                                  (int)job->grid[ROW], (int)job->grid[COLUMN]);
            block = own < block ? own : block;
        }
    }
    inherit(job->block, (int64_t[]){block, block});
}

static Outcome resolve_matrix(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    inherit(matrix->grid, job->grid);
    inherit(matrix->block, job->block);
    inherit(matrix->first_block, matrix->block);
    char key[16];
    snprintf(key, sizeof key, "%c.grid", operand_letter(operand));
    CHECK(check_grid(job, key, matrix->grid));
    if (matrix->source[ROW] >= matrix->grid[ROW] ||
        matrix->source[COLUMN] >= matrix->grid[COLUMN]) {
        return FAILURE(BAD_INPUT,
                       "\"%c.source\" is [%" PRId64 ", %" PRId64 "], outside the %" PRId64
                       " x %" PRId64 " grid; positions start at 0",
                       operand_letter(operand), matrix->source[ROW], matrix->source[COLUMN],
                       matrix->grid[ROW], matrix->grid[COLUMN]);
    }
    return SUCCESS;
}

/* The environment's settings reach the job through the context that has read them. */
static void resolve_device(Job *job, const char *place, const weft_context *world) {
    set_default(&job->backend, weft_context_backend(world));
    if (job->backend == WEFT_BACKEND_CPU) {
        if (job->device != UNSET || job->device_memory != UNSET ||
            job->offload == WEFT_OFFLOAD_ALL || job->residence == RESIDENCE_DEVICE) {
            warn_once(place, "\"device\", \"device_memory\", \"offload\" and \"residence\" do not "
                             "apply to the cpu \"backend\", and are ignored");
        }
        job->device = job->device_memory = job->offload = job->residence = UNSET;
        return;
    }
    const int64_t limit = weft_context_get(world, WEFT_OPTION_DEVICE_MEMORY);
    job->device_memory = job->device_memory == UNSET && limit > 0 ? limit : job->device_memory;
    set_default(&job->offload, weft_context_get(world, WEFT_OPTION_OFFLOAD));
    set_default(&job->residence, RESIDENCE_HOST);
}

/* One that a job names must exist even where it carries nothing, so that a wrong setting shows. */
static void resolve_transport(Job *job, const char *place, const weft_context *world) {
    if (job->residence == RESIDENCE_DEVICE) {
        set_default(&job->transport, weft_context_get(world, WEFT_OPTION_TRANSPORT));
    } else if (job->transport > WEFT_TRANSPORT_HOST) {
        warn_once(place, "\"transport\" carries nothing unless the matrices lie on a device: set "
                         "\"backend\" to cuda and \"residence\" to device");
    }
}

/* It stays unset unless it makes a difference. */
static void resolve_products(Job *job, const weft_context *world) {
    const int64_t products = job->complex_products == UNSET
                                 ? weft_context_get(world, WEFT_OPTION_COMPLEX_PRODUCTS)
                                 : job->complex_products;
    const bool applies = is_complex(job->type) && job_has_products(job) && !job_is_sparse(job);
    job->complex_products = applies && products == 3 ? 3 : UNSET;
}

Outcome job_resolve_layouts(Job *job, const char *place, const weft_context *world) {
    set_default(&job->ranks, run_ranks());
    if (job->ranks > run_ranks()) {
        return FAILURE(BAD_INPUT, "\"ranks\" is %" PRId64 ", but the run has %d; use %s %" PRId64,
                       job->ranks, run_ranks(), run_ranks_option(), job->ranks);
    }
    /* The share of the whole run: a case on fewer ranks then differs in nothing but their number.
     */
    if (job->threads == UNSET) {
        job->threads = weft_context_get(world, WEFT_OPTION_THREADS);
    }
    resolve_device(job, place, world);
    resolve_transport(job, place, world);
    resolve_products(job, world);
    if (job->residence == RESIDENCE_DEVICE && job_has_structure(job)) {
        return FAILURE(BAD_INPUT, "a job with a structure or a triangle needs \"residence\" host; "
                                  "its products still run on the device");
    }
    CHECK(job->grid[ROW] == UNSET ? choose_grid(job) : check_grid(job, "grid", job->grid));
    choose_block(job);
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? resolve_matrix(job, operand) : SUCCESS);
    }
    const int64_t busy = job_busy_ranks(job);
    const int64_t *grid = job->matrices[C].grid;
    const int64_t multiplying = job_is_sparse(job) ? grid[ROW] * grid[COLUMN] : busy;
    if (job->layers != UNSET && multiplying % job->layers != 0) {
        return FAILURE(BAD_INPUT,
                       "\"layers\" is %" PRId64 ", which does not divide the grid's %" PRId64
                       " ranks",
                       job->layers, multiplying);
    }
    if (busy < job->ranks) {
        warn_once(place, "the grid uses %" PRId64 " of %" PRId64 " ranks; the others stay idle",
                  busy, job->ranks);
    }
    return SUCCESS;
}
