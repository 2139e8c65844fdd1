/* Ranks take equal ranges of the file's bytes. A first pass counts their rows. The second parses
 * them, and sends them to their owners a batch at a time. */
#include "io/table.h"

#include "base/status.h"
#include "io/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_VALUES = 1 << 16, QUOTED = 40 };

/* What the first pass sums over the ranks. */
enum { ROWS_FOUND, LINES_FOUND, WITH_COMPLEX, WITH_COMMAS, FINDINGS };

static bool has_complex_cell(const char *row, char separator) {
    for (Cell cell; cell_next(&row, separator, &cell);) {
        if (cell_read(cell, '.', &(weft_scalar){0}) == CELL_COMPLEX ||
            cell_read(cell, ',', &(weft_scalar){0}) == CELL_COMPLEX) {
            return true;
        }
    }
    return false;
}

static weft_status count_own(TableLines *lines, const Table *table, int64_t found[FINDINGS]) {
    const char separator = table->dialect.separator;
    TRY(table_lines_next(lines));
    for (; lines->text; found[ROWS_FOUND]++) {
        const char *row = lines->text;
        if (table->has_index) {
            cell_next(&row, separator, &(Cell){0});
        }
        found[WITH_COMMAS] |= table->finds_decimal && strchr(row, ',');
        found[WITH_COMPLEX] = found[WITH_COMPLEX] || ((strchr(row, 'j') || strchr(row, 'i')) &&
                                                      has_complex_cell(row, separator));
        TRY(table_lines_next(lines));
    }
    found[LINES_FOUND] = lines->number;
    return WEFT_OK;
}

weft_status table_count(const Communicator *comm, const char *path, Table *table) {
    const int64_t share = divide_up(table->file_bytes - table->body, comm->ranks);
    table->begin = table->body + comm->rank * share;
    table->end = table->begin + share;
    int64_t found[FINDINGS] = {0};
    TableLines lines;
    weft_status status = table_lines_open(&lines, path, table->begin, table->end, 0);
    status = status == WEFT_OK ? count_own(&lines, table, found) : status;
    table_lines_close(&lines);
    TRY(comm_agree(comm, status));
    table->rows_before = comm_sum_before(comm, found[ROWS_FOUND]);
    table->lines_before = table->first_line - 1 + comm_sum_before(comm, found[LINES_FOUND]);
    comm_sum(comm, found, FINDINGS);
    table->rows = found[ROWS_FOUND];
    table->is_complex = found[WITH_COMPLEX] > 0;
    table->dialect.decimal = (char)(found[WITH_COMMAS] > 0 ? ',' : table->dialect.decimal);
    /* Nobody must allocate for a long first row times many short ones. */
    const bool is_ragged = saturating_product(table->rows, table->columns) > table->file_bytes;
    return is_ragged ? table_read(comm, (AnyMatrix){0}, path, table) : WEFT_OK;
}

typedef struct {
    const Table *table;
    TableLines lines;
    weft_type type;
    char *batch; /* by rows; NULL when only checking */
    int64_t first_row, rows, most_rows;
} Reader;

static const char *advice_on(const Table *table, Cell cell, int64_t column) {
    const bool has_comma = memchr(cell.text, ',', (size_t)cell.length);
    const bool has_point = memchr(cell.text, '.', (size_t)cell.length);
    if (has_point && (has_comma || table->dialect.decimal == ',')) {
        return "; a file has one decimal mark, and no separators of thousands";
    }
    if (has_comma) {
        return "; if the comma is a decimal one, set \"decimal\" to comma";
    }
    return column == 0 && !table->has_index
               ? "; if the first column names the rows, set \"index\" to true"
               : "";
}

static weft_status refuse_cell(const Reader *reader, Cell cell, int64_t column, CellKind kind) {
    const TableLines *lines = &reader->lines;
    const int64_t place = column + reader->table->has_index + 1;
    if (cell.length == 0) {
        return ROW_FAILURE(lines, lines->number, "cell %" PRId64 " is empty; write 0 or nan",
                           place);
    }
    return ROW_FAILURE(lines, lines->number, "cell %" PRId64 ", \"%.*s\", is %s%s", place,
                       (int)smaller(cell.length, QUOTED), cell.text,
                       kind == CELL_TOO_LARGE ? "out of range for float64" : "not a number",
                       kind == CELL_TOO_LARGE ? "" : advice_on(reader->table, cell, column));
}

