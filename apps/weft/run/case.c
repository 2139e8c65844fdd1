#include "run/case.h"

#include "run/calls.h"
#include "run/generate.h"
#include "run/in_place.h"
#include "run/inputs.h"

#include <stdlib.h>

#define VIEWS_OF(matrices)                                                                         \
    ((weft_matrix *const[]){(matrices)[A].operand, (matrices)[B].operand, (matrices)[C].operand})

static bool c_is_a_part(const Job *job) {
    const int64_t *shape = job->matrices[C].shape;
    return shape[ROW] != job->sizes[M] || shape[COLUMN] != job->sizes[N];
}

bool case_needs_other_c(const Job *job, bool has_contenders) {
    return has_contenders || job->verify == VERIFY_SCALAPACK || job->verify_file;
}

bool case_is_timing(const Job *job) {
    return job->setting || job->warmup + job->repeat > 1;
}

bool case_keeps_initial_c(const Job *job, bool has_contenders) {
    if (is_zero(job->beta)) {
        return c_is_a_part(job) && case_needs_other_c(job, has_contenders);
    }
    return has_contenders || job->verify != VERIFY_NONE || case_is_timing(job);
}

weft_layout case_layout(const JobMatrix *matrix) {
    return (weft_layout){.rows = matrix->shape[ROW],
                         .columns = matrix->shape[COLUMN],
                         .block_rows = matrix->block[ROW],
                         .block_columns = matrix->block[COLUMN],
                         .first_rows = matrix->first_block[ROW],
                         .first_columns = matrix->first_block[COLUMN],
                         .source_row = (int)matrix->source[ROW],
                         .source_column = (int)matrix->source[COLUMN]};
}

static weft_status make_view(const Job *job, int operand, Matrix *matrix) {
    const int64_t *offset = job->matrices[operand].offset;
    weft_matrix *part = NULL;
    weft_status status =
        weft_matrix_view(matrix->whole, offset[ROW], offset[COLUMN], job_extent(job, operand, ROW),
                         job_extent(job, operand, COLUMN), &part);
    if (status == WEFT_OK) {
        status = weft_matrix_view_as(part, job_dense_structure(job, operand),
                                     job_triangle(job, operand), &matrix->operand);
    }
    weft_matrix_free(part);
    return status;
}

Outcome case_view_operand(const Case *run, int operand, Matrix *matrix) {
    return agree(run->ranks, from_library(make_view(run->job, operand, matrix)));
}

static Outcome make_plain_array(const Case *run, int operand, const weft_layout *layout,
                                Matrix *matrix) {
    const weft_type type = (weft_type)run->job->type;
    int64_t rows = 0;
    int64_t columns = 0;
    CHECK(from_library(weft_local_shape(run->grids[operand], layout, &rows, &columns)));
    matrix->array = calloc((size_t)(rows * columns + 1), (size_t)weft_type_size(type));
    return matrix->array
               ? from_library(weft_matrix_wrap(run->grids[operand], type, layout, matrix->array,
                                               rows > 0 ? rows : 1, &matrix->whole))
               : FAILURE(NO_RESOURCE, "rank %d cannot allocate its part of \"%c\"",
                         rank_in(run->ranks), operand_letter(operand));
}

static Outcome make_whole(const Case *run, int operand, Matrix *matrix) {
    const Job *job = run->job;
    const weft_layout layout = case_layout(&job->matrices[operand]);
    if (job_stored_as(job, operand) != operand) {
        const weft_matrix *original = run->matrices[job_stored_as(job, operand)].whole;
        return agree(run->ranks, from_library(weft_matrix_view(original, 0, 0, layout.rows,
                                                               layout.columns, &matrix->whole)));
    }
    return job->has_plain_arrays
               ? agree(run->ranks, make_plain_array(run, operand, &layout, matrix))
               : from_library(weft_matrix_create(run->grids[operand], (weft_type)job->type, &layout,
                                                 &matrix->whole));
}

static Outcome create(const Case *run, int operand, Matrix *matrix) {
    const Job *job = run->job;
    CHECK(make_whole(run, operand, matrix));
    matrix->part = local_part_of(job, operand, rank_in(run->ranks), matrix->whole);
    return case_view_operand(run, operand, matrix);
}

static Outcome copy_whole(const Case *run, const Matrix *source, const Matrix *target) {
    return from_library(weft_copy(run->context, WEFT_OP_N, weft_real(1), source->whole,
                                  weft_real(0), target->whole));
}

static Outcome open_residents(Case *run) {
    const Job *job = run->job;
    for (int operand = A; operand < OPERANDS && job->residence == RESIDENCE_DEVICE; operand++) {
        if (job_uses(job, operand)) {
            const weft_layout layout = case_layout(&job->matrices[operand]);
            Matrix *resident = &run->residents[operand];
            CHECK(from_library(weft_matrix_create_on_device(
                run->grids[operand], (weft_type)job->type, &layout, &resident->whole)));
            CHECK(case_view_operand(run, operand, resident));
            CHECK(copy_whole(run, &run->matrices[operand], resident));
        }
    }
    return SUCCESS;
}

Outcome case_finish(const Case *run) {
    if (job_is_sparse(run->job)) {
        return sparse_finish(&run->sparse);
    }
    return run->residents[C].whole
               ? copy_whole(run, &run->residents[C], &run->matrices[C])
               : in_place_finish(run->context, run->job, run->matrices[C].operand);
}

