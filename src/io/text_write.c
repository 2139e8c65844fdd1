/* Text is written in rounds. Each rank formats some entries, and the pieces follow each other in
 * rank order. In a gzip file each piece is a member of its own, so ranks compress at once. */
#include "io/text.h"

#include "base/memory.h"
#include "base/status.h"
#include "io/stretches.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { PIECE_ENTRIES = 1 << 15, LONGEST_ENTRY = 96, PIECE_BYTES = PIECE_ENTRIES * LONGEST_ENTRY };

typedef struct {
    const Communicator *comm;
    const Output *output;
    FormatKind kind;
    weft_type type;
    char separator;          /* of a table; otherwise 0 */
    int64_t columns;         /* of a table */
    char *text, *compressed; /* the second is NULL for a plain file */
    int64_t length;          /* of the text */
    int64_t written;         /* by all ranks */
} Writer;

/* With the digits that give the same number back. */
static void add_value(Writer *writer, weft_scalar value, char ending) {
    const Element *element = &elements[writer->type];
    const int digits = element->bytes / (element->is_complex ? 2 : 1) == sizeof(float) ? 9 : 17;
    char *end = writer->text + writer->length;
    if (writer->kind == FORMAT_LAWRITE && element->is_complex) {
        /* With signs and exponents, the entries are unlike the sizes, and the file is no table. */
        end += sprintf(end, "%+.*e %+.*e", digits - 1, value.real, digits - 1, value.imaginary);
    } else {
        end += sprintf(end, "%.*g", digits, value.real);
        /* A row of whole numbers could be taken for sizes, a header or an index. */
        if (writer->separator && !strpbrk(writer->text + writer->length, ".en")) {
            end = stpcpy(end, ".0");
        }
        if (element->is_complex) {
            end += sprintf(end, writer->separator ? "%+.*gj" : " %.*g", digits, value.imaginary);
        }
    }
    *end++ = ending;
    writer->length = end - writer->text;
}

/* The compressed length, or -1 without memory. Digits and spaces always shrink. */
static int64_t compress_text(const Writer *writer) {
    enum { GZIP_WINDOW = 15 + 16, USUAL_MEMORY = 8 };
    z_stream stream = {.next_in = (Bytef *)writer->text,
                       .avail_in = (uInt)writer->length,
                       .next_out = (Bytef *)writer->compressed,
                       .avail_out = PIECE_BYTES};
    const bool done = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, USUAL_MEMORY,
                                   Z_DEFAULT_STRATEGY) == Z_OK &&
                      deflate(&stream, Z_FINISH) == Z_STREAM_END;
    deflateEnd(&stream);
    return done ? (int64_t)stream.total_out : -1;
}

/* Collective. */
static weft_status write_pieces(Writer *writer) {
    int64_t bytes =
        writer->compressed && writer->length > 0 ? compress_text(writer) : writer->length;
    const int64_t offset = writer->written + comm_sum_before(writer->comm, larger(bytes, 0));
    weft_status status =
        output_write(writer->output, writer->compressed ? writer->compressed : writer->text,
                     larger(bytes, 0), offset);
    if (bytes < 0) {
        status = FAIL(WEFT_ERROR_MEMORY, "%s: out of memory for compressing", writer->output->path);
    }
    comm_sum(writer->comm, &bytes, 1);
    writer->written += bytes;
    writer->length = 0;
    return comm_agree(writer->comm, status);
}

static weft_status write_stretch(void *user, void *values, int64_t first, int64_t count) {
    Writer *writer = user;
    for (int64_t index = 0; index < count; index++) {
        const bool ends_line = !writer->separator || (first + index + 1) % writer->columns == 0;
        add_value(writer, element_load(writer->type, values, index),
                  (char)(ends_line ? '\n' : writer->separator));
    }
    return write_pieces(user);
}

/* Goes through the elements of a rank's blocks that are stored and not 0. */
typedef struct {
    const weft_sparse *matrix;
    weft_block block;
    int64_t next; /* in the block */
    int64_t row, column;
    weft_scalar value;
} EntryWalk;

