#include "sparse/exchange/counts.h"

#include "sparse/exchange/routing.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

Tallies tallies_lay_out(Bump *bump, int64_t threads, int ranks) {
    const int64_t stride = round_up(ranks, CACHE_LINE / sizeof(Tally));
    return (Tallies){bump_take(bump, threads * stride, sizeof(Tally)), stride};
}

typedef struct {
    Tally *by_rank;
    int64_t element_bytes;
} Counting;

static inline void count_block(void *user, const Routed *routed, int receiver) {
    const Counting *counting = user;
    Tally *tally = &counting->by_rank[receiver];
    tally->blocks++;
    tally->bytes +=
        aligned_block_bytes(counting->element_bytes * routed->size[ROWS] * routed->size[COLUMNS]);
}

typedef struct {
    const Tallies *tallies;
    const Product *product;
    int input;
    const SparseStep *step;
} CountingPass;

static void count_share(const void *user, int share, int shares) {
    (void)shares;
    const CountingPass *pass = user;
    Counting counting = {tallies_of(pass->tallies, share), elements[pass->product->c->type].bytes};
    route_blocks(pass->product, pass->input, pass->step, share, count_block, &counting);
}

void tallies_add(const Tallies *tallies, const Product *product, int input,
                 const SparseStep *step) {
    each_share(product->context, product->inputs[input].threads, count_share,
               &(CountingPass){tallies, product, input, step});
}

int64_t counts_rounds(const Product *product, int input) {
    const int *windows = product->cuts.windows;
    return saturating_product((int64_t)windows[input] * windows[SUMMED], product->layers.shifts);
}

static int first_round(const Product *product, int input) {
    return input == INPUT_A ? 0 : (int)counts_rounds(product, INPUT_A);
}

int counts_round(const Product *product, int input, const SparseStep *step) {
    const int windows =
        step->windows[input] * product->cuts.windows[SUMMED] + step->windows[SUMMED];
    return first_round(product, input) + windows * product->layers.shifts + step->shift;
}

static SparseStep step_of_round(const Product *product, int input, int round) {
    SparseStep step = {.shift = round % product->layers.shifts};
    step.windows[SUMMED] = round / product->layers.shifts % product->cuts.windows[SUMMED];
    step.windows[input] = round / product->layers.shifts / product->cuts.windows[SUMMED];
    return step;
}

Loads counts_loads(const RoundLoads *list, int round) {
    const Load *loads = loads_of(&list->list);
    return loads ? (Loads){loads + list->starts[round], loads + list->starts[round + 1]}
                 : (Loads){0};
}

/* The longest list is counted twice, for the C library's sort. */
int64_t counts_bytes(const Counts *counts) {
    const int64_t sent = counts->sent.list.memory.bytes;
    const int64_t received = counts->received.list.memory.bytes;
    return sent + received + larger(sent, received) +
           bits_words(counts->rounds) * (int64_t)sizeof *counts->filled +
           2 * (counts->rounds + 1L) * (int64_t)sizeof(int);
}

static uint64_t filled_bit(const Product *product, int round) {
    return (uint64_t)(round / product->layers.shifts);
}

/* Finding the empty windows takes a pass over the blocks and a collective. That can pay if two
 * dimensions are cut. */
static bool seeks_empty_windows(const Product *product) {
    const int *windows = product->cuts.windows;
    return (windows[ROWS] > 1) + (windows[COLUMNS] > 1) + (windows[SUMMED] > 1) >= 2;
}

/* -1 for an index that is not live. */
static int window_of(const Product *product, int d, int index) {
    const IndexSet *live = &product->live[d];
    return index_set_has(live, index) ? index_set_number(live, index) / (int)product->cuts.spans[d]
                                      : -1;
}

static void mark_filled(const Counts *counts, const Product *product, int input) {
    const int of_rows = free_dimension(product, input) == ROWS ? input : SUMMED;
    const int of_columns = of_rows == SUMMED ? input : SUMMED;
    SparseStep step = {0};
    for (Walk walk = walk_all(product->inputs[input].matrix); walk_next_row(&walk);) {
        step.windows[of_rows] = window_of(product, of_rows, walk.global_row);
        for (; step.windows[of_rows] >= 0 && walk.block < walk.end; walk.block++) {
            step.windows[of_columns] = window_of(product, of_columns, walk.block->column);
            if (step.windows[of_columns] >= 0) {
                bits_set(counts->filled, filled_bit(product, counts_round(product, input, &step)));
            }
        }
    }
}

