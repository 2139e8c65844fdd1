/* Loading and saving matrices, in the format that a file's name gives. */
#include "base/status.h"
#include "base/traps.h"
#include "io/array.h"
#include "io/file.h"
#include "io/hdf5/hdf5.h"
#include "io/text.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { ALL_DIGITS = 17 };

static weft_status check_flags(unsigned flags) {
    static const unsigned pairs[] = {
        WEFT_FILE_HEADER | WEFT_FILE_NO_HEADER, WEFT_FILE_INDEX | WEFT_FILE_NO_INDEX,
        WEFT_FILE_DECIMAL_POINT | WEFT_FILE_DECIMAL_COMMA, WEFT_FILE_TABLE | WEFT_FILE_LAWRITE,
        WEFT_FILE_EMPTY_NAN | WEFT_FILE_EMPTY_SKIP};
    bool are_wrong = flags > INT_MAX || flags % WEFT_FILE_SKIP_ROW >= 2 * WEFT_FILE_EMPTY_SKIP;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        are_wrong |= (flags & pairs[i]) == pairs[i];
    }
    return are_wrong ? FAIL(WEFT_ERROR_ARGUMENT,
                            "the file's flags, %u, are unknown or contradict each other", flags)
                     : WEFT_OK;
}

static weft_status format_of(const char *path, unsigned flags, Format *format) {
    static const struct {
        const char *ending;
        Format format;
    } known[] = {
        {".npy", {.kind = FORMAT_NPY}},         {".bin", {.kind = FORMAT_RAW}},
        {".mtx", {.kind = FORMAT_MARKET}},      {".mtx.gz", {FORMAT_MARKET, .is_compressed = true}},
        {".txt", {FORMAT_LAWRITE, false, ' '}}, {".dat", {FORMAT_LAWRITE, false, ' '}},
        {".csv", {FORMAT_TABLE, false, ','}},   {".tsv", {FORMAT_TABLE, false, '\t'}},
        {".h5", {.kind = FORMAT_HDF5}},         {".hdf5", {.kind = FORMAT_HDF5}},
        {".mat", {.kind = FORMAT_MATLAB}},
    };
    if (!path) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the path is NULL");
    }
    TRY(check_flags(flags));
    const size_t end = hdf5_file_name_length(path);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const size_t length = strlen(known[i].ending);
        if (end >= length && strncasecmp(path + end - length, known[i].ending, length) == 0) {
            *format = known[i].format;
            if (format->separator && flags & (WEFT_FILE_TABLE | WEFT_FILE_LAWRITE)) {
                format->kind = flags & WEFT_FILE_TABLE ? FORMAT_TABLE : FORMAT_LAWRITE;
            }
            return WEFT_OK;
        }
    }
    return FAIL(WEFT_ERROR_ARGUMENT,
                "%s: the name of a matrix file must end in .npy, .mtx, .mtx.gz, .csv, .tsv, "
                ".txt, .dat, .bin, .h5, .hdf5 or .mat",
                path);
}

weft_status weft_file_check_name(const char *path) {
    Format format;
    return format_of(path, 0, &format);
}

/* What the first rank finds out for all. */
typedef struct {
    Format format; /* as the name gives it */
    int64_t bytes;
    ArrayFile array; /* for text too, but then only the shape and whether it is complex count */
    TextFile text;
    Hdf5Matrix hdf5;
} Header;

