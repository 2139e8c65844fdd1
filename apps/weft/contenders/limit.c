/* The contender without communication: what a case would cost if its data lay just right. */
#include "contenders/contenders.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

typedef struct {
    const Case *run;
    Job job; /* dense, even for a block-sparse case */
    int calls;
    int64_t sizes[SIZES]; /* of this rank's product */
    size_t copied_bytes;
    const void *source;
    void *target;
    weft_grid *grid;
    weft_matrix *memory[OPERANDS]; /* from Weft's allocator, so that the pages are alike */
} Limit;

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

/* The sizes for a block-sparse job are not known before it has run. */
static double limit_bytes(const Job *job, int rank) {
    const Job share = one_share(job, rank);
    double elements = 0;
    for (int operand = A; operand < OPERANDS && job_has_products(job) && !job_is_sparse(job);
         operand++) {
        elements += job_uses(job, operand) ? job_elements(&share, operand) : 0;
    }
    return elements * weft_type_size((weft_type)job->type);
}

static const char *limit_file(const Job *job) {
    if (job_has_products(job)) {
        return weft_about(WEFT_ABOUT_BLAS_FILE);
    }
    Dl_info place;
    return dladdr(dlsym(RTLD_DEFAULT, "memcpy"), &place) ? place.dli_fname : "";
}

/* Every rank gets room for the first rank's share, which is the largest. */
static Outcome make_operand(Limit *limit, int operand) {
    const Job *job = &limit->job;
    const Job largest = one_share(job, 0);
    const weft_layout layout = {.rows = job_extent(&largest, operand, ROW),
                                .columns = job_extent(&largest, operand, COLUMN),
                                .block_rows = 1,
                                .block_columns = 1,
                                .source_row = WEFT_REPLICATED,
                                .source_column = WEFT_REPLICATED};
    weft_matrix **matrix = &limit->memory[operand];
    CHECK(from_library(weft_matrix_create(limit->grid, (weft_type)job->type, &layout, matrix)));
    const LocalPart part = {.type = (weft_type)job->type,
                            .data = weft_matrix_data(*matrix),
                            .stride = weft_matrix_stride(*matrix)};
    for (int64_t j = 0; j < weft_matrix_local_columns(*matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(*matrix); i++) {
            const double value = uniform(split_mix(split_mix((uint64_t)operand, j), i), job->type);
            part_set(&part, i, j, (weft_scalar){value, -value});
        }
    }
    return SUCCESS;
}

/* For a block-sparse case: cubes with as many flops as it took, or a column with as many bytes. */
static void take_dense_equivalent(Limit *limit) {
    enum { LARGEST_CUBE = 3072 };
    const Case *run = limit->run;
    Job *job = &limit->job;
    const bool is_product = job_has_products(job);
    int64_t work = is_product ? weft_counter_read(run->context, WEFT_COUNTER_FLOPS)
                              : sparse_own_bytes(&run->sparse, A);
    MPI_Allreduce(MPI_IN_PLACE, &work, 1, MPI_INT64_T, MPI_SUM, run->ranks);
    const int64_t ranks = job_busy_ranks(job);
    const int unit =
        is_product ? (is_complex(job->type) ? 8 : 2) : weft_type_size((weft_type)job->type);
    const double share = (double)work / (double)ranks / unit;
    limit->calls = is_product ? (int)fmax(ceil(share / pow(LARGEST_CUBE, 3)), 1) : 1;
    job->sizes[K] = job->sizes[M] = is_product ? llround(cbrt(share / limit->calls)) : 1;
    job->sizes[N] = ranks * (is_product ? job->sizes[M] : llround(share));
}

/* For a case with a structure: the same C, and a k that gives as many flops as it took. */
static void take_general_equivalent(Limit *limit) {
    Job *job = &limit->job;
    int64_t flops = weft_counter_read(limit->run->context, WEFT_COUNTER_FLOPS);
    MPI_Allreduce(MPI_IN_PLACE, &flops, 1, MPI_INT64_T, MPI_SUM, limit->run->ranks);
    job->matrices[B] = job->matrices[job_uses(job, B) ? B : A]; /* a multiply needs its grid */
    job->operation = MULTIPLY;
    job->sizes[K] =
        llround((double)flops / (is_complex(job->type) ? 8 : 2) / fmax(job_elements(job, C), 1));
}

static Outcome limit_open(ContenderCall *call) {
    const Case *run = call->run;
    call->file = limit_file(run->job);
    Limit *limit = call->state = allocate(1, sizeof *limit);
    *limit = (Limit){.run = run, .job = *run->job, .calls = 1};
    const Job *job = &limit->job;
    if (job_is_sparse(job)) {
        take_dense_equivalent(limit);
    } else if (!job_has_products(job)) {
        const LocalPart *source = &run->matrices[A].part;
        limit->copied_bytes = (size_t)fmin(part_operand_bytes(source) * job_share_of_c(job),
                                           part_bytes(&run->other_c.part));
        limit->source = source->data;
        limit->target = run->other_c.part.data;
        return SUCCESS;
    } else if (job_has_structure(job)) {
        take_general_equivalent(limit);
    }
    memcpy(limit->sizes, one_share(job, rank_in(run->ranks)).sizes, sizeof limit->sizes);
    CHECK(agree(run->ranks, from_library(weft_grid_create(run->context, 1, (int)job_busy_ranks(job),
                                                          WEFT_ROW_MAJOR, &limit->grid))));
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? make_operand(limit, operand) : SUCCESS);
    }
    if (!job_has_products(job)) {
        limit->copied_bytes = (size_t)(limit->sizes[N] * weft_type_size((weft_type)job->type));
        limit->source = weft_matrix_data(limit->memory[A]);
        limit->target = weft_matrix_data(limit->memory[C]);
    }
    return SUCCESS;
}

static void limit_close(const ContenderCall *call) {
    const Limit *limit = call->state;
    for (int operand = A; operand < OPERANDS; operand++) {
        weft_matrix_free(limit->memory[operand]);
    }
    weft_grid_free(limit->grid);
}

#define BLAS_MATRIX(matrix) weft_matrix_data(matrix), weft_matrix_stride(matrix)

/* BLAS cannot fail: the case has a context, and with it a BLAS. */
static Outcome limit_call(const ContenderCall *call) {
    const Limit *limit = call->state;
    const Job *job = &limit->job;
    const int64_t *sizes = limit->sizes;
    weft_matrix *const *memory = limit->memory;
    const bool multiplies = job_has_products(job) && sizes[M] > 0 && sizes[N] > 0 && sizes[K] > 0;
    for (int i = 0; multiplies && i < limit->calls; i++) {
        weft_blas_gemm((weft_type)job->type, job_op(job, A), job_op(job, B), sizes[M], sizes[N],
                       sizes[K], job->alpha, BLAS_MATRIX(memory[A]), BLAS_MATRIX(memory[B]),
                       job->beta, BLAS_MATRIX(memory[C]));
    }
    if (limit->copied_bytes > 0) {
        memcpy(limit->target, limit->source, limit->copied_bytes);
    }
    return SUCCESS;
}

const Adapter limit_adapter = {.name = "limit",
                               .bytes = limit_bytes,
                               .open = limit_open,
                               .call = limit_call,
                               .close = limit_close};
