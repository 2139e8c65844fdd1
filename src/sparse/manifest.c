#include "sparse/manifest.h"

#include "sparse/routing.h"

#include <limits.h>
#include <stdlib.h>

/* Each has room for every rank. */
typedef struct {
    Load *by_rank; /* the parcels of one leg; no blocks between legs */
    int *receivers;
    Shares sent, received;
} Scratchpad;

enum { SCRATCH_LISTS = 5, NUMBERS_PER_LOAD = sizeof(Load) / sizeof(int64_t) };

int64_t manifest_legs(const Product *product, int input) {
    return saturating_product((int64_t)product->windows[input] * product->windows[SUMMED],
                              product->layers.turns);
}

static Loads loads_of_leg(const LoadList *list, int leg) {
    return (Loads){list->loads + list->starts[leg], list->loads + list->starts[leg + 1]};
}

Loads manifest_loads(const LoadList *list, const Product *product, int input, const Tick *tick) {
    const int windows = tick->windows[input] * product->windows[SUMMED] + tick->windows[SUMMED];
    return loads_of_leg(list, windows * product->layers.turns + tick->turn);
}

static Tick tick_of_leg(const Product *product, int input, int leg) {
    Tick tick = {.turn = leg % product->layers.turns};
    tick.windows[SUMMED] = leg / product->layers.turns % product->windows[SUMMED];
    tick.windows[input] = leg / product->layers.turns / product->windows[SUMMED];
    return tick;
}

/* The longest list is counted twice, for the C library's sort. */
int64_t manifest_bytes(const Manifest *manifest) {
    const int64_t sent = manifest->sent.capacity;
    const int64_t received = manifest->received.capacity;
    return (sent + received + larger(sent, received)) * (int64_t)sizeof(Load) +
           2 * (manifest->legs + 1L) * (int64_t)sizeof(int);
}

