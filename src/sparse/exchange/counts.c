#include "sparse/exchange/counts.h"

#include "sparse/exchange/routing.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Threads' tables share no cache line. */
static int64_t table_stride(const Census *census) {
    return census->machine.ranks + divide_up(CACHE_LINE, sizeof(BlockCount));
}

int64_t counts_table_bytes(const Census *census) {
    return census->threads * table_stride(census) * (int64_t)sizeof(BlockCount);
}

/* The longer list is counted twice, for the C library's sort. */
int64_t counts_bytes(const MessageCounts *counts) {
    const int64_t sent = counts->sent.list.memory.bytes;
    const int64_t received = counts->received.list.memory.bytes;
    return sent + received + larger(sent, received) +
           bits_words(counts->rounds) * (int64_t)sizeof(uint64_t) +
           2 * (counts->rounds + 1L) * (int64_t)sizeof(int);
}

BlockCount *counts_of_thread(const MessageCounts *counts, int thread) {
    return counts->by_thread + thread * table_stride(&counts->schedule->survey->census);
}

typedef struct {
    BlockCount *by_rank;
    int64_t element_bytes;
    bool applies_ops;
} CountingPass;

static inline void count_block(void *user, const BlockWalk *walk, int free, int number,
                               int receiver) {
    (void)free, (void)number;
    const CountingPass *pass = user;
    const int64_t bytes = aligned_block_bytes(pass->element_bytes * walk_elements(walk));
    pass->by_rank[receiver].blocks++;
    pass->by_rank[receiver].bytes += bytes;
    if (pass->applies_ops && block_op_changes(walk_op(walk))) {
        pass->by_rank[receiver].changed_bytes += bytes;
    }
}

static void count_share(int share, int shares, const MessageCounts *counts, int input,
                        const SparseStep *step) {
    const Census *census = &counts->schedule->survey->census;
    CountingPass pass = {counts_of_thread(counts, share), census->element_bytes,
                         census->transposes[input]};
    memset(pass.by_rank, 0, sizeof(BlockCount) * (size_t)census->machine.ranks);
    route_blocks(counts->schedule, input, step, share, shares, count_block, &pass);
}

void counts_by_thread(const MessageCounts *counts, int input, const SparseStep *step) {
    EACH_SHARE(counts->schedule->product->context, counts->schedule->survey->threads[input],
               count_share, counts, input, step);
}

int counts_round(const MessageCounts *counts, int input, const SparseStep *step) {
    const SparsePlan *plan = &counts->schedule->plan;
    const int windows = step->windows[input] * plan->cuts.windows[SUMMED] + step->windows[SUMMED];
    return (input == INPUT_A ? 0 : (int)plan_rounds(plan, INPUT_A)) + windows * plan->shifts +
           step->shift;
}

Loads counts_loads(const RoundLoads *list, int round) {
    const Load *loads = loads_of(&list->list);
    return loads ? (Loads){loads + list->starts[round], loads + list->starts[round + 1]}
                 : (Loads){0};
}

/* ---- Empty windows ---- */

/* Finding them takes a pass over the blocks and a collective. That can pay if two dimensions are
 * cut: without it, a thin band in a small memory limit takes 9.5 times as long. */
static bool seeks_empty_windows(const MessageCounts *counts) {
    const int *windows = counts->schedule->plan.cuts.windows;
    return (windows[ROWS] > 1) + (windows[COLUMNS] > 1) + (windows[SUMMED] > 1) >= 2;
}

static uint64_t filled_bit(const MessageCounts *counts, int input, const SparseStep *step) {
    return (uint64_t)(counts_round(counts, input, step) / counts->schedule->plan.shifts);
}

static void mark_filled(const MessageCounts *counts, int input) {
    const SparseSchedule *schedule = counts->schedule;
    SparseStep step = {0};
    for (BlockWalk walk = walk_start(schedule->product->inputs[input]); walk_next(&walk);) {
        if (walk_elements(&walk) > 0 &&
            index_set_has(&schedule->survey->live[SUMMED], walk_index(&walk, !input))) {
            step.windows[input] = sparse_window_of(schedule, input, walk_index(&walk, input));
            step.windows[SUMMED] = sparse_window_of(schedule, SUMMED, walk_index(&walk, !input));
            bits_set(counts->filled, filled_bit(counts, input, &step));
        }
    }
}

static bool is_filled(const MessageCounts *counts, int input, const SparseStep *step) {
    return !seeks_empty_windows(counts) ||
           bits_test(counts->filled, filled_bit(counts, input, step));
}

