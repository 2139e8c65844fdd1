/* One rank's use of the HDF5 library for one file. */
#pragma once

#include "base/library.h"
#include "io/hdf5/hdf5.h"

#include <hdf5.h>

/* Its constants would otherwise call the library by name. */
#undef H5CHECK
#undef H5OPEN
#define H5CHECK
#define H5OPEN

// clang-format off
#define HDF5_SYMBOLS(X)                                                                            \
    X(H5open) X(H5free_memory) X(H5Eget_auto2) X(H5Eset_auto2) X(H5Ewalk2) X(H5Idec_ref)           \
    X(H5Iget_type) X(H5Fopen) X(H5Fcreate) X(H5Fclose) X(H5Fget_create_plist) X(H5Oopen)           \
    X(H5Gcreate2) X(H5Gget_info) X(H5Lvisit) X(H5Lexists) X(H5Ldelete) X(H5Aopen) X(H5Aexists)     \
    X(H5Aget_type) X(H5Aget_space) X(H5Aread) X(H5Acreate2) X(H5Awrite) X(H5Aget_num_attrs)        \
    X(H5Dcreate2) X(H5Dget_space) X(H5Dget_type) X(H5Dget_create_plist) X(H5Dget_offset)           \
    X(H5Dread) X(H5Screate_simple) X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_dims)      \
    X(H5Sget_simple_extent_npoints) X(H5Sselect_hyperslab) X(H5Tcopy) X(H5Tcreate) X(H5Tinsert)    \
    X(H5Tget_class) X(H5Tget_size) X(H5Tset_size) X(H5Tset_cset) X(H5Tget_sign)                    \
    X(H5Tget_nmembers) X(H5Tget_member_index) X(H5Tget_member_type) X(H5Tget_native_type)          \
    X(H5Tis_variable_str) X(H5Pcreate) X(H5Pget_chunk) X(H5Pget_userblock) X(H5Pset_alloc_time)    \
    X(H5Pset_fill_time) X(H5Pset_create_intermediate_group) X(H5Pset_file_locking)                 \
    X(H5T_NATIVE_FLOAT_g) X(H5T_NATIVE_DOUBLE_g) X(H5T_NATIVE_INT32_g) X(H5T_NATIVE_INT64_g)       \
    X(H5T_C_S1_g) X(H5P_CLS_FILE_ACCESS_ID_g) X(H5P_CLS_DATASET_CREATE_ID_g)                       \
    X(H5P_CLS_LINK_CREATE_ID_g)
// clang-format on

typedef struct {
    HDF5_SYMBOLS(LIBRARY_POINTER)
} Hdf5Functions;

extern Hdf5Functions h5;

enum { MOST_HANDLES = 96 };

typedef struct {
    char path[PATH_MAX];
    const char *dataset; /* NULL if the path names none */
    hid_t file;
    hid_t handles[MOST_HANDLES];
    int handle_count;
    bool is_started;
    H5E_auto2_t printer; /* the program's, to put back */
    void *printer_data;
} Session;

/* End it whatever the status. */
weft_status session_start(Session *session, const char *path);
void session_end(Session *session);

/* Opens the session's file for reading. */
weft_status session_open(Session *session, weft_status failure);

/* Gives the handle back, and closes it at the end. HDF5 refuses one that has failed wherever it is
 * used, so only the last call of a series needs a check. */
hid_t keep(Session *session, hid_t handle);

/* Closes all but the first `count` handles. */
void session_close_after(Session *session, int count);

/* For opening files: with locks only if they are wanted, and the file system has them. */
hid_t session_access(Session *session, bool locks);

/* For a call that has just failed, with HDF5's reason. */
weft_status session_failure(const Session *session, weft_status status);

/* A pair of float or double, with these names. */
hid_t complex_type(Session *session, int bytes, const char *real, const char *imaginary);

/* ---- What a file holds ---- */

typedef struct {
    hid_t dataset;
    hid_t type; /* in which `format` is read */
    ValueFormat format;
    int dimensions;
    int64_t shape[2]; /* a list is a column */
    int64_t chunk_rows;
} Dataset;

/* A dense matrix has only the last. */
enum { STARTS, INDICES, VALUES, DATASETS };

typedef struct {
    Dataset datasets[DATASETS];
    bool is_sparse;
    ArrayFile array; /* a sparse one is by rows if it is CSR */
} Stored;

/* False if the object is no matrix. */
bool stored_open(Session *session, const char *name, Stored *stored);

/* The session's dataset, or else the only matrix of its file. */
weft_status stored_find(Session *session, char name[HDF5_NAME_BYTES], Stored *stored);