/* The host program's locale might want decimal commas, and its traps a signal for "1e999". */
static locale_t enter_plain_locale(const weft_context *context) {
    traps_suspend(context->backend.threads);
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static weft_status leave_plain_locale(const weft_context *context, locale_t host,
                                      weft_status status) {
    freelocale(uselocale(host));
    traps_resume(context->backend.threads);
    return status;
}

static weft_status read_header(const char *path, unsigned flags, Header *header) {
    const unsigned of_any_format = WEFT_FILE_BY_ROWS | WEFT_FILE_COMPLEX;
    if (format_is_text(header->format)) {
        TextFile *text = &header->text;
        *text = (TextFile){header->format, flags, .digits = ALL_DIGITS};
        if (text->format.kind == FORMAT_LAWRITE && flags & ~of_any_format &&
            !(flags & WEFT_FILE_LAWRITE)) {
            text->format.kind = FORMAT_TABLE;
        }
        return text_read_header(path, text);
    }
    if (flags >= WEFT_FILE_SKIP_ROW) {
        return FAIL(WEFT_ERROR_READ, "%s: \"skip_rows\" needs a text file", path);
    }
    if (format_is_hdf5(header->format)) {
        return hdf5_read_header(path, &header->hdf5, &header->array);
    }
    int file = -1;
    TRY(file_open_input(path, &file, &header->bytes));
    const weft_status status = header->format.kind == FORMAT_NPY
                                   ? npy_read_header(file, path, header->bytes, &header->array)
                                   : WEFT_OK;
    close(file);
    return status;
}

static _Thread_local char left_out[512];
static _Thread_local int sparse_block;

int weft_file_sparse_block(void) {
    return sparse_block;
}

const char *weft_file_left_out(void) {
    return left_out;
}

static void describe_omissions(const TextFile *text) {
    static const char *const causes[OMISSIONS] = {"skip_rows", "title", "names", "comment",
                                                  "empty"};
    char *end = left_out;
    for (Omission kind = 0; kind < OMISSIONS; kind++) {
        const OmittedLines *lines = &text->omitted[kind];
        if (lines->count == 1) {
            end += sprintf(end, "line %" PRId64 " (%s), ", lines->first, causes[kind]);
        } else if (lines->count > 1) {
            end += lines->count <= lines->last - lines->first
                       ? sprintf(end, "%" PRId64 " of ", lines->count)
                       : 0;
            end += sprintf(end, "lines %" PRId64 " to %" PRId64 " (%s), ", lines->first,
                           lines->last, causes[kind]);
        }
    }
    end += text->has_index ? sprintf(end, "column 1 (index), ") : 0;
    end += text->has_empty_columns ? sprintf(end, "the columns after %" PRId64 " (empty), ",
                                             text->columns + text->has_index)
                                   : 0;
    left_out[larger(end - left_out - 2, 0)] = '\0';
}

/* Text is counted to its end, so that nobody allocates for a header that promises too much. */
static weft_status share_header(const Communicator *comm, const char *path, unsigned flags,
                                Header *header) {
    *header = (Header){.array = {.rows = -1, .columns = -1}};
    *left_out = '\0';
    sparse_block = 0;
    weft_status status = format_of(path, flags, &header->format);
    TRY(comm_agree(comm, status == WEFT_OK && comm->rank == 0 ? read_header(path, flags, header)
                                                              : status));
    comm_broadcast(comm, header, sizeof *header);
    sparse_block = header->hdf5.block;
    TextFile *text = &header->text;
    if (format_is_text(header->format)) {
        TRY(text_count(comm, path, text));
        header->array =
            (ArrayFile){values_of_type(text->is_complex ? WEFT_COMPLEX128 : WEFT_FLOAT64),
                        text->rows, text->columns, false, 0};
        describe_omissions(text);
    }
    return WEFT_OK;
}

static weft_status inspect(weft_context *context, const char *path, unsigned flags,
                           bool only_counts, weft_type *type, int64_t *rows, int64_t *columns) {
    Header header;
    const locale_t host = enter_plain_locale(context);
    weft_status status = share_header(&context->comm, path, flags, &header);
    if (status == WEFT_OK && format_is_text(header.format) && !only_counts) {
        status = text_read(&context->comm, (AnyMatrix){0}, path, &header.text);
    }
    TRY(leave_plain_locale(context, host, status));
    *type = header.format.kind == FORMAT_RAW ? *type : values_smallest_type(header.array.values);
    *rows = header.array.rows;
    *columns = header.array.columns;
    return WEFT_OK;
}

weft_status weft_file_inspect(weft_context *context, const char *path, weft_type *type,
                              int64_t *rows, int64_t *columns) {
    return inspect(context, path, 0, false, type, rows, columns);
}

weft_status weft_file_inspect_as(weft_context *context, const char *path, unsigned flags,
                                 weft_type *type, int64_t *rows, int64_t *columns) {
    return inspect(context, path, flags, true, type, rows, columns);
}

/* Of text, only p?lawrite's has a fixed number of digits. Other text need not pass for it. */
static weft_status find_digits(const char *path, int *digits) {
    Header header = {0};
    TRY(format_of(path, WEFT_FILE_LAWRITE, &header.format));
    const weft_status status = read_header(path, WEFT_FILE_LAWRITE, &header);
    if (format_is_text(header.format)) {
        *digits = header.text.digits;
        return status == WEFT_ERROR_READ && access(path, R_OK) == 0 ? WEFT_OK : status;
    }
    const weft_type type = values_smallest_type(header.array.values);
    *digits = type == WEFT_FLOAT32 || type == WEFT_COMPLEX64 ? 7 : ALL_DIGITS;
    return status;
}

weft_status weft_file_digits(weft_context *context, const char *path, int *digits) {
    const Communicator *comm = &context->comm;
    const locale_t host = enter_plain_locale(context);
    const weft_status status = comm->rank == 0 ? find_digits(path, digits) : WEFT_OK;
    TRY(leave_plain_locale(context, host, comm_agree(comm, status)));
    comm_broadcast(comm, digits, sizeof *digits);
    return WEFT_OK;
}

static ArrayFile array_of(AnyMatrix matrix, bool by_rows, int64_t start) {
    return (ArrayFile){values_of_type(any_type(matrix)), any_extent(matrix, ROWS),
                       any_extent(matrix, COLUMNS), by_rows, start};
}

static weft_status check_fit(AnyMatrix matrix, const char *path, unsigned flags, Header *header) {
    const ArrayFile own = array_of(matrix, flags & WEFT_FILE_BY_ROWS, 0);
    const ArrayFile *array = &header->array;
    const char *type = elements[any_type(matrix)].name;
    if (header->format.kind == FORMAT_RAW) {
        header->array = own;
        if (header->bytes != saturating_product(own.rows * own.values.bytes, own.columns)) {
            return FAIL(WEFT_ERROR_READ,
                        "%s: its %" PRId64 " bytes are not %" PRId64 " x %" PRId64 " values of %s",
                        path, header->bytes, own.rows, own.columns, type);
        }
    }
    if (array->rows != own.rows || array->columns != own.columns) {
        return FAIL(WEFT_ERROR_READ,
                    "%s: it holds %" PRId64 " x %" PRId64 " values, but the matrix is %" PRId64
                    " x %" PRId64,
                    path, array->rows, array->columns, own.rows, own.columns);
    }
    if (array->values.kind == VALUE_COMPLEX && own.values.kind != VALUE_COMPLEX) {
        return FAIL(WEFT_ERROR_READ, "%s: it holds complex values, but the matrix is %s", path,
                    type);
    }
    return WEFT_OK;
}

typedef struct {
    const ArrayFile *array;
    const char *path;
    int file;
} OpenArray;

static weft_status read_raw(const void *user, void *raw, int64_t first, int64_t count) {
    const OpenArray *open = user;
    const int bytes = open->array->values.bytes;
    return file_read(open->file, open->path, raw, count * bytes,
                     open->array->start + first * bytes);
}

static weft_status load(AnyMatrix matrix, const char *path, unsigned flags) {
    const Communicator *comm = &any_grid(matrix)->context->comm;
    Header header;
    flags |= elements[any_type(matrix)].is_complex ? WEFT_FILE_COMPLEX : 0;
    TRY(share_header(comm, path, flags, &header));
    TRY(comm_agree_on(comm, check_fit(matrix, path, flags, &header), any_signature(matrix)));
    if (format_is_text(header.format)) {
        return text_read(comm, matrix, path, &header.text);
    }
    if (format_is_hdf5(header.format)) {
        return hdf5_read(matrix, path, &header.hdf5);
    }
    int file = -1;
    weft_status status = comm_agree(comm, file_open_input(path, &file, &header.bytes));
    if (status == WEFT_OK) {
        status =
            array_read(matrix, &(ArraySource){&header.array, path, read_raw,
                                              .user = &(OpenArray){&header.array, path, file}});
    }
    if (file >= 0) {
        close(file);
    }
    return status;
}

static weft_status write_binary(AnyMatrix matrix, FormatKind kind, unsigned flags,
                                const Output *output) {
    const ArrayFile array = array_of(matrix, kind == FORMAT_RAW && flags & WEFT_FILE_BY_ROWS,
                                     kind == FORMAT_NPY ? NPY_WRITTEN_HEADER_BYTES : 0);
    TRY(array_write(matrix, &array, output));
    /* Last, so that what a killed run leaves behind cannot pass for a matrix. */
    const bool writes_header = kind == FORMAT_NPY && any_grid(matrix)->context->comm.rank == 0;
    return writes_header ? npy_write_header(output->file, output->path, &array) : WEFT_OK;
}

static weft_status save(AnyMatrix matrix, const char *path, unsigned flags) {
    const Communicator *comm = &any_grid(matrix)->context->comm;
    Format format = {0};
    TRY(comm_agree_on(comm, format_of(path, flags, &format), any_signature(matrix)));
    if (format.kind == FORMAT_MATLAB) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: a .mat file can only be read; save as .h5", path);
    }
    if (format.kind == FORMAT_HDF5) {
        return hdf5_save(matrix, path);
    }
    Output output;
    weft_status status = output_start(&output, comm, path);
    if (status == WEFT_OK) {
        status = format_is_text(format) ? text_write(matrix, format, &output)
                                        : write_binary(matrix, format.kind, flags, &output);
    }
    return output_finish(&output, status);
}

