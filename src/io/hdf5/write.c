/* The first rank has HDF5 lay out contiguous datasets in a copy of the file, and closes that. All
 * ranks then write their values into the gaps, as they would into a file of any other format. */
#include "base/file_lock.h"
#include "io/file.h"
#include "io/hdf5/session.h"
#include "rows/rows.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    AnyMatrix matrix;
    const char *name;
    int64_t entries;
    int index_bytes;
    int64_t offsets[DATASETS];
} Layout;

/* Whether the file has anything that the save leaves as it is. */
static weft_status examine_earlier_file(Session *session, const char *name, bool *has_more) {
    TRY(session_open(session, WEFT_ERROR_WRITE));
    const hid_t object = keep(session, h5.H5Oopen(session->file, name, H5P_DEFAULT));
    if (h5.H5Iget_type(object) == H5I_GROUP && !stored_open(session, name, &(Stored){0})) {
        return FAIL(WEFT_ERROR_WRITE, "%s: cannot write it: \"%.100s\" is a group, and no matrix",
                    session->path, name);
    }
    const hid_t root = keep(session, h5.H5Oopen(session->file, "/", H5P_DEFAULT));
    H5G_info_t group = {0};
    hsize_t user_bytes = 0;
    h5.H5Gget_info(root, &group);
    h5.H5Pget_userblock(keep(session, h5.H5Fget_create_plist(session->file)), &user_bytes);
    *has_more = object < 0 || strchr(name + 1, '/') || group.nlinks != 1 || user_bytes > 0 ||
                h5.H5Aget_num_attrs(root) != 0;
    return WEFT_OK;
}

static weft_status copy_earlier_file(const Output *output) {
    int file = -1;
    int64_t left = 0;
    TRY(file_open_input(output->destination, &file, &left));
    for (ssize_t sent = 1; left > 0 && sent > 0; left -= larger(sent, 0)) {
        sent = sendfile(output->file, file, NULL, (size_t)left);
    }
    const weft_status status = left > 0 ? file_write_failure(output->path) : WEFT_OK;
    close(file);
    return status;
}

/* HDF5 cannot close a file that it has failed to write, and may then crash as the program ends. So
 * this finds out first whether the file can grow, and the disk has room for HDF5's own records. */
static weft_status try_growing(const Output *output, int64_t bytes) {
    enum { RECORD_BYTES = 64 << 10 };
    const off_t end = lseek(output->file, 0, SEEK_END);
    char *zeros = calloc(RECORD_BYTES, 1);
    weft_status status =
        zeros ? file_write(output->file, output->path, zeros, RECORD_BYTES, end + bytes)
              : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", output->path);
    free(zeros);
    TRY(status);
    return (output->has_one_writer && fsync(output->file) != 0) || ftruncate(output->file, end) != 0
               ? file_write_failure(output->path)
               : WEFT_OK;
}

static hid_t with_parents(Session *session) {
    const hid_t links = keep(session, h5.H5Pcreate(*h5.H5P_CLS_LINK_CREATE_ID_g));
    h5.H5Pset_create_intermediate_group(links, true);
    return links;
}

static weft_status create_dataset(Session *session, hid_t place, const char *name, hid_t type,
                                  int dimensions, const hsize_t *shape, int64_t *offset) {
    const hid_t creation = keep(session, h5.H5Pcreate(*h5.H5P_CLS_DATASET_CREATE_ID_g));
    h5.H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    h5.H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    const hid_t space = keep(session, h5.H5Screate_simple(dimensions, shape, NULL));
    const hid_t dataset =
        keep(session,
             h5.H5Dcreate2(place, name, type, space, with_parents(session), creation, H5P_DEFAULT));
    TRY(dataset >= 0 ? WEFT_OK : session_failure(session, WEFT_ERROR_WRITE));
    *offset = (int64_t)h5.H5Dget_offset(dataset);
    return WEFT_OK;
}

