/* Ranks take equal ranges of a plain file's bytes; a gzip stream can only be read by one. A first
 * pass counts lines, which tells each rank the numbers of its lines and entries. The second parses
 * them and sends each value to its owner, a batch at a time. */
#include "io/text.h"

#include "base/status.h"
#include "io/lines.h"

#include <inttypes.h>
#include <stdlib.h>

/* So many are parsed between two deliveries. */
enum { BATCH_ENTRIES = 8192 };

typedef struct {
    int64_t row, column;
    weft_scalar element; /* in the target's type */
} Entry;

typedef struct {
    const Communicator *comm;
    const TextFile *text;
    weft_type type;
    Entry *batch; /* NULL when only checking */
    int batch_count;
    Lines lines;
    int64_t begin, end; /* of this rank's bytes */
    int64_t lines_before;
    int64_t entry;    /* the number of the present one */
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

static void keep(Reader *reader, int64_t row, int64_t column, weft_scalar value) {
    if (reader->batch) {
        Entry *entry = &reader->batch[reader->batch_count++];
        *entry = (Entry){.row = row, .column = column};
        element_store(reader->type, &entry->element, 0, value);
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
    keep(reader, place[ROWS], place[COLUMNS], value);
    if (text->symmetry != GENERAL && place[ROWS] != place[COLUMNS]) {
        /* Subtracting leaves a zero positive. */
        const weft_scalar mirrored = {
            text->symmetry == SKEW_SYMMETRIC ? 0 - value.real : value.real,
            text->symmetry == SYMMETRIC ? value.imaginary : 0 - value.imaginary};
        keep(reader, place[COLUMNS], place[ROWS], mirrored);
    }
    if (!text->has_indices && ++place[ROWS] == text->rows) {
        place[ROWS] = first_row(text, ++place[COLUMNS]);
    }
    return WEFT_OK;
}

static weft_status go_to_start(Reader *reader) {
    go_to_entry(reader, reader->text->has_indices ? 0 : reader->entry);
    return lines_seek(&reader->lines, reader->begin, reader->end, reader->lines_before);
}

/* Reads until the batch is full, or to the end of the rank's lines. */
static weft_status read_entries(Reader *reader) {
    const TextFile *text = reader->text;
    Lines *lines = &reader->lines;
    for (; reader->batch_count + 2 <= BATCH_ENTRIES; reader->entry++) {
        TRY(lines_read_content(lines));
        if (!lines->next) {
            break;
        }
        if (reader->entry >= text->entries) {
            return LINE_FAILURE(
                lines, "there are more entries than the %" PRId64 " that line %" PRId64 " gives",
                text->entries, text->size_line);
        }
        TRY(read_entry(reader));
    }
    return WEFT_OK;
}

static void add_batch(Delivery *delivery, const void *user) {
    const Reader *reader = user;
    for (const Entry *entry = reader->batch; entry < reader->batch + reader->batch_count; entry++) {
        delivery_add(
            delivery,
            &(Patch){{entry->row, entry->column}, {1, 1}, (const char *)&entry->element, 1, false});
    }
}

/* A rank that finds a fault waits for the others, one of which may find an earlier one. */
static weft_status deliver_batches(Reader *reader, AnyMatrix target) {
    Delivery delivery;
    TRY(delivery_open(&delivery, target));
    delivery.adds = reader->text->has_indices;
    delivery.skips_zeros = !reader->text->has_indices && target.sparse;
    weft_status status = go_to_start(reader);
    bool has_more = status == WEFT_OK;
    for (int64_t any_has_more = true; any_has_more; reader->batch_count = 0) {
        status = has_more ? read_entries(reader) : status;
        has_more = has_more && status == WEFT_OK && reader->lines.next;
        TRY(delivery_run(&delivery, add_batch, reader));
        any_has_more = has_more;
        comm_most(reader->comm, &any_has_more, 1);
    }
    return comm_agree(reader->comm, status);
}

static weft_status read_counted(Reader *reader, AnyMatrix target, int64_t own_entries) {
    const Communicator *comm = reader->comm;
    const TextFile *text = reader->text;
    int64_t totals[2] = {own_entries, reader->lines.number};
    comm_sum(comm, totals, 2);
    reader->entry = comm_sum_before(comm, own_entries);
    reader->lines_before = text->size_line + comm_sum_before(comm, reader->lines.number);
    if (totals[0] != text->entries || (!target.dense && !target.sparse)) {
        /* A bad line says more than a wrong count does, so it is looked for first. */
        const weft_status status = go_to_start(reader);
        TRY(comm_agree(comm, status == WEFT_OK ? read_entries(reader) : status));
        return totals[0] == text->entries
                   ? WEFT_OK
                   : FAIL(WEFT_ERROR_READ,
                          "%s: line %" PRId64 ": the file ends after %" PRId64 " of the %" PRId64
                          " entries that line %" PRId64 " gives",
                          reader->lines.path, text->size_line + totals[1], totals[0], text->entries,
                          text->size_line);
    }
    reader->type = any_type(target);
    reader->batch = malloc(sizeof(Entry) * BATCH_ENTRIES);
    TRY(comm_agree(comm, reader->batch
                             ? WEFT_OK
                             : FAIL(WEFT_ERROR_MEMORY, "out of memory for a file's buffer")));
    return deliver_batches(reader, target);
}

weft_status text_read(const Communicator *comm, AnyMatrix target, const char *path,
                      const TextFile *text, bool only_counts) {
    Reader reader = {.comm = comm, .text = text};
    int64_t entries = 0;
    weft_status status = comm_agree(comm, count_own(&reader, path, &entries));
    int64_t total = entries;
    comm_sum(comm, &total, 1);
    if (status == WEFT_OK && !(only_counts && total == text->entries)) {
        status = read_counted(&reader, target, entries);
    }
    free(reader.batch);
    lines_close(&reader.lines);
    return status;
}
