#include "sparse/matrices.h"

#include "run/calls.h"
#include "run/inputs.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

Outcome sparse_create_as(const Sparse *sparse, int operand, weft_structure structure,
                         weft_triangle triangle, weft_sparse **matrix) {
    int *owners[2];
    weft_blocking blockings[2];
    for (int d = ROW; d <= COLUMN; d++) {
        const Cut *cut = sparse_cut(sparse, operand, d);
        owners[d] = cut_owners(cut, (int)sparse->job->matrices[operand].grid[d]);
        blockings[d] = (weft_blocking){cut->count, cut->sizes, owners[d]};
    }
    const weft_status status =
        weft_sparse_create_as(sparse->grids[operand], (weft_type)sparse->job->type, &blockings[ROW],
                              &blockings[COLUMN], structure, triangle, matrix);
    free(owners[ROW]);
    free(owners[COLUMN]);
    return from_library(status);
}

Outcome sparse_create_like(const Sparse *sparse, int operand, weft_sparse **matrix) {
    return sparse_create_as(sparse, operand, job_structure(sparse->job, operand),
                            job_triangle(sparse->job, operand), matrix);
}

Outcome sparse_copy(const Sparse *sparse, const weft_sparse *source, weft_sparse *target) {
    return from_library(
        weft_sparse_add(sparse->context, WEFT_OP_N, weft_real(1), source, weft_real(0), target));
}

/* ---- Opening ---- */

/* Both triangles, as the job gives them. `number` is that of input_file. */
static Outcome open_whole(const Sparse *sparse, MPI_Comm ranks, int number, weft_sparse **whole) {
    const Job *job = sparse->job;
    CHECK(sparse_create_as(sparse, number < C ? number : C, WEFT_GENERAL, WEFT_LOWER, whole));
    return input_file(job, number)
               ? inputs_load(job, ranks, sparse->context, number, (DenseOrSparse){.sparse = *whole})
               : agree(ranks, pattern_generate(job, sparse->cuts, number, rank_in(ranks), *whole));
}

/* Replaces a whole matrix by what the operand stores of it. The whole is freed, or else `kept`. */
static Outcome take_triangle(const Sparse *sparse, int operand, weft_sparse **matrix,
                             weft_sparse **kept) {
    if (job_structure(sparse->job, operand) == WEFT_GENERAL) {
        return SUCCESS;
    }
    weft_sparse *whole = *matrix;
    Outcome outcome = sparse_create_like(sparse, operand, matrix);
    outcome = outcome == SUCCESS ? sparse_copy(sparse, whole, *matrix) : outcome;
    if (kept) {
        *kept = whole;
    } else {
        weft_sparse_free(whole);
    }
    return outcome;
}

