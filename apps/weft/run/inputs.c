#include "run/inputs.h"

#include "job/files.h"

#include <sys/stat.h>

/* A file, and how a case takes it. */
typedef struct {
    const char *path;
    unsigned flags;
    const cJSON *block_sizes[2]; /* NULL if dense */
} Parsed;

typedef struct {
    Parsed input;
    int64_t type, ranks;
    struct timespec changed;
    Snapshot snapshot;
} Cached;

static Cached cache[INPUT_FILES];
static const Job *next_job;

static Parsed input_of(const Job *job, int number) {
    Parsed input = {input_file(job, number), .flags = file_flags(input_keys(job, number))};
    for (int d = ROW; d <= COLUMN && input.path && job_is_sparse(job); d++) {
        input.block_sizes[d] = job->block_sizes[job_size_along(job, number < C ? number : C, d)];
    }
    return input;
}

static bool is_same(Parsed a, Parsed b) {
    bool is = a.path && b.path && strcmp(a.path, b.path) == 0 && a.flags == b.flags;
    for (int d = ROW; d <= COLUMN; d++) {
        is &= a.block_sizes[d] == b.block_sizes[d] ||
              cJSON_Compare(a.block_sizes[d], b.block_sizes[d], true);
    }
    return is;
}

static bool reads(const Job *job, int first, Parsed input) {
    bool does = false;
    for (int number = first; job && number < INPUT_FILES; number++) {
        does |= is_same(input_of(job, number), input);
    }
    return does;
}

void inputs_foresee(const Job *next) {
    next_job = next;
}

void inputs_drop(const Job *job) {
    for (Cached *file = cache; file < cache + INPUT_FILES; file++) {
        if (!reads(job, 0, file->input)) {
            snapshot_free(&file->snapshot);
            *file = (Cached){0};
        }
    }
}

/* The one that has this input, or else a free one, or NULL. */
static Cached *place_for(Parsed input) {
    Cached *place = NULL;
    for (Cached *file = cache; file < cache + INPUT_FILES; file++) {
        if (is_same(file->input, input)) {
            return file;
        }
        place = file->input.path ? place : file;
    }
    return place;
}

static bool is_fresh(const Cached *file, const Cached *wanted) {
    return file && file->snapshot.values && file->type == wanted->type &&
           file->ranks == wanted->ranks &&
           memcmp(&file->changed, &wanted->changed, sizeof file->changed) == 0;
}

static Outcome load(Parsed input, DenseOrSparse matrix) {
    return from_library(matrix.dense ? weft_matrix_load_as(matrix.dense, input.path, input.flags)
                                     : weft_sparse_load_as(matrix.sparse, input.path, input.flags));
}

Outcome inputs_load(const Job *job, MPI_Comm ranks, weft_context *context, int number,
                    DenseOrSparse matrix) {
    Cached file = {input_of(job, number), job->type, .ranks = job->ranks};
    if (!file_is_text(file.input.path)) {
        file.input.path = file_with_dataset(file.input.path, input_keys(job, number));
        return load(file.input, matrix);
    }
    struct stat facts;
    file.changed = stat(file.input.path, &facts) == 0 ? facts.st_ctim : file.changed;
    Cached *place = place_for(file.input);
    if (all_find(ranks, is_fresh(place, &file)) && place) {
        return snapshot_unpack(ranks, context, &place->snapshot, matrix);
    }
    CHECK(load(file.input, matrix));
    const int later = number + 1 + (number == A && job_stored_as(job, B) == A);
    const bool is_read_again = reads(job, later, file.input) || reads(next_job, 0, file.input);
    if (is_read_again && all_find(ranks, place) && place &&
        snapshot_pack(ranks, context, matrix, &file.snapshot)) {
        snapshot_free(&place->snapshot);
        *place = file;
    }
    return SUCCESS;
}
