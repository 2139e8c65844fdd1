#include "sparse/exchange/counts.h"

#include "sparse/exchange/routing.h"

#include <limits.h>
#include <stdlib.h>

/* Each has room for every rank. */
typedef struct {
    Load *by_rank; /* the messages of one round; no blocks between rounds */
    int *receivers;
    Shares sent, received;
} Scratchpad;

enum { SCRATCH_LISTS = 5, NUMBERS_PER_LOAD = sizeof(Load) / sizeof(int64_t) };

int64_t counts_rounds(const Product *product, int input) {
    return saturating_product((int64_t)product->windows[input] * product->windows[SUMMED],
                              product->layers.shifts);
}

static Loads loads_of_round(const LoadList *list, int round) {
    return (Loads){list->loads + list->starts[round], list->loads + list->starts[round + 1]};
}

Loads counts_loads(const LoadList *list, const Product *product, int input,
                   const SparseStep *step) {
    const int windows = step->windows[input] * product->windows[SUMMED] + step->windows[SUMMED];
    return loads_of_round(list, windows * product->layers.shifts + step->shift);
}

static SparseStep step_of_round(const Product *product, int input, int round) {
    SparseStep step = {.shift = round % product->layers.shifts};
    step.windows[SUMMED] = round / product->layers.shifts % product->windows[SUMMED];
    step.windows[input] = round / product->layers.shifts / product->windows[SUMMED];
    return step;
}

/* The longest list is counted twice, for the C library's sort. */
int64_t counts_bytes(const Counts *counts) {
    const int64_t sent = counts->sent.capacity;
    const int64_t received = counts->received.capacity;
    return (sent + received + larger(sent, received)) * (int64_t)sizeof(Load) +
           2 * (counts->rounds + 1L) * (int64_t)sizeof(int);
}

int64_t counts_scratch_bytes(const Communicator *comm) {
    return comm->ranks * (int64_t)(sizeof(Load) + SCRATCH_LISTS * sizeof(int));
}

static bool make_room(LoadList *list, int64_t count) {
    if (list->loads && count <= list->capacity) {
        return true;
    }
    const int64_t capacity = larger(count, list->capacity + list->capacity / 4L + 1);
    Load *loads = capacity <= INT_MAX / NUMBERS_PER_LOAD
                      ? realloc(list->loads, sizeof(Load) * (size_t)capacity)
                      : NULL;
    if (loads) {
        list->loads = loads;
        list->capacity = (int)capacity;
    }
    return loads;
}

typedef struct {
    int64_t element_bytes;
    Load *by_rank;
    int *receivers;
    int receiver_count;
} Counting;

static inline void count_block(void *user, const Routed *routed) {
    Counting *counting = user;
    Load *load = &counting->by_rank[routed->receiver];
    if (load->blocks++ == 0) {
        counting->receivers[counting->receiver_count++] = routed->receiver;
    }
    load->bytes +=
        aligned_block_bytes(counting->element_bytes * routed->size[ROWS] * routed->size[COLUMNS]);
}

/* False without memory. */
static bool list_own_messages(Counts *counts, const Product *product, int input,
                              const Scratchpad *pad) {
    LoadList *list = &counts->sent;
    for (int round = 0; round < counts->rounds; round++) {
        const SparseStep step = step_of_round(product, input, round);
        Counting counting = {elements[product->c->type].bytes, pad->by_rank, pad->receivers, 0};
        route_blocks(product, input, &step, count_block, &counting);
        if (!make_room(list, (int64_t)list->count + counting.receiver_count)) {
            return false;
        }
        for (int i = 0; i < counting.receiver_count; i++) {
            const int peer = pad->receivers[i];
            Load *load = &pad->by_rank[peer];
            list->loads[list->count++] = (Load){round, peer, load->blocks, load->bytes};
            pad->sent.counts[peer] += NUMBERS_PER_LOAD;
            *load = (Load){0};
        }
    }
    return true;
}

static int compare_peers(const void *a, const void *b) {
    return ((const Load *)a)->peer - ((const Load *)b)->peer;
}

static int compare_rounds(const void *a, const void *b, void *user) {
    const Communicator *comm = user;
    const Load *first = a;
    const Load *second = b;
    if (first->round != second->round) {
        return first->round - second->round;
    }
    const bool wraps = first->peer <= comm->rank;
    return wraps == (second->peer <= comm->rank) ? first->peer - second->peer : wraps ? 1 : -1;
}

