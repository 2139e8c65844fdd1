#include "dense/run/small_gather.h"

#include "base/element.h"
#include "base/integers.h"

#include <string.h>

enum { MOST_INDICES = 64, MOST_INPUTS = 2 };

_Static_assert(2 * MOST_INPUTS * SMALL_INPUT_BYTES + EAGER_BYTES <= SMALL_BUFFER_BYTES,
               "the panels, the inbox and the outbox must fit");

typedef uint64_t Indices;

/* What one rank holds and needs of each input, by stored dimension. */
typedef struct {
    Indices held[MOST_INPUTS][2], needed[MOST_INPUTS][2];
} Stake;

typedef struct {
    SmallInput *inputs;
    int count, element_bytes;
    const weft_matrix *c;
    Stake own;
    Channel channel;
    Batch *sends, *receives;
} Gather;

int64_t small_message_bytes(const weft_matrix *matrix) {
    const Axis *rows = &matrix->distribution.dimensions[ROWS].axis;
    const Axis *columns = &matrix->distribution.dimensions[COLUMNS].axis;
    const int bytes = elements[matrix->type].bytes;
    if (rows->extent > MOST_INDICES || columns->extent > MOST_INDICES ||
        rows->extent * columns->extent * bytes > SMALL_INPUT_BYTES ||
        distribution_copies(&matrix->distribution) > 1) {
        return SATURATED;
    }
    return axis_largest_count(rows) * axis_largest_count(columns) * bytes;
}

static Indices below(int64_t end) {
    return end >= MOST_INDICES ? ~(Indices)0 : ((Indices)1 << end) - 1;
}

static Indices indices_at(const Dimension *dimension, const int position[2]) {
    const Axis *axis = &dimension->axis;
    const int part = dimension_part(dimension, position);
    Indices owned = 0;
    for (Range block = axis_block_from(axis, part, 0); block.begin < axis->extent;) {
        owned |= below(smaller(block.end, axis->extent)) & ~below(block.begin);
        block.end += axis_cycle(axis);
        block.begin = block.end - axis->block;
    }
    return owned;
}

static bool owns_some(const weft_matrix *matrix, const int position[2]) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *dimension = &matrix->distribution.dimensions[d];
        const int part = dimension_part(dimension, position);
        if (axis_block_from(&dimension->axis, part, 0).begin >= dimension->axis.extent) {
            return false;
        }
    }
    return true;
}

static Stake stake_of(const Gather *gather, int rank) {
    Stake stake = {0};
    int in_result[2];
    const bool has_result =
        grid_position(&gather->c->grid->map, rank, in_result) && owns_some(gather->c, in_result);
    for (int i = 0; i < gather->count; i++) {
        const SmallInput *input = &gather->inputs[i];
        int position[2];
        const bool is_member = grid_position(&input->matrix->grid->map, rank, position);
        for (int d = ROWS; d <= COLUMNS; d++) {
            const Dimension *stored = &input->matrix->distribution.dimensions[d];
            stake.held[i][d] = is_member ? indices_at(stored, position) : 0;
            if (has_result) {
                stake.needed[i][d] = input->follows[d] ? indices_at(input->follows[d], in_result)
                                                       : below(stored->axis.extent);
            }
        }
    }
    return stake;
}

static int64_t held_bytes(const Gather *gather, const Stake *stake, int input) {
    return (int64_t)__builtin_popcountll(stake->held[input][ROWS]) *
           __builtin_popcountll(stake->held[input][COLUMNS]) * gather->element_bytes;
}

/* 0 if the receiver needs none of the input from the sender. */
static int64_t bytes_between(const Gather *gather, const Stake *sender, const Stake *receiver,
                             int input) {
    const bool meet = (sender->held[input][ROWS] & receiver->needed[input][ROWS]) &&
                      (sender->held[input][COLUMNS] & receiver->needed[input][COLUMNS]);
    return meet ? held_bytes(gather, sender, input) : 0;
}

/* The indices in both sets, as runs of their positions in each. Gives the number of runs. */
static int list_runs(Indices held, Indices needed, Run runs[MOST_INDICES]) {
    int count = 0;
    int64_t from = 0;
    int64_t to = 0;
    bool continues = false;
    for (Indices left = held | needed; left != 0; left &= left - 1) {
        const Indices index = left & -left;
        const bool is_shared = index & held & needed;
        if (is_shared && !continues) {
            runs[count++] = (Run){from, to, 0};
        }
        if (is_shared) {
            runs[count - 1].length++;
        }
        continues = is_shared;
        from += (index & held) != 0;
        to += (index & needed) != 0;
    }
    return count;
}

