/* Where a table's numbers start, judged from a sample of its first lines. Titles and names are
 * words. Numbers are left out only where pandas or R put a header or an index. Where they could as
 * well be a part of the matrix, the caller must say. */
#include "io/text.h"

#include "base/status.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { SAMPLE_LINES = 256, SAMPLE_BYTES = 1 << 18, SEPARATOR_BYTES = 1 << 12 };

/* An empty cell, a whole number, another number, a word, and anything else. */
typedef enum { EMPTY, WHOLE, NUMBER, WORD, OTHER, CELL_KINDS } CellKind;

/* A word starts with a letter, after any punctuation, and does not stand for a value. In UTF-8, the
 * bytes c2, e2 and ef start signs and spaces. */
static bool is_word(Cell cell) {
    static const char values[] =
        " NA N/A n/a <NA> null NULL None missing TRUE True true FALSE False false ";
    const char *end = cell.text + cell.length;
    const char *value = memmem(values, sizeof values, cell.text, (size_t)cell.length);
    if ((value && value > values && value[-1] == ' ' && value[cell.length] == ' ') ||
        (*cell.text == '#' && (strchr("!?", end[-1]) || cell.text[1] == 'N')) ||
        strncmp(cell.text, "Err:", 4) == 0) {
        return false;
    }
    for (const char *next = cell.text; next < end && !is_digit(*next); next++) {
        const unsigned char letter = (unsigned char)*next;
        if (isalpha(letter) || (letter > 0xc2 && letter != 0xe2 && letter != 0xef)) {
            return true;
        }
    }
    return false;
}

static CellKind kind_of(Cell cell, char separator, int64_t *whole) {
    weft_scalar value;
    if (cell_read(cell, separator, '.', &value) == CELL_NO_NUMBER &&
        cell_read(cell, separator, ',', &value) == CELL_NO_NUMBER) {
        return cell.length == 0 ? EMPTY : is_word(cell) ? WORD : OTHER;
    }
    const bool is_whole =
        cell.length < 16 && (int64_t)strspn(cell.text, DIGITS "+-") == cell.length;
    *whole = is_whole ? (int64_t)value.real : 0;
    return is_whole ? WHOLE : NUMBER;
}

/* The one that a line seems to have. Among decimal commas, only a comma by a quote separates. */
static char separator_of(const Lines *lines, char decimal) {
    const char *end = table_cells(lines, ' ').end;
    bool has_tab = false;
    bool has_comma = false;
    bool pads_commas = false;
    bool has_spaces = false; /* between numbers, with nothing else */
    for (const char *next = lines->text; next < end && next < lines->text + SEPARATOR_BYTES;) {
        if (*next == ';') {
            return ';';
        }
        const bool is_by_quote = next[1] == '"' || (next > lines->text && next[-1] == '"');
        has_tab |= *next == '\t';
        has_comma |= *next == ',' && (decimal != ',' || is_by_quote);
        pads_commas |= *next == ',' && next[1] == '\t';
        has_spaces |=
            is_digit(*next) && next[1] == ' ' && is_digit(next[1 + strspn(next + 1, " -")]);
        next += larger(skip_enclosed(next, end) - next, 1);
    }
    return (char)(has_comma && (!has_tab || pads_commas) ? ','
                  : has_tab && !has_spaces               ? '\t'
                                                         : ' ');
}

/* A line that is neither blank nor a comment. */
typedef struct {
    int64_t number, start, after;
    char separator;
    int64_t cells, filled; /* all, and up to the last that is not empty */
    int64_t kinds[CELL_KINDS], numbers;
    CellKind first;  /* a number that alone is in quotes, as R names rows, counts as a word */
    int64_t leading; /* the first whole number */
    bool counts_up;  /* the cells are consecutive whole numbers, but for a first that is none */
} TableRow;

