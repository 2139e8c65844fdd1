/* Copying a piece of a band that its edge crosses, column by column. */
#include "base/element.h"
#include "dense/run/local.h"

#include <string.h>

/* A piece's rows or columns. */
typedef struct {
    Run runs[CROSSED_EXTENT];
    RunList list;
    int64_t globals[CROSSED_EXTENT];
} IndexList;

static void list_indices(const Redistribution *redistribution, const LocalCopy *copy, int d,
                         IndexList *listed) {
    Axis axes[2];
    redistribution_axes(redistribution, d, axes);
    const Overlap *overlap = &copy->message->overlaps[d];
    const Numbering numberings[2] = {copy->source.numberings[d], copy->target.numberings[d]};
    RunWalk walk = run_walk_start(axes, overlap, numberings[SOURCE], numberings[TARGET]);
    listed->list.runs = listed->runs;
    run_walk_next(&walk, &listed->list, CROSSED_EXTENT);
    const Side side = numberings[SOURCE].packed ? TARGET : SOURCE;
    int64_t *global = listed->globals;
    for (const Run *run = listed->runs; run < listed->runs + listed->list.count; run++) {
        const int64_t first = (side == SOURCE ? run->from : run->to) + numberings[side].origin;
        for (int64_t i = 0; i < run->length; i++) {
            *global++ = axis_global(&axes[side], overlap->parts[side], first + i);
        }
    }
}

/* The search goes on from an earlier position. */
static int64_t position_of(const IndexList *listed, int64_t global, int64_t position) {
    while (position < listed->list.length && listed->globals[position] < global) {
        position++;
    }
    return position;
}

typedef struct {
    const Backend *backend;
    weft_type type;
    const LocalCopy *copy;
    bool is_plain; /* it only moves bytes, which memmove does 8 to 15% faster */
    IndexList rows;
    int64_t from, to; /* the column */
    int64_t done;     /* elements, in all columns so far */
} CrossedColumn;

static void copy_run(CrossedColumn *column, Run run, Diagonal reading) {
    static const weft_scalar zeros[CROSSED_EXTENT];
    const LocalCopy *copy = column->copy;
    const int bytes = elements[column->type].bytes;
    const int64_t stride = copy->target.stride;
    const int64_t from = copy->source.numberings->packed
                             ? column->done
                             : run.from + column->from * copy->source.stride;
    const int64_t to = copy->target.numberings->packed ? column->done
                       : copy->transposes              ? column->to + run.to * stride
                                                       : run.to + column->to * stride;
    column->done += run.length;
    BlockCopy block = {copy->source.data + from * bytes,
                       copy->target.data + to * bytes,
                       copy->source.stride,
                       stride,
                       copy->transposes ? 1 : (int)run.length,
                       copy->transposes ? (int)run.length : 1};
    if (column->is_plain && reading == DIAGONAL_AS_STORED) {
        memmove(block.target, block.source, (size_t)(run.length * bytes));
        return;
    }
    weft_scalar element = {0};
    if (scalar_is(copy->update.alpha, 0)) {
        block.source = zeros;
    } else if (reading == DIAGONAL_REAL) {
        block.source = memcpy(&element, block.source, (size_t)bytes / 2);
    } else if (reading == DIAGONAL_ONE) {
        element_store(column->type, &element, 0, weft_real(1));
        block.source = &element;
    }
    backend_copy_block(column->backend, column->type, &block, copy->transposes, &copy->update);
}

/* Rows are given by their positions in the piece. */
static void copy_rows(CrossedColumn *column, Range rows, Diagonal reading) {
    const Run *run = column->rows.runs;
    for (int64_t position = 0; position < rows.end; position += run++->length) {
        const Range own = range_intersection(rows, (Range){position, position + run->length});
        const int64_t skipped = own.begin - position;
        if (range_length(own) > 0) {
            copy_run(column, (Run){run->from + skipped, run->to + skipped, range_length(own)},
                     reading);
        }
    }
}

/* A band's rows only move down from one column to the next. */
static Range move_to_column(const IndexList *rows, const Band *band, int64_t column,
                            Range *positions) {
    const Range range = band_across(band, ROWS, column);
    *positions = (Range){position_of(rows, range.begin, positions->begin),
                         position_of(rows, range.end, positions->end)};
    return *positions;
}

int64_t crossed_copy(const Backend *backend, weft_type type, const Redistribution *redistribution,
                     const LocalCopy *copy) {
    const Band *band = &redistribution->band;
    const bool is_special = band->diagonal != DIAGONAL_AS_STORED;
    const Band plain = is_special ? band_without_diagonal(band) : *band;
    const Band main = band_diagonal(band);
    const Band diagonal = band_intersection(&main, band);
    const Update *update = &copy->update;
    CrossedColumn column = {backend, type, copy,
                            .is_plain = !copy->transposes && !update->conjugate &&
                                        scalar_is(update->alpha, 1) && scalar_is(update->beta, 0)};
    IndexList columns;
    Range plain_rows = {0, 0};
    Range diagonal_rows = {0, 0};
    list_indices(redistribution, copy, ROWS, &column.rows);
    list_indices(redistribution, copy, COLUMNS, &columns);
    const int64_t *global = columns.globals;
    for (const Run *run = columns.runs; run < columns.runs + columns.list.count; run++) {
        for (int64_t j = 0; j < run->length; j++, global++) {
            column.from = run->from + j;
            column.to = run->to + j;
            copy_rows(&column, move_to_column(&column.rows, &plain, *global, &plain_rows),
                      DIAGONAL_AS_STORED);
            if (is_special) {
                copy_rows(&column, move_to_column(&column.rows, &diagonal, *global, &diagonal_rows),
                          band->diagonal);
            }
        }
    }
    return column.done;
}
