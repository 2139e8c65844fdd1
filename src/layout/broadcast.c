#include "layout/broadcast.h"

#include "base/integers.h"

#include <stdlib.h>

enum { SENDER = -1 }; /* in the place of a stop */

static int node_of(const Nodes *nodes, int rank) {
    return nodes->lowest ? nodes->lowest[rank] : rank - rank % nodes->ranks_each;
}

static int compare_ranks(const void *a, const void *b, void *nodes) {
    const int first = *(const int *)a;
    const int second = *(const int *)b;
    const int difference = node_of(nodes, first) - node_of(nodes, second);
    return difference != 0 ? difference : first - second;
}

void audience_sort(Audience *audience, int count) {
    const int *ranks = audience->ranks;
    qsort_r(audience->ranks, (size_t)count, sizeof(int), compare_ranks, &audience->nodes);
    audience->count = count;
    audience->node_count = 0;
    for (int i = 0; i < count; i++) {
        if (i == 0 ||
            node_of(&audience->nodes, ranks[i]) != node_of(&audience->nodes, ranks[i - 1])) {
            audience->starts[audience->node_count++] = i;
        }
    }
    audience->starts[audience->node_count] = count;
}

/* The number of a rank's node in the audience, or node_count. */
static int find_node(const Audience *audience, int rank) {
    const int wanted = node_of(&audience->nodes, rank);
    for (int low = 0, high = audience->node_count; low < high;) {
        const int middle = (low + high) / 2;
        const int found = node_of(&audience->nodes, audience->ranks[audience->starts[middle]]);
        if (found == wanted) {
            return middle;
        }
        *(found < wanted ? &low : &high) = middle + (found < wanted);
    }
    return audience->node_count;
}

/* One of `choices` for a sender. Each run of that many ranks takes each choice once, which bounds
 * what one head relays, and ranks at any even distance still get different ones. */
static int choose(int sender, int choices) {
    return (int)((sender + (hash_add(0, sender / choices) >> 32)) % (uint64_t)choices);
}

Broadcast broadcast_from(int sender, const Audience *audience, Spread spread) {
    const int home = find_node(audience, sender);
    const int stops = audience->node_count - (home < audience->node_count);
    return (Broadcast){audience,
                       sender,
                       home,
                       stops,
                       stops > 0 ? choose(sender, stops) : 0,
                       spread == ALONG_A_TREE && stops > 2};
}

static int node_at(const Broadcast *broadcast, int stop) {
    if (stop == SENDER) {
        return broadcast->home;
    }
    const int node = (broadcast->first_stop + stop) % broadcast->stops;
    return node + (node >= broadcast->home);
}

static int stop_of(const Broadcast *broadcast, int rank) {
    const int node = find_node(broadcast->audience, rank);
    if (node == broadcast->home || rank == broadcast->sender) {
        return SENDER;
    }
    return (node - (node > broadcast->home) - broadcast->first_stop + broadcast->stops) %
           broadcast->stops;
}

int broadcast_head(const Broadcast *broadcast, int stop) {
    if (stop == SENDER) {
        return broadcast->sender;
    }
    const int *start = &broadcast->audience->starts[node_at(broadcast, stop)];
    return broadcast->audience->ranks[*start + choose(broadcast->sender, start[1] - *start)];
}

static int stop_before(const Broadcast *broadcast, int stop) {
    return broadcast->is_tree && stop > 0 ? (stop - 1) / 2 : SENDER;
}

/* The stops that one serves are consecutive. Gives how many there are. */
static int stops_after(const Broadcast *broadcast, int stop, int *first) {
    *first = stop == SENDER ? 0 : 2 * stop + 1;
    if (stop == SENDER) {
        return broadcast->is_tree ? 1 : broadcast->stops;
    }
    return broadcast->is_tree ? (int)larger(smaller(broadcast->stops - *first, 2), 0) : 0;
}

int broadcast_relay_count(const Broadcast *broadcast, int stop) {
    const int *start = &broadcast->audience->starts[node_at(broadcast, stop)];
    return start[1] - *start - 1 + stops_after(broadcast, stop, &(int){0});
}

int broadcast_parent(const Broadcast *broadcast, int rank, int *hops) {
    const int stop = stop_of(broadcast, rank);
    const int head = broadcast_head(broadcast, stop);
    *hops = rank != head;
    for (int each = stop; each != SENDER; each = stop_before(broadcast, each)) {
        ++*hops;
    }
    return rank != head ? head : broadcast_head(broadcast, stop_before(broadcast, stop));
}

int broadcast_children(const Broadcast *broadcast, int rank, int *children) {
    const Audience *audience = broadcast->audience;
    const int stop = stop_of(broadcast, rank);
    if (rank != broadcast_head(broadcast, stop)) {
        return 0;
    }
    int first = 0;
    int count = stops_after(broadcast, stop, &first);
    for (int i = 0; i < count; i++) {
        children[i] = broadcast_head(broadcast, first + i);
    }
    const int node = node_at(broadcast, stop);
    for (int i = audience->starts[node];
         node < audience->node_count && i < audience->starts[node + 1]; i++) {
        children[count] = audience->ranks[i];
        count += audience->ranks[i] != rank;
    }
    return count;
}