static TableRow describe_row(const Lines *lines, char separator) {
    TableRow row = {lines->number, lines->start, lines->after, separator, .counts_up = true};
    Cells cells = table_cells(lines, separator);
    for (Cell cell; cells_next(&cells, &cell); row.cells++) {
        int64_t whole = 0;
        CellKind kind = kind_of(cell, separator, &whole);
        if (row.cells == 0) {
            const bool alone = cells.next && cells.next[strspn(cells.next, " ")] != '"';
            row.first = kind = kind == WHOLE && cell.is_quoted && alone ? WORD : kind;
        }
        row.leading = row.kinds[WHOLE] == 0 ? whole : row.leading;
        row.counts_up &= kind == WHOLE ? whole == row.leading + row.kinds[WHOLE]
                                       : row.cells == 0 && kind != NUMBER;
        row.kinds[kind]++;
        row.filled = kind == EMPTY ? row.filled : row.cells + 1;
    }
    row.counts_up &= row.kinds[WHOLE] > 0;
    row.numbers = row.kinds[WHOLE] + row.kinds[NUMBER];
    return row;
}

typedef struct {
    TableRow rows[SAMPLE_LINES];
    const TableRow *first, *end; /* of the body */
    const TableRow *model;       /* the first of those that holds a number */
    const TableRow *title;       /* the last line above them, or NULL */
    const TableRow *names;       /* that line, if it names the columns */
} Sample;

/* However long the lines are, it takes four. */
static weft_status read_sample(Lines *lines, char decimal, Sample *sample) {
    TableRow *row = sample->rows;
    for (int64_t bytes = 0; row < sample->rows + SAMPLE_LINES && bytes < SAMPLE_BYTES;) {
        TRY(lines_read(lines));
        if (!lines->text) {
            break;
        }
        if (*lines->content && !table_is_comment(lines)) {
            *row++ = describe_row(lines, separator_of(lines, decimal));
            bytes += smaller(lines->after - lines->start, SAMPLE_BYTES / 4);
        }
    }
    sample->end = row;
    return WEFT_OK;
}

/* The first line with a number and no word, but for a name in front. "Run 7" above other rows is a
 * title. A sample with no number at all may still end in a row of missing values. */
static const TableRow *find_model(const TableRow *row, const TableRow *end) {
    for (; row < end; row++) {
        const TableRow *next = row + 1 < end ? row + 1 : row;
        const bool is_title =
            row->cells == 1 || (next->first != WORD &&
                                (next->cells != row->cells || next->separator != row->separator));
        if (row->kinds[WORD] == (row->first == WORD && !is_title) &&
            (row->numbers > 0 || next == row)) {
            return row;
        }
    }
    return NULL;
}

/* The body starts below the last line that has a word, unless that word names a row. */
static weft_status find_body(const char *path, Sample *sample) {
    const TableRow *model = sample->model = find_model(sample->rows, sample->end);
    if (!model) {
        return FAIL_AT(path, larger(sample->rows->number, 1),
                       "no row of numbers follows soon; only the first column may hold text, and "
                       "\"skip_rows\" leaves out a long title");
    }
    for (sample->first = model; sample->first > sample->rows && !sample->title;) {
        const TableRow *above = sample->first - 1;
        const bool is_named = model->first == WORD && above->first == WORD &&
                              above->cells == model->cells && above->separator == model->separator;
        sample->title = above->kinds[WORD] > is_named ? above : NULL;
        sample->first -= !sample->title;
    }
    return WEFT_OK;
}

/* What some rows have in common. */
typedef struct {
    int64_t count, most_filled; /* of those that are not all empty */
    bool are_even, are_whole;   /* in their cells and separator; in all their numbers */
    bool has_names, is_first_whole, counts_up; /* of the first column */
} Body;

static Body describe_body(const TableRow *first, const TableRow *end) {
    Body body = {0, 0, true, true, false, true, true};
    const TableRow *top = NULL;
    bool has_number = false;
    for (const TableRow *row = first; row < end; row++) {
        if (row->filled > 0) {
            top = top ? top : row;
            body.most_filled = larger(body.most_filled, row->filled);
            body.are_even &= row->cells == top->cells && row->separator == top->separator;
            body.are_whole &= row->kinds[NUMBER] == 0;
            body.has_names |= row->first == WORD;
            has_number |= row->first == WHOLE || row->first == NUMBER;
            body.is_first_whole &= row->first == WHOLE && row->leading >= 0;
            body.counts_up &= row->first == WHOLE && row->leading == top->leading + body.count;
            body.count++;
        }
    }
    body.has_names &= !has_number;
    return body;
}

