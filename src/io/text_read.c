/* Ranks take equal ranges of a plain file's bytes; a gzip stream can only be read by one. A first
 * pass counts the records, which tells each rank the numbers of its own. The second parses them,
 * and sends the values to their owners a batch at a time. */
#include "io/text.h"

#include "base/status.h"
#include "io/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH_ENTRIES = 1 << 13, BATCH_VALUES = 1 << 16 };

/* Repeated entries add up, but a file with more than so many is taken for damaged. */
enum { FREE_ENTRIES = 1 << 22, ENTRIES_PER_ELEMENT = 64 };

static bool is_table(const TextFile *text) {
    return text->format.kind == FORMAT_TABLE;
}

/* A table of two columns may start as p?lawrite's text does. */
static weft_status with_advice(const TextFile *text, weft_status status) {
    if (status == WEFT_ERROR_READ && text->format.kind == FORMAT_LAWRITE && text->lines_above > 0 &&
        !(text->flags & WEFT_FILE_LAWRITE)) {
        char cause[STATUS_MESSAGE_BYTES];
        snprintf(cause, sizeof cause, "%s", weft_error_message());
        status_describe("%s; if line %" PRId64 " gives no sizes, set \"format\" to table", cause,
                        text->lines_above);
    }
    return status;
}

static weft_status read_header(Lines *lines, TextFile *text) {
    const int64_t skipped = text->flags / WEFT_FILE_SKIP_ROW;
    lines->has_long_rows = text->format.kind != FORMAT_MARKET && !lines->is_compressed;
    for (int64_t line = 0; line < skipped; line++) {
        TRY(lines_read(lines));
    }
    text->omitted[SKIPPED] = (OmittedLines){skipped, 1, skipped};
    text->format.is_compressed = lines->is_compressed;
    const int64_t top = lines->after;
    TRY(with_advice(text, market_read_header(lines, text)));
    if (!is_table(text)) {
        return WEFT_OK;
    }
    if (lines->is_compressed) {
        return FAIL(WEFT_ERROR_READ, "%s: a table must be unpacked first", lines->path);
    }
    text->body = top;
    text->lines_above = skipped;
    TRY(lines_seek(lines, top, INT64_MAX, skipped));
    return table_read_header(lines, text);
}

weft_status text_read_header(const char *path, TextFile *text) {
    Lines lines;
    weft_status status = lines_open(&lines, path);
    status = status == WEFT_OK ? read_header(&lines, text) : status;
    lines_close(&lines);
    return status;
}

static weft_status open_own(Lines *lines, const char *path, const TextFile *text) {
    TRY(lines_open(lines, path));
    lines->has_long_rows = is_table(text);
    return lines_seek(lines, text->own_begin, text->own_end, text->lines_before);
}

static weft_status next_record(Lines *lines, const TextFile *text,
                               OmittedLines omitted[OMISSIONS]) {
    enum { LONG_ENTRY = 64 };
    /* An array of equal values deflates without bound, but its sizes bound its entries. */
    lines->allowance += text->has_indices ? 0 : LONG_ENTRY;
    return is_table(text) ? table_next_row(lines, text, omitted) : lines_read_content(lines);
}

/* ---- Counting ---- */

/* What is summed over the ranks. */
enum { RECORDS, LINES, WITH_COMPLEX, WITH_COMMAS, WITH_LAWRITE_DIGITS, TOTALS };

typedef struct {
    int64_t totals[TOTALS];
    OmittedLines omitted[OMISSIONS];
} Count;

static bool may_be_table(const TextFile *text) {
    return text->format.kind == FORMAT_LAWRITE && text->is_complex &&
           !(text->flags & (WEFT_FILE_LAWRITE | WEFT_FILE_COMPLEX));
}

static int64_t most_entries(const TextFile *text) {
    return FREE_ENTRIES + ENTRIES_PER_ELEMENT * saturating_product(text->rows, text->columns);
}

