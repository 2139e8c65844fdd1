/* Where a table's numbers start. Titles, a header and an index are left out where nothing else
 * could be meant. Where one could as well be a part of the matrix, the caller must say. */
#include "io/table.h"

#include "base/status.h"
#include "io/lines.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_TITLES = 1000, SAMPLE_ROWS = 100, SAMPLE_BYTES = 1 << 20 };

typedef struct {
    int64_t number, start; /* 0 and 0 if there is no such line */
    char separator;
    int64_t cells, values; /* all, and those that are like values */
    int64_t width;         /* with the empty cells at its end */
    int64_t first;         /* the first cell's number, if it is whole */
    bool is_first_whole, is_first_value, is_first_empty;
    bool is_first_name; /* a text, or a number that alone is in quotes, as R writes row names */
    bool is_rest_whole;
    bool counts; /* each cell is one more than the last */
} Row;

static Row describe_row(const TableLines *lines, char separator) {
    Row row = {lines->number, lines->start, separator, .is_rest_whole = true, .counts = true};
    const char *next = lines->text;
    bool is_first_quoted = false;
    for (Cell cell; cell_next(&next, separator, &cell); row.cells++) {
        int64_t number = 0;
        const bool is_whole = cell_is_whole(cell, &number);
        const bool is_value = is_whole || cell_is_like_a_value(cell);
        if (row.cells == 0) {
            row.first = number;
            row.is_first_whole = is_whole;
            row.is_first_value = is_value;
            row.is_first_empty = cell.length == 0;
            row.is_first_name = !is_value;
            is_first_quoted = cell.is_quoted && is_whole;
        }
        row.is_first_name |= row.cells == 1 && is_first_quoted && !cell.is_quoted;
        row.is_rest_whole &= row.cells == 0 || is_whole;
        row.counts &= is_whole && number - row.cells == row.first;
        row.values += is_value;
    }
    row.width = row.cells + (separator != ' ' && next > lines->text && next[-1] == separator);
    for (; separator != ' ' && *next; next++) {
        row.width += *next == separator;
    }
    return row;
}

/* All values, but for a name in front. */
static bool could_be_data(const Row *row) {
    return row->values > 0 && row->values + !row->is_first_value == row->cells;
}

/* The lines at the top. */
typedef struct {
    Row title;   /* the last that cannot be data */
    Row doubted; /* the last of those that is half values */
    Row rows[SAMPLE_ROWS];
    int count;
} Top;

static weft_status next_text(TableLines *lines) {
    TRY(table_lines_next(lines));
    const char *carriage_return = lines->text ? strchr(lines->text, '\r') : NULL;
    if (carriage_return && carriage_return[strspn(carriage_return, "\r \t")]) {
        return ROW_FAILURE(lines, lines->number, "lines must end in LF or CRLF, not in CR alone");
    }
    if (lines->text && lines->has_zero) {
        return ROW_FAILURE(lines, lines->number, "the line is UTF-16 or not text at all");
    }
    return WEFT_OK;
}

static weft_status read_top(TableLines *lines, bool has_decimal_commas, Top *top) {
    for (int titles = 0; top->count < SAMPLE_ROWS && titles < MOST_TITLES;) {
        TRY(next_text(lines));
        if (!lines->text || (top->count > 2 && lines->start > top->rows->start + SAMPLE_BYTES)) {
            break;
        }
        const Row row = describe_row(lines, row_separator(lines->text, has_decimal_commas));
        /* Such as "Run 7" or "Year, 2024", which a row with a name in front would follow. */
        if (top->count == 1 && !top->rows->is_first_value && could_be_data(&row) &&
            row.is_first_value) {
            top->title = top->doubted = top->rows[--top->count];
        }
        if (top->count > 0 || could_be_data(&row)) {
            top->rows[top->count++] = row;
        } else {
            top->title = row;
            top->doubted = 2 * row.values >= row.cells ? row : top->doubted;
            titles++;
        }
    }
    return top->count > 0 ? WEFT_OK
                          : FAIL(WEFT_ERROR_READ, "%s: %s", lines->path,
                                 lines->after == 0 ? "the file is empty"
                                                   : "no line at its top is a row of numbers; only "
                                                     "the first column may hold text");
}

static bool are_whole(const Row *rows, int count) {
    bool are = true;
    for (const Row *row = rows; row < rows + count; row++) {
        are &= row->is_rest_whole && (row->is_first_whole || row->is_first_name);
    }
    return are;
}

/* As pandas numbers the columns above an index. */
static bool is_surely_header(const Row *rows, int count) {
    if (count < 2 || !rows[0].is_rest_whole || !(rows[1].is_first_whole || rows[1].is_first_name)) {
        return false;
    }
    return rows[0].is_first_empty ||
           (rows[0].counts && rows[0].first == 0 && rows[0].cells + 1 == rows[1].cells);
}

static bool may_be_header(const Row *rows, int count) {
    if (count < 2 || !rows->counts || rows->first < 0 || rows->first > (rows->cells > 1)) {
        return false;
    }
    const bool runs_on = rows[1].first == rows->first + rows->cells;
    return !are_whole(rows + 1, count - 1) || (rows->first == 0 && !runs_on);
}

