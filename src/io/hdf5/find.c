/* Which objects of a file are matrices, and what they hold. */
#include "io/hdf5/session.h"

#include <inttypes.h>
#include <stdio.h>

/* h5py's names of the parts, and MATLAB's. */
static bool find_complex_format(Session *session, hid_t type, Dataset *dataset) {
    static const char *const names[][2] = {{"r", "i"}, {"real", "imag"}};
    for (int i = 0; i < 2 && h5.H5Tget_nmembers(type) == 2; i++) {
        if (h5.H5Tget_member_index(type, names[i][0]) >= 0 &&
            h5.H5Tget_member_index(type, names[i][1]) >= 0) {
            const hid_t part = keep(session, h5.H5Tget_member_type(type, 0));
            const bool is_single = h5.H5Tget_class(part) == H5T_FLOAT && h5.H5Tget_size(part) <= 4;
            dataset->format = values_of_type(is_single ? WEFT_COMPLEX64 : WEFT_COMPLEX128);
            dataset->type = complex_type(session, dataset->format.bytes, names[i][0], names[i][1]);
            return true;
        }
    }
    return false;
}

/* h5py's booleans are an enumeration of two. */
static bool find_format(Session *session, Dataset *dataset) {
    const hid_t type = keep(session, h5.H5Dget_type(dataset->dataset));
    const H5T_class_t class = h5.H5Tget_class(type);
    if (class == H5T_COMPOUND) {
        return find_complex_format(session, type, dataset);
    }
    dataset->type = keep(session, h5.H5Tget_native_type(type, H5T_DIR_ASCEND));
    dataset->format = (ValueFormat){class == H5T_FLOAT                     ? VALUE_REAL
                                    : h5.H5Tget_sign(type) == H5T_SGN_NONE ? VALUE_UNSIGNED
                                                                           : VALUE_SIGNED,
                                    .bytes = (int)h5.H5Tget_size(dataset->type)};
    return (class == H5T_FLOAT || class == H5T_INTEGER ||
            (class == H5T_ENUM && h5.H5Tget_nmembers(type) == 2)) &&
           values_are_supported(dataset->format);
}

/* False unless it holds numbers in one or two dimensions. */
static bool dataset_open(Session *session, hid_t place, const char *name, Dataset *dataset) {
    *dataset = (Dataset){.dataset = keep(session, h5.H5Oopen(place, name, H5P_DEFAULT))};
    const hid_t space = keep(session, h5.H5Dget_space(dataset->dataset));
    dataset->dimensions = h5.H5Sget_simple_extent_ndims(space);
    if (dataset->dimensions < 1 || dataset->dimensions > 2) {
        return false;
    }
    hsize_t shape[2] = {0, 1};
    hsize_t chunk[2] = {0, 0};
    h5.H5Sget_simple_extent_dims(space, shape, NULL);
    h5.H5Pget_chunk(keep(session, h5.H5Dget_create_plist(dataset->dataset)), 2, chunk);
    dataset->shape[ROWS] = (int64_t)shape[ROWS];
    dataset->shape[COLUMNS] = (int64_t)shape[COLUMNS];
    dataset->chunk_rows = (int64_t)chunk[ROWS];
    return shape[ROWS] <= WEFT_MAX_EXTENT && shape[COLUMNS] <= WEFT_MAX_EXTENT &&
           find_format(session, dataset);
}

static hid_t open_attribute(Session *session, hid_t object, const char *name, int count) {
    const hid_t attribute = keep(session, h5.H5Aopen(object, name, H5P_DEFAULT));
    return h5.H5Sget_simple_extent_npoints(keep(session, h5.H5Aget_space(attribute))) == count
               ? attribute
               : H5I_INVALID_HID;
}

static bool read_integers(Session *session, hid_t object, const char *name, int count,
                          int64_t *numbers) {
    return h5.H5Aread(open_attribute(session, object, name, count), *h5.H5T_NATIVE_INT64_g,
                      numbers) >= 0;
}

