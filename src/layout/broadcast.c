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

void group_sort(BroadcastGroup *group, int count) {
    const int *ranks = group->ranks;
    qsort_r(group->ranks, (size_t)count, sizeof(int), compare_ranks, &group->nodes);
    group->count = count;
    group->node_count = 0;
    for (int i = 0; i < count; i++) {
        if (i == 0 || node_of(&group->nodes, ranks[i]) != node_of(&group->nodes, ranks[i - 1])) {
            group->starts[group->node_count++] = i;
        }
    }
    group->starts[group->node_count] = count;
}

/* The number of a rank's node in the group, or node_count. */
static int find_node(const BroadcastGroup *group, int rank) {
    const int wanted = node_of(&group->nodes, rank);
    for (int low = 0, high = group->node_count; low < high;) {
        const int middle = (low + high) / 2;
        const int found = node_of(&group->nodes, group->ranks[group->starts[middle]]);
        if (found == wanted) {
            return middle;
        }
        *(found < wanted ? &low : &high) = middle + (found < wanted);
    }
    return group->node_count;
}

/* One of `choices` for a sender. Each run of that many ranks takes each choice once, which bounds
 * what one head relays, and ranks at any even distance still get different ones. */
static int choose(int sender, int choices) {
    return (int)((sender + (hash_add(0, sender / choices) >> 32)) % (uint64_t)choices);
}

Broadcast broadcast_from(int sender, const BroadcastGroup *group, Spread spread) {
    const int home = find_node(group, sender);
    const int stops = group->node_count - (home < group->node_count);
    return (Broadcast){group,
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
    const int node = find_node(broadcast->group, rank);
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
    const int *start = &broadcast->group->starts[node_at(broadcast, stop)];
    return broadcast->group->ranks[*start + choose(broadcast->sender, start[1] - *start)];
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
    const int *start = &broadcast->group->starts[node_at(broadcast, stop)];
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
    const BroadcastGroup *group = broadcast->group;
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
    for (int i = group->starts[node]; node < group->node_count && i < group->starts[node + 1];
         i++) {
        children[count] = group->ranks[i];
        count += group->ranks[i] != rank;
    }
    return count;
}