int64_t manifest_scratch_bytes(const Team *team) {
    return team->ranks * (int64_t)(sizeof(Load) + SCRATCH_LISTS * sizeof(int));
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
static bool list_own_parcels(Manifest *manifest, const Product *product, int input,
                             const Scratchpad *pad) {
    LoadList *list = &manifest->sent;
    for (int leg = 0; leg < manifest->legs; leg++) {
        const Tick tick = tick_of_leg(product, input, leg);
        Counting counting = {elements[product->c->type].bytes, pad->by_rank, pad->receivers, 0};
        route_blocks(product, input, &tick, count_block, &counting);
        if (!make_room(list, (int64_t)list->count + counting.receiver_count)) {
            return false;
        }
        for (int i = 0; i < counting.receiver_count; i++) {
            const int peer = pad->receivers[i];
            Load *load = &pad->by_rank[peer];
            list->loads[list->count++] = (Load){leg, peer, load->blocks, load->bytes};
            pad->sent.counts[peer] += NUMBERS_PER_LOAD;
            *load = (Load){0};
        }
    }
    return true;
}

static int compare_peers(const void *a, const void *b) {
    return ((const Load *)a)->peer - ((const Load *)b)->peer;
}

static int compare_legs(const void *a, const void *b, void *user) {
    const Team *team = user;
    const Load *first = a;
    const Load *second = b;
    if (first->leg != second->leg) {
        return first->leg - second->leg;
    }
    const bool wraps = first->peer <= team->rank;
    return wraps == (second->peer <= team->rank) ? first->peer - second->peer : wraps ? 1 : -1;
}

static void order_by_leg(LoadList *list, int legs, Team *team) {
    qsort_r(list->loads, (size_t)list->count, sizeof(Load), compare_legs, team);
    for (int i = 0; i < list->count; i++) {
        list->starts[list->loads[i].leg + 1]++;
    }
    for (int leg = 0; leg < legs; leg++) {
        list->starts[leg + 1] += list->starts[leg];
    }
}

static weft_status trade(Manifest *manifest, const Product *product, const Scratchpad *pad) {
    Team *team = &product->context->team;
    LoadList *sent = &manifest->sent;
    LoadList *received = &manifest->received;
    const int64_t count = team_count_shares(team, pad->sent, pad->received) / NUMBERS_PER_LOAD;
    TRY(team_agree(team, make_room(received, count) ? WEFT_OK : product_out_of_memory(product)));
    qsort(sent->loads, (size_t)sent->count, sizeof(Load), compare_peers);
    team_deal(team, sent->loads, pad->sent, received->loads, pad->received);
    for (int peer = 0; peer < team->ranks; peer++) {
        for (int i = 0; i < pad->received.counts[peer]; i += NUMBERS_PER_LOAD) {
            received->loads[received->count++].peer = peer;
        }
    }
    order_by_leg(sent, manifest->legs, team);
    order_by_leg(received, manifest->legs, team);
    return WEFT_OK;
}

static void include_leg(Manifest *manifest, const Product *product, int input, int leg) {
    const int rank = product->context->team.rank;
    const Loads in = loads_of_leg(&manifest->received, leg);
    const Loads out = loads_of_leg(&manifest->sent, leg);
    Peaks now = {.senders = in.end - in.begin};
    for (const Load *load = in.begin; load < in.end; load++) {
        now.blocks += load->blocks;
        if (load->peer == rank) {
            now.own = stays_in_place(product, input, true) ? label_bytes(load) : parcel_bytes(load);
        } else if (context_is_neighbour(product->context, load->peer)) {
            now.inbox += parcel_bytes(load);
            now.visits += exchange_visit_bytes(parcel_bytes(load));
        } else {
            now.inbox += parcel_bytes(load);
            now.remote += parcel_bytes(load);
        }
    }
    for (const Load *load = out.begin; load < out.end; load++) {
        now.outbox += load->peer == rank ? 0 : parcel_bytes(load);
    }
    manifest->sending_legs += now.outbox > 0;
    manifest->receiving_legs += now.inbox > 0;
    const Peaks before = manifest->peaks;
    manifest->peaks = (Peaks){larger(before.outbox, now.outbox),  larger(before.own, now.own),
                              larger(before.inbox, now.inbox),    larger(before.remote, now.remote),
                              larger(before.visits, now.visits),  larger(before.blocks, now.blocks),
                              larger(before.senders, now.senders)};
}

static bool allocate_starts(Manifest *manifest, int64_t legs) {
    if (legs < INT_MAX) {
        manifest->legs = (int)legs;
        manifest->sent.starts = calloc((size_t)legs + 1, sizeof(int));
        manifest->received.starts = calloc((size_t)legs + 1, sizeof(int));
    }
    return manifest->sent.starts && manifest->received.starts;
}

weft_status manifest_make(Manifest *manifest, const Product *product, int input) {
    const Team *team = &product->context->team;
    const size_t ranks = (size_t)team->ranks;
    *manifest = (Manifest){0};
    Load *by_rank = calloc((size_t)manifest_scratch_bytes(team), 1);
    Scratchpad pad = {0};
    bool has_memory = by_rank && allocate_starts(manifest, manifest_legs(product, input));
    if (has_memory) {
        int *lists = (int *)(by_rank + ranks);
        pad = (Scratchpad){by_rank,
                           lists,
                           {lists + ranks, lists + 2 * ranks},
                           {lists + 3 * ranks, lists + 4 * ranks}};
        has_memory = list_own_parcels(manifest, product, input, &pad);
    }
    weft_status status = team_agree(team, has_memory ? WEFT_OK : product_out_of_memory(product));
    status = status == WEFT_OK ? trade(manifest, product, &pad) : status;
    for (int leg = 0; status == WEFT_OK && leg < manifest->legs; leg++) {
        include_leg(manifest, product, input, leg);
    }
    free(by_rank);
    return status;
}

void manifest_free(Manifest *manifest) {
    free(manifest->sent.loads);
    free(manifest->sent.starts);
    free(manifest->received.loads);
    free(manifest->received.starts);
    *manifest = (Manifest){0};
}