enum { WORD_BYTES = 64 };

/* Empty if there is none. */
static void read_word(Session *session, hid_t object, const char *name, char word[WORD_BYTES]) {
    const hid_t attribute = open_attribute(session, object, name, 1);
    const hid_t type = keep(session, h5.H5Aget_type(attribute));
    char *text = NULL;
    memset(word, 0, WORD_BYTES);
    if (h5.H5Tis_variable_str(type) > 0 && h5.H5Aread(attribute, type, &text) >= 0 && text) {
        snprintf(word, WORD_BYTES, "%s", text);
        h5.H5free_memory(text);
    } else if (h5.H5Tget_class(type) == H5T_STRING && h5.H5Tis_variable_str(type) == 0 &&
               h5.H5Tget_size(type) < WORD_BYTES) {
        h5.H5Aread(attribute, type, word);
    }
}

/* MATLAB's dimensions are in the other order. It stores a text as numbers, and an empty matrix as
 * its shape. */
static bool open_dense(Session *session, hid_t object, Stored *stored) {
    char class[WORD_BYTES];
    read_word(session, object, "MATLAB_class", class);
    const Dataset *values = &stored->datasets[VALUES];
    if (!dataset_open(session, object, ".", &stored->datasets[VALUES]) ||
        strcmp(class, "char") == 0 || h5.H5Aexists(object, "MATLAB_empty") > 0 ||
        h5.H5Aexists(object, "MATLAB_object_decode") > 0) {
        return false;
    }
    const bool by_rows = !*class;
    stored->array = (ArrayFile){values->format, values->shape[!by_rows], values->shape[by_rows],
                                .by_rows = by_rows};
    return true;
}

static bool open_sparse(Session *session, hid_t group, Stored *stored) {
    static const char *const names[][DATASETS] = {{"indptr", "indices", "data"},
                                                  {"jc", "ir", "data"}};
    char encoding[WORD_BYTES];
    int64_t shape[2] = {-1, -1};
    read_word(session, group, "encoding-type", encoding);
    const bool by_rows = strcmp(encoding, "csr_matrix") == 0;
    const bool is_matlab = read_integers(session, group, "MATLAB_sparse", 1, &shape[ROWS]);
    bool is = is_matlab || ((by_rows || strcmp(encoding, "csc_matrix") == 0) &&
                            read_integers(session, group, "shape", 2, shape));
    Dataset *datasets = stored->datasets;
    for (int i = 0; is && i < DATASETS; i++) {
        /* MATLAB leaves out the lists of a matrix without entries. */
        const bool is_left_out =
            is_matlab && i != STARTS && h5.H5Lexists(group, names[1][i], H5P_DEFAULT) == 0;
        datasets[i] = (Dataset){.format = {VALUE_SIGNED, sizeof(int), false}, .dimensions = 1};
        is = (is_left_out || dataset_open(session, group, names[is_matlab][i], &datasets[i])) &&
             datasets[i].dimensions == 1 &&
             (i == VALUES || datasets[i].format.kind == VALUE_SIGNED ||
              datasets[i].format.kind == VALUE_UNSIGNED);
    }
    shape[COLUMNS] = is_matlab ? datasets[STARTS].shape[ROWS] - 1 : shape[COLUMNS];
    stored->array =
        (ArrayFile){datasets[VALUES].format, shape[ROWS], shape[COLUMNS], .by_rows = by_rows};
    return is && smaller(shape[ROWS], shape[COLUMNS]) >= 0 &&
           larger(shape[ROWS], shape[COLUMNS]) <= WEFT_MAX_EXTENT;
}

bool stored_open(Session *session, const char *name, Stored *stored) {
    const hid_t object = keep(session, h5.H5Oopen(session->file, name, H5P_DEFAULT));
    *stored = (Stored){.is_sparse = h5.H5Iget_type(object) == H5I_GROUP};
    return stored->is_sparse ? open_sparse(session, object, stored)
                             : open_dense(session, object, stored);
}

