#include "sparse/exchange/delivery.h"

#include "base/status.h"
#include "dense/run/local.h"

#include <math.h>

/* A part of one block of the target, followed by its values. For a dense target the place is local;
 * for a sparse one it is within the block. */
typedef struct {
    int64_t place[2];
    int block[2];
    int extent[2];
} Record;

enum {
    /* A buffer holds at least a record and some values. */
    SMALLEST_BUFFER = 256,
    /* The pipeline's, one for the rank's own records, and a neighbour's that is being read. */
    RESIDENT_BUFFERS = 2 * SLOTS + 2,
};

int64_t any_extent(AnyMatrix matrix, int d) {
    return matrix.dense ? matrix_extent(matrix.dense, d)
                        : blocking_extent(&matrix.sparse->blockings[d]);
}

void any_scale(AnyMatrix matrix, weft_scalar beta) {
    weft_context *context = any_grid(matrix)->context;
    if (matrix.dense) {
        local_scale(context, matrix.dense, beta);
    } else if (!scalar_is(beta, 1)) {
        weft_event event = meter_start(WEFT_EVENT_COPY);
        if (scalar_is(beta, 0)) {
            weft_sparse_clear(matrix.sparse);
        } else {
            weft_sparse_scale(matrix.sparse, beta);
        }
        meter_stop(&context->meter, &event);
    }
}

static int64_t record_bytes(const Delivery *delivery, const Record *record) {
    const int64_t count = (int64_t)record->extent[ROWS] * record->extent[COLUMNS];
    return (int64_t)sizeof *record +
           aligned_block_bytes(count * elements[any_type(delivery->target)].bytes);
}

static bool is_finite(weft_scalar value) {
    return isfinite(value.real) && isfinite(value.imaginary);
}

/* A file's entry meets a zero unless it is repeated, and +0 + -0 would lose its sign. */
static void add_entry(Delivery *delivery, const Record *record, void *place) {
    const AnyMatrix target = delivery->target;
    const weft_type type = any_type(target);
    const weft_scalar old = element_load(type, place, 0);
    const weft_scalar added = element_load(type, record + 1, 0);
    element_store(
        type, place, 0,
        (weft_scalar){old.real == 0 ? added.real : old.real + added.real,
                      old.imaginary == 0 ? added.imaginary : old.imaginary + added.imaginary});
    if (!is_finite(element_load(type, place, 0)) && is_finite(old) && is_finite(added)) {
        delivery->has_overflowed = true;
        for (int d = ROWS; d <= COLUMNS; d++) {
            delivery->overflow[d] =
                target.dense
                    ? axis_global(&target.dense->distribution.dimensions[d].axis,
                                  target.dense->parts[d], record->place[d])
                    : target.sparse->blockings[d].starts[record->block[d]] + record->place[d];
        }
    }
}

static void receive(void *user, const char *records, int64_t bytes) {
    Delivery *delivery = user;
    const AnyMatrix target = delivery->target;
    const weft_type type = any_type(target);
    for (const char *next = records; next < records + bytes;) {
        const Record *record = (const Record *)next;
        next += record_bytes(delivery, record);
        char *values = target.dense ? target.dense->data
                                    : sparse_obtain(target.sparse, record->block[ROWS],
                                                    record->block[COLUMNS]);
        if (!values) {
            delivery->is_out_of_memory = true;
            continue;
        }
        const int64_t stride = target.dense
                                   ? target.dense->stride
                                   : target.sparse->blockings[ROWS].sizes[record->block[ROWS]];
        const int fast = delivery->is_by_rows ? COLUMNS : ROWS;
        values += (record->place[fast] + record->place[!fast] * stride) * elements[type].bytes;
        const BlockCopy copy = {record + 1,           values,
                                record->extent[ROWS], stride,
                                record->extent[fast], record->extent[!fast]};
        if (delivery->adds && copy.rows == 1 && copy.columns == 1) {
            add_entry(delivery, record, values);
        } else {
            backend_copy_block(&any_grid(target)->context->backend, type, &copy,
                               delivery->is_by_rows,
                               &(Update){.alpha = weft_real(1), .beta = weft_real(delivery->adds)});
        }
    }
}

static void produce(void *user) {
    Delivery *delivery = user;
    delivery->source(delivery, delivery->user);
}

