/* Ranks take equal ranges of a plain file's bytes; a gzip stream can only be read by one. A first
 * pass counts lines, which tells each rank the numbers of its lines and entries. The second parses
 * them and sends each value to its owner. */
#include "io/text.h"

#include "base/status.h"
#include "io/lines.h"

#include <inttypes.h>

typedef struct {
    const Communicator *comm;
    const TextFile *text;
    Delivery *delivery; /* NULL when only checking */
    Lines lines;
    int64_t begin, end; /* of this rank's bytes */
    int64_t lines_before, entries_before;
    int64_t place[2]; /* of the present entry */
} Reader;

static weft_status count_own(Reader *reader, const char *path, int64_t *entries) {
    const TextFile *text = reader->text;
    const int rank = reader->comm->rank;
    const int64_t share = divide_up(text->file_bytes - text->body, reader->comm->ranks);
    reader->begin = text->body + (text->is_compressed ? 0 : rank * share);
    reader->end = !text->is_compressed ? smaller(reader->begin + share, text->file_bytes)
                  : rank == 0          ? INT64_MAX
                                       : 0;
    TRY(lines_open(&reader->lines, path));
    TRY(lines_seek(&reader->lines, reader->begin, reader->end, 0));
    for (*entries = -1; *entries < 0 || reader->lines.next; ++*entries) {
        TRY(lines_read_content(&reader->lines));
    }
    return WEFT_OK;
}

/* The row at which a column of an array starts. */
static int64_t first_row(const TextFile *text, int64_t column) {
    return text->symmetry == GENERAL ? 0 : column + (text->symmetry == SKEW_SYMMETRIC);
}

static void go_to_entry(Reader *reader, int64_t entry) {
    const TextFile *text = reader->text;
    int64_t column = text->symmetry == GENERAL ? entry / larger(text->rows, 1) : 0;
    entry -= column * text->rows;
    for (; column < text->columns && entry >= text->rows - first_row(text, column) && entry > 0;
         column++) {
        entry -= text->rows - first_row(text, column);
    }
    reader->place[ROWS] = first_row(text, column) + entry;
    reader->place[COLUMNS] = column;
}

static void deliver(const Reader *reader, int64_t row, int64_t column, weft_scalar value) {
    weft_scalar element;
    if (reader->delivery) {
        element_store(any_type(reader->delivery->target), &element, 0, value);
        delivery_add(reader->delivery,
                     &(Patch){{row, column}, {1, 1}, (const char *)&element, 1, false});
    }
}

static weft_status parse_entry(Reader *reader, weft_scalar *value) {
    const TextFile *text = reader->text;
    Lines *lines = &reader->lines;
    for (int d = ROWS; d <= COLUMNS && text->has_indices; d++) {
        TRY(lines_take_whole(lines, d == ROWS ? "the row index" : "the column index", 1,
                             d == ROWS ? text->rows : text->columns, &reader->place[d]));
        reader->place[d]--;
    }
    *value = weft_real(1);
    TRY(text->numbers > 0 ? lines_take_real(lines, "the value", &value->real) : WEFT_OK);
    TRY(text->numbers > 1 ? lines_take_real(lines, "the imaginary part", &value->imaginary)
                          : WEFT_OK);
    if (!lines_at_line_end(lines)) {
        return LINE_FAILURE(lines, "it holds more than the %d number(s) of one entry",
                            text->numbers + 2 * text->has_indices);
    }
    if (text->symmetry == SKEW_SYMMETRIC && reader->place[ROWS] == reader->place[COLUMNS] &&
        !scalar_is(*value, 0)) {
        return LINE_FAILURE(lines, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    return WEFT_OK;
}

static weft_status read_entry(Reader *reader) {
    const TextFile *text = reader->text;
    int64_t *place = reader->place;
    weft_scalar value;
    TRY(parse_entry(reader, &value));
    deliver(reader, place[ROWS], place[COLUMNS], value);
    if (text->symmetry != GENERAL && place[ROWS] != place[COLUMNS]) {
        /* Subtracting leaves a zero positive. */
        const weft_scalar mirrored = {
            text->symmetry == SKEW_SYMMETRIC ? 0 - value.real : value.real,
            text->symmetry == SYMMETRIC ? value.imaginary : 0 - value.imaginary};
        deliver(reader, place[COLUMNS], place[ROWS], mirrored);
    }
    if (!text->has_indices && ++place[ROWS] == text->rows) {
        place[ROWS] = first_row(text, ++place[COLUMNS]);
    }
    return WEFT_OK;
}

static weft_status read_own(Reader *reader) {
    const TextFile *text = reader->text;
    Lines *lines = &reader->lines;
    TRY(lines_seek(lines, reader->begin, reader->end, reader->lines_before));
    go_to_entry(reader, text->has_indices ? 0 : reader->entries_before);
    for (int64_t entry = reader->entries_before;; entry++) {
        TRY(lines_read_content(lines));
        if (!lines->next) {
            return WEFT_OK;
        }
        if (entry >= text->entries) {
            return LINE_FAILURE(
                lines, "there are more entries than the %" PRId64 " that line %" PRId64 " gives",
                text->entries, text->size_line);
        }
        TRY(read_entry(reader));
    }
}

static weft_status read_counted(Reader *reader, AnyMatrix target, int64_t own_entries) {
    const Communicator *comm = reader->comm;
    const TextFile *text = reader->text;
    int64_t totals[2] = {own_entries, reader->lines.number};
    comm_sum(comm, totals, 2);
    reader->entries_before = comm_sum_before(comm, own_entries);
    reader->lines_before = text->size_line + comm_sum_before(comm, reader->lines.number);
    if (totals[0] != text->entries || (!target.dense && !target.sparse)) {
        /* A bad line says more than a wrong count does, so it is looked for first. */
        TRY(comm_agree(comm, read_own(reader)));
        return totals[0] == text->entries
                   ? WEFT_OK
                   : FAIL(WEFT_ERROR_READ,
                          "%s: line %" PRId64 ": the file ends after %" PRId64 " of the %" PRId64
                          " entries that line %" PRId64 " gives",
                          reader->lines.path, text->size_line + totals[1], totals[0], text->entries,
                          text->size_line);
    }
    Delivery delivery;
    TRY(delivery_start(&delivery, target));
    delivery.adds = text->has_indices;
    delivery.skips_zeros = !text->has_indices && target.sparse;
    reader->delivery = &delivery;
    any_clear(target);
    const weft_status status = read_own(reader);
    reader->delivery = NULL;
    return delivery_finish(&delivery, status);
}

weft_status text_read(const Communicator *comm, AnyMatrix target, const char *path,
                      const TextFile *text) {
    Reader reader = {.comm = comm, .text = text};
    int64_t entries = 0;
    weft_status status = comm_agree(comm, count_own(&reader, path, &entries));
    if (status == WEFT_OK) {
        status = read_counted(&reader, target, entries);
    }
    lines_close(&reader.lines);
    return status;
}
