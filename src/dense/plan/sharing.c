#include "dense/plan/sharing.h"

/* A node is a stretch of one grid row, or several whole ones; or of columns. */
int node_span(const Machine *machine, const Grid *grid, int direction) {
    const int fast = grid->column_major ? ROWS : COLUMNS;
    return direction == fast ? (int)smaller(machine->node_ranks, grid->shape[fast])
                             : (int)larger(machine->node_ranks / grid->shape[fast], 1);
}

double values_within(int span, Digit digit) {
    return fmin(fmax((double)span / digit.stride, 1), digit.radix);
}

/* The ranks that need a panel at some time differ in the coordinate that the operand lacks. */
static double users_on_a_node(const Distribution *panels, int lacking, const Machine *machine) {
    double users = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Digit digit = panels->arrangement
                                ? panels->arrangement->coordinates[lacking].digits[d]
                                : (Digit){1, d == lacking ? panels->grid->shape[d] : 1};
        users *= values_within(node_span(machine, panels->grid, d), digit);
    }
    return users;
}

Sharing sharing_find(const Redistribution *redistribution, const Machine *machine) {
    const Distribution *panels = &redistribution->sides[TARGET];
    const double ranks = redistribution->sums
                             ? 1
                             : redistribution_crowd(redistribution, ROWS).ranks_each *
                                   redistribution_crowd(redistribution, COLUMNS).ranks_each;
    if ((ranks == 1 && panels->phase_ranks == 0) || machine_is_one_node(machine) ||
        distribution_copies(&redistribution->sides[SOURCE]) > 1) {
        return (Sharing){ranks, 1, false};
    }
    const int lacking = redistribution->mask.dealing;
    const double users = users_on_a_node(panels, lacking, machine);
    return panels->phase_ranks > 0
               ? (Sharing){fmax(ranks, users), users, true}
               : (Sharing){ranks, fmax(users * ranks / distribution_side(panels, lacking), 1),
                           true};
}

double sharing_carry(const Sharing *sharing, const Machine *machine, double busiest, double missing,
                     Spread *spread) {
    const double nodes = sharing->ranks / sharing->neighbours;
    const double crowding = missing > 0 ? busiest / missing : 0;
    *spread =
        sharing->can_relay ? spread_choose(nodes, crowding, machine->node_ranks > 1) : TO_EACH_RANK;
    return (*spread == ALONG_A_TREE ? fmax(busiest / nodes, missing * log2(nodes)) : busiest) /
           sharing->neighbours;
}
