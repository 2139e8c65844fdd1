#include "run/limit.h"

#include "run/generate.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* The job of a single rank: the largest dimension is divided, n if there is a tie. */
static Job one_share(const Job *job, int rank) {
    Job share = *job;
    const int64_t *sizes = job->sizes;
    const int largest = sizes[N] >= sizes[M] && sizes[N] >= sizes[K] ? N
                        : sizes[M] >= sizes[K]                       ? M
                                                                     : K;
    const int64_t ranks = job_busy_ranks(job);
    share.sizes[largest] = rank < ranks ? (sizes[largest] + ranks - 1 - rank) / ranks : 0;
    return share;
}

double limit_bytes(const Job *job, int rank) {
    if (job->operation != MULTIPLY) {
        return 0;
    }
    const Job share = one_share(job, rank);
    const double m = (double)share.sizes[M];
    const double n = (double)share.sizes[N];
    const double k = (double)share.sizes[K];
    return (m * k + k * n + m * n) * weft_type_size((weft_type)job->type);
}

const char *limit_file(const Job *job) {
    Dl_info place;
    const char *routine = job->operation == MULTIPLY ? "cblas_dgemm" : "memcpy";
    return dladdr(dlsym(RTLD_DEFAULT, routine), &place) ? place.dli_fname : "";
}

/* Every rank gets room for the first rank's share, which is the largest. */
static Outcome make_operand(Limit *limit, int operand) {
    const Job *job = limit->run->job;
    const Job largest = one_share(job, 0);
    const weft_layout layout = {.rows = job_extent(&largest, operand, ROW),
                                .columns = job_extent(&largest, operand, COLUMN),
                                .block_rows = 1,
                                .block_columns = 1,
                                .source_row = WEFT_REPLICATED,
                                .source_column = WEFT_REPLICATED};
    if (layout.rows > INT_MAX || layout.columns > INT_MAX) {
        return FAILURE(BAD_INPUT, "the limit's sizes are too large for one BLAS call");
    }
    weft_matrix **matrix = &limit->memory[operand];
    CHECK(from_library(weft_matrix_create(limit->grid, (weft_type)job->type, &layout, matrix)));
    const Piece piece = {.type = (weft_type)job->type,
                         .data = weft_matrix_data(*matrix),
                         .stride = weft_matrix_stride(*matrix)};
    for (int64_t j = 0; j < weft_matrix_local_columns(*matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(*matrix); i++) {
            const double value = uniform(split_mix(split_mix((uint64_t)operand, j), i), job->type);
            piece_set(&piece, i, j, (weft_scalar){value, -value});
        }
    }
    return SUCCESS;
}

Outcome limit_open(Limit *limit, const Case *run) {
    *limit = (Limit){.run = run};
    if (run->job->operation != MULTIPLY) {
        limit->copied_bytes = (size_t)fmin(piece_operand_bytes(&run->matrices[A].piece),
                                           piece_bytes(&run->other_c.piece));
        return SUCCESS;
    }
    memcpy(limit->sizes, one_share(run->job, rank_in(run->ranks)).sizes, sizeof limit->sizes);
    CHECK(agree(run->ranks,
                from_library(weft_grid_create(run->context, 1, (int)job_busy_ranks(run->job),
                                              WEFT_ROW_MAJOR, &limit->grid))));
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(make_operand(limit, operand));
    }
    return SUCCESS;
}

void limit_close(Limit *limit) {
    for (int operand = A; operand < OPERANDS; operand++) {
        weft_matrix_free(limit->memory[operand]);
    }
    weft_grid_free(limit->grid);
}

#define BLAS_MATRIX(matrix) weft_matrix_data(matrix), (int)weft_matrix_stride(matrix)
#define BLAS_GEMM(routine, alpha, beta)                                                            \
    routine(CblasColMajor, ops[job->ops[A]], ops[job->ops[B]], (int)limit->sizes[M],               \
            (int)limit->sizes[N], (int)limit->sizes[K], alpha, BLAS_MATRIX(limit->memory[A]),      \
            BLAS_MATRIX(limit->memory[B]), beta, BLAS_MATRIX(limit->memory[C]))

static void multiply(const Limit *limit) {
    static const CBLAS_TRANSPOSE ops[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
    const Job *job = limit->run->job;
    const float alpha[2] = {(float)job->alpha.real, (float)job->alpha.imaginary};
    const float beta[2] = {(float)job->beta.real, (float)job->beta.imaginary};
    if (job->type == WEFT_FLOAT32) {
        BLAS_GEMM(cblas_sgemm, alpha[0], beta[0]);
    } else if (job->type == WEFT_FLOAT64) {
        BLAS_GEMM(cblas_dgemm, job->alpha.real, job->beta.real);
    } else if (job->type == WEFT_COMPLEX64) {
        BLAS_GEMM(cblas_cgemm, alpha, beta);
    } else {
        BLAS_GEMM(cblas_zgemm, &job->alpha, &job->beta);
    }
}

void limit_run(const Limit *limit) {
    if (limit->copied_bytes > 0) {
        memcpy(limit->run->other_c.piece.data, limit->run->matrices[A].piece.data,
               limit->copied_bytes);
    } else if (limit->sizes[M] > 0 && limit->sizes[N] > 0 && limit->sizes[K] > 0) {
        multiply(limit);
    }
}
