/* A matrix file of any bytes is loaded or refused. FUZZ_ENDING names the format, such as .npy. */
#include "fuzz.h"

#include <stdio.h>

enum { LARGEST_EXTENT = 200 };

static void load(const char *path, weft_type type, int64_t rows, int64_t columns) {
    const weft_layout layout = {rows, columns, .block_rows = 3, .block_columns = 2};
    weft_grid *grid = NULL;
    weft_matrix *matrix = NULL;
    REQUIRE(weft_grid_create(fuzz_context(), 1, 1, WEFT_ROW_MAJOR, &grid) == WEFT_OK);
    REQUIRE(weft_matrix_create(grid, type, &layout, &matrix) == WEFT_OK);
    const weft_status status = weft_matrix_load(matrix, path);
    REQUIRE(status == WEFT_OK || status == WEFT_ERROR_READ);
    weft_matrix_free(matrix);
    weft_grid_free(grid);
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

    weft_type type = WEFT_FLOAT64;
    int64_t rows = -1;
    int64_t columns = -1;
    const weft_status status = weft_file_inspect(fuzz_context(), path, &type, &rows, &columns);
    REQUIRE(status == WEFT_OK || status == WEFT_ERROR_READ);
    if (status == WEFT_OK) {
        REQUIRE(rows >= 0 && rows <= WEFT_MAX_EXTENT && columns >= 0 && columns <= WEFT_MAX_EXTENT);
        if (rows <= LARGEST_EXTENT && columns <= LARGEST_EXTENT) {
            load(path, type, rows, columns);
            load(path, (weft_type)(size % 4), rows, columns);
        }
    }
    return 0;
}
