/* Each rank opens the file by itself, and reads only its own rows. */
#include "io/hdf5/session.h"
#include "rows/rows.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Session *session;
    const Dataset *dataset;
    hid_t type;
    int bytes;
} Reader;

static weft_status read_rectangle(const Reader *reader, void *data, const hsize_t corner[2],
                                  const hsize_t extents[2]) {
    Session *session = reader->session;
    const int handles = session->handle_count;
    const hid_t in_file = keep(session, h5.H5Dget_space(reader->dataset->dataset));
    const hid_t in_memory =
        keep(session, h5.H5Screate_simple(reader->dataset->dimensions, extents, NULL));
    const bool is_read =
        h5.H5Sselect_hyperslab(in_file, H5S_SELECT_SET, corner, NULL, extents, NULL) >= 0 &&
        h5.H5Dread(reader->dataset->dataset, reader->type, in_memory, in_file, H5P_DEFAULT, data) >=
            0;
    const weft_status status = is_read ? WEFT_OK : session_failure(session, WEFT_ERROR_READ);
    session_close_after(session, handles);
    return status;
}

/* The rest of a row, then whole rows, then the start of one. */
static weft_status read_raw(const void *user, void *raw, int64_t first, int64_t count) {
    const Reader *reader = user;
    const hsize_t length = (hsize_t)reader->dataset->shape[COLUMNS];
    for (hsize_t done = 0; done < (hsize_t)count;) {
        const hsize_t corner[2] = {((hsize_t)first + done) / length,
                                   ((hsize_t)first + done) % length};
        const hsize_t left = (hsize_t)count - done;
        const hsize_t width = left < length - corner[COLUMNS] ? left : length - corner[COLUMNS];
        const hsize_t extents[2] = {width == length ? left / length : 1, width};
        TRY(read_rectangle(reader, (char *)raw + done * (hsize_t)reader->bytes, corner, extents));
        done += extents[ROWS] * width;
    }
    return WEFT_OK;
}

static Reader reader_of_values(Session *session, const Stored *stored) {
    const Dataset *values = &stored->datasets[VALUES];
    return (Reader){session, values, values->type, values->format.bytes};
}

/* ---- Compressed rows, or columns ---- */

static int64_t count_lines(const Stored *stored) {
    return stored->array.by_rows ? stored->array.rows : stored->array.columns;
}

static weft_status refuse_lists(const Session *session) {
    return FAIL(WEFT_ERROR_READ,
                "%s: the indptr, indices and data of its sparse matrix do not fit "
                "each other, or its shape",
                session->path);
}

/* Reads the pattern of some lines, and makes room for their values. `first` gets the place of
 * those. The caller frees the three lists in any case. */
