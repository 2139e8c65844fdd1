#include "sparse/matrices.h"

#include "run/calls.h"
#include "run/inputs.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

Outcome sparse_create_like(const Sparse *sparse, int operand, weft_sparse **matrix) {
    int *owners[2];
    weft_blocking blockings[2];
    for (int d = ROW; d <= COLUMN; d++) {
        const Cut *cut = sparse_cut(sparse, operand, d);
        owners[d] = cut_owners(cut, (int)sparse->job->matrices[operand].grid[d]);
        blockings[d] = (weft_blocking){cut->count, cut->sizes, owners[d]};
    }
    const weft_status status =
        weft_sparse_create(sparse->grids[operand], (weft_type)sparse->job->type, &blockings[ROW],
                           &blockings[COLUMN], matrix);
    free(owners[ROW]);
    free(owners[COLUMN]);
    return from_library(status);
}

static Outcome open_operand(const Sparse *sparse, MPI_Comm ranks, int operand,
                            weft_sparse **matrix) {
    const char *file = sparse->job->matrices[operand].file;
    CHECK(sparse_create_like(sparse, operand, matrix));
    return file ? inputs_load(sparse->job, ranks, sparse->context, operand,
                              (DenseOrSparse){.sparse = *matrix})
                : agree(ranks, pattern_generate(sparse->job, sparse->cuts, operand, rank_in(ranks),
                                                *matrix));
}

Outcome sparse_open(Sparse *sparse, const Job *job, MPI_Comm ranks, weft_context *context,
                    weft_grid *const grids[OPERANDS]) {
    *sparse = (Sparse){.job = job, .context = context, .grids = grids};
    for (int size = M; size < SIZES && job->block_sizes[size]; size++) {
        sparse->cuts[size] = cut_make(job, size);
    }
    for (int input = A; input <= B; input++) {
        CHECK(job_uses(job, input) ? open_operand(sparse, ranks, input, &sparse->matrices[input])
                                   : SUCCESS);
    }
    CHECK(open_operand(sparse, ranks, C, &sparse->initial_c));
    return sparse_create_like(sparse, C, &sparse->matrices[C]);
}

void sparse_close(Sparse *sparse) {
    weft_sparse_free(sparse->initial_c);
    for (int i = 0; i < OPERANDS; i++) {
        weft_sparse_free(sparse->matrices[i]);
        cut_free(&sparse->cuts[i]);
    }
}

Outcome sparse_reset_c(const Sparse *sparse) {
    return from_library(weft_sparse_add(sparse->context, WEFT_OP_N, weft_real(1), sparse->initial_c,
                                        weft_real(0), sparse->matrices[C]));
}

Outcome sparse_call(const Sparse *sparse) {
    return from_library(
        calls_of(sparse->job)->sparse(sparse->context, sparse->job, sparse->matrices));
}

int64_t sparse_own_bytes(const Sparse *sparse, int operand) {
    int64_t count = 0;
    for (weft_block block = {0}; weft_sparse_next(sparse->matrices[operand], &block);) {
        count += (int64_t)block.rows * block.columns;
    }
    return count * weft_type_size((weft_type)sparse->job->type);
}

double sparse_occupancy(const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    return !job_uses(job, operand) || matrix->file || matrix->fill == FILL_IDENTITY
               ? 0
               : matrix->occupancy;
}

/* The share of C's blocks that the operation reaches. */
static double reached_share(const Job *job) {
    const double a = sparse_occupancy(job, A);
    const double b = sparse_occupancy(job, B);
    if (!job_uses(job, B)) {
        return a;
    }
    const bool decays =
        job->matrices[A].pattern == PATTERN_DECAY && job->matrices[B].pattern == PATTERN_DECAY;
    if (job->retain_sparsity || is_zero(job->alpha) || a * b == 0 ||
        (decays && job->filter_eps > 0)) {
        return 0;
    }
    return decays ? fmin(a + b, 1) : 1 - pow(1 - a * b, cut_count(job, K));
}

Outcome sparse_check_job(const Job *job) {
    for (int size = M; size < SIZES && job->block_sizes[size]; size++) {
        if (cut_count(job, size) >= INT_MAX) {
            return FAILURE(BAD_INPUT, "\"block_sizes\" cuts \"%c\" into 2^31 blocks or more",
                           "mnk"[size]);
        }
    }
    return SUCCESS;
}

double sparse_expected_bytes(const Job *job, bool includes_result) {
    enum { BYTES_PER_BLOCK = 32, BYTES_PER_BLOCK_ROW = 100 };
    double blocks = 0;
    double tables = 0;
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(job, operand)) {
            const double rows = cut_count(job, job_size_along(job, operand, ROW));
            const double columns = cut_count(job, job_size_along(job, operand, COLUMN));
            const double full = job_elements(job, operand) * weft_type_size((weft_type)job->type) +
                                rows * columns * BYTES_PER_BLOCK;
            const double share = sparse_occupancy(job, operand);
            blocks +=
                full *
                (operand == C && includes_result ? share + fmax(share, reached_share(job)) : share);
            tables += (rows + columns) * BYTES_PER_BLOCK_ROW / 2;
        }
    }
    return blocks / (double)job_busy_ranks(job) + tables;
}