/* It stops at the first entry that is too many. */
static weft_status count_records(Lines *lines, const TextFile *text, Count *count) {
    int64_t *totals = count->totals;
    const int64_t most = is_table(text) ? INT64_MAX : smaller(text->records, most_entries(text));
    for (; totals[RECORDS] <= most; totals[RECORDS]++) {
        TRY(next_record(lines, text, count->omitted));
        if (!lines->text) {
            break;
        }
        if (is_table(text)) {
            table_examine_row(lines, text, &totals[WITH_COMPLEX], &totals[WITH_COMMAS]);
        } else if (may_be_table(text) && !totals[WITH_LAWRITE_DIGITS]) {
            totals[WITH_LAWRITE_DIGITS] = market_shows_lawrite(lines, text);
        }
    }
    return WEFT_OK;
}

static weft_status count_own(const char *path, const TextFile *text, Count *count) {
    Lines lines;
    weft_status status = open_own(&lines, path, text);
    status = status == WEFT_OK ? count_records(&lines, text, count) : status;
    count->totals[LINES] = lines.number - text->lines_before;
    lines_close(&lines);
    return status;
}

static void unite_omissions(const Communicator *comm, const Count *count, TextFile *text) {
    for (Omission kind = COMMENTS; kind < OMISSIONS; kind++) {
        const OmittedLines *own = &count->omitted[kind];
        OmittedLines *all = &text->omitted[kind];
        *all = (OmittedLines){own->count, own->count ? text->lines_before + own->first : INT64_MAX,
                              own->count ? text->lines_before + own->last : 0};
        comm_sum(comm, &all->count, 1);
        comm_least(comm, &all->first, 1);
        comm_most(comm, &all->last, 1);
    }
}

static weft_status check_entries(const Communicator *comm, const char *path, const TextFile *text,
                                 const int64_t totals[TOTALS]) {
    if (smaller(totals[RECORDS], text->records) > most_entries(text)) {
        return FAIL_AT(path, text->lines_above,
                       "so small a matrix may have at most %" PRId64 " entries, repeats included",
                       most_entries(text));
    }
    if (totals[RECORDS] != text->records) {
        /* A bad line says more than a wrong count does, and so does the first entry too many. */
        TRY(text_read(comm, (AnyMatrix){0}, path, text));
        return with_advice(text, FAIL_AT(path, text->lines_above + totals[LINES],
                                         "the file ends after %" PRId64 " of the %" PRId64
                                         " entries that line %" PRId64 " gives",
                                         totals[RECORDS], text->records, text->lines_above));
    }
    if (may_be_table(text) && !totals[WITH_LAWRITE_DIGITS]) {
        return FAIL_AT(path, text->lines_above,
                       "it may be a table's first row, or the sizes of a complex matrix; set "
                       "\"format\" to table or to lawrite");
    }
    return WEFT_OK;
}

weft_status text_count(const Communicator *comm, const char *path, TextFile *text) {
    const bool is_shared = !text->format.is_compressed;
    const int64_t share = divide_up(larger(text->end - text->body, 0), comm->ranks);
    text->own_begin = text->body + (is_shared ? comm->rank * share : 0);
    text->own_end = is_shared         ? smaller(text->own_begin + share, text->end)
                    : comm->rank == 0 ? INT64_MAX
                                      : 0;
    Count count = {0};
    const weft_status status = count_own(path, text, &count);
    text->records_before = comm_sum_before(comm, count.totals[RECORDS]);
    text->lines_before = text->lines_above + comm_sum_before(comm, count.totals[LINES]);
    if (status == WEFT_ERROR_READ) {
        /* Only now can the message have the line's true number. */
        count_own(path, text, &(Count){0});
    }
    TRY(comm_agree(comm, status));
    comm_sum(comm, count.totals, TOTALS);
    if (!is_table(text)) {
        return check_entries(comm, path, text, count.totals);
    }
    unite_omissions(comm, &count, text);
    text->rows = text->records = count.totals[RECORDS];
    text->is_complex = count.totals[WITH_COMPLEX] > 0;
    text->decimal = (char)(text->decimal                   ? text->decimal
                           : count.totals[WITH_COMMAS] > 0 ? ','
                                                           : '.');
    if (text->rows == 0 || text->columns <= 0) {
        return FAIL_AT(path, text->first_row, "no value is left of the table");
    }
    /* Nobody must allocate for a long first row times many short ones. */
    const bool is_ragged = saturating_product(text->rows, text->columns) > text->end;
    return is_ragged || text->starts_badly ? text_read(comm, (AnyMatrix){0}, path, text) : WEFT_OK;
}

