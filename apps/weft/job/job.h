/* One case to run. Every field starts unset; reading fills in what the user gave, and resolving
 * fills in the rest. docs/jobs.md says what each key means. */
#pragma once

#include "base/operations.h"
#include "json.h"
#include "outcome.h"

#include <stdbool.h>
#include <string.h>

/* Unset whole numbers and words. Unset reals are NaN, and unset texts NULL. */
#define UNSET INT64_MIN

/* A word is stored as its place in the key's list. */
enum { OP_N, OP_T, OP_C };
enum { FILL_RANDOM, FILL_ZEROS, FILL_ONES, FILL_IDENTITY };
enum { STORAGE_DENSE, STORAGE_BLOCK_SPARSE };
enum { PATTERN_RANDOM, PATTERN_DECAY, PATTERN_CLOUD };
enum { RESIDENCE_HOST, RESIDENCE_DEVICE };
enum { TRIANGLE_LOWER, TRIANGLE_UPPER, TRIANGLE_BOTH };
enum { SIDE_LEFT, SIDE_RIGHT };
enum { VERIFY_PROBE, VERIFY_SCALAPACK, VERIFY_NONE };
enum { DECIMAL_POINT, DECIMAL_COMMA };
enum { FORMAT_BY_ENDING, FORMAT_AS_TABLE, FORMAT_AS_LAWRITE };
enum { EMPTY_NAN, EMPTY_SKIP };

/* What a file does not tell by itself. */
typedef struct {
    int64_t header, index, decimal, format, order, skip_rows, empty;
    const char *dataset;
} FileKeys;

typedef struct {
    const char *file, *save;
    FileKeys keys;
    int64_t fill;
    int64_t grid[2], block[2], first_block[2], source[2], shape[2], offset[2];
    double occupancy;
    int64_t pattern;
    int64_t structure, triangle, same_as;
    bool states_structure, states_triangle; /* before the defaults came in */
} JobMatrix;

/* Texts and notes belong to the job list that the job came from. */
typedef struct {
    const char *name;
    const cJSON *notes;
    const cJSON *setting; /* the swept keys with this case's values; NULL outside a sweep */
    int64_t operation, type;
    int64_t sizes[SIZES], size;
    int64_t ops[2];
    weft_scalar alpha, beta;
    int64_t grid[2], grid_order, block[2];
    int64_t ranks, threads;
    JobMatrix matrices[OPERANDS];
    int64_t seed, algorithm, layers, memory_limit;
    int64_t backend, device, device_memory, offload, residence, transport;
    int64_t verify;
    const char *verify_file; /* instead of `verify` */
    FileKeys verify_keys;
    bool verifies_whole_c; /* that file is not only the operand's part */
    double tolerance;
    int64_t warmup, repeat;
    int64_t storage;
    const cJSON *block_sizes[SIZES];
    double filter_eps;
    int64_t retain_sparsity;
    int64_t side, complex_products, eigenproblem;

    const char *left_out[OPERANDS + 1]; /* of each input file, in words; NULL if nothing is */

    double recorded_calls; /* how many of a program's it stands for, if WEFT_RECORD wrote it */
    bool has_plain_arrays; /* as a ScaLAPACK program's: from malloc, with no padding */
} Job;

static inline void set_default(int64_t *field, int64_t value) {
    *field = *field == UNSET ? value : *field;
}

static inline bool job_is_sparse(const Job *job) {
    return job->storage == STORAGE_BLOCK_SPARSE;
}

enum { INPUT_FILES = OPERANDS + 1 };

/* NULL where there is none. */
static inline const char *input_file(const Job *job, int number) {
    return number < OPERANDS ? job->matrices[number].file : job->verify_file;
}

static inline const FileKeys *input_keys(const Job *job, int number) {
    return number < OPERANDS ? &job->matrices[number].keys : &job->verify_keys;
}

static inline bool job_has_files(const Job *job) {
    bool has = job->verify_file;
    for (int operand = A; operand < OPERANDS; operand++) {
        has |= job->matrices[operand].file || job->matrices[operand].save;
    }
    return has;
}

/* NaN unless the notes have such a number. */
double job_note(const Job *job, const char *name);

/* The key must be set, as it is once a job is normalised. */
static inline const Operation *job_operation(const Job *job) {
    return &operations[job->operation];
}

static inline bool job_uses(const Job *job, int operand) {
    return operation_uses(job_operation(job), operand);
}

static inline bool job_has_k(const Job *job) {
    return operation_has_k(job_operation(job));
}

static inline int64_t job_k_or_zero(const Job *job) {
    return job_has_k(job) ? job->sizes[K] : 0;
}

/* Such a job has an algorithm, needs BLAS and is measured in flops. The others only move data. */
static inline bool job_has_products(const Job *job) {
    return job_operation(job)->multiply_adds > 0;
}

static inline const char *job_rate_unit(const Job *job) {
    return job_has_products(job) ? "GFLOP/s" : "GB/s";
}