static bool is_filled(const Counts *counts, const Product *product, int round) {
    return !seeks_empty_windows(product) || bits_test(counts->filled, filled_bit(product, round));
}

void counts_share_filled(const Counts *counts, const Product *product) {
    if (seeks_empty_windows(product)) {
        comm_unite(&product->context->comm, counts->filled, (int)bits_words(counts->rounds));
    }
}

bool counts_may_meet(const Counts *counts, const Product *product, const SparseStep *step) {
    return is_filled(counts, product, counts_round(product, INPUT_A, step)) &&
           is_filled(counts, product, counts_round(product, INPUT_B, step));
}

static void list_messages(Counts *counts, const Product *product, int input,
                          const Tallies *tallies) {
    const int shares = product->inputs[input].threads;
    if (seeks_empty_windows(product)) {
        mark_filled(counts, product, input);
    }
    for (int round = 0; round < counts_rounds(product, input); round++) {
        if (!is_filled(counts, product, first_round(product, input) + round)) {
            continue;
        }
        const SparseStep step = step_of_round(product, input, round);
        memset(tallies->tallies, 0, sizeof(Tally) * (size_t)(shares * tallies->stride));
        tallies_add(tallies, product, input, &step);
        for (int rank = 0; rank < product->context->comm.ranks; rank++) {
            Load load = {first_round(product, input) + round, rank, 0, 0};
            for (int share = 0; share < shares; share++) {
                load.blocks += tallies_of(tallies, share)[rank].blocks;
                load.bytes += tallies_of(tallies, share)[rank].bytes;
            }
            if (load.blocks > 0) {
                loads_append(&counts->sent.list, load);
            }
        }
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

static void include_round(Counts *counts, const Product *product, int round) {
    const int input = round < first_round(product, INPUT_B) ? INPUT_A : INPUT_B;
    const int rank = product->context->comm.rank;
    const Loads in = counts_loads(&counts->received, round);
    const Loads out = counts_loads(&counts->sent, round);
    Peaks now = {.senders = in.end - in.begin};
    for (const Load *load = in.begin; load < in.end; load++) {
        now.blocks += load->blocks;
        if (load->peer == rank) {
            now.own = product->inputs[input].is_turned ? message_bytes(load) : label_bytes(load);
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
    const Peaks before = counts->peaks[input];
    counts->peaks[input] =
        (Peaks){larger(before.outbox, now.outbox),  larger(before.own, now.own),
                larger(before.inbox, now.inbox),    larger(before.remote, now.remote),
                larger(before.visits, now.visits),  larger(before.blocks, now.blocks),
                larger(before.senders, now.senders)};
}

static bool allocate_lists(Counts *counts, int64_t rounds) {
    if (rounds < INT_MAX) {
        counts->rounds = (int)rounds;
        counts->sent.starts = calloc((size_t)rounds + 1, sizeof(int));
        counts->received.starts = calloc((size_t)rounds + 1, sizeof(int));
        counts->filled = calloc((size_t)bits_words(rounds), sizeof *counts->filled);
    }
    return counts->sent.starts && counts->received.starts && counts->filled;
}

bool counts_make(Counts *counts, const Product *product, const Tallies *tallies) {
    *counts = (Counts){0};
    const bool can_count = tallies && allocate_lists(counts, counts_rounds(product, INPUT_A) +
                                                                 counts_rounds(product, INPUT_B));
    for (int input = INPUT_A; can_count && input <= INPUT_B; input++) {
        list_messages(counts, product, input, tallies);
    }
    if (!loads_trade(&product->context->comm, &counts->sent.list, &counts->received.list) ||
        !can_count) {
        return false;
    }
    find_starts(&counts->sent, counts->rounds);
    find_starts(&counts->received, counts->rounds);
    for (int round = 0; round < counts->rounds; round++) {
        include_round(counts, product, round);
    }
    return true;
}

void counts_free(Counts *counts) {
    free(counts->sent.list.memory.items);
    free(counts->sent.starts);
    free(counts->received.list.memory.items);
    free(counts->received.starts);
    free(counts->filled);
    *counts = (Counts){0};
}
