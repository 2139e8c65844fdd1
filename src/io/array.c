/* A file is taken a round at a time. In a round each rank reads or writes one stretch, and the
 * stretches together are a distributed matrix like any other, which weft_copy moves to or from its
 * place. A "line" is what lies together in the file: a column, or a row in C order. */
#include "io/array.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/status.h"
#include "io/file.h"

/* Long enough for parallel file systems, and short enough to stay in cache for the copy. */
enum { STRETCH_BYTES = 4 << 20 };

typedef struct {
    const weft_matrix *matrix;
    const ArrayFile *array;
    int file;
    const char *path;
    bool writes;

    int64_t line_length, lines;
    int64_t stretch_length, stretch_lines; /* part of one line, or whole lines */
    weft_grid *grid;
    void *stretch; /* in the matrix's type */
    void *raw;     /* in the file's format, if that differs */
} Rounds;

/* One round's lines are the columns of a matrix. */
typedef struct {
    int64_t position, line, length, lines;
} Round;

static bool splits_lines(const Rounds *rounds) {
    return rounds->stretch_length < rounds->line_length;
}

static weft_status access_stretch(const Rounds *rounds, const Round *round,
                                  const weft_matrix *stretches) {
    const int64_t count = stretches->local[ROWS] * stretches->local[COLUMNS];
    if (count == 0) {
        return WEFT_OK;
    }
    const ValueFormat format = rounds->array->values;
    const int64_t line = round->line + weft_matrix_global_column(stretches, 0);
    const int64_t position = round->position + weft_matrix_global_row(stretches, 0);
    const int64_t offset =
        rounds->array->start + (line * rounds->line_length + position) * format.bytes;
    if (rounds->writes) {
        return file_write(rounds->file, rounds->path, rounds->stretch, count * format.bytes,
                          offset);
    }
    TRY(file_read(rounds->file, rounds->path, rounds->raw ? rounds->raw : rounds->stretch,
                  count * format.bytes, offset));
    if (rounds->raw) {
        values_convert(format, rounds->raw, count, stretches->type, rounds->stretch);
    }
    return WEFT_OK;
}

static weft_status move_round(const Rounds *rounds, const Round *round, weft_matrix *stretches) {
    weft_context *context = rounds->grid->context;
    const bool by_rows = rounds->array->by_rows;
    const weft_op op = by_rows ? WEFT_OP_T : WEFT_OP_N;
    weft_matrix part = by_rows ? matrix_part(rounds->matrix, round->line, round->position,
                                             round->lines, round->length)
                               : matrix_part(rounds->matrix, round->position, round->line,
                                             round->length, round->lines);
    if (rounds->writes) {
        TRY(weft_copy(context, op, weft_real(1), &part, weft_real(0), stretches));
        return team_agree(&context->team, access_stretch(rounds, round, stretches));
    }
    TRY(team_agree(&context->team, access_stretch(rounds, round, stretches)));
    return weft_copy(context, op, weft_real(1), stretches, weft_real(0), &part);
}

static weft_status run_round(const Rounds *rounds, const Round *round) {
    const weft_layout layout = {.rows = round->length,
                                .columns = round->lines,
                                .block_rows = rounds->stretch_length,
                                .block_columns = rounds->stretch_lines};
    weft_matrix *stretches = NULL;
    weft_status status =
        team_agree(&rounds->grid->context->team,
                   weft_matrix_wrap(rounds->grid, rounds->matrix->type, &layout, rounds->stretch,
                                    rounds->stretch_length, &stretches));
    if (status == WEFT_OK) {
        status = move_round(rounds, round, stretches);
    }
    weft_matrix_free(stretches);
    return status;
}

static weft_status run_rounds(const Rounds *rounds) {
    const int *shape = rounds->grid->map.shape;
    const int64_t length = rounds->stretch_length * shape[ROWS];
    const int64_t lines = rounds->stretch_lines * shape[COLUMNS];
    for (int64_t line = 0; line < rounds->lines; line += lines) {
        for (int64_t position = 0; position < rounds->line_length; position += length) {
            const Round round = {position, line, smaller(length, rounds->line_length - position),
                                 smaller(lines, rounds->lines - line)};
            TRY(run_round(rounds, &round));
        }
    }
    return WEFT_OK;
}

static weft_status move_array(Rounds *rounds) {
    const ArrayFile *array = rounds->array;
    if (array->rows == 0 || array->columns == 0) {
        return WEFT_OK;
    }
    weft_context *context = rounds->matrix->grid->context;
    const int ranks = context->team.ranks;
    const ValueFormat own = values_of_type(rounds->matrix->type);
    const int64_t most = STRETCH_BYTES / larger(own.bytes, array->values.bytes);
    rounds->line_length = array->by_rows ? array->columns : array->rows;
    rounds->lines = array->by_rows ? array->rows : array->columns;
    rounds->stretch_length = smaller(rounds->line_length, most);
    rounds->stretch_lines = smaller(most / rounds->stretch_length, divide_up(rounds->lines, ranks));

    const int64_t count = rounds->stretch_length * rounds->stretch_lines;
    const bool converts =
        array->values.kind != own.kind || array->values.bytes != own.bytes || array->values.swapped;
    rounds->stretch = memory_allocate(count * own.bytes);
    rounds->raw = converts ? memory_allocate(count * array->values.bytes) : NULL;
    weft_status status =
        rounds->stretch && (rounds->raw || !converts)
            ? weft_grid_create(context, splits_lines(rounds) ? ranks : 1,
                               splits_lines(rounds) ? 1 : ranks, WEFT_ROW_MAJOR, &rounds->grid)
            : FAIL(WEFT_ERROR_MEMORY, "%s: out of memory for a buffer", rounds->path);
    status = team_agree(&context->team, status);
    if (status == WEFT_OK) {
        status = run_rounds(rounds);
    }
    weft_grid_free(rounds->grid);
    memory_release(rounds->raw, count * array->values.bytes);
    memory_release(rounds->stretch, count * own.bytes);
    return status;
}

weft_status array_read(weft_matrix *matrix, const ArrayFile *array, int file, const char *path) {
    return move_array(&(Rounds){.matrix = matrix, .array = array, .file = file, .path = path});
}

weft_status array_write(const weft_matrix *matrix, const ArrayFile *array, int file,
                        const char *path) {
    return move_array(
        &(Rounds){.matrix = matrix, .array = array, .file = file, .path = path, .writes = true});
}
