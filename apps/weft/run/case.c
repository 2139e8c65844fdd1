#include "run/case.h"

#include "run/generate.h"

static bool c_is_a_part(const Job *job) {
    const int64_t *shape = job->matrices[C].shape;
    return shape[ROW] != job->sizes[M] || shape[COLUMN] != job->sizes[N];
}

bool case_needs_other_c(const Job *job, bool has_contenders) {
    return has_contenders || job->verify == VERIFY_SCALAPACK || job->verify_file;
}

bool case_keeps_initial_c(const Job *job, bool has_contenders) {
    if (is_zero(job->beta)) {
        return c_is_a_part(job) && case_needs_other_c(job, false);
    }
    return has_contenders || job->verify != VERIFY_NONE || job->warmup + job->repeat > 1;
}

static Outcome create(const Case *run, int operand, Matrix *matrix) {
    const Job *job = run->job;
    const JobMatrix *wanted = &job->matrices[operand];
    const weft_layout layout = {.rows = wanted->shape[ROW],
                                .columns = wanted->shape[COLUMN],
                                .block_rows = wanted->block[ROW],
                                .block_columns = wanted->block[COLUMN],
                                .first_rows = wanted->first_block[ROW],
                                .first_columns = wanted->first_block[COLUMN],
                                .source_row = (int)wanted->source[ROW],
                                .source_column = (int)wanted->source[COLUMN]};
    CHECK(from_library(
        weft_matrix_create(run->grids[operand], (weft_type)job->type, &layout, &matrix->whole)));
    matrix->piece = piece_of(job, operand, rank_in(run->ranks), matrix->whole);
    return agree(run->ranks, from_library(weft_matrix_view(
                                 matrix->whole, wanted->offset[ROW], wanted->offset[COLUMN],
                                 job_extent(job, operand, ROW), job_extent(job, operand, COLUMN),
                                 &matrix->operand)));
}

static Outcome open_operand(Case *run, int operand) {
    const Job *job = run->job;
    const JobMatrix *wanted = &job->matrices[operand];
    Matrix *matrix = &run->matrices[operand];
    CHECK(agree(run->ranks, from_library(weft_grid_create(
                                run->context, (int)wanted->grid[ROW], (int)wanted->grid[COLUMN],
                                (weft_order)job->grid_order, &run->grids[operand]))));
    CHECK(create(run, operand, matrix));
    if (wanted->file) {
        return from_library(weft_matrix_load(matrix->whole, wanted->file));
    }
    generate(job, operand, &matrix->piece);
    return SUCCESS;
}

Outcome case_open(Case *run, const Job *job, MPI_Comm ranks, bool has_contenders) {
    *run = (Case){.job = job, .ranks = ranks};
    CHECK(from_library(weft_context_create(ranks, &run->context)));
    weft_context_set(run->context, WEFT_OPTION_THREADS, job->threads);
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? open_operand(run, operand) : SUCCESS);
    }
    if (case_keeps_initial_c(job, has_contenders)) {
        CHECK(create(run, C, &run->initial_c));
        piece_assign(&run->initial_c.piece, &run->matrices[C].piece);
    }
    if (case_needs_other_c(job, has_contenders)) {
        CHECK(create(run, C, &run->other_c));
        piece_assign(&run->other_c.piece, NULL);
    }
    if (job->operation == MULTIPLY) {
        weft_context_set(run->context, WEFT_OPTION_ALGORITHM, job->algorithm);
    }
    return from_library(
        weft_context_set(run->context, WEFT_OPTION_MEMORY_LIMIT, job->memory_limit));
}

static void release(Matrix *matrix) {
    weft_matrix_free(matrix->operand);
    weft_matrix_free(matrix->whole);
}

void case_close(Case *run) {
    release(&run->initial_c);
    release(&run->other_c);
    for (int operand = A; operand < OPERANDS; operand++) {
        release(&run->matrices[operand]);
        weft_grid_free(run->grids[operand]);
    }
    weft_context_free(run->context);
}

void case_reset_c(const Case *run, const Matrix *c) {
    if (run->initial_c.whole && !is_zero(run->job->beta)) {
        piece_assign(&c->piece, &run->initial_c.piece);
    }
}

Outcome case_call(const Case *run) {
    const Job *job = run->job;
    const Matrix *matrices = run->matrices;
    if (job->operation == MULTIPLY) {
        return from_library(weft_multiply(run->context, job_op(job, A), job_op(job, B), job->alpha,
                                          matrices[A].operand, matrices[B].operand, job->beta,
                                          matrices[C].operand));
    }
    return from_library(weft_copy(run->context, job_op(job, A), job->alpha, matrices[A].operand,
                                  job->beta, matrices[C].operand));
}