/* A name for each column. R leaves out the one above its row names. */
static bool names_columns(const TableRow *title, const TableRow *model, const Body *body) {
    if (model->cells == 1 || (title->cells > 1 && title->separator != model->separator)) {
        return model->cells == 1;
    }
    return (title->filled >= body->most_filled && title->filled <= model->cells) ||
           (title->cells + 1 == model->cells && title->filled == title->cells &&
            (body->has_names || body->is_first_whole));
}

/* Above an index, pandas leaves the corner empty. Between blanks, that makes the row one shorter.
 */
static bool is_surely_header(const TableRow *row, const Body *below) {
    const bool has_defaults = row->counts_up && row->leading == 0;
    if (below->count == 0 || row->first != EMPTY) {
        return below->count > 0 && has_defaults && row->cells + 1 == row[1].cells;
    }
    return row->numbers > 0 && (below->has_names || (has_defaults && below->is_first_whole) ||
                                (below->counts_up && below->count > 1 && row->kinds[NUMBER] == 0));
}

/* It counts up from 0, from 1 or through years, and the rows below do not carry that on. */
static bool may_be_header(const TableRow *row, const Body *below) {
    const int64_t from = row->leading;
    const bool starts_usually =
        from == 0 || (row->kinds[WHOLE] > 1 && (from == 1 || (from >= 1800 && from < 2100)));
    return row->counts_up && below->count > 0 && starts_usually &&
           (!below->are_whole || (from != 1 && row[1].leading != from + row->kinds[WHOLE]));
}

/* A typing error must not turn a row into a title. A wanted header excuses one such line. */
static weft_status check_titles(const char *path, const Sample *sample, bool *wants_header) {
    const TableRow *model = sample->model;
    for (const TableRow *row = sample->rows; row < sample->first; row++) {
        const bool is_like_model =
            row->filled == model->filled && row->separator == model->separator;
        if (row->numbers > 0 && (row->first == WHOLE || row->first == NUMBER ||
                                 row->numbers > row->kinds[WORD] || is_like_model)) {
            if (!*wants_header) {
                return FAIL_AT(
                    path, row->number,
                    "it has both numbers and text; correct it, or set \"header\" to true or "
                    "\"skip_rows\" to %" PRId64 " to leave it out",
                    row->number);
            }
            *wants_header = false;
        }
    }
    return WEFT_OK;
}

/* Finds the names of the columns, and takes them out of the body if they are numbers. */
static weft_status find_names(const char *path, unsigned flags, Sample *sample) {
    const Body body = describe_body(sample->first, sample->end);
    bool wants_header = flags & WEFT_FILE_HEADER;
    TRY(check_titles(path, sample, &wants_header));
    if (sample->title && names_columns(sample->title, sample->model, &body)) {
        sample->names = sample->title;
    }
    /* A spreadsheet's empty rows under a mere title belong to it. */
    while (sample->title && !sample->names && sample->first < sample->model &&
           !sample->first->filled) {
        sample->first++;
    }
    const TableRow *first = sample->first;
    const Body below = describe_body(first + 1, sample->end);
    if (sample->names || flags & WEFT_FILE_NO_HEADER ||
        (flags & WEFT_FILE_HEADER && !wants_header)) {
        return WEFT_OK;
    }
    if (!wants_header && !is_surely_header(first, &below)) {
        return may_be_header(first, &below)
                   ? FAIL_AT(path, first->number,
                             "it counts up, so it may be a header; set \"header\" to true to leave "
                             "it out, or to false")
                   : WEFT_OK;
    }
    if (sample->title && first->kinds[NUMBER] > 0 && first->first != EMPTY) {
        return FAIL_AT(path, first->number,
                       "\"header\" may mean this line or the one above; set \"skip_rows\" instead");
    }
    sample->names = sample->title = sample->first++;
    sample->model = find_model(sample->first, sample->end);
    return sample->model ? WEFT_OK : FAIL_AT(path, first->number, "no row follows it");
}