static weft_status parse_row(Reader *reader) {
    const Table *table = reader->table;
    const TableLines *lines = &reader->lines;
    const char *row = lines->text;
    if (lines->has_zero) {
        return ROW_FAILURE(lines, lines->number, "the line is UTF-16 or not text at all");
    }
    int64_t column = -table->has_index;
    for (Cell cell; cell_next(&row, table->dialect.separator, &cell); column++) {
        weft_scalar value;
        if (column < 0 || column >= table->columns) {
            continue;
        }
        if (table->empty_is_nan && strncmp(cell.text, "NA", (size_t)cell.length) == 0 &&
            cell.length != 1) {
            cell = (Cell){"nan", 3, false};
        }
        const CellKind kind = cell_read(cell, table->dialect.decimal, &value);
        if (kind > CELL_COMPLEX) {
            return refuse_cell(reader, cell, column, kind);
        }
        if (reader->batch) {
            element_store(reader->type, reader->batch, reader->rows * table->columns + column,
                          value);
        }
    }
    if (column != table->columns) {
        return ROW_FAILURE(lines, lines->number,
                           "it has %" PRId64 " values, but line %" PRId64 " has %" PRId64
                           "; fill the row, or if line %" PRId64
                           " is no row of the matrix, set \"header\" to true",
                           column, table->first_line, table->columns, table->first_line);
    }
    return WEFT_OK;
}

/* Until the batch is full, or to the end of the rank's lines. */
static weft_status parse_rows(Reader *reader) {
    reader->first_row += reader->rows;
    for (reader->rows = 0; reader->rows < reader->most_rows; reader->rows++) {
        TRY(table_lines_next(&reader->lines));
        if (!reader->lines.text) {
            break;
        }
        TRY(parse_row(reader));
    }
    return WEFT_OK;
}

static void add_batch(Delivery *delivery, const void *user) {
    const Reader *reader = user;
    const int64_t columns = reader->table->columns;
    delivery_add(
        delivery,
        &(Patch){{reader->first_row, 0}, {reader->rows, columns}, reader->batch, columns, true});
}

/* A rank that finds a fault waits for the others, one of which may find an earlier one. */
static weft_status deliver_rows(const Communicator *comm, Reader *reader, AnyMatrix target) {
    const int64_t columns = larger(reader->table->columns, 1);
    reader->type = any_type(target);
    reader->most_rows = larger(BATCH_VALUES / columns, 1);
    reader->batch = malloc((size_t)(reader->most_rows * columns * elements[reader->type].bytes));
    TRY(comm_agree(comm, reader->batch
                             ? WEFT_OK
                             : FAIL(WEFT_ERROR_MEMORY, "out of memory for a file's buffer")));
    Delivery delivery;
    TRY(delivery_open(&delivery, target));
    delivery.skips_zeros = target.sparse;
    weft_status status = WEFT_OK;
    for (int64_t any_has_more = true; any_has_more;) {
        status = status == WEFT_OK ? parse_rows(reader) : status;
        reader->rows = status == WEFT_OK ? reader->rows : 0;
        TRY(delivery_run(&delivery, add_batch, reader));
        any_has_more = reader->rows == reader->most_rows;
        comm_most(comm, &any_has_more, 1);
    }
    return comm_agree(comm, status);
}

weft_status table_read(const Communicator *comm, AnyMatrix target, const char *path,
                       const Table *table) {
    Reader reader = {table, .first_row = table->rows_before, .most_rows = INT64_MAX};
    weft_status status = comm_agree(
        comm, table_lines_open(&reader.lines, path, table->begin, table->end, table->lines_before));
    if (status == WEFT_OK) {
        status = target.dense || target.sparse ? deliver_rows(comm, &reader, target)
                                               : comm_agree(comm, parse_rows(&reader));
    }
    free(reader.batch);
    table_lines_close(&reader.lines);
    return status;
}