/* Matrix Market lists the lower triangle of a matrix with a symmetry. False at the end. */
static bool next_entry(EntryWalk *walk) {
    const weft_sparse *matrix = walk->matrix;
    const weft_block *block = &walk->block;
    const BlockOp mirror = sparse_mirror(matrix);
    do {
        while (walk->next >= (int64_t)block->rows * block->columns) {
            if (!weft_sparse_next(matrix, &walk->block)) {
                return false;
            }
            walk->next = 0;
        }
        walk->row = block->first_row + walk->next % block->rows;
        walk->column = block->first_column + walk->next / block->rows;
        walk->value = element_load(matrix->type, block->values, walk->next++);
    } while (scalar_is(walk->value, 0) || !sparse_stores(matrix, walk->row, walk->column) ||
             (mirror.negates && walk->row == walk->column));
    if (sparse_has_mirror(matrix) && walk->row < walk->column) {
        const int64_t row = walk->column;
        walk->column = walk->row;
        walk->row = row;
        walk->value = block_op_on_scalar(mirror, walk->value);
    }
    return true;
}

/* Hermitian is for complex files alone. */
static const char *symmetry_name(const weft_sparse *matrix) {
    if (!matrix || !sparse_has_mirror(matrix)) {
        return "general";
    }
    const BlockOp mirror = sparse_mirror(matrix);
    return mirror.negates ? "skew-symmetric" : mirror.conjugates ? "hermitian" : "symmetric";
}

static weft_status write_coordinates(Writer *writer, const weft_sparse *matrix,
                                     int64_t own_entries) {
    int64_t rounds = divide_up(own_entries, PIECE_ENTRIES);
    comm_most(writer->comm, &rounds, 1);
    for (EntryWalk walk = {.matrix = matrix}; rounds > 0; rounds--) {
        for (int entry = 0; entry < PIECE_ENTRIES && next_entry(&walk); entry++) {
            writer->length += sprintf(writer->text + writer->length, "%" PRId64 " %" PRId64 " ",
                                      walk.row + 1, walk.column + 1);
            add_value(writer, walk.value, '\n');
        }
        TRY(write_pieces(writer));
    }
    return WEFT_OK;
}

static weft_status write_all(Writer *writer, AnyMatrix source) {
    const FormatKind kind = writer->kind;
    const bool has_indices = source.sparse && kind == FORMAT_MARKET;
    int64_t own_entries = 0;
    for (EntryWalk walk = {.matrix = source.sparse}; has_indices && next_entry(&walk);) {
        own_entries++;
    }
    int64_t entries = own_entries;
    comm_sum(writer->comm, &entries, 1);
    if (writer->comm->rank == 0 && kind != FORMAT_TABLE) {
        char *end = writer->text;
        if (kind == FORMAT_MARKET) {
            end += sprintf(end, "%%%%MatrixMarket matrix %s %s %s\n",
                           has_indices ? "coordinate" : "array",
                           elements[writer->type].is_complex ? "complex" : "real",
                           symmetry_name(has_indices ? source.sparse : NULL));
        }
        end += sprintf(end, "%" PRId64 " %" PRId64, any_extent(source, ROWS),
                       any_extent(source, COLUMNS));
        end += has_indices ? sprintf(end, " %" PRId64 "\n", entries) : sprintf(end, "\n");
        writer->length = end - writer->text;
    }
    TRY(write_pieces(writer));
    if (has_indices) {
        return write_coordinates(writer, source.sparse, own_entries);
    }
    return stretches_run(&(Stretches){.matrix = source,
                                      .by_rows = kind == FORMAT_TABLE,
                                      .most = PIECE_ENTRIES,
                                      .writes = true,
                                      .access = write_stretch,
                                      .user = writer});
}

weft_status text_write(AnyMatrix source, Format format, const Output *output) {
    Writer writer = {.comm = &any_grid(source)->context->comm,
                     .output = output,
                     .kind = format.kind,
                     .type = any_type(source),
                     .separator = (char)(format.kind == FORMAT_TABLE ? format.separator : 0),
                     .columns = any_extent(source, COLUMNS),
                     .text = memory_allocate(PIECE_BYTES),
                     .compressed = format.is_compressed ? memory_allocate(PIECE_BYTES) : NULL};
    const bool has_memory = writer.text && (writer.compressed || !format.is_compressed);
    weft_status status =
        comm_agree(writer.comm, has_memory ? WEFT_OK
                                           : FAIL(WEFT_ERROR_MEMORY,
                                                  "%s: out of memory for a buffer", output->path));
    if (status == WEFT_OK) {
        status = write_all(&writer, source);
    }
    memory_release(writer.text, PIECE_BYTES);
    memory_release(writer.compressed, PIECE_BYTES);
    return status;
}