static weft_status read_pattern(Session *session, const Stored *stored, Range lines,
                                int value_bytes, weft_csr *csr, int64_t *first) {
    const Dataset *datasets = stored->datasets;
    const int64_t most = smaller(datasets[INDICES].shape[ROWS], datasets[VALUES].shape[ROWS]);
    const int bytes =
        larger(most, larger(stored->array.rows, stored->array.columns)) < INT_MAX ? 4 : 8;
    const hid_t type = bytes == 4 ? *h5.H5T_NATIVE_INT32_g : *h5.H5T_NATIVE_INT64_g;
    *csr = (weft_csr){range_length(lines), .index_bytes = bytes};
    TRY(datasets[STARTS].shape[ROWS] == count_lines(stored) + 1 ? WEFT_OK : refuse_lists(session));
    csr->starts = calloc((size_t)csr->rows + 1, (size_t)bytes);
    TRY(csr->starts ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", session->path));
    TRY(read_raw(&(Reader){session, &datasets[STARTS], type, bytes}, csr->starts, lines.begin,
                 csr->rows + 1));
    *first = index_load(csr->starts, bytes, 0);
    for (int64_t row = 0; row <= csr->rows; row++) {
        const int64_t start = index_load(csr->starts, bytes, row);
        TRY(*first >= 0 && start >= *first + csr->entries && start <= most ? WEFT_OK
                                                                           : refuse_lists(session));
        csr->entries = start - *first;
        index_store(csr->starts, bytes, row, csr->entries);
    }
    csr->columns = malloc((size_t)(csr->entries * bytes) + 1);
    csr->values = malloc((size_t)(csr->entries * value_bytes) + 1);
    TRY(csr->columns && csr->values
            ? WEFT_OK
            : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", session->path));
    return read_raw(&(Reader){session, &datasets[INDICES], type, bytes}, csr->columns, *first,
                    csr->entries);
}

static void free_lists(const weft_csr *csr) {
    free(csr->starts);
    free(csr->columns);
    free(csr->values);
}

static weft_status read_sparse(Session *session, const Stored *stored, AnyMatrix target) {
    const Communicator *comm = &any_grid(target)->context->comm;
    const weft_type type = any_type(target);
    const Reader reader = reader_of_values(session, stored);
    const ArrayFile list = {stored->array.values, stored->datasets[VALUES].shape[ROWS],
                            .columns = 1};
    weft_csr csr;
    int64_t first = 0;
    weft_status status =
        read_pattern(session, stored, share_of(count_lines(stored), comm->rank, comm->ranks),
                     elements[type].bytes, &csr, &first);
    if (status == WEFT_OK) {
        status = array_read_values(
            &(ArraySource){&list, session->path, read_raw, &reader, reader.dataset->chunk_rows},
            type, csr.values, first, csr.entries);
    }
    status = comm_agree(comm, status);
    status = status == WEFT_OK ? rows_set_compressed(target, !stored->array.by_rows, &csr) : status;
    free_lists(&csr);
    return status == WEFT_ERROR_ARGUMENT ? refuse_lists(session) : status;
}

/* From the lines in the middle. */
static weft_status choose_block(Session *session, const Stored *stored, int *block) {
    enum { SAMPLED_LINES = 512 };
    const int64_t begin = larger(count_lines(stored) - SAMPLED_LINES, 0) / 2;
    weft_csr csr;
    weft_status status = read_pattern(
        session, stored, (Range){begin, smaller(begin + SAMPLED_LINES, count_lines(stored))}, 0,
        &csr, &(int64_t){0});
    status = status == WEFT_OK ? weft_csr_choose_block(&csr, begin, block) : status;
    free_lists(&csr);
    return status;
}

weft_status hdf5_read_header(const char *path, Hdf5Matrix *matrix, ArrayFile *array) {
    Session session;
    Stored stored = {0};
    weft_status status = session_start(&session, path);
    status = status == WEFT_OK ? session_open(&session, WEFT_ERROR_READ) : status;
    status = status == WEFT_OK ? stored_find(&session, matrix->name, &stored) : status;
    if (status == WEFT_OK && stored.is_sparse) {
        status = choose_block(&session, &stored, &matrix->block);
    }
    *array = stored.array;
    session_end(&session);
    return status;
}

weft_status hdf5_read(AnyMatrix target, const char *path, const Hdf5Matrix *matrix) {
    Session session;
    Stored stored = {0};
    weft_status status = session_start(&session, path);
    status = status == WEFT_OK ? session_open(&session, WEFT_ERROR_READ) : status;
    if (status == WEFT_OK && (!stored_open(&session, matrix->name, &stored) ||
                              stored.array.rows != any_extent(target, ROWS) ||
                              stored.array.columns != any_extent(target, COLUMNS))) {
        status =
            FAIL(WEFT_ERROR_READ, "%s: it has changed, or the ranks see different files", path);
    }
    status = comm_agree(&any_grid(target)->context->comm, status);
    const Reader reader = reader_of_values(&session, &stored);
    if (status == WEFT_OK) {
        status = stored.is_sparse
                     ? read_sparse(&session, &stored, target)
                     : array_read(target, &(ArraySource){&stored.array, path, read_raw, &reader,
                                                         reader.dataset->chunk_rows});
    }
    session_end(&session);
    return status;
}
