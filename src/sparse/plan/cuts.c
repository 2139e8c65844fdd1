#include "sparse/plan/cuts.h"

#include <math.h>

/* A step's messages and waits take about as long as copying this much. */
#define STEP_BYTES 65536.0
/* Going through a panel that was kept, beside fetching it again. */
#define KEPT_SHARE 0.25

static void cut(Cuts *cuts, int d, int64_t indices, int64_t windows) {
    cuts->windows[d] = (int)divide_up(indices, divide_up(indices, windows));
    cuts->spans[d] = divide_up(indices, cuts->windows[d]);
}

Cuts cuts_make(const int64_t indices[3], const int64_t windows[3]) {
    Cuts cuts;
    for (int d = ROWS; d <= SUMMED; d++) {
        cut(&cuts, d, indices[d], windows[d]);
    }
    return cuts;
}

static double rounds_of(const Cuts *cuts, int shifts, int input) {
    return (double)cuts->windows[input] * cuts->windows[SUMMED] * shifts;
}

double demand_with(const Demand *demand, const Cuts *cuts) {
    double shares[3];
    double bytes = demand->fixed;
    for (int d = ROWS; d <= SUMMED; d++) {
        shares[d] = (double)cuts->spans[d] / (double)demand->cuts.spans[d];
        bytes += demand->lists[d] * shares[d];
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const double slots = fmin(rounds_of(cuts, demand->shifts, input), SLOTS);
        bytes +=
            (slots * demand->boxes[input] + demand->panels[input]) * shares[input] * shares[SUMMED];
    }
    const double more_rounds =
        (rounds_of(cuts, 1, INPUT_A) + rounds_of(cuts, 1, INPUT_B)) /
        (rounds_of(&demand->cuts, 1, INPUT_A) + rounds_of(&demand->cuts, 1, INPUT_B));
    return bytes + demand->sums * shares[ROWS] * shares[COLUMNS] + demand->counts * more_rounds;
}

/* Windows of rows go through B again, windows of columns through A, and those of the summed
 * dimension through C. A panel is kept if the steps between its uses need no other of its input. */
static double cost_of(const Cuts *cuts, int shifts, const Weights *weights) {
    const int *windows = cuts->windows;
    const double pieces = (double)windows[SUMMED] * shifts;
    const bool keeps_a = pieces == 1;
    const bool keeps_b = pieces == 1 && windows[COLUMNS] == 1;
    double step = STEP_BYTES;
    for (int d = ROWS; d <= SUMMED; d++) {
        step += weights->index_bytes[d] * (double)cuts->spans[d];
    }
    return weights->inputs[INPUT_A] * (windows[COLUMNS] - 1) * (keeps_a ? KEPT_SHARE : 1) +
           weights->inputs[INPUT_B] * (windows[ROWS] - 1) * (keeps_b ? KEPT_SHARE : 1) +
           weights->c * pieces + step * windows[ROWS] * windows[COLUMNS] * pieces;
}

/* Goes on to a quarter more windows. False if there can be no more. */
static bool refine(Cuts *cuts, int d, int64_t indices) {
    const int64_t span = smaller(cuts->spans[d] - 1, cuts->spans[d] * 4 / 5 + 1);
    if (span >= 1) {
        cut(cuts, d, indices, divide_up(indices, span));
    }
    return span >= 1;
}

typedef struct {
    Cuts cuts;
    double excess, cost;
} Choice;

/* Once cuts fit, finer ones only cost more. */
static bool is_worth_refining(Choice *best, const Cuts *cuts, const Demand *demand,
                              const Weights *weights, double aim) {
    const Choice choice = {*cuts, fmax(demand_with(demand, cuts) - aim, 0),
                           cost_of(cuts, demand->shifts, weights)};
    const bool is_cheaper = choice.cost < best->cost;
    if (choice.excess < best->excess || (choice.excess == best->excess && is_cheaper)) {
        *best = choice;
    }
    return choice.excess > 0 && (best->excess > 0 || is_cheaper);
}

Cuts cuts_choose(const Demand *demand, const Cuts *coarsest, const Weights *weights, double aim) {
    const int64_t *indices = weights->indices;
    Choice best = {*coarsest, INFINITY, INFINITY};
    for (Cuts by_rows = *coarsest; is_worth_refining(&best, &by_rows, demand, weights, aim);) {
        for (Cuts by_columns = by_rows;
             is_worth_refining(&best, &by_columns, demand, weights, aim);) {
            for (Cuts cuts = by_columns; refine(&cuts, SUMMED, indices[SUMMED]) &&
                                         is_worth_refining(&best, &cuts, demand, weights, aim);) {
            }
            if (!refine(&by_columns, COLUMNS, indices[COLUMNS])) {
                break;
            }
        }
        if (!refine(&by_rows, ROWS, indices[ROWS])) {
            break;
        }
    }
    return best.cuts;
}