/* With a count of 0 it is a scalar. */
static weft_status write_attribute(Session *session, hid_t object, const char *name, hid_t type,
                                   hsize_t count, const void *data) {
    const hid_t space = keep(session, h5.H5Screate_simple(count > 0, &count, NULL));
    const hid_t attribute =
        keep(session, h5.H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    return attribute >= 0 && h5.H5Awrite(attribute, type, data) >= 0
               ? WEFT_OK
               : session_failure(session, WEFT_ERROR_WRITE);
}

static weft_status create_group(Session *session, hid_t file, hid_t type, const hsize_t shape[2],
                                Layout *layout) {
    const hid_t text = keep(session, h5.H5Tcopy(*h5.H5T_C_S1_g));
    h5.H5Tset_size(text, H5T_VARIABLE);
    h5.H5Tset_cset(text, H5T_CSET_UTF8);
    const hid_t group = keep(session, h5.H5Gcreate2(file, layout->name, with_parents(session),
                                                    H5P_DEFAULT, H5P_DEFAULT));
    TRY(group >= 0 ? WEFT_OK : session_failure(session, WEFT_ERROR_WRITE));
    TRY(write_attribute(session, group, "encoding-type", text, 0, (const char *[]){"csr_matrix"}));
    TRY(write_attribute(session, group, "encoding-version", text, 0, (const char *[]){"0.1.0"}));
    TRY(write_attribute(session, group, "shape", *h5.H5T_NATIVE_INT64_g, 2, shape));
    const hid_t index = layout->index_bytes == 4 ? *h5.H5T_NATIVE_INT32_g : *h5.H5T_NATIVE_INT64_g;
    const hsize_t entries = (hsize_t)layout->entries;
    TRY(create_dataset(session, group, "indptr", index, 1, &(hsize_t){shape[ROWS] + 1},
                       &layout->offsets[STARTS]));
    TRY(create_dataset(session, group, "indices", index, 1, &entries, &layout->offsets[INDICES]));
    return create_dataset(session, group, "data", type, 1, &entries, &layout->offsets[VALUES]);
}

static weft_status create_matrix(Session *session, hid_t file, Layout *layout) {
    const Element *element = &elements[any_type(layout->matrix)];
    const hid_t type = element->is_complex ? complex_type(session, element->bytes, "r", "i")
                       : element->bytes == sizeof(float) ? *h5.H5T_NATIVE_FLOAT_g
                                                         : *h5.H5T_NATIVE_DOUBLE_g;
    const hsize_t shape[2] = {(hsize_t)any_extent(layout->matrix, ROWS),
                              (hsize_t)any_extent(layout->matrix, COLUMNS)};
    h5.H5Ldelete(file, layout->name, H5P_DEFAULT);
    return layout->matrix.sparse ? create_group(session, file, type, shape, layout)
                                 : create_dataset(session, file, layout->name, type, 2, shape,
                                                  &layout->offsets[VALUES]);
}

/* On the first rank. */
static weft_status lay_out(Session *session, const Output *output, Layout *layout) {
    struct stat earlier;
    bool has_more = false;
    if (stat(output->destination, &earlier) == 0 && earlier.st_size > 0) {
        TRY(examine_earlier_file(session, layout->name, &has_more));
        TRY(has_more ? copy_earlier_file(output) : WEFT_OK);
        session_close_after(session, 0);
    }
    TRY(try_growing(output, (any_extent(layout->matrix, ROWS) + 1) * layout->index_bytes +
                                layout->entries * (elements[any_type(layout->matrix)].bytes +
                                                   layout->index_bytes)));
    const hid_t access = session_access(session, false);
    const hid_t file = has_more
                           ? h5.H5Fopen(output->temporary, H5F_ACC_RDWR, access)
                           : h5.H5Fcreate(output->temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    TRY(file >= 0 ? WEFT_OK : session_failure(session, WEFT_ERROR_WRITE));
    const weft_status status = create_matrix(session, file, layout);
    session_close_after(session, 0);
    return h5.H5Fclose(file) >= 0 || status != WEFT_OK ? status
                                                       : session_failure(session, WEFT_ERROR_WRITE);
}

/* Collective. */
static weft_status share_layout(Session *session, const Output *output, Layout *layout) {
    const Communicator *comm = output->comm;
    TRY(comm_agree(comm, comm->rank == 0 ? lay_out(session, output, layout) : WEFT_OK));
    comm_broadcast(comm, layout->offsets, sizeof layout->offsets);
    return WEFT_OK;
}

enum { PIECE_BYTES = 1 << 20 };

/* A rank's part of a list. */
typedef struct {
    const char *items;
    int64_t count, first;
    int bytes, bytes_in_file; /* they differ only for indices */
    int64_t shift;            /* to add to indices */
} ListPart;

/* Collective. */
static weft_status write_list(const Output *output, int64_t offset, const ListPart *part,
                              char *piece) {
    const int64_t most = PIECE_BYTES / part->bytes_in_file;
    int64_t longest = part->count;
    comm_most(output->comm, &longest, 1);
    for (int64_t done = 0; done < longest; done += most) {
        const int64_t count = larger(smaller(part->count - done, most), 0);
        if (part->shift == 0 && part->bytes == part->bytes_in_file && count > 0) {
            memcpy(piece, part->items + done * part->bytes, (size_t)(count * part->bytes));
        } else {
            for (int64_t i = 0; i < count; i++) {
                index_store(piece, part->bytes_in_file, i,
                            index_load(part->items, part->bytes, done + i) + part->shift);
            }
        }
        TRY(comm_agree(output->comm,
                       output_write(output, piece, count * part->bytes_in_file,
                                    offset + (part->first + done) * part->bytes_in_file)));
    }
    return WEFT_OK;
}

static weft_status write_rows(Session *session, const Output *output, Layout *layout,
                              const weft_csr *csr, char *piece) {
    const Communicator *comm = output->comm;
    const int64_t first = comm_sum_before(comm, csr->entries);
    layout->entries = csr->entries;
    comm_sum(comm, &layout->entries, 1);
    const int wide = larger(layout->entries, any_extent(layout->matrix, COLUMNS)) < INT_MAX ? 4 : 8;
    const int bytes = elements[any_type(layout->matrix)].bytes;
    layout->index_bytes = wide;
    TRY(share_layout(session, output, layout));
    const ListPart parts[DATASETS] = {
        {csr->starts, csr->rows + (comm->rank == comm->ranks - 1), comm_sum_before(comm, csr->rows),
         csr->index_bytes, wide, first},
        {csr->columns, csr->entries, first, csr->index_bytes, .bytes_in_file = wide},
        {csr->values, csr->entries, first, bytes, .bytes_in_file = bytes}};
    for (int i = 0; i < DATASETS; i++) {
        TRY(write_list(output, layout->offsets[i], &parts[i], piece));
    }
    return WEFT_OK;
}

static weft_status write_sparse(Session *session, const Output *output, Layout *layout) {
    const Communicator *comm = output->comm;
    weft_csr csr = {
        .rows = range_length(share_of(any_extent(layout->matrix, ROWS), comm->rank, comm->ranks))};
    char *piece = malloc(PIECE_BYTES);
    weft_status status = comm_agree(
        comm, piece ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", output->path));
    status = status == WEFT_OK ? weft_sparse_get_rows(layout->matrix.sparse, &csr) : status;
    status = status == WEFT_OK ? write_rows(session, output, layout, &csr, piece) : status;
    weft_csr_free(&csr);
    free(piece);
    return status;
}

static weft_status write_dense(Session *session, const Output *output, Layout *layout) {
    const AnyMatrix matrix = layout->matrix;
    ArrayFile array = {values_of_type(any_type(matrix)), any_extent(matrix, ROWS),
                       any_extent(matrix, COLUMNS), .by_rows = true};
    layout->entries = array.rows * array.columns;
    TRY(share_layout(session, output, layout));
    array.start = layout->offsets[VALUES];
    return array_write(matrix, &array, output);
}

static weft_status write_file(Session *session, const Communicator *comm, AnyMatrix source) {
    Layout layout = {source, .name = session->dataset ? session->dataset : "matrix"};
    Output output;
    weft_status status = output_start(&output, comm, session->path);
    if (status == WEFT_OK) {
        status = (source.dense ? write_dense : write_sparse)(session, &output, &layout);
    }
    return output_finish(&output, status);
}

/* On the first rank. Two programs that copied the same file would each lose the other's dataset. */
static weft_status wait_for_turn(const char *path, FileLock *lock) {
    char target[PATH_MAX];
    return file_lock(lock, realpath(path, target) ? target : path) ? WEFT_OK
                                                                   : file_write_failure(path);
}

weft_status hdf5_save(AnyMatrix source, const char *path) {
    const Communicator *comm = &any_grid(source)->context->comm;
    Session session;
    FileLock lock = {0};
    weft_status status = session_start(&session, path);
    status = comm_agree(
        comm, status == WEFT_OK && comm->rank == 0 ? wait_for_turn(session.path, &lock) : status);
    status = status == WEFT_OK ? write_file(&session, comm, source) : status;
    file_unlock(&lock);
    session_end(&session);
    return status;
}