/* ---- Parsing ---- */

typedef struct {
    int64_t place[2];
    weft_scalar element; /* in the target's type */
} Entry;

typedef struct {
    const TextFile *text;
    Lines lines;
    weft_type type;
    void *batch;             /* a table's rows, or entries; NULL when only checking */
    int64_t count, capacity; /* of the batch */
    int64_t record;          /* the number of the next one */
    int64_t place[2];        /* of the next entry of an array */
    int64_t off_diagonal[2]; /* the first lines with an entry below it, and above it */
} Reader;

/* The row at which a column of an array starts. */
static int64_t first_row(const TextFile *text, int64_t column) {
    return text->symmetry == GENERAL ? 0 : column + (text->symmetry == SKEW_SYMMETRIC);
}

static void find_place(const TextFile *text, int64_t entry, int64_t place[2]) {
    int64_t column = text->symmetry == GENERAL ? entry / larger(text->rows, 1) : 0;
    entry -= column * text->rows;
    for (; column < text->columns && entry >= text->rows - first_row(text, column) && entry > 0;
         column++) {
        entry -= text->rows - first_row(text, column);
    }
    place[ROWS] = first_row(text, column) + entry;
    place[COLUMNS] = column;
}

static void keep(Reader *reader, int64_t row, int64_t column, weft_scalar value) {
    if (reader->batch) {
        Entry *entry = (Entry *)reader->batch + reader->count++;
        *entry = (Entry){.place = {row, column}};
        element_store(reader->type, &entry->element, 0, value);
    }
}

static weft_status parse_entry(Reader *reader) {
    const TextFile *text = reader->text;
    int64_t *place = reader->place;
    weft_scalar value;
    TRY(market_parse_entry(&reader->lines, text, reader->type, place, &value));
    keep(reader, place[ROWS], place[COLUMNS], value);
    if (text->symmetry != GENERAL && place[ROWS] != place[COLUMNS]) {
        const BlockOp mirror = {true, text->symmetry == HERMITIAN,
                                text->symmetry == SKEW_SYMMETRIC};
        keep(reader, place[COLUMNS], place[ROWS], block_op_on_scalar(mirror, value));
        int64_t *first = &reader->off_diagonal[place[ROWS] < place[COLUMNS]];
        *first = smaller(*first, reader->lines.number);
    }
    if (!text->has_indices && ++place[ROWS] == text->rows) {
        place[ROWS] = first_row(text, ++place[COLUMNS]);
    }
    return WEFT_OK;
}

static int64_t row_bytes(const Reader *reader) {
    return reader->text->columns * elements[reader->type].bytes;
}

static weft_status parse_row(Reader *reader) {
    char *row = reader->batch ? (char *)reader->batch + reader->count++ * row_bytes(reader) : NULL;
    return table_parse_row(&reader->lines, reader->text, reader->type, row);
}

/* Until the batch is full, or to the end of the rank's lines. */
static weft_status parse_records(Reader *reader) {
    const TextFile *text = reader->text;
    OmittedLines omitted[OMISSIONS] = {{0}};
    for (; reader->count < reader->capacity; reader->record++) {
        TRY(next_record(&reader->lines, text, omitted));
        if (!reader->lines.text) {
            break;
        }
        if (reader->record >= text->records) {
            return LINE_FAILURE(&reader->lines,
                                "there are more entries than the %" PRId64 " that line %" PRId64
                                " gives",
                                text->records, text->lines_above);
        }
        TRY(is_table(text) ? parse_row(reader) : parse_entry(reader));
    }
    return WEFT_OK;
}

static void add_rows(Delivery *delivery, const void *user) {
    const Reader *reader = user;
    const int64_t columns = reader->text->columns;
    delivery_add(delivery, &(Patch){{reader->record - reader->count, 0},
                                    {reader->count, columns},
                                    reader->batch,
                                    columns,
                                    {.transposes = true}});
}