void counts_share_filled(const MessageCounts *counts) {
    if (seeks_empty_windows(counts)) {
        comm_unite(&counts->schedule->product->context->comm, counts->filled,
                   (int)bits_words(counts->rounds));
    }
}

bool counts_may_meet(const MessageCounts *counts, const SparseStep *step) {
    return is_filled(counts, INPUT_A, step) && is_filled(counts, INPUT_B, step);
}

/* ---- Listing and trading ---- */

static void list_messages(MessageCounts *counts, int input) {
    const SparsePlan *plan = &counts->schedule->plan;
    const Survey *survey = counts->schedule->survey;
    if (seeks_empty_windows(counts)) {
        mark_filled(counts, input);
    }
    for (int round = 0; round < plan_rounds(plan, input); round++) {
        SparseStep step = {.shift = round % plan->shifts};
        step.windows[SUMMED] = round / plan->shifts % plan->cuts.windows[SUMMED];
        step.windows[input] = round / plan->shifts / plan->cuts.windows[SUMMED];
        if (!is_filled(counts, input, &step)) {
            continue;
        }
        counts_by_thread(counts, input, &step);
        for (int rank = 0; rank < survey->census.machine.ranks; rank++) {
            Load load = {counts_round(counts, input, &step), rank, 0, 0};
            int64_t changed_bytes = 0;
            for (int thread = 0; thread < survey->threads[input]; thread++) {
                changed_bytes += counts_of_thread(counts, thread)[rank].changed_bytes;
                load.blocks += counts_of_thread(counts, thread)[rank].blocks;
                load.bytes += counts_of_thread(counts, thread)[rank].bytes;
            }
            if (rank == counts->schedule->product->context->comm.rank) {
                Peaks *peaks = &counts->peaks[input];
                peaks->own = larger(peaks->own, header_bytes(load.blocks) + changed_bytes);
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

static void include_round(MessageCounts *counts, int input, int round) {
    const SparseProduct *product = counts->schedule->product;
    const int rank = product->context->comm.rank;
    const Loads in = counts_loads(&counts->received, round);
    const Loads out = counts_loads(&counts->sent, round);
    Peaks now = {.senders = in.end - in.begin};
    for (const Load *load = in.begin; load < in.end; load++) {
        const int64_t bytes = message_bytes(load);
        now.blocks += load->blocks;
        if (load->peer == rank) {
            continue;
        }
        if (context_is_neighbour(product->context, load->peer)) {
            now.received += bytes;
            now.visits += exchange_visit_bytes(bytes);
        } else {
            now.received += bytes;
            now.remote += bytes;
        }
    }
    for (const Load *load = out.begin; load < out.end; load++) {
        now.sent += load->peer == rank ? 0 : message_bytes(load);
    }
    const Peaks old = counts->peaks[input];
    counts->peaks[input] =
        (Peaks){larger(old.sent, now.sent),         old.own,
                larger(old.received, now.received), larger(old.remote, now.remote),
                larger(old.visits, now.visits),     larger(old.blocks, now.blocks),
                larger(old.senders, now.senders)};
}

bool counts_make(MessageCounts *counts, const SparseSchedule *schedule, bool is_open) {
    const Census *census = &schedule->survey->census;
    const int64_t rounds_of_a = plan_rounds(&schedule->plan, INPUT_A);
    const int64_t rounds = rounds_of_a + plan_rounds(&schedule->plan, INPUT_B);
    *counts = (MessageCounts){schedule, .rounds = (int)smaller(rounds, INT_MAX)};
    if (is_open && rounds < INT_MAX) {
        counts->by_thread = calloc((size_t)(counts_table_bytes(census) + counts_bytes(counts)), 1);
    }
    if (counts->by_thread) {
        counts->filled = (uint64_t *)counts_of_thread(counts, census->threads);
        counts->sent.starts = (int *)(counts->filled + bits_words(rounds));
        counts->received.starts = counts->sent.starts + rounds + 1;
    }
    for (int input = INPUT_A; counts->by_thread && input <= INPUT_B; input++) {
        list_messages(counts, input);
    }
    if (!loads_trade(&schedule->product->context->comm, &counts->sent.list,
                     &counts->received.list) ||
        !counts->by_thread) {
        return false;
    }
    find_starts(&counts->sent, counts->rounds);
    find_starts(&counts->received, counts->rounds);
    for (int round = 0; round < counts->rounds; round++) {
        include_round(counts, round < rounds_of_a ? INPUT_A : INPUT_B, round);
    }
    return true;
}

void counts_free(MessageCounts *counts) {
    free(counts->sent.list.memory.items);
    free(counts->received.list.memory.items);
    free(counts->by_thread);
}