static void find_triangles(const weft_sparse *whole, MPI_Comm ranks, int64_t has_values[2]) {
    for (weft_block block = {0}; weft_sparse_next(whole, &block);) {
        const LocalPart part = {
            .type = weft_sparse_type(whole), .data = block.values, .stride = block.rows};
        for (int j = 0; j < block.columns; j++) {
            for (int i = 0; i < block.rows; i++) {
                const int64_t below = block.first_row + i - (block.first_column + j);
                has_values[below < 0] |= below != 0 && !is_zero(part_get(&part, i, j));
            }
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, has_values, 2, MPI_INT64_T, MPI_MAX, ranks);
}

static Outcome open_input(Sparse *sparse, MPI_Comm ranks, int input) {
    weft_sparse **matrix = &sparse->matrices[input];
    if (job_stored_as(sparse->job, input) != input) {
        *matrix = sparse->matrices[A];
        memcpy(sparse->has_values[input], sparse->has_values[A], sizeof *sparse->has_values);
        return SUCCESS;
    }
    CHECK(open_whole(sparse, ranks, input, matrix));
    if (job_structure(sparse->job, input) != WEFT_GENERAL) {
        find_triangles(*matrix, ranks, sparse->has_values[input]);
    }
    return take_triangle(sparse, input, matrix, NULL);
}

Outcome sparse_load_reference(const Sparse *sparse, MPI_Comm ranks, weft_sparse **matrix) {
    CHECK(open_whole(sparse, ranks, OPERANDS, matrix));
    return take_triangle(sparse, C, matrix, NULL);
}

Outcome sparse_open(Sparse *sparse, const Job *job, MPI_Comm ranks, weft_context *context,
                    weft_grid *const grids[OPERANDS]) {
    *sparse = (Sparse){.job = job, .context = context, .grids = grids};
    for (int size = M; size < SIZES && job->block_sizes[size]; size++) {
        sparse->cuts[size] = cut_make(job, size);
    }
    for (int input = A; input <= B; input++) {
        CHECK(job_uses(job, input) ? open_input(sparse, ranks, input) : SUCCESS);
    }
    CHECK(open_whole(sparse, ranks, C, &sparse->initial_c));
    CHECK(take_triangle(sparse, C, &sparse->initial_c,
                        job->matrices[C].save ? &sparse->whole_c : NULL));
    return sparse_create_like(sparse, C, &sparse->matrices[C]);
}

void sparse_close(Sparse *sparse) {
    weft_sparse_free(sparse->initial_c);
    weft_sparse_free(sparse->whole_c);
    sparse->matrices[B] = sparse->matrices[B] == sparse->matrices[A] ? NULL : sparse->matrices[B];
    for (int i = 0; i < OPERANDS; i++) {
        weft_sparse_free(sparse->matrices[i]);
        cut_free(&sparse->cuts[i]);
    }
}

/* ---- Calls ---- */

Outcome sparse_reset_c(const Sparse *sparse) {
    return sparse_copy(sparse, sparse->initial_c, sparse->matrices[C]);
}

Outcome sparse_call(const Sparse *sparse) {
    return from_library(
        calls_of(sparse->job)->sparse(sparse->context, sparse->job, sparse->matrices));
}

/* The triangle becomes zeros, and C is added. */
Outcome sparse_finish(const Sparse *sparse) {
    for (weft_block block = {0}; sparse->whole_c && weft_sparse_next(sparse->whole_c, &block);) {
        const LocalPart part = sparse_block_part(sparse->job, C, block.values, block.rows);
        for (int j = 0; j < block.columns; j++) {
            for (int i = 0; i < block.rows; i++) {
                if (part_stores(&part, block.first_row + i, block.first_column + j)) {
                    part_set(&part, i, j, weft_real(0));
                }
            }
        }
    }
    return sparse->whole_c
               ? from_library(weft_sparse_add(sparse->context, WEFT_OP_N, weft_real(1),
                                              sparse->matrices[C], weft_real(1), sparse->whole_c))
               : SUCCESS;
}

/* ---- Sizes ---- */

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
    const int64_t pattern = job->matrices[A].pattern;
    const bool decays = pattern > PATTERN_RANDOM && job->matrices[B].pattern == pattern;
    if (job->retain_sparsity || is_zero(job->alpha) || a * b == 0 ||
        (decays && job->filter_eps > 0)) {
        return 0;
    }
    /* The reaches of the two factors add up. */
    return decays ? fmin(pattern == PATTERN_CLOUD ? pow(cbrt(a) + cbrt(b), 3) : a + b, 1)
                  : 1 - pow(1 - a * b, cut_count(job, K));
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
            const bool is_own = job_stored_as(job, operand) == operand;
            const double share = is_own ? sparse_occupancy(job, operand) : 0;
            blocks += full * (operand == C && includes_result
                                  ? share + fmax(share, reached_share(job)) * job_share_of_c(job)
                                  : share);
            tables += (rows + columns) * BYTES_PER_BLOCK_ROW / 2;
        }
    }
    return blocks / (double)job_busy_ranks(job) + tables;
}