static bool may_be_index(const Row *rows, int count, bool has_header) {
    bool counts = count > 1 && rows->cells > 1;
    for (int i = 0; i < count; i++) {
        counts &= rows[i].is_first_whole && rows[i].first - i == rows->first;
    }
    const bool starts_usually = rows->first == 0 || rows->first == 1;
    return counts && (!are_whole(rows, count) || (starts_usually && (has_header || count > 2)));
}

/* Whether the title is as long as a row, with or without an index. */
static bool has_names(const Top *top) {
    const int64_t fewer = top->rows->cells - top->title.cells;
    return top->title.number > 0 && (fewer == 0 || fewer == 1) &&
           (top->title.separator == top->rows->separator || top->title.cells == 1) &&
           (top->title.cells > 1 || top->rows->cells == 1 || top->rows->is_first_name);
}

/* A typing error must not turn the first row into a title. */
static bool is_like_a_bad_row(const Row *row, int64_t cells) {
    const int64_t values = row->values - row->is_first_empty;
    return values > 0 && (row->cells == cells || (row->is_first_value && values > 1));
}

/* Gives the header, if there is one, and leaves only rows of data. */
static weft_status take_header(const TableLines *lines, unsigned flags, Top *top, Row *header) {
    const Row *doubted = &top->doubted;
    const bool is_doubted = doubted->number > 0 && is_like_a_bad_row(doubted, top->rows->cells);
    if (is_doubted && !(flags & WEFT_FILE_HEADER)) {
        return ROW_FAILURE(lines, doubted->number,
                           "it has both numbers and text; correct it, or set \"header\" to true to "
                           "leave it out");
    }
    *header = has_names(top) ? top->title : (Row){0};
    if (header->number > 0 || is_doubted || flags & WEFT_FILE_NO_HEADER) {
        return WEFT_OK;
    }
    if (flags & WEFT_FILE_HEADER || is_surely_header(top->rows, top->count)) {
        *header = top->rows[0];
        memmove(top->rows, top->rows + 1, sizeof(Row) * (size_t)--top->count);
        return top->count > 0 ? WEFT_OK : ROW_FAILURE(lines, header->number, "no row follows it");
    }
    return may_be_header(top->rows, top->count)
               ? ROW_FAILURE(lines, top->rows->number,
                             "it counts up from %" PRId64 ", so it may be a header; set "
                             "\"header\" to true to leave it out, or to false",
                             top->rows->first)
               : WEFT_OK;
}

static weft_status find_index(const TableLines *lines, unsigned flags, const Top *top,
                              const Row *header, bool *has_index) {
    const Row *first = top->rows;
    const bool is_unnamed =
        header->is_first_empty || (header->number > 0 && header->counts && header->first == 0 &&
                                   header->cells + 1 == first->cells);
    const bool is_margin =
        header->number == 0 && first->is_first_empty && top->rows[top->count - 1].is_first_empty;
    const bool is_sure = is_unnamed || first->is_first_name || is_margin;
    *has_index = flags & WEFT_FILE_INDEX || (is_sure && !(flags & WEFT_FILE_NO_INDEX));
    if (*has_index || flags & WEFT_FILE_NO_INDEX ||
        !may_be_index(first, top->count, header->number > 0)) {
        return WEFT_OK;
    }
    return ROW_FAILURE(lines, first->number,
                       "the first column counts up from %" PRId64 ", so it may be an index; set "
                       "\"index\" to true to leave it out, or to false",
                       first->first);
}

static weft_status read_header(TableLines *lines, unsigned flags, Table *table) {
    Top top = {0};
    Row header = {0};
    TRY(table_lines_skip(lines, flags / WEFT_FILE_SKIP_ROW));
    table->empty_is_nan = flags & WEFT_FILE_EMPTY_NAN;
    TRY(read_top(lines, flags & WEFT_FILE_DECIMAL_COMMA, &top));
    TRY(take_header(lines, flags, &top, &header));
    TRY(find_index(lines, flags, &top, &header, &table->has_index));
    const Row *first = top.rows;
    if (top.title.cells > first->cells && top.title.cells == first->width) {
        return ROW_FAILURE(lines, first->number, "cell %" PRId64 " is empty; write 0 or nan",
                           first->width);
    }
    /* Under one name, "1,5" is no two columns. */
    if (first->separator == ',' && first->cells == 2 && top.title.cells == 1 &&
        !(flags & (WEFT_FILE_DECIMAL_POINT | WEFT_FILE_INDEX)) && !first->is_first_name &&
        are_whole(first, top.count)) {
        return ROW_FAILURE(lines, first->number,
                           "its comma may be a decimal one; set \"decimal\" to comma or to point");
    }
    /* A row of one cell does not show its separator. */
    const char separator = top.rows[first->cells == 1 && top.count > 1].separator;
    table->dialect = (Dialect){separator, flags & WEFT_FILE_DECIMAL_COMMA ? ',' : '.'};
    table->finds_decimal =
        separator == ';' && !(flags & (WEFT_FILE_DECIMAL_POINT | WEFT_FILE_DECIMAL_COMMA));
    table->columns = first->cells - table->has_index;
    table->first_line = first->number;
    table->body = first->start;
    table->file_bytes = lines->end;
    return WEFT_OK;
}

weft_status table_read_header(const char *path, unsigned flags, Table *table) {
    TableLines lines;
    weft_status status = table_lines_open(&lines, path, 0, INT64_MAX, 0);
    status = status == WEFT_OK ? read_header(&lines, flags, table) : status;
    table_lines_close(&lines);
    return status;
}
