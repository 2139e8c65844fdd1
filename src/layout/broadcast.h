/* The way of a message that several ranks need, as a pure function that all of them work out alike.
 *
 * On each node but the sender's, one receiver is the head. It gets the message over the network,
 * and hands it to its neighbours. Different senders take different heads, and go through the nodes
 * from different starts, so that the work of relaying is spread. */
#pragma once

#include <math.h>
#include <stdbool.h>

typedef enum {
    TO_EACH_RANK, /* no rank relays */
    TO_EACH_NODE, /* the sender serves every head */
    ALONG_A_TREE, /* the sender serves one head, and each head two more */
} Spread;

/* The way for a message to so many nodes, whose busiest sender would send `crowding` times what a
 * receiver gets if it served them all. A tree takes a message's time for each of its levels. */
static inline Spread spread_choose(double nodes, double crowding, bool shares_memory) {
    return nodes > 3 && crowding > log2(nodes) ? ALONG_A_TREE
           : shares_memory                     ? TO_EACH_NODE
                                               : TO_EACH_RANK;
}

/* Which ranks share memory. */
typedef struct {
    const int *lowest; /* by rank, the lowest rank on its node */
    int ranks_each;    /* without that list, so many consecutive ranks */
} Nodes;

/* The ranks that need a message. Both lists have room for all ranks, and one more. */
typedef struct {
    Nodes nodes;
    int *ranks, count;
    int *starts, node_count; /* where each node's ranks begin, and the last one's end */
} BroadcastGroup;

/* Takes `count` ranks in any order, and sorts them by node. */
void group_sort(BroadcastGroup *group, int count);

/* The nodes other than the sender's are its stops, which are numbered from 0. */
typedef struct {
    const BroadcastGroup *group;
    int sender;
    int home; /* the number of the sender's node in the group; node_count if it is not there */
    int stops, first_stop;
    bool is_tree;
} Broadcast;

Broadcast broadcast_from(int sender, const BroadcastGroup *group, Spread spread);

int broadcast_head(const Broadcast *broadcast, int stop);

/* To how many ranks the head of a stop passes the message on. */
int broadcast_relay_count(const Broadcast *broadcast, int stop);

/* From whom a rank of the group gets the message, and after how many hops. */
int broadcast_parent(const Broadcast *broadcast, int rank, int *hops);

/* Lists those to whom the sender or a rank of the group sends, and returns how many. Other
 * nodes come first, since they take longer. */
int broadcast_children(const Broadcast *broadcast, int rank, int *children);