static void order_by_round(LoadList *list, int rounds, Communicator *comm) {
    qsort_r(list->loads, (size_t)list->count, sizeof(Load), compare_rounds, comm);
    for (int i = 0; i < list->count; i++) {
        list->starts[list->loads[i].round + 1]++;
    }
    for (int round = 0; round < rounds; round++) {
        list->starts[round + 1] += list->starts[round];
    }
}

static weft_status trade(Counts *counts, const Product *product, const Scratchpad *pad) {
    Communicator *comm = &product->context->comm;
    LoadList *sent = &counts->sent;
    LoadList *received = &counts->received;
    const int64_t count = comm_count_shares(comm, pad->sent, pad->received) / NUMBERS_PER_LOAD;
    TRY(comm_agree(comm, make_room(received, count) ? WEFT_OK : product_out_of_memory(product)));
    qsort(sent->loads, (size_t)sent->count, sizeof(Load), compare_peers);
    comm_deal(comm, sent->loads, pad->sent, received->loads, pad->received);
    for (int peer = 0; peer < comm->ranks; peer++) {
        for (int i = 0; i < pad->received.counts[peer]; i += NUMBERS_PER_LOAD) {
            received->loads[received->count++].peer = peer;
        }
    }
    order_by_round(sent, counts->rounds, comm);
    order_by_round(received, counts->rounds, comm);
    return WEFT_OK;
}

static void include_round(Counts *counts, const Product *product, int input, int round) {
    const int rank = product->context->comm.rank;
    const Loads in = loads_of_round(&counts->received, round);
    const Loads out = loads_of_round(&counts->sent, round);
    Peaks now = {.senders = in.end - in.begin};
    for (const Load *load = in.begin; load < in.end; load++) {
        now.blocks += load->blocks;
        if (load->peer == rank) {
            now.own =
                stays_in_place(product, input, true) ? label_bytes(load) : message_bytes(load);
        } else if (context_is_neighbour(product->context, load->peer)) {
            now.inbox += message_bytes(load);
            now.visits += exchange_visit_bytes(message_bytes(load));
        } else {
            now.inbox += message_bytes(load);
            now.remote += message_bytes(load);
        }
    }
    for (const Load *load = out.begin; load < out.end; load++) {
        now.outbox += load->peer == rank ? 0 : message_bytes(load);
    }
    counts->sending_rounds += now.outbox > 0;
    counts->receiving_rounds += now.inbox > 0;
    const Peaks before = counts->peaks;
    counts->peaks = (Peaks){larger(before.outbox, now.outbox),  larger(before.own, now.own),
                            larger(before.inbox, now.inbox),    larger(before.remote, now.remote),
                            larger(before.visits, now.visits),  larger(before.blocks, now.blocks),
                            larger(before.senders, now.senders)};
}

static bool allocate_starts(Counts *counts, int64_t rounds) {
    if (rounds < INT_MAX) {
        counts->rounds = (int)rounds;
        counts->sent.starts = calloc((size_t)rounds + 1, sizeof(int));
        counts->received.starts = calloc((size_t)rounds + 1, sizeof(int));
    }
    return counts->sent.starts && counts->received.starts;
}

weft_status counts_make(Counts *counts, const Product *product, int input) {
    const Communicator *comm = &product->context->comm;
    const size_t ranks = (size_t)comm->ranks;
    *counts = (Counts){0};
    Load *by_rank = calloc((size_t)counts_scratch_bytes(comm), 1);
    Scratchpad pad = {0};
    bool has_memory = by_rank && allocate_starts(counts, counts_rounds(product, input));
    if (has_memory) {
        int *lists = (int *)(by_rank + ranks);
        pad = (Scratchpad){by_rank,
                           lists,
                           {lists + ranks, lists + 2 * ranks},
                           {lists + 3 * ranks, lists + 4 * ranks}};
        has_memory = list_own_messages(counts, product, input, &pad);
    }
    weft_status status = comm_agree(comm, has_memory ? WEFT_OK : product_out_of_memory(product));
    status = status == WEFT_OK ? trade(counts, product, &pad) : status;
    for (int round = 0; status == WEFT_OK && round < counts->rounds; round++) {
        include_round(counts, product, input, round);
    }
    free(by_rank);
    return status;
}

void counts_free(Counts *counts) {
    free(counts->sent.loads);
    free(counts->sent.starts);
    free(counts->received.loads);
    free(counts->received.starts);
    *counts = (Counts){0};
}
