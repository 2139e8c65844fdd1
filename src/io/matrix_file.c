/* Loading and saving matrices, in the format that a file's name gives. */
#include "base/status.h"
#include "base/traps.h"
#include "io/file.h"
#include "io/npy.h"
#include "io/table.h"
#include "io/text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

/* What the first rank finds out for all. */
typedef struct {
    Format format;
    int64_t bytes;
    ArrayFile array; /* for text too, but then only the shape and whether it is complex count */
    TextFile text;
    Table table;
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

/* A table of two columns of whole numbers starts as p?lawrite's text does. */
static weft_status with_advice(const Header *header, weft_status status) {
    if (status == WEFT_ERROR_READ && header->format.kind == FORMAT_LAWRITE) {
        char cause[STATUS_MESSAGE_BYTES];
        snprintf(cause, sizeof cause, "%s", weft_error_message());
        status_describe("%s; if its first line is no sizes, set \"format\" to table", cause);
    }
    return status;
}

static weft_status read_header(const char *path, unsigned flags, Header *header) {
    if (header->format.kind == FORMAT_LAWRITE && !(flags & WEFT_FILE_LAWRITE)) {
        const bool describes_table = flags & ~(unsigned)(WEFT_FILE_BY_ROWS | WEFT_FILE_COMPLEX);
        header->format.kind = describes_table ? FORMAT_TABLE : FORMAT_LAWRITE;
        TRY(text_tell_kind(path, &header->format.kind));
    }
    if (header->format.kind == FORMAT_TABLE) {
        return table_read_header(path, flags, &header->table);
    }
    if (format_is_text(header->format)) {
        const TextFile *text = &header->text;
        TRY(with_advice(header, text_read_header(path, header->format.kind, &header->text)));
        header->array =
            (ArrayFile){values_of_type(text->numbers == 2 ? WEFT_COMPLEX128 : WEFT_FLOAT64),
                        text->rows, text->columns, false, 0};
        return WEFT_OK;
    }
    int file = -1;
    TRY(file_open_input(path, &file, &header->bytes));
    const weft_status status = header->format.kind == FORMAT_NPY
                                   ? npy_read_header(file, path, header->bytes, &header->array)
                                   : WEFT_OK;
    close(file);
    return status;
}

static _Thread_local char left_out[64];

const char *weft_file_left_out(void) {
    return left_out;
}

static void note_left_out(const Table *table) {
    char *end = left_out;
    *end = '\0';
    if (table->first_line > 1) {
        end += sprintf(end, "the lines above line %" PRId64, table->first_line);
    }
    if (table->has_index) {
        sprintf(end, "%scolumn 1 (index)", end > left_out ? ", " : "");
    }
}

static weft_status share_header(const Communicator *comm, const char *path, unsigned flags,
                                Header *header) {
    *header = (Header){.array = {.rows = -1, .columns = -1}};
    weft_status status = format_of(path, flags, &header->format);
    TRY(comm_agree(comm, status == WEFT_OK && comm->rank == 0 ? read_header(path, flags, header)
                                                              : status));
    comm_broadcast(comm, header, sizeof *header);
    Table *table = &header->table;
    note_left_out(table);
    if (header->format.kind == FORMAT_TABLE) {
        TRY(table_count(comm, path, table));
        header->array =
            (ArrayFile){values_of_type(table->is_complex ? WEFT_COMPLEX128 : WEFT_FLOAT64),
                        table->rows, table->columns, true, 0};
    }
    return WEFT_OK;
}

static weft_status read_text(const Communicator *comm, AnyMatrix target, const char *path,
                             const Header *header, bool only_counts) {
    if (header->format.kind == FORMAT_TABLE) {
        return only_counts ? WEFT_OK : table_read(comm, target, path, &header->table);
    }
    return with_advice(header, text_read(comm, target, path, &header->text, only_counts));
}

/* Text is read to its end, so that nobody allocates for a header that promises too much. */
static weft_status inspect(weft_context *context, const char *path, unsigned flags,
                           bool only_counts, weft_type *type, int64_t *rows, int64_t *columns) {
    Header header;
    const locale_t host = enter_plain_locale(context);
    weft_status status = share_header(&context->comm, path, flags, &header);
    if (status == WEFT_OK && format_is_text(header.format)) {
        status = read_text(&context->comm, (AnyMatrix){0}, path, &header, only_counts);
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

weft_status weft_file_digits(weft_context *context, const char *path, int *digits) {
    Header header = {0};
    const locale_t host = enter_plain_locale(context);
    weft_status status = format_of(path, 0, &header.format);
    /* A table may need flags to be read, and has no fixed number of digits. */
    int64_t is_table = status == WEFT_OK && context->comm.rank == 0 && access(path, R_OK) == 0 &&
                       text_tell_kind(path, &header.format.kind) == WEFT_OK &&
                       header.format.kind == FORMAT_TABLE;
    comm_most(&context->comm, &is_table, 1);
    status = is_table ? WEFT_OK : share_header(&context->comm, path, 0, &header);
    TRY(leave_plain_locale(context, host, status));
    const weft_type type = values_smallest_type(header.array.values);
    const bool is_single = type == WEFT_FLOAT32 || type == WEFT_COMPLEX64;
    *digits = is_table                        ? 17
              : format_is_text(header.format) ? header.text.digits
              : is_single                     ? 7
                                              : 17;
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

static uint64_t signature_of(AnyMatrix matrix) {
    return matrix.dense ? matrix_signature(matrix.dense) : sparse_signature(matrix.sparse);
}

static weft_status load(AnyMatrix matrix, const char *path, unsigned flags) {
    const Communicator *comm = &any_grid(matrix)->context->comm;
    Header header;
    TRY(share_header(comm, path, flags, &header));
    TRY(comm_agree_on(comm, check_fit(matrix, path, flags, &header), signature_of(matrix)));
    if (format_is_text(header.format)) {
        return read_text(comm, matrix, path, &header, false);
    }
    int file = -1;
    weft_status status = comm_agree(comm, file_open_input(path, &file, &header.bytes));
    if (status == WEFT_OK) {
        status = array_read(matrix, &header.array, file, path);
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
    TRY(comm_agree_on(comm, format_of(path, flags, &format), signature_of(matrix)));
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