static weft_status in_plain_locale(weft_status (*action)(AnyMatrix, const char *, unsigned),
                                   AnyMatrix matrix, const char *path, unsigned flags) {
    if (!matrix.dense && !matrix.sparse) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL");
    }
    const weft_context *context = any_grid(matrix)->context;
    const locale_t host = enter_plain_locale(context);
    return leave_plain_locale(context, host, action(matrix, path, flags));
}

/* Files are read and written by the processor, so a matrix on the device goes by way of a twin. */
static weft_status through_host(weft_matrix *matrix, const char *path, unsigned flags, bool saves) {
    weft_context *context = matrix->grid->context;
    weft_matrix *twin = NULL;
    TRY(weft_matrix_create(matrix->grid, matrix->type, &matrix->layout, &twin));
    const AnyMatrix any = {.dense = twin};
    weft_status status =
        saves ? weft_copy(context, WEFT_OP_N, weft_real(1), matrix, weft_real(0), twin)
              : in_plain_locale(load, any, path, flags);
    if (status == WEFT_OK) {
        status = saves ? in_plain_locale(save, any, path, flags)
                       : weft_copy(context, WEFT_OP_N, weft_real(1), twin, weft_real(0), matrix);
    }
    weft_matrix_free(twin);
    return status;
}

weft_status weft_matrix_load_as(weft_matrix *matrix, const char *path, unsigned flags) {
    if (matrix && matrix->is_on_device) {
        return through_host(matrix, path, flags, false);
    }
    return in_plain_locale(load, (AnyMatrix){.dense = matrix}, path, flags);
}

