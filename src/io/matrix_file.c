/* Loading and saving matrices, in the format that a file's name gives. */
#include "base/element.h"
#include "base/status.h"
#include "io/file.h"
#include "io/npy.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static weft_status check_name(const char *path) {
    if (!path) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the path is NULL");
    }
    const char *ending = strrchr(path, '.');
    if (!ending || strcasecmp(ending, ".npy") != 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: the name of a matrix file must end in .npy", path);
    }
    return WEFT_OK;
}

static weft_status inspect_locally(const char *path, ArrayFile *array) {
    int file = -1;
    int64_t bytes = 0;
    TRY(check_name(path));
    TRY(file_open_input(path, &file, &bytes));
    const weft_status status = npy_read_header(file, path, bytes, array);
    close(file);
    return status;
}

static weft_status inspect(const Team *team, const char *path, ArrayFile *array) {
    *array = (ArrayFile){0};
    TRY(team_agree(team, team->rank == 0 ? inspect_locally(path, array) : check_name(path)));
    team_broadcast(team, array, sizeof *array);
    return WEFT_OK;
}

weft_status weft_file_inspect(weft_context *context, const char *path, weft_type *type,
                              int64_t *rows, int64_t *columns) {
    ArrayFile array;
    TRY(inspect(&context->team, path, &array));
    *type = values_smallest_type(array.values);
    *rows = array.rows;
    *columns = array.columns;
    return WEFT_OK;
}

static weft_status check_fit(const weft_matrix *matrix, const char *path, const ArrayFile *array) {
    if (array->rows != matrix->layout.rows || array->columns != matrix->layout.columns) {
        return FAIL(WEFT_ERROR_READ,
                    "%s: it holds %" PRId64 " x %" PRId64 " values, but the matrix is %" PRId64
                    " x %" PRId64,
                    path, array->rows, array->columns, matrix->layout.rows, matrix->layout.columns);
    }
    if (array->values.kind == VALUE_COMPLEX && !elements[matrix->type].is_complex) {
        return FAIL(WEFT_ERROR_READ, "%s: it holds complex values, but the matrix is %s", path,
                    elements[matrix->type].name);
    }
    return WEFT_OK;
}

weft_status weft_matrix_load(weft_matrix *matrix, const char *path) {
    const Team *team = &matrix->grid->context->team;
    ArrayFile array;
    TRY(inspect(team, path, &array));
    int file = -1;
    int64_t bytes = 0;
    weft_status status = check_fit(matrix, path, &array);
    if (status == WEFT_OK) {
        status = file_open_input(path, &file, &bytes);
    }
    status = team_agree_on(team, status, matrix_signature(matrix));
    if (status == WEFT_OK) {
        status = array_read(matrix, &array, file, path);
    }
    if (file >= 0) {
        close(file);
    }
    return status;
}

static weft_status write_npy(const weft_matrix *matrix, const Output *output) {
    const Team *team = &matrix->grid->context->team;
    const ArrayFile array = {.values = values_of_type(matrix->type),
                             .rows = matrix->layout.rows,
                             .columns = matrix->layout.columns,
                             .start = NPY_WRITTEN_HEADER_BYTES};
    TRY(array_write(matrix, &array, output->file, output->path));
    /* Last, so that what a killed run leaves behind cannot pass for a matrix. */
    return team->rank == 0 ? npy_write_header(output->file, output->path, &array) : WEFT_OK;
}

weft_status weft_matrix_save(const weft_matrix *matrix, const char *path) {
    const Team *team = &matrix->grid->context->team;
    TRY(team_agree_on(team, check_name(path), matrix_signature(matrix)));
    Output output;
    weft_status status = output_start(&output, team, path);
    if (status == WEFT_OK) {
        status = write_npy(matrix, &output);
    }
    return output_finish(&output, team, status);
}