weft_status delivery_open(Delivery *delivery, AnyMatrix target) {
    weft_context *context = any_grid(target)->context;
    const Machine machine = context_machine(context, 0);
    const int64_t limit = smaller(machine_buffer_limit(&machine), EXCHANGE_MOST_BYTES);
    const int64_t wanted =
        larger(smaller((int64_t)machine.ranks * USUAL_MESSAGE_BYTES, LARGEST_DELIVERY_BUFFER),
               hardware_cached_bytes(&machine.hardware));
    const int64_t room =
        larger(smaller(wanted, limit / RESIDENT_BUFFERS / SMALLEST_BUFFER * SMALLEST_BUFFER),
               SMALLEST_BUFFER);
    const MessageBuffers buffers = {room, room, SLOTS};
    const int64_t bytes = buffers_bytes(&buffers) + room;
    TRY(bytes > limit ? machine_refuse(&machine, bytes)
                      : context_reserve(context, &machine, bytes));
    char *memory = context->workspace.memory;
    const Pipeline pipeline =
        pipeline_open(context_channel(context, 0), context->channels, &buffers, &memory);
    *delivery = (Delivery){
        .target = target,
        .alpha = weft_real(1),
        .beta = weft_real(0),
        .exchange = {pipeline, memory, context->contents, produce, receive, .user = delivery}};
    return WEFT_OK;
}

weft_status delivery_run(Delivery *delivery, PatchSource *source, const void *user) {
    delivery->source = source;
    delivery->user = user;
    if (!all_to_all_count(&delivery->exchange)) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of messages");
    }
    any_scale(delivery->target, delivery->beta);
    delivery->beta = weft_real(1);
    all_to_all_move(&delivery->exchange);
    if (delivery->target.sparse) {
        sparse_complete_diagonal(delivery->target.sparse, false);
    }
    return comm_agree(delivery->exchange.pipeline.channel.comm,
                      delivery->is_out_of_memory ? sparse_out_of_memory(delivery->target.sparse)
                                                 : WEFT_OK);
}

static Patch patch_part(const Patch *patch, weft_type type, const int64_t start[2],
                        const int64_t extent[2]) {
    const int64_t offset = patch->op.transposes ? start[COLUMNS] + start[ROWS] * patch->stride
                                                : start[ROWS] + start[COLUMNS] * patch->stride;
    return (Patch){{patch->corner[ROWS] + start[ROWS], patch->corner[COLUMNS] + start[COLUMNS]},
                   {extent[ROWS], extent[COLUMNS]},
                   patch->values + offset * elements[type].bytes,
                   patch->stride,
                   patch->op};
}

/* Sends a patch that lies within one block, cut in halves until it fits a buffer. */
static void send(Delivery *delivery, int peer, const int block[2], const Patch *patch) {
    const weft_type type = any_type(delivery->target);
    const int64_t room =
        (delivery->exchange.pipeline.buffers.send_bytes - (int64_t)sizeof(Record)) /
        elements[type].bytes;
    const int64_t *extent = patch->extent;
    if (saturating_product(extent[ROWS], extent[COLUMNS]) > room) {
        const int d = extent[COLUMNS] > 1 ? COLUMNS : ROWS;
        int64_t start[2] = {0, 0};
        int64_t half[2] = {extent[ROWS], extent[COLUMNS]};
        for (half[d] /= 2; start[d] < extent[d];
             start[d] += half[d], half[d] = extent[d] - start[d]) {
            const Patch part = patch_part(patch, type, start, half);
            send(delivery, peer, block, &part);
        }
        return;
    }
    const Record header = {{patch->corner[ROWS], patch->corner[COLUMNS]},
                           {block[ROWS], block[COLUMNS]},
                           {(int)extent[ROWS], (int)extent[COLUMNS]}};
    Record *record =
        (Record *)all_to_all_claim(&delivery->exchange, peer, record_bytes(delivery, &header));
    if (!record) {
        return;
    }
    *record = header;
    const weft_scalar alpha = delivery->alpha;
    const BlockCopy copy = {patch->values, record + 1,          patch->stride,
                            extent[ROWS],  header.extent[ROWS], header.extent[COLUMNS]};
    backend_copy_block(
        &any_grid(delivery->target)->context->backend, type, &copy, patch->op.transposes,
        &(Update){.alpha = patch->op.negates ? (weft_scalar){-alpha.real, -alpha.imaginary} : alpha,
                  .conjugate = patch->op.conjugates});
}

