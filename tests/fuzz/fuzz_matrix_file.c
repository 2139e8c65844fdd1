/* A matrix file of any bytes is loaded or refused. FUZZ_ENDING names the format, such as .npy. */
#include "fuzz.h"

#include <stdbool.h>
#include <stdio.h>

enum { LARGEST_EXTENT = 200 };

/* Returns whether the file was loaded. */
static bool load(const char *path, unsigned flags, weft_type type, int64_t rows, int64_t columns) {
    const weft_layout layout = {rows, columns, .block_rows = 3, .block_columns = 2};
    weft_grid *grid = NULL;
    weft_matrix *matrix = NULL;
    REQUIRE(weft_grid_create(fuzz_context(), 1, 1, WEFT_ROW_MAJOR, &grid) == WEFT_OK);
    REQUIRE(weft_matrix_create(grid, type, &layout, &matrix) == WEFT_OK);
    const weft_status status = weft_matrix_load_as(matrix, path, flags);
    REQUIRE(status == WEFT_OK || status == WEFT_ERROR_READ);
    weft_matrix_free(matrix);
    weft_grid_free(grid);
    return status == WEFT_OK;
}

/* Returns whether the file was loaded, or is too large to try. */
static bool inspect_and_load(const char *path, unsigned flags, weft_type other_type) {
    weft_type type = WEFT_FLOAT64;
    int64_t rows = -1;
    int64_t columns = -1;
    const weft_status status =
        weft_file_inspect_as(fuzz_context(), path, flags, &type, &rows, &columns);
    if (status != WEFT_OK) {
        REQUIRE(status == WEFT_ERROR_READ);
        return false;
    }
    REQUIRE(rows >= 0 && rows <= WEFT_MAX_EXTENT && columns >= 0 && columns <= WEFT_MAX_EXTENT);
    if (rows > LARGEST_EXTENT || columns > LARGEST_EXTENT) {
        return true;
    }
    load(path, flags, other_type, rows, columns);
    return load(path, flags, type, rows, columns);
}

/* Each key is absent or has one of its two values. */
static unsigned flags_of(size_t choice) {
    static const unsigned values[][3] = {{0, WEFT_FILE_EMPTY_NAN, WEFT_FILE_EMPTY_SKIP},
                                         {0, WEFT_FILE_HEADER, WEFT_FILE_NO_HEADER},
                                         {0, WEFT_FILE_INDEX, WEFT_FILE_NO_INDEX},
                                         {0, WEFT_FILE_DECIMAL_POINT, WEFT_FILE_DECIMAL_COMMA},
                                         {0, WEFT_FILE_TABLE, WEFT_FILE_LAWRITE},
                                         {0, WEFT_FILE_SKIP_ROW, 2 * WEFT_FILE_SKIP_ROW}};
    unsigned flags = 0;
    for (size_t key = 0; key < sizeof values / sizeof *values; key++, choice /= 3) {
        flags |= values[key][choice % 3];
    }
    return flags;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *ending = getenv("FUZZ_ENDING");
    REQUIRE(ending);
    char path[64];
    snprintf(path, sizeof path, "input%s", ending);
    /* Some file systems write a file out at once if it is truncated and filled again. */
    remove(path);
    FILE *file = fopen(path, "wbe");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);

    size_t sum = 0;
    for (size_t i = 0; i < size; i++) {
        sum += data[i];
    }
    inspect_and_load(path, flags_of(sum), (weft_type)(size % 4));
    /* What parses to its end also loads. */
    const bool loads = inspect_and_load(path, 0, (weft_type)(size % 4));
    REQUIRE(loads || weft_file_inspect(fuzz_context(), path, &(weft_type){0}, &(int64_t){0},
                                       &(int64_t){0}) == WEFT_ERROR_READ);
    return 0;
}