static inline const char *job_algorithm_name(const Job *job, weft_algorithm algorithm) {
    return job_has_products(job) ? weft_algorithm_name(algorithm) : "exchange";
}

static inline weft_op job_op(const Job *job, int operand) {
    return operand == C || job->ops[operand] == UNSET ? WEFT_OP_N : "NTC"[job->ops[operand]];
}

/* Which of m, n and k goes along an operand's stored rows or columns. */
static inline int job_size_along(const Job *job, int operand, int dimension) {
    return operation_size_along(job_operation(job), operand, job_op(job, operand) != WEFT_OP_N,
                                dimension);
}

static inline int64_t job_extent(const Job *job, int operand, int dimension) {
    return job->sizes[job_size_along(job, operand, dimension)];
}

static inline double job_elements(const Job *job, int operand) {
    return (double)job_extent(job, operand, ROW) * (double)job_extent(job, operand, COLUMN);
}

/* The ranks that are in one of the grids. */
static inline int64_t job_busy_ranks(const Job *job) {
    int64_t busy = 1;
    for (int operand = A; operand < OPERANDS; operand++) {
        const int64_t *grid = job->matrices[operand].grid;
        if (job_uses(job, operand) && grid[ROW] * grid[COLUMN] > busy) {
            busy = grid[ROW] * grid[COLUMN];
        }
    }
    return busy;
}

static inline bool job_is_laid_out_like_c(const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    const JobMatrix *c = &job->matrices[C];
    return memcmp(matrix->grid, c->grid, sizeof c->grid) == 0 &&
           memcmp(matrix->block, c->block, sizeof c->block) == 0;
}

static inline bool is_zero(weft_scalar scalar) {
    return scalar.real == 0 && scalar.imaginary == 0;
}

static inline bool is_complex(int64_t type) {
    return type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128;
}

static inline bool is_single(int64_t type) {
    return type == WEFT_FLOAT32 || type == WEFT_COMPLEX64;
}

static inline char operand_letter(int operand) {
    return (char)('a' + operand);
}

/* The operand whose memory this one lies in. */
static inline int job_stored_as(const Job *job, int operand) {
    return job->matrices[operand].same_as == UNSET ? operand : (int)job->matrices[operand].same_as;
}

static inline bool job_conjugates(const Job *job) {
    return is_complex(job->type) && (job_op(job, A) == WEFT_OP_C || job_op(job, B) == WEFT_OP_C);
}

/* Of a rank-2k's second product. */
static inline weft_scalar job_second_alpha(const Job *job) {
    return (weft_scalar){job->alpha.real, job->alpha.imaginary * (job_conjugates(job) ? -1 : 1)};
}

static inline weft_structure job_structure(const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    if (operand == C && matrix->triangle != UNSET && matrix->triangle != TRIANGLE_BOTH) {
        return job->operation == RANK_2K && job_conjugates(job) ? WEFT_HERMITIAN : WEFT_TRIANGULAR;
    }
    return matrix->structure == UNSET ? WEFT_GENERAL : (weft_structure)matrix->structure;
}

/* For the dense stand-in of a block-sparse operand, which only has to store the same triangle. */
static inline weft_structure job_dense_structure(const Job *job, int operand) {
    const weft_structure structure = job_structure(job, operand);
    return structure == WEFT_ANTISYMMETRIC ? WEFT_SYMMETRIC : structure;
}

static inline weft_triangle job_triangle(const Job *job, int operand) {
    return job->matrices[operand].triangle == TRIANGLE_UPPER ? WEFT_UPPER : WEFT_LOWER;
}

static inline weft_side job_side(const Job *job) {
    return job->side == SIDE_RIGHT ? WEFT_RIGHT : WEFT_LEFT;
}

static inline bool job_has_mirror(const Job *job, int operand) {
    const int64_t structure = job->matrices[operand].structure;
    return structure == WEFT_SYMMETRIC || structure == WEFT_HERMITIAN ||
           structure == WEFT_ANTISYMMETRIC;
}

static inline bool job_is_triangular(const Job *job, int operand) {
    return job_structure(job, operand) != WEFT_GENERAL && !job_has_mirror(job, operand);
}

static inline bool job_has_structure(const Job *job) {
    return job_structure(job, A) != WEFT_GENERAL || job_structure(job, B) != WEFT_GENERAL ||
           job_structure(job, C) != WEFT_GENERAL;
}

/* Of C's elements, the share that is computed. */
static inline double job_share_of_c(const Job *job) {
    const bool is_lower = job_triangle(job, C) == WEFT_LOWER;
    const double length = (double)job->sizes[is_lower ? M : N]; /* of the longest line */
    const double across = (double)job->sizes[is_lower ? N : M];
    const double lines = across < length ? across : length;
    return job_structure(job, C) == WEFT_GENERAL || lines == 0
               ? 1
               : lines * (length - (lines - 1) / 2) / (length * across);
}