void delivery_add_block(Delivery *delivery, int row, int column, Patch patch) {
    weft_sparse *target = delivery->target.sparse;
    if (!sparse_stores(target, row, column)) {
        return;
    }
    const int owner = weft_sparse_owner(target, row, column);
    const int height = target->blockings[ROWS].sizes[row];
    if (!delivery->borrows || owner != target->grid->context->comm.rank ||
        block_op_changes(patch.op) || patch.stride != height || patch.extent[ROWS] != height ||
        patch.extent[COLUMNS] != target->blockings[COLUMNS].sizes[column]) {
        send(delivery, owner, (int[]){row, column}, &patch);
    } else if (!delivery->exchange.is_counting) {
        delivery->is_out_of_memory |=
            weft_sparse_borrow(target, row, column, (void *)patch.values) != WEFT_OK;
    }
}

/* The indices from some index on that lie in one block of the target. */
typedef struct {
    int64_t end, place;
    int block;
    int first_owner, owners; /* grid rows or columns of a dense target */
} TargetSegment;

static TargetSegment segment_of_rows(const Delivery *delivery, int d, int64_t index) {
    if (d == COLUMNS) {
        return (TargetSegment){any_extent(delivery->target, COLUMNS), index, .owners = 1};
    }
    const int64_t *starts = delivery->row_starts;
    const int rank = range_holding(starts, delivery->exchange.pipeline.channel.comm->ranks, index);
    return (TargetSegment){starts[rank + 1], index - starts[rank], 0, rank, 1};
}

static TargetSegment segment_at(const Delivery *delivery, int d, int64_t index) {
    const AnyMatrix target = delivery->target;
    if (delivery->row_starts) {
        return segment_of_rows(delivery, d, index);
    }
    if (target.sparse) {
        const Blocking *blocking = &target.sparse->blockings[d];
        const int block = blocking_find(blocking, index);
        return (TargetSegment){blocking->starts[block + 1], index - blocking->starts[block],
                               .block = block};
    }
    const Dimension *dimension = &target.dense->distribution.dimensions[d];
    const int part = axis_owner(&dimension->axis, index);
    return (TargetSegment){axis_block_from(&dimension->axis, part, index).end,
                           axis_count_below(&dimension->axis, part, index), 0, part,
                           dimension->mapping == REPLICATED ? target.dense->grid->map.shape[d] : 1};
}

/* Among the elements that a sparse target stores. */
static bool is_all_zeros(const Patch *patch, const weft_sparse *target) {
    const int fast = patch->op.transposes ? COLUMNS : ROWS;
    int64_t at[2];
    for (at[!fast] = 0; at[!fast] < patch->extent[!fast]; at[!fast]++) {
        for (at[fast] = 0; at[fast] < patch->extent[fast]; at[fast]++) {
            const int64_t index = at[fast] + at[!fast] * patch->stride;
            if (!scalar_is(element_load(target->type, patch->values, index), 0) &&
                sparse_stores(target, patch->corner[ROWS] + at[ROWS],
                              patch->corner[COLUMNS] + at[COLUMNS])) {
                return false;
            }
        }
    }
    return true;
}

static bool is_left_out(const Delivery *delivery, const Patch *patch) {
    const weft_sparse *target = delivery->target.sparse;
    const int64_t top = patch->corner[ROWS];
    const int64_t left = patch->corner[COLUMNS];
    const bool meets_triangle = sparse_stores(target, top + patch->extent[ROWS] - 1, left) ||
                                sparse_stores(target, top, left + patch->extent[COLUMNS] - 1);
    return !meets_triangle || (delivery->skips_zeros && is_all_zeros(patch, target));
}

static void send_to_owners(Delivery *delivery, Patch part, const TargetSegment *rows,
                           const TargetSegment *columns) {
    if (delivery->target.sparse && is_left_out(delivery, &part)) {
        return;
    }
    part.corner[ROWS] = rows->place;
    part.corner[COLUMNS] = columns->place;
    if (delivery->target.sparse) {
        delivery_add_block(delivery, rows->block, columns->block, part);
        return;
    }
    for (int i = 0; i < rows->owners; i++) {
        for (int j = 0; j < columns->owners; j++) {
            const int peer = delivery->row_starts
                                 ? rows->first_owner
                                 : grid_rank_at(any_grid(delivery->target), rows->first_owner + i,
                                                columns->first_owner + j);
            send(delivery, peer, (int[]){rows->block, columns->block}, &part);
        }
    }
}

