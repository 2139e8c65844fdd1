#include "io/stretches.h"

#include "base/status.h"

/* A "line" is what lies together in the file: a column, or a row in C order. */
typedef struct {
    const Stretches *job;
    weft_context *context;
    int64_t line_length, lines;
    int64_t stretch_length, stretch_lines; /* part of one line, or whole lines */
    weft_grid *grid;
    void *values;
} Rounds;

/* One round's lines are the columns of a matrix. */
typedef struct {
    int64_t position, line;
    weft_matrix *matrix;
} Stretch;

static weft_status access_stretch(const Rounds *rounds, const Stretch *round) {
    const weft_matrix *matrix = round->matrix;
    const int64_t line = round->line + weft_matrix_global_column(matrix, 0);
    const int64_t position = round->position + weft_matrix_global_row(matrix, 0);
    return comm_agree(&rounds->context->comm,
                      rounds->job->access(rounds->job->user, rounds->values,
                                          line * rounds->line_length + position,
                                          matrix->local[ROWS] * matrix->local[COLUMNS]));
}

static weft_status move_dense(const Rounds *rounds, const Stretch *round) {
    const Stretches *job = rounds->job;
    const weft_layout *shape = &round->matrix->layout;
    weft_matrix part = job->by_rows ? matrix_part(job->matrix.dense, round->line, round->position,
                                                  shape->columns, shape->rows)
                                    : matrix_part(job->matrix.dense, round->position, round->line,
                                                  shape->rows, shape->columns);
    return weft_copy(rounds->context, job->by_rows ? WEFT_OP_T : WEFT_OP_N, weft_real(1),
                     job->writes ? &part : round->matrix, weft_real(0),
                     job->writes ? round->matrix : &part);
}

static weft_status move_sparse(const Rounds *rounds, const Stretch *round) {
    const Stretches *job = rounds->job;
    Delivery delivery;
    TRY(delivery_open(&delivery, job->writes ? (AnyMatrix){.dense = round->matrix} : job->matrix));
    if (job->writes) {
        return delivery_of_sparse(&delivery, job->matrix.sparse, false, -round->position,
                                  -round->line);
    }
    delivery.skips_zeros = true;
    delivery.beta = weft_real(1);
    return delivery_of_dense(&delivery, round->matrix, job->by_rows,
                             job->by_rows ? round->line : round->position,
                             job->by_rows ? round->position : round->line);
}

static weft_status run_round(const Rounds *rounds, const Stretch *round) {
    const Stretches *job = rounds->job;
    TRY(job->writes ? WEFT_OK : access_stretch(rounds, round));
    TRY(job->matrix.dense ? move_dense(rounds, round) : move_sparse(rounds, round));
    return job->writes ? access_stretch(rounds, round) : WEFT_OK;
}

static weft_status run_rounds(const Rounds *rounds) {
    const int64_t length = rounds->stretch_length * rounds->grid->map.shape[ROWS];
    const int64_t lines = rounds->stretch_lines * rounds->grid->map.shape[COLUMNS];
    for (int64_t line = 0; line < rounds->lines; line += lines) {
        for (int64_t position = 0; position < rounds->line_length; position += length) {
            const weft_layout layout = {.rows = smaller(length, rounds->line_length - position),
                                        .columns = smaller(lines, rounds->lines - line),
                                        .block_rows = rounds->stretch_length,
                                        .block_columns = rounds->stretch_lines};
            Stretch round = {position, line, NULL};
            weft_status status =
                comm_agree(&rounds->context->comm,
                           weft_matrix_wrap(rounds->grid, any_type(rounds->job->matrix), &layout,
                                            rounds->values, rounds->stretch_length, &round.matrix));
            status = status == WEFT_OK ? run_round(rounds, &round) : status;
            weft_matrix_free(round.matrix);
            TRY(status);
        }
    }
    return WEFT_OK;
}

/* Blocks are delivered only as they are stored. */
static weft_status write_transposed(const Stretches *stretches) {
    const weft_sparse *matrix = stretches->matrix.sparse;
    const weft_blocking rows = weft_sparse_row_blocking(matrix);
    const weft_blocking columns = weft_sparse_column_blocking(matrix);
    Stretches by_columns = *stretches;
    by_columns.by_rows = false;
    TRY(weft_sparse_create(
        matrix->grid, matrix->type, &(weft_blocking){columns.count, columns.sizes, NULL},
        &(weft_blocking){rows.count, rows.sizes, NULL}, &by_columns.matrix.sparse));
    weft_status status = weft_sparse_add(matrix->grid->context, WEFT_OP_T, weft_real(1), matrix,
                                         weft_real(0), by_columns.matrix.sparse);
    status = status == WEFT_OK ? stretches_run(&by_columns) : status;
    weft_sparse_free(by_columns.matrix.sparse);
    return status;
}

weft_status stretches_run(const Stretches *stretches) {
    if (!stretches->matrix.dense && stretches->writes && stretches->by_rows) {
        return write_transposed(stretches);
    }
    Rounds rounds = {.job = stretches,
                     .context = any_grid(stretches->matrix)->context,
                     .line_length =
                         any_extent(stretches->matrix, stretches->by_rows ? COLUMNS : ROWS),
                     .lines = any_extent(stretches->matrix, stretches->by_rows ? ROWS : COLUMNS)};
    if (rounds.line_length == 0 || rounds.lines == 0) {
        return WEFT_OK;
    }
    const int ranks = rounds.context->comm.ranks;
    const bool splits_lines = rounds.line_length > stretches->most;
    rounds.stretch_length = smaller(rounds.line_length, stretches->most);
    rounds.stretch_lines =
        smaller(stretches->most / rounds.stretch_length, divide_up(rounds.lines, ranks));
    const int64_t bytes =
        rounds.stretch_length * rounds.stretch_lines * elements[any_type(stretches->matrix)].bytes;
    rounds.values = memory_allocate(bytes);
    weft_status status =
        rounds.values ? weft_grid_create(rounds.context, splits_lines ? ranks : 1,
                                         splits_lines ? 1 : ranks, WEFT_ROW_MAJOR, &rounds.grid)
                      : FAIL(WEFT_ERROR_MEMORY, "out of memory for a file's buffer");
    status = comm_agree(&rounds.context->comm, status);
    if (status == WEFT_OK) {
        status = run_rounds(&rounds);
    }
    weft_grid_free(rounds.grid);
    memory_release(rounds.values, bytes);
    return status;
}