weft_status weft_sparse_load_as(weft_sparse *matrix, const char *path, unsigned flags) {
    return in_plain_locale(load, (AnyMatrix){.sparse = matrix}, path, flags);
}

weft_status weft_matrix_save_as(const weft_matrix *matrix, const char *path, unsigned flags) {
    if (matrix && matrix->is_on_device) {
        return through_host((weft_matrix *)matrix, path, flags, true);
    }
    return in_plain_locale(save, (AnyMatrix){.dense = (weft_matrix *)matrix}, path, flags);
}

weft_status weft_sparse_save_as(const weft_sparse *matrix, const char *path, unsigned flags) {
    return in_plain_locale(save, (AnyMatrix){.sparse = (weft_sparse *)matrix}, path, flags);
}

weft_status weft_matrix_load(weft_matrix *matrix, const char *path) {
    return weft_matrix_load_as(matrix, path, 0);
}

weft_status weft_matrix_save(const weft_matrix *matrix, const char *path) {
    return weft_matrix_save_as(matrix, path, 0);
}

weft_status weft_sparse_load(weft_sparse *matrix, const char *path) {
    return weft_sparse_load_as(matrix, path, 0);
}

weft_status weft_sparse_save(const weft_sparse *matrix, const char *path) {
    return weft_sparse_save_as(matrix, path, 0);
}
