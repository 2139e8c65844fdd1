#include "job/files.h"

#include <libgen.h>
#include <search.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    char *name;
    unsigned flags; /* with which it was read */
    FileFacts facts;
    double bytes;
} Known;

/* Inspecting a text file reads all of it, and the cases of a sweep name the same ones. */
static void *inspected, *promised;

unsigned file_flags(const FileKeys *keys) {
    return (keys->header == UNSET ? 0
            : keys->header        ? WEFT_FILE_HEADER
                                  : WEFT_FILE_NO_HEADER) |
           (keys->index == UNSET ? 0
            : keys->index        ? WEFT_FILE_INDEX
                                 : WEFT_FILE_NO_INDEX) |
           (keys->decimal == DECIMAL_POINT ? WEFT_FILE_DECIMAL_POINT : 0) |
           (keys->decimal == DECIMAL_COMMA ? WEFT_FILE_DECIMAL_COMMA : 0) |
           (keys->format == FORMAT_AS_TABLE ? WEFT_FILE_TABLE : 0) |
           (keys->format == FORMAT_AS_LAWRITE ? WEFT_FILE_LAWRITE : 0) |
           (keys->order == WEFT_ROW_MAJOR ? WEFT_FILE_BY_ROWS : 0) |
           (keys->empty == EMPTY_NAN ? WEFT_FILE_EMPTY_NAN : 0) |
           (keys->empty == EMPTY_SKIP ? WEFT_FILE_EMPTY_SKIP : 0) |
           (keys->skip_rows == UNSET ? 0 : (unsigned)keys->skip_rows * WEFT_FILE_SKIP_ROW);
}

bool file_has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) &&
           strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

bool file_is_hdf5(const char *path) {
    return file_has_ending(path, ".h5") || file_has_ending(path, ".hdf5") ||
           file_has_ending(path, ".mat");
}

bool file_is_text(const char *path) {
    return !file_has_ending(path, ".npy") && !file_has_ending(path, ".bin") && !file_is_hdf5(path);
}

static const char *saved_dataset(const FileKeys *keys) {
    return keys->dataset ? keys->dataset + strspn(keys->dataset, "/") : "matrix";
}

bool datasets_differ(const char *path, const FileKeys *first, const FileKeys *second) {
    return file_is_hdf5(path) && strcmp(saved_dataset(first), saved_dataset(second)) != 0;
}

char *file_true_name(const char *path) {
    char *name = realpath(path, NULL);
    if (!name) {
        char *copy = format_text("%s", path);
        char *folder = realpath(dirname(copy), NULL);
        const char *last = strrchr(path, '/');
        name = format_text("%s/%s", folder ? folder : "", folder && last ? last + 1 : path);
        free(folder);
        free(copy);
    }
    return name;
}

static int compare_known(const void *a, const void *b) {
    const Known *first = a;
    const Known *second = b;
    const int order = strcmp(first->name, second->name);
    return order != 0 ? order : (int)first->flags - (int)second->flags;
}

static const Known *find(void *const *tree, const char *name, unsigned flags) {
    Known *const *found = tfind(&(Known){(char *)name, .flags = flags}, tree, compare_known);
    return found ? *found : NULL;
}

static void release(void *known) {
    free(((Known *)known)->name);
    free(known);
}

/* Takes the name. */
static void remember(void **tree, Known known) {
    Known *copy = allocate(1, sizeof *copy);
    *copy = known;
    Known **place = or_abort(tsearch(copy, tree, compare_known));
    if (*place != copy) {
        release(*place);
        *place = copy;
    }
}

/* The caller frees it. */
static char *name_of_promise(const char *path, const char *dataset) {
    char *file = file_true_name(path);
    char *name = format_text("%s:%s", file, dataset && file_is_hdf5(path) ? dataset : "");
    free(file);
    return name;
}

static const Known *promise_of(const char *path, const FileKeys *keys) {
    const char *dataset = keys && keys->dataset ? saved_dataset(keys) : NULL;
    char *name = promised ? name_of_promise(path, dataset) : NULL;
    const Known *known = name ? find(&promised, name, 0) : NULL;
    free(name);
    return known;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

/* Jobs are copied freely and outlive files_forget, so one copy of each text lasts to the end. */
static const char *intern(const char *text) {
    static void *texts;
    char **found = tfind(text, &texts, compare_texts);
    found = found ? found : or_abort(tsearch(format_text("%s", text), &texts, compare_texts));
    return *found;
}

const char *file_with_dataset(const char *path, const FileKeys *keys) {
    if (!keys->dataset || !file_is_hdf5(path)) {
        return path;
    }
    char *text = format_text("%s:%s", path, keys->dataset);
    const char *kept = intern(text);
    free(text);
    return kept;
}

Outcome file_inspect(weft_context *world, const char *path, const FileKeys *keys,
                     bool wants_complex, FileFacts *facts) {
    const unsigned flags = file_flags(keys) | (wants_complex ? WEFT_FILE_COMPLEX : 0);
    const Known *known = promise_of(path, keys);
    path = file_with_dataset(path, keys);
    /* Ranks that reach a file by different links must not part ways here. */
    int is_promised = known != NULL;
    if (promised) {
        MPI_Bcast(&is_promised, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    known = is_promised ? known : find(&inspected, path, flags);
    *facts = known ? known->facts : (FileFacts){.type = WEFT_FLOAT64};
    if (is_promised) {
        MPI_Bcast(facts, sizeof *facts, MPI_BYTE, 0, MPI_COMM_WORLD);
    } else if (!known) {
        CHECK(from_library(weft_file_inspect_as(world, path, flags, &facts->type,
                                                &facts->shape[ROW], &facts->shape[COLUMN])));
        facts->left_out = *weft_file_left_out() ? intern(weft_file_left_out()) : NULL;
        remember(&inspected, (Known){format_text("%s", path), flags, *facts, 0});
    }
    return SUCCESS;
}

double file_bytes(const char *path) {
    const Known *known = promise_of(path, NULL);
    struct stat facts;
    return known ? known->bytes : stat(path, &facts) == 0 ? (double)facts.st_size : -1;
}

/* The names that a sweep saves hold a case_id, which no job can know. */
void files_promise(const Job *job) {
    for (int operand = A; operand < OPERANDS && !job->setting; operand++) {
        const char *path = job->matrices[operand].save;
        const int64_t *shape = job->matrices[operand].shape;
        if (path) {
            const weft_type wide = is_complex(job->type) ? WEFT_COMPLEX128 : WEFT_FLOAT64;
            FileFacts facts = {file_is_text(path) ? wide : (weft_type)job->type,
                               .shape = {shape[ROW], shape[COLUMN]}};
            facts =
                file_has_ending(path, ".bin") ? (FileFacts){WEFT_FLOAT64, {-1, -1}, NULL} : facts;
            const double bytes =
                (double)shape[ROW] * (double)shape[COLUMN] * weft_type_size((weft_type)job->type);
            const char *dataset = saved_dataset(&job->matrices[operand].keys);
            remember(&promised, (Known){name_of_promise(path, dataset), 0, facts, bytes});
            remember(&promised, (Known){name_of_promise(path, NULL), 0, facts, bytes});
        }
    }
}

void files_forget(void) {
    tdestroy(inspected, release);
    tdestroy(promised, release);
    inspected = promised = NULL;
}
