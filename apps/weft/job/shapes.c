/* The type and the sizes: what the job says, what its files hold, and whether those agree. */
#include "job/files.h"
#include "job/resolve.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char size_letters[] = "mnk";

typedef struct {
    Job *job;
    weft_context *world;
    bool any_file, any_complex, any_double;
    bool is_raw[OPERANDS];           /* its file tells neither its type nor its shape */
    const char *size_origins[SIZES]; /* the file that a size came from, if one did */
} Finder;

static Outcome inspect(const Finder *finder, const char *key, int number, FileFacts *facts) {
    const int64_t wanted = finder->job->type;
    const char *path = input_file(finder->job, number);
    CHECK(at(key, file_inspect(finder->world, path, input_keys(finder->job, number),
                               wanted != UNSET && is_complex(wanted), facts)));
    finder->job->left_out[number] = facts->left_out;
    if (wanted != UNSET && is_complex(facts->type) && !is_complex(wanted)) {
        return FAILURE(BAD_INPUT, "%s: %s holds complex values, but \"type\" is %s", key, path,
                       weft_type_name((weft_type)wanted));
    }
    return SUCCESS;
}

/* An operand without a shape or an offset is the whole of its file. */
static Outcome take_sizes_from_file(Finder *finder, int operand, const int64_t shape[2]) {
    Job *job = finder->job;
    const char *path = job->matrices[operand].file;
    for (int d = ROW; d <= COLUMN; d++) {
        const int size = job_size_along(job, operand, d);
        const char *origin = finder->size_origins[size];
        if (job->sizes[size] == UNSET) {
            job->sizes[size] = shape[d];
            finder->size_origins[size] = path;
        } else if (job->sizes[size] != shape[d]) {
            return FAILURE(BAD_INPUT,
                           "\"%c\" is %" PRId64 "%s%s, but \"%c.file\", %s, is %" PRId64
                           " x %" PRId64 ", which makes it %" PRId64,
                           size_letters[size], job->sizes[size], origin ? " from " : "",
                           origin ? origin : "", operand_letter(operand), path, shape[ROW],
                           shape[COLUMN], shape[d]);
        }
    }
    return SUCCESS;
}

static Outcome take_file(Finder *finder, int operand) {
    JobMatrix *matrix = &finder->job->matrices[operand];
    char key[16];
    snprintf(key, sizeof key, "\"%c.file\"", operand_letter(operand));
    FileFacts facts;
    CHECK(inspect(finder, key, operand, &facts));
    const int64_t *shape = facts.shape;
    finder->is_raw[operand] = shape[ROW] < 0;
    if (finder->is_raw[operand]) {
        return SUCCESS;
    }
    finder->any_file = true;
    finder->any_complex |= is_complex(facts.type);
    finder->any_double |= !is_single(facts.type);
    if (matrix->shape[ROW] == UNSET && matrix->offset[ROW] == UNSET) {
        CHECK(take_sizes_from_file(finder, operand, shape));
    } else if (matrix->shape[ROW] != UNSET &&
               (matrix->shape[ROW] != shape[ROW] || matrix->shape[COLUMN] != shape[COLUMN])) {
        return FAILURE(BAD_INPUT,
                       "\"%c.shape\" is %" PRId64 " x %" PRId64 ", but %s is %" PRId64
                       " x %" PRId64,
                       operand_letter(operand), matrix->shape[ROW], matrix->shape[COLUMN],
                       matrix->file, shape[ROW], shape[COLUMN]);
    }
    matrix->shape[ROW] = shape[ROW];
    matrix->shape[COLUMN] = shape[COLUMN];
    return SUCCESS;
}

/* A size that nothing else gives reaches from an offset to the end of the matrix. */
static void take_sizes_from_shape(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    for (int d = ROW; d <= COLUMN; d++) {
        set_default(&matrix->offset[d], 0);
        int64_t *size = &job->sizes[job_size_along(job, operand, d)];
        if (*size == UNSET && matrix->shape[d] != UNSET) {
            *size = matrix->shape[d] > matrix->offset[d] ? matrix->shape[d] - matrix->offset[d] : 0;
        }
    }
}

static Outcome settle_shape(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    for (int d = ROW; d <= COLUMN; d++) {
        if (job_extent(job, operand, d) == UNSET) {
            return FAILURE(BAD_INPUT, "\"%c\" is not given: set it, or \"size\", or name a file",
                           size_letters[job_size_along(job, operand, d)]);
        }
        const int64_t end = matrix->offset[d] + job_extent(job, operand, d);
        set_default(&matrix->shape[d], end);
        if (end > matrix->shape[d] || end > WEFT_MAX_EXTENT) {
            return FAILURE(BAD_INPUT,
                           "\"%c.offset\" %" PRId64 " and \"%c\" %" PRId64
                           " reach past the %" PRId64 " %s of \"%c.%s\"",
                           operand_letter(operand), matrix->offset[d],
                           size_letters[job_size_along(job, operand, d)],
                           job_extent(job, operand, d),
                           end > matrix->shape[d] ? matrix->shape[d] : WEFT_MAX_EXTENT,
                           d == ROW ? "rows" : "columns", operand_letter(operand),
                           matrix->file ? "file" : "shape");
        }
    }
    return SUCCESS;
}