static weft_status find_index(const char *path, const Sample *sample, const Body *body,
                              TextFile *text) {
    const TableRow *model = sample->model;
    const TableRow *names = sample->names;
    const bool lacks_name = names && names->filled < body->most_filled && names->leading == 0;
    const bool is_sure =
        body->has_names || (names && names->first == EMPTY) || (lacks_name && names->counts_up);
    const bool is_denied = text->flags & WEFT_FILE_NO_INDEX || model->cells == 1;
    text->has_index = text->flags & WEFT_FILE_INDEX || (is_sure && !is_denied);
    text->has_row_names = text->has_index && body->has_names;
    const bool starts_usually = model->leading == 0 || model->leading == 1;
    const bool counts = body->counts_up && body->count > 1 &&
                        (!body->are_whole || (starts_usually && (names || body->count > 2)));
    if (text->has_index || is_denied || !(counts || lacks_name)) {
        return WEFT_OK;
    }
    return FAIL_AT(path, model->number,
                   "the first column %s, so it may be an index; set \"index\" to true to leave it "
                   "out, or to false",
                   counts ? "counts up" : "has no name");
}

static void find_columns(const Sample *sample, const Body *body, TextFile *text) {
    const TableRow *model = sample->model;
    const TableRow *names = sample->names;
    /* A row of one cell does not show its separator. */
    text->separator = model[model->cells == 1 && model + 1 < sample->end].separator;
    int64_t cells = model->cells;
    if (text->separator == '\t' && !body->are_even) {
        /* People line columns up with several tabs, where a program would mean empty cells. */
        text->separator = ' ';
        cells -= model->kinds[EMPTY];
    } else if (names || text->flags & WEFT_FILE_EMPTY_SKIP || !body->are_even) {
        /* Otherwise empty cells at the end of all rows may be a column of missing values. */
        cells = smaller(cells, larger(body->most_filled, names ? names->filled : 1));
        text->has_empty_columns = cells < model->cells;
    }
    text->columns = cells - text->has_index;
    text->first_row = model->number;
    for (const TableRow *row = sample->first; row <= model; row++) {
        text->starts_badly |=
            row->kinds[OTHER] + row->kinds[WORD] > (text->has_index && row->first >= WORD);
    }
}

weft_status table_read_header(Lines *lines, TextFile *text) {
    const char *path = lines->path;
    const unsigned flags = text->flags;
    Sample sample = {0};
    text->decimal = (char)(flags & WEFT_FILE_DECIMAL_COMMA ? ',' : '.');
    TRY(read_sample(lines, text->decimal, &sample));
    TRY(find_body(path, &sample));
    TRY(find_names(path, flags, &sample));
    const TableRow *title = sample.title;
    const TableRow *model = sample.model;
    const Body body = describe_body(sample.first, sample.end);
    /* Under one name, "1,5" is no two columns. */
    if (title && title->separator != ',' && model->separator == ',' && model->cells == 2 &&
        body.are_whole && !body.has_names &&
        !(flags & (WEFT_FILE_DECIMAL_POINT | WEFT_FILE_INDEX))) {
        return FAIL_AT(path, model->number,
                       "its comma may be a decimal one; set \"decimal\" to comma or to point");
    }
    TRY(find_index(path, &sample, &body, text));
    find_columns(&sample, &body, text);
    if (text->separator == ';' && !(flags & (WEFT_FILE_DECIMAL_POINT | WEFT_FILE_DECIMAL_COMMA))) {
        text->decimal = 0;
    }
    if (title) {
        const TableRow *names = sample.names;
        const int64_t last = (names ? names : sample.first)->number - 1;
        text->omitted[TITLES] =
            (OmittedLines){last - text->lines_above, text->lines_above + 1, last};
        text->omitted[NAMES] = (OmittedLines){names != NULL, last + 1, last + 1};
        text->body = names ? names->after : sample.first->start;
        text->lines_above = last + (names != NULL);
    }
    text->blanks_from = sample.names ? text->body : model->after;
    return lines_find_end(lines, &text->end);
}