/* Runs are a few elements long, and a call of memcpy would cost more than moving them. */
static inline void copy_run(char *to, const char *from, int64_t bytes) {
    enum { VECTOR = 16, SMALLEST_ELEMENT = 4 };
    int64_t done = 0;
    for (; done + VECTOR <= bytes; done += VECTOR) {
        memcpy(to + done, from + done, VECTOR);
    }
    for (; done < bytes; done += SMALLEST_ELEMENT) {
        memcpy(to + done, from + done, SMALLEST_ELEMENT);
    }
}

/* Copies what this rank needs from a part that `holder` holds. */
static void pick(const Gather *gather, int input, const Stake *holder, const char *part,
                 int64_t stride) {
    Run runs[2][MOST_INDICES];
    int counts[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        counts[d] = list_runs(holder->held[input][d], gather->own.needed[input][d], runs[d]);
    }
    const Place *panel = &gather->inputs[input].panel;
    const int64_t bytes = gather->element_bytes;
    for (const Run *across = runs[COLUMNS]; across < runs[COLUMNS] + counts[COLUMNS]; across++) {
        for (int64_t j = 0; j < across->length; j++) {
            const char *from = part + (across->from + j) * stride * bytes;
            char *to = panel->data + (across->to + j) * panel->stride * bytes;
            for (const Run *down = runs[ROWS]; down < runs[ROWS] + counts[ROWS]; down++) {
                copy_run(to + down->to * bytes, from + down->from * bytes, down->length * bytes);
            }
        }
    }
}

static void pack(const Gather *gather, char *outbox) {
    for (int i = 0; i < gather->count; i++) {
        const weft_matrix *matrix = gather->inputs[i].matrix;
        const int64_t bytes = matrix->local[ROWS] * gather->element_bytes;
        for (int64_t j = 0; j < matrix->local[COLUMNS] && bytes > 0; j++, outbox += bytes) {
            memcpy(outbox, matrix->data + j * matrix->stride * gather->element_bytes,
                   (size_t)bytes);
        }
    }
}

/* The inputs lie side by side in the outbox, so that either or both make one message. */
static void post_messages(Gather *gather, const char *outbox, char *inbox) {
    const Communicator *comm = gather->channel.comm;
    for (int step = 1; step < comm->ranks; step++) {
        const int peer = (comm->rank + step) % comm->ranks;
        const Stake other = stake_of(gather, peer);
        const int64_t first_out = bytes_between(gather, &gather->own, &other, 0);
        const int64_t out = first_out + bytes_between(gather, &gather->own, &other, 1);
        const int64_t in = bytes_between(gather, &other, &gather->own, 0) +
                           bytes_between(gather, &other, &gather->own, 1);
        if (out > 0) {
            const int64_t skipped = first_out > 0 ? 0 : held_bytes(gather, &gather->own, 0);
            exchange_send(&gather->channel, gather->sends, peer, outbox + skipped, out);
        }
        if (in > 0) {
            exchange_receive(&gather->channel, gather->receives, peer, inbox, in);
            inbox += in;
        }
    }
}

static void pick_from_message(const Gather *gather, int index) {
    const Stake sender = stake_of(gather, gather->receives->postings[index].peer);
    const char *data = exchange_wait(&gather->channel, gather->receives, index);
    for (int i = 0; i < gather->count; i++) {
        const int64_t bytes = bytes_between(gather, &sender, &gather->own, i);
        if (bytes > 0) {
            pick(gather, i, &sender, data, __builtin_popcountll(sender.held[i][ROWS]));
            data += bytes;
        }
    }
}

void small_gather(weft_context *context, SmallInput *inputs, int count, const weft_matrix *c) {
    /* MPI sends so little at once, which is quicker than shared memory's offset and receipt. */
    char *boxes = context->small_buffers + (int64_t)MOST_INPUTS * SMALL_INPUT_BYTES;
    char *outbox = boxes + (int64_t)MOST_INPUTS * SMALL_INPUT_BYTES;
    const Workspace unshared = {.memory = boxes};
    Gather gather = {inputs,
                     count,
                     elements[c->type].bytes,
                     c,
                     .channel = {&context->comm, &unshared, &context->meter, 0},
                     .sends = context->lanes->sends,
                     .receives = context->lanes->receives};
    context_settle(context);
    gather.own = stake_of(&gather, context->comm.rank);
    pack(&gather, outbox);
    post_messages(&gather, outbox, boxes);
    for (int i = 0; i < count; i++) {
        inputs[i].panel =
            (Place){.data = context->small_buffers + (int64_t)inputs[i].number * SMALL_INPUT_BYTES,
                    .stride = __builtin_popcountll(gather.own.needed[i][ROWS])};
        if (bytes_between(&gather, &gather.own, &gather.own, i) > 0) {
            pick(&gather, i, &gather.own, inputs[i].matrix->data, inputs[i].matrix->stride);
        }
    }
    for (int index = 0; index < gather.receives->count; index++) {
        pick_from_message(&gather, index);
    }
    exchange_wait_all(&gather.channel, gather.receives);
    exchange_wait_all(&gather.channel, gather.sends);
}