/* A message names so many. */
enum { LIST_BYTES = 500 };

typedef struct {
    Session *session;
    int matrices, others;
    char *matrix;              /* the latest */
    char lists[2][LIST_BYTES]; /* of those */
} Contents;

static void add_to_list(char list[LIST_BYTES], const char *name, const char *remark) {
    enum { ROOM_FOR_ONE = 150 };
    const size_t length = strlen(list);
    if (length < LIST_BYTES - ROOM_FOR_ONE) {
        snprintf(list + length, LIST_BYTES - length, "%s%.80s (%.50s)", length ? ", " : "", name,
                 remark);
    } else if (list[length - 1] != '.') {
        snprintf(list + length, LIST_BYTES - length, ", ...");
    }
}

/* MATLAB keeps the parts of its cells and objects under names that start with #. */
static herr_t note_object(hid_t root, const char *name, const H5L_info_t *link, void *user) {
    Contents *contents = user;
    Session *session = contents->session;
    const size_t length = strlen(contents->matrix);
    if (link->type != H5L_TYPE_HARD || *name == '#' || strlen(name) >= HDF5_NAME_BYTES ||
        (strncmp(name, contents->matrix, length) == 0 && name[length] == '/')) {
        return 0;
    }
    const int handles = session->handle_count;
    Stored stored;
    char remark[64];
    const bool holds_numbers = stored_open(session, name, &stored);
    const int dimensions = stored.datasets[VALUES].dimensions;
    if (holds_numbers && (stored.is_sparse || dimensions == 2)) {
        contents->matrices++;
        snprintf(contents->matrix, HDF5_NAME_BYTES, "%s", name);
        snprintf(remark, sizeof remark, "%s%" PRId64 " x %" PRId64,
                 stored.is_sparse ? "sparse, " : "", stored.array.rows, stored.array.columns);
        add_to_list(contents->lists[0], name, remark);
    } else if (h5.H5Iget_type(keep(session, h5.H5Oopen(root, name, H5P_DEFAULT))) == H5I_DATASET) {
        contents->others++;
        snprintf(remark, sizeof remark, "%d-dimensional", dimensions);
        add_to_list(contents->lists[1], name,
                    holds_numbers || dimensions < 1 || dimensions > 2 ? remark : "not numbers");
    }
    session_close_after(session, handles);
    return 0;
}

weft_status stored_find(Session *session, char name[HDF5_NAME_BYTES], Stored *stored) {
    const char *wanted = session->dataset;
    const int handles = session->handle_count;
    snprintf(name, HDF5_NAME_BYTES, "%s", wanted ? wanted : "/");
    if (stored_open(session, name, stored)) {
        return WEFT_OK;
    }
    session_close_after(session, handles);
    *name = '\0';
    Contents contents = {session, .matrix = name};
    if (h5.H5Lvisit(session->file, H5_INDEX_NAME, H5_ITER_INC, note_object, &contents) < 0) {
        return session_failure(session, WEFT_ERROR_READ);
    }
    if (!wanted && contents.matrices == 1 && stored_open(session, name, stored)) {
        return WEFT_OK;
    }
    const char *gap = contents.matrices > 0 && contents.others > 0 ? ", " : "";
    const char *nothing = contents.matrices + contents.others == 0 ? "no dataset" : "";
    return wanted ? FAIL(WEFT_ERROR_READ, "%s: it has no matrix \"%.100s\"; it holds %s%s%s%s",
                         session->path, wanted, contents.lists[0], gap, contents.lists[1], nothing)
           : contents.matrices > 0
               ? FAIL(WEFT_ERROR_READ, "%s: set \"dataset\" to one of its %d matrices: %s",
                      session->path, contents.matrices, contents.lists[0])
               : FAIL(WEFT_ERROR_READ, "%s: it has no matrix; it holds %s%s", session->path,
                      contents.lists[1], nothing);
}
