#include "sparse/exchange/counts.h"

#include "sparse/exchange/routing.h"

#include <limits.h>
#include <stdlib.h>

int64_t counts_rounds(const Product *product, int input) {
    return saturating_product((int64_t)product->windows[input] * product->windows[SUMMED],
                              product->layers.shifts);
}

static Loads loads_of_round(const RoundLoads *list, int round) {
    const Load *loads = loads_of(&list->list);
    return loads ? (Loads){loads + list->starts[round], loads + list->starts[round + 1]}
                 : (Loads){0};
}

Loads counts_loads(const RoundLoads *list, const Product *product, int input,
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
    const int64_t sent = counts->sent.list.memory.bytes;
    const int64_t received = counts->received.list.memory.bytes;
    return sent + received + larger(sent, received) +
           2 * (counts->rounds + 1L) * (int64_t)sizeof(int);
}

typedef struct {
    const Communicator *comm;
    LoadList *list;
    int round;
    int64_t element_bytes;
} Counting;

static inline void count_block(void *user, const Routed *routed) {
    const Counting *counting = user;
    loads_add(
        counting->list, counting->comm, counting->round, routed->receiver,
        aligned_block_bytes(counting->element_bytes * routed->size[ROWS] * routed->size[COLUMNS]));
}

static void list_own_messages(Counts *counts, const Product *product, int input) {
    for (int round = 0; round < counts->rounds; round++) {
        const SparseStep step = step_of_round(product, input, round);
        Counting counting = {&product->context->comm, &counts->sent.list, round,
                             elements[product->c->type].bytes};
        route_blocks(product, input, &step, count_block, &counting);
    }
}

static void find_starts(RoundLoads *loads, int rounds) {
    for (int i = 0; i < loads->list.count; i++) {
        loads->starts[loads_of(&loads->list)[i].round + 1]++;
    }
    for (int round = 0; round < rounds; round++) {
        loads->starts[round + 1] += loads->starts[round];
    }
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
    *counts = (Counts){0};
    counts->sent.list.is_incomplete = !allocate_starts(counts, counts_rounds(product, input));
    list_own_messages(counts, product, input);
    if (!loads_trade(&product->context->comm, &counts->sent.list, &counts->received.list)) {
        return comm_agree(&product->context->comm, product_out_of_memory(product));
    }
    find_starts(&counts->sent, counts->rounds);
    find_starts(&counts->received, counts->rounds);
    for (int round = 0; round < counts->rounds; round++) {
        include_round(counts, product, input, round);
    }
    return WEFT_OK;
}

void counts_free(Counts *counts) {
    free(counts->sent.list.memory.items);
    free(counts->sent.starts);
    free(counts->received.list.memory.items);
    free(counts->received.starts);
    *counts = (Counts){0};
}