void delivery_add(Delivery *delivery, const Patch *patch) {
    const AnyMatrix target = delivery->target;
    const int64_t *corner = patch->corner;
    const int64_t bottom = smaller(corner[ROWS] + patch->extent[ROWS], any_extent(target, ROWS));
    const int64_t right =
        smaller(corner[COLUMNS] + patch->extent[COLUMNS], any_extent(target, COLUMNS));
    for (int64_t j = larger(corner[COLUMNS], 0); j < right;) {
        const TargetSegment columns = segment_at(delivery, COLUMNS, j);
        for (int64_t i = larger(corner[ROWS], 0); i < bottom;) {
            const TargetSegment rows = segment_at(delivery, ROWS, i);
            const int64_t start[2] = {i - corner[ROWS], j - corner[COLUMNS]};
            const int64_t extent[2] = {smaller(rows.end, bottom) - i,
                                       smaller(columns.end, right) - j};
            send_to_owners(delivery, patch_part(patch, any_type(target), start, extent), &rows,
                           &columns);
            i = rows.end;
        }
        j = columns.end;
    }
}

/* The global range of the block that starts at a local index. */
static Range block_at(const weft_matrix *matrix, int d, int64_t local) {
    const Axis *axis = &matrix->distribution.dimensions[d].axis;
    const int64_t begin = axis_global(axis, matrix->parts[d], local);
    return (Range){begin,
                   smaller(axis_block_from(axis, matrix->parts[d], begin).end, axis->extent)};
}

/* A matrix as a source. */
typedef struct {
    const void *matrix;
    int64_t row, column;
    bool transpose;
} Origin;

static void add_dense(Delivery *delivery, const void *user) {
    const Origin *origin = user;
    const weft_matrix *source = origin->matrix;
    const bool transpose = origin->transpose;
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (source->distribution.dimensions[d].mapping == REPLICATED &&
            source->grid->position[d] > 0) {
            return;
        }
    }
    for (int64_t j = 0; j < source->local[COLUMNS];) {
        const Range across = block_at(source, COLUMNS, j);
        for (int64_t i = 0; i < source->local[ROWS];) {
            const Range down = block_at(source, ROWS, i);
            const Range rows = transpose ? across : down;
            const Range columns = transpose ? down : across;
            delivery_add(
                delivery,
                &(Patch){{origin->row + rows.begin, origin->column + columns.begin},
                         {rows.end - rows.begin, columns.end - columns.begin},
                         source->data + (i + j * source->stride) * elements[source->type].bytes,
                         source->stride,
                         {.transposes = transpose}});
            i += down.end - down.begin;
        }
        j += across.end - across.begin;
    }
}

static void add_sparse(Delivery *delivery, const void *user) {
    const Origin *origin = user;
    const SparseView source = view_of(origin->matrix, origin->transpose ? WEFT_OP_T : WEFT_OP_N);
    const Blocking *rows = view_blocking(&source, ROWS);
    const Blocking *columns = view_blocking(&source, COLUMNS);
    const int64_t right = any_extent(delivery->target, COLUMNS) - origin->column;
    const Range reached = {blocking_find(columns, -origin->column),
                           blocking_find(columns, right) + 1L};
    /* A block that is one of the target's needs no cutting, which halves the time of small ones. */
    const Blocking *cuts = delivery->target.sparse ? delivery->target.sparse->blockings : NULL;
    const bool may_fit = cuts && !delivery->skips_zeros && origin->row == 0 &&
                         origin->column == 0 && blockings_have_same_sizes(columns, &cuts[COLUMNS]);
    int row = 0; /* of the target */
    for (BlockWalk walk = walk_start(view_part(source, COLUMNS, reached)); walk_next(&walk);) {
        Patch patch = patch_of_block(&walk);
        const int64_t top = rows->starts[walk_index(&walk, ROWS)];
        if (may_fit && walk_elements(&walk) > 0) {
            row = cuts[ROWS].starts[row] == top ? row : blocking_find(&cuts[ROWS], top);
            if (cuts[ROWS].starts[row] == top && cuts[ROWS].sizes[row] == patch.extent[ROWS]) {
                delivery_add_block(delivery, row, walk_index(&walk, COLUMNS), patch);
                continue;
            }
        }
        patch.corner[ROWS] = origin->row + top;
        patch.corner[COLUMNS] = origin->column + columns->starts[walk_index(&walk, COLUMNS)];
        delivery_add(delivery, &patch);
    }
}

weft_status delivery_of_dense(Delivery *delivery, const weft_matrix *source, bool transpose,
                              int64_t row, int64_t column) {
    return delivery_run(delivery, add_dense, &(Origin){source, row, column, transpose});
}

weft_status delivery_of_sparse(Delivery *delivery, const weft_sparse *source, bool transpose,
                               int64_t row, int64_t column) {
    return delivery_run(delivery, add_sparse, &(Origin){source, row, column, transpose});
}