static Outcome check_scalar(const char *key, weft_scalar scalar, int64_t type) {
    if (scalar.imaginary != 0 && !is_complex(type)) {
        return FAILURE(BAD_INPUT, "\"%s\" is complex, but \"type\" is %s", key,
                       weft_type_name((weft_type)type));
    }
    if (is_single(type) && fmax(fabs(scalar.real), fabs(scalar.imaginary)) > FLT_MAX) {
        return FAILURE(BAD_INPUT, "\"%s\" is too large for %s", key,
                       weft_type_name((weft_type)type));
    }
    return SUCCESS;
}

static bool has_bytes_of(const char *path, int64_t type, const int64_t shape[2]) {
    return file_bytes(path) ==
           (double)shape[ROW] * (double)shape[COLUMN] * weft_type_size((weft_type)type);
}

static Outcome check_raw_file(const Job *job, const char *path, const int64_t shape[2]) {
    if (has_bytes_of(path, job->type, shape)) {
        return SUCCESS;
    }
    return FAILURE(BAD_INPUT,
                   "%s: its length is not that of %" PRId64 " x %" PRId64 " values of %s", path,
                   shape[ROW], shape[COLUMN], weft_type_name((weft_type)job->type));
}

static Outcome check_reference(const Finder *finder) {
    Job *job = finder->job;
    const int64_t *whole = job->matrices[C].shape;
    FileFacts facts;
    CHECK(inspect(finder, "\"verify.file\"", OPERANDS, &facts));
    const int64_t *shape = facts.shape;
    if (shape[ROW] < 0) {
        job->verifies_whole_c = has_bytes_of(job->verify_file, job->type, whole);
        return job->verifies_whole_c ? SUCCESS : check_raw_file(job, job->verify_file, job->sizes);
    }
    job->verifies_whole_c = shape[ROW] == whole[ROW] && shape[COLUMN] == whole[COLUMN];
    if (!job->verifies_whole_c && (shape[ROW] != job->sizes[M] || shape[COLUMN] != job->sizes[N])) {
        return FAILURE(BAD_INPUT,
                       "\"verify.file\": %s is %" PRId64 " x %" PRId64 ", but C is %" PRId64
                       " x %" PRId64,
                       job->verify_file, shape[ROW], shape[COLUMN], job->sizes[M], job->sizes[N]);
    }
    return SUCCESS;
}

static weft_type type_of_files(const Finder *finder) {
    const bool is_double = finder->any_double || !finder->any_file;
    if (finder->any_complex) {
        return is_double ? WEFT_COMPLEX128 : WEFT_COMPLEX64;
    }
    return is_double ? WEFT_FLOAT64 : WEFT_FLOAT32;
}

/* All but what is said of it as an operand. */
static void store_b_like_a(Job *job) {
    const JobMatrix own = job->matrices[B];
    JobMatrix *b = &job->matrices[B];
    *b = job->matrices[A];
    b->save = NULL;
    b->structure = own.structure;
    b->triangle = own.triangle;
    b->same_as = own.same_as;
    b->states_structure |= own.states_structure;
    b->states_triangle = own.states_triangle || (b->states_triangle && !own.states_structure);
}

Outcome job_resolve_shapes(Job *job, weft_context *world) {
    if (job_stored_as(job, B) == A) {
        store_b_like_a(job);
    }
    Finder finder = {.job = job, .world = world};
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job->matrices[operand].file ? take_file(&finder, operand) : SUCCESS);
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(job, operand)) {
            take_sizes_from_shape(job, operand);
        }
    }
    structure_share_sizes(job);
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? settle_shape(job, operand) : SUCCESS);
    }
    job->type = job->type == UNSET ? type_of_files(&finder) : job->type;
    for (int operand = A; operand < OPERANDS; operand++) {
        const JobMatrix *matrix = &job->matrices[operand];
        CHECK(finder.is_raw[operand] ? check_raw_file(job, matrix->file, matrix->shape) : SUCCESS);
    }
    CHECK(structure_check(job));
    CHECK(check_scalar("alpha", job->alpha, job->type));
    CHECK(check_scalar("beta", job->beta, job->type));
    return job->verify_file ? check_reference(&finder) : SUCCESS;
}