static void add_entries(Delivery *delivery, const void *user) {
    const Reader *reader = user;
    const Entry *entries = reader->batch;
    for (const Entry *entry = entries; entry < entries + reader->count; entry++) {
        delivery_add(delivery, &(Patch){{entry->place[ROWS], entry->place[COLUMNS]},
                                        {1, 1},
                                        (const char *)&entry->element,
                                        .stride = 1});
    }
}

static weft_status check_sums(const Reader *reader, const Delivery *delivery) {
    const bool is_double = reader->type == WEFT_FLOAT64 || reader->type == WEFT_COMPLEX128;
    return delivery->has_overflowed
               ? FAIL(WEFT_ERROR_READ,
                      "%s: the sum of the entries for row %" PRId64 " and column %" PRId64 " is %s",
                      reader->lines.path, delivery->overflow[ROWS] + 1,
                      delivery->overflow[COLUMNS] + 1, value_out_of_range(is_double))
               : WEFT_OK;
}

/* A rank that finds a fault waits for the others, one of which may find an earlier one. */
static weft_status deliver_batches(const Communicator *comm, Reader *reader, AnyMatrix target) {
    const TextFile *text = reader->text;
    reader->type = any_type(target);
    reader->capacity = is_table(text) ? larger(BATCH_VALUES / text->columns, 1) : BATCH_ENTRIES;
    /* The last entry may bring its mirror image. */
    reader->batch = malloc(is_table(text) ? (size_t)(reader->capacity * row_bytes(reader))
                                          : (BATCH_ENTRIES + 1) * sizeof(Entry));
    TRY(comm_agree(comm, reader->batch
                             ? WEFT_OK
                             : FAIL(WEFT_ERROR_MEMORY, "out of memory for a file's buffer")));
    Delivery delivery;
    TRY(delivery_open(&delivery, target));
    delivery.adds = text->has_indices;
    delivery.skips_zeros = !text->has_indices && target.sparse;
    weft_status status = WEFT_OK;
    for (int64_t any_has_more = true; any_has_more; reader->count = 0) {
        status = status == WEFT_OK ? parse_records(reader) : status;
        reader->count = status == WEFT_OK ? reader->count : 0;
        TRY(delivery_run(&delivery, is_table(text) ? add_rows : add_entries, reader));
        any_has_more = reader->count >= reader->capacity;
        comm_most(comm, &any_has_more, 1);
    }
    TRY(comm_agree(comm, status));
    return comm_agree(comm, check_sums(reader, &delivery));
}

/* Each entry stands for its mirror image too, so a file with both triangles would be doubled. */
static weft_status check_one_triangle(const Communicator *comm, Reader *reader) {
    int64_t *lines = reader->off_diagonal;
    comm_least(comm, lines, 2);
    if (larger(lines[0], lines[1]) == INT64_MAX) {
        return WEFT_OK;
    }
    return FAIL_AT(reader->lines.path, larger(lines[0], lines[1]),
                   "its entry and that of line %" PRId64 " lie on opposite sides of the diagonal; "
                   "list one triangle, or write \"general\" in the banner",
                   smaller(lines[0], lines[1]));
}

weft_status text_read(const Communicator *comm, AnyMatrix target, const char *path,
                      const TextFile *text) {
    Reader reader = {text, .type = WEFT_COMPLEX128, .capacity = 1, .record = text->records_before,
                     .off_diagonal = {INT64_MAX, INT64_MAX}};
    find_place(text, text->has_indices ? 0 : reader.record, reader.place);
    weft_status status = comm_agree(comm, open_own(&reader.lines, path, text));
    if (status == WEFT_OK) {
        status = target.dense || target.sparse ? deliver_batches(comm, &reader, target)
                                               : comm_agree(comm, parse_records(&reader));
    }
    status = status == WEFT_OK ? check_one_triangle(comm, &reader) : status;
    free(reader.batch);
    lines_close(&reader.lines);
    return with_advice(text, status);
}