static Outcome open_operand(Case *run, int operand) {
    const char *file = run->job->matrices[operand].file;
    Matrix *matrix = &run->matrices[operand];
    CHECK(create(run, operand, matrix));
    if (job_stored_as(run->job, operand) != operand) {
        return SUCCESS;
    }
    if (file) {
        return inputs_load(run->job, run->ranks, run->context, operand,
                           (DenseOrSparse){.dense = matrix->whole});
    }
    generate(run->job, operand, &matrix->part);
    return SUCCESS;
}

static Outcome open_dense(Case *run, bool has_contenders) {
    const Job *job = run->job;
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? open_operand(run, operand) : SUCCESS);
    }
    if (job->verify != VERIFY_NONE) {
        run->surroundings = part_hash_surroundings(&run->matrices[C].part);
    }
    if (case_keeps_initial_c(job, has_contenders)) {
        CHECK(create(run, C, &run->initial_c));
        part_assign(&run->initial_c.part, &run->matrices[C].part);
    }
    if (case_needs_other_c(job, has_contenders)) {
        CHECK(create(run, C, &run->other_c));
        part_assign(&run->other_c.part, NULL);
    }
    if (job_has_products(job)) {
        weft_context_set(run->context, WEFT_OPTION_ALGORITHM, job->algorithm);
    }
    return open_residents(run);
}

static Outcome open_grid(Case *run, int operand) {
    const int64_t *shape = run->job->matrices[operand].grid;
    return agree(run->ranks, from_library(weft_grid_create(
                                 run->context, (int)shape[ROW], (int)shape[COLUMN],
                                 (weft_order)run->job->grid_order, &run->grids[operand])));
}

static Outcome open_device(const Case *run) {
    const Job *job = run->job;
    if (job->transport != UNSET) {
        CHECK(agree(run->ranks, from_library(weft_context_set(run->context, WEFT_OPTION_TRANSPORT,
                                                              job->transport))));
    }
    if (job->backend == WEFT_BACKEND_CPU &&
        weft_context_backend(run->context) == WEFT_BACKEND_CPU) {
        return SUCCESS;
    }
    weft_context_set(run->context, WEFT_OPTION_OFFLOAD, job->offload == WEFT_OFFLOAD_ALL);
    weft_context_set(run->context, WEFT_OPTION_DEVICE_MEMORY,
                     job->device_memory == UNSET ? 0 : job->device_memory);
    return from_library(
        weft_context_use(run->context, (weft_backend)job->backend,
                         job->device == UNSET ? WEFT_DEFAULT_DEVICE : (int)job->device));
}

Outcome case_open(Case *run, const Job *job, MPI_Comm ranks, bool has_contenders) {
    *run = (Case){.job = job, .ranks = ranks};
    CHECK(from_library(weft_context_create(ranks, &run->context)));
    weft_context_set(run->context, WEFT_OPTION_THREADS, job->threads);
    weft_context_set(run->context, WEFT_OPTION_LAYERS, job->layers == UNSET ? 0 : job->layers);
    weft_context_set(run->context, WEFT_OPTION_COMPLEX_PRODUCTS,
                     job->complex_products == 3 ? 3 : 4);
    weft_context_set(run->context, WEFT_OPTION_CROSS_CHECK, job->recorded_calls == 0);
    CHECK(open_device(run));
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? open_grid(run, operand) : SUCCESS);
    }
    CHECK(job_is_sparse(job) ? sparse_open(&run->sparse, job, ranks, run->context, run->grids)
                             : open_dense(run, has_contenders));
    /* What reading files needed is not the operation's workspace. */
    weft_context_trim(run->context);
    return from_library(
        weft_context_set(run->context, WEFT_OPTION_MEMORY_LIMIT, job->memory_limit));
}

Outcome case_add_dense_copies(Case *run) {
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(run->job, operand)) {
            Matrix *copy = operand == C ? &run->initial_c : &run->matrices[operand];
            CHECK(create(run, operand, copy));
            CHECK(from_library(weft_sparse_to_dense(operand == C ? run->sparse.initial_c
                                                                 : run->sparse.matrices[operand],
                                                    copy->whole)));
        }
    }
    return create(run, C, &run->other_c);
}

static void release(Matrix *matrix) {
    weft_matrix_free(matrix->operand);
    weft_matrix_free(matrix->whole);
    free(matrix->array);
}

void case_close(Case *run) {
    sparse_close(&run->sparse);
    release(&run->initial_c);
    release(&run->other_c);
    for (int operand = C; operand >= A; operand--) {
        release(&run->residents[operand]);
        release(&run->matrices[operand]);
        weft_grid_free(run->grids[operand]);
    }
    weft_context_free(run->context);
}

Outcome case_load_c(const Case *run) {
    return in_place_load(run->context, run->job, VIEWS_OF(run->matrices));
}

Outcome case_reset_c(const Case *run, const Matrix *c) {
    CHECK(c == &run->matrices[C] ? case_load_c(run) : SUCCESS);
    if (!run->initial_c.whole || is_zero(run->job->beta)) {
        return SUCCESS;
    }
    if (c == &run->matrices[C] && run->residents[C].whole) {
        return copy_whole(run, &run->initial_c, &run->residents[C]);
    }
    part_assign(&c->part, &run->initial_c.part);
    return SUCCESS;
}

Outcome case_call(const Case *run) {
    const Job *job = run->job;
    const Matrix *matrices = run->residents[C].whole ? run->residents : run->matrices;
    if (job_is_sparse(job)) {
        return sparse_call(&run->sparse);
    }
    return from_library(calls_of(job)->dense(run->context, job, VIEWS_OF(matrices)));
}
