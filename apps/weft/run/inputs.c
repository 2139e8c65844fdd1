#include "run/inputs.h"

#include "job/files.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Each case has a context of its own, so the values lie in a plain array. */
typedef struct {
    const char *path;
    unsigned flags;
    int64_t type, ranks;
    struct timespec changed;
    void *values;
} Kept;

static Kept kept[INPUT_FILES];
static const Job *next_job;

static bool reads(const Job *job, int first, const Kept *file) {
    bool does = false;
    for (int number = first; job && !job_is_sparse(job) && number < INPUT_FILES; number++) {
        does |= input_file(job, number) && strcmp(input_file(job, number), file->path) == 0 &&
                file_flags(input_keys(job, number)) == file->flags;
    }
    return does;
}

void inputs_foresee(const Job *next) {
    next_job = next;
}

void inputs_drop(const Job *job) {
    for (Kept *file = kept; file < kept + INPUT_FILES; file++) {
        if (file->path && !reads(job, 0, file)) {
            free(file->values);
            *file = (Kept){0};
        }
    }
}

static bool all_find(MPI_Comm ranks, bool finding) {
    MPI_Allreduce(MPI_IN_PLACE, &finding, 1, MPI_C_BOOL, MPI_LAND, ranks);
    return finding;
}

/* The one that has this file, or else a free one, or NULL. */
static Kept *place_for(const Kept *wanted) {
    Kept *place = NULL;
    for (Kept *file = kept; file < kept + INPUT_FILES; file++) {
        if (file->path && !strcmp(file->path, wanted->path) && file->flags == wanted->flags) {
            return file;
        }
        place = file->path ? place : file;
    }
    return place;
}

static bool is_fresh(const Kept *file, const Kept *wanted) {
    return file && file->values && file->type == wanted->type && file->ranks == wanted->ranks &&
           memcmp(&file->changed, &wanted->changed, sizeof file->changed) == 0;
}

/* Copies between the matrix and whole columns of it on each rank. */
static Outcome exchange(weft_context *context, Kept *file, weft_matrix *matrix, bool keeps) {
    const weft_layout own = weft_matrix_layout(matrix);
    const weft_layout layout = {own.rows, own.columns, own.rows + 1,
                                .block_columns = own.columns / file->ranks + 1};
    weft_grid *grid = NULL;
    weft_matrix *copy = NULL;
    weft_grid_create(context, 1, (int)file->ranks, WEFT_ROW_MAJOR, &grid);
    weft_matrix_wrap(grid, (weft_type)file->type, &layout, file->values, own.rows, &copy);
    const weft_status status = weft_copy(context, WEFT_OP_N, weft_real(1), keeps ? matrix : copy,
                                         weft_real(0), keeps ? copy : matrix);
    weft_matrix_free(copy);
    weft_grid_free(grid);
    return from_library(status);
}

static void keep(MPI_Comm ranks, weft_context *context, Kept *place, Kept file,
                 weft_matrix *matrix) {
    const weft_layout layout = weft_matrix_layout(matrix);
    const int64_t bytes = (layout.rows + 1) * (layout.columns / file.ranks + 1) *
                          weft_type_size((weft_type)file.type);
    /* The case's memory check did not count it. */
    const bool has_room = place && 8 * bytes * weft_node(context, WEFT_NODE_RANKS) <
                                       weft_node(context, WEFT_NODE_FREE_BYTES);
    file.values = has_room ? malloc((size_t)bytes) : NULL;
    if (!all_find(ranks, file.values) || !place ||
        exchange(context, &file, matrix, true) != SUCCESS) {
        free(file.values);
        return;
    }
    free(place->values);
    *place = file;
}

Outcome inputs_load(const Job *job, MPI_Comm ranks, weft_context *context, int number,
                    weft_matrix *matrix) {
    Kept file = {input_file(job, number), file_flags(input_keys(job, number)), job->type,
                 .ranks = job->ranks};
    struct stat facts;
    file.changed = stat(file.path, &facts) == 0 ? facts.st_ctim : file.changed;
    Kept *place = place_for(&file);
    if (file_is_text(file.path) && all_find(ranks, is_fresh(place, &file)) && place) {
        return exchange(context, place, matrix, false);
    }
    CHECK(from_library(weft_matrix_load_as(matrix, file.path, file.flags)));
    const int later = number + 1 + (number == A && job_stored_as(job, B) == A);
    const bool is_read_again = reads(job, later, &file) || reads(next_job, 0, &file);
    if (file_is_text(file.path) && is_read_again) {
        keep(ranks, context, place, file, matrix);
    }
    return SUCCESS;
}
