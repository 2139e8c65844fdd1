/* Whole matrices are counted by formula. A band has none, so its rounds are gone through. */
#include "forecast/rank_counts.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/plan/staircase.h"

#include <stdlib.h>
#include <string.h>

/* Rounds times ranks. More would take minutes. */
#define MOST_BAND_ROUNDS ((int64_t)1 << 26)

bool rank_counts_open(RankCounts *counts, const weft_context *context, int ranks) {
    const size_t count = (size_t)ranks;
    *counts = (RankCounts){
        context,
        ranks,
        malloc(count * sizeof(Flops)),
        malloc(count * sizeof(Traffic)),
        malloc(count * sizeof(Message)),
        malloc(3 * count * sizeof(Overlap)),
        {.ranks = malloc((count + 1) * sizeof(int)), .starts = malloc((count + 1) * sizeof(int))}};
    return counts->flops && counts->traffic && counts->messages && counts->scratch &&
           counts->audience.ranks && counts->audience.starts;
}

void rank_counts_close(RankCounts *counts) {
    free(counts->flops);
    free(counts->traffic);
    free(counts->messages);
    free(counts->scratch);
    free(counts->audience.ranks);
    free(counts->audience.starts);
}

void rank_counts_clear(RankCounts *counts) {
    memset(counts->flops, 0, (size_t)counts->ranks * sizeof(Flops));
    memset(counts->traffic, 0, (size_t)counts->ranks * sizeof(Traffic));
}

static weft_status count_whole(RankCounts *counts, const Redistribution *redistribution,
                               const double *repeats) {
    if (!traffic_is_countable(redistribution)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a plan takes at most 2^28 blocks or tiles a dimension");
    }
    return traffic_count(redistribution, repeats, counts->ranks, context_nodes(counts->context),
                         counts->traffic)
               ? WEFT_OK
               : FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan");
}

static weft_status check_rounds(const RankCounts *counts, int64_t rounds) {
    return saturating_product(rounds, counts->ranks) <= MOST_BAND_ROUNDS
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT,
                      "a plan with a structure takes at most 2^26 steps of all ranks together");
}

static void count_arrivals(RankCounts *counts, const Redistribution *redistribution,
                           const Round *round, int rank) {
    const int count = redistribution_messages(redistribution, round, TARGET, rank, counts->ranks,
                                              counts->messages, counts->scratch);
    const bool is_relayed = redistribution->spread != TO_EACH_RANK;
    if (is_relayed && count > 0) {
        counts->audience.nodes = context_nodes(counts->context);
        redistribution_audience(redistribution, round, counts->messages, &counts->audience);
    }
    for (const Message *message = counts->messages; message < counts->messages + count; message++) {
        int sender = message->peer;
        if (sender == rank) {
            continue;
        }
        if (is_relayed) {
            const Broadcast way = broadcast_from(sender, &counts->audience, redistribution->spread);
            sender = broadcast_parent(&way, rank, &(int){0});
        }
        const double size = (double)message->size;
        counts->traffic[rank].received += size;
        counts->traffic[sender].sent += size;
        counts->traffic[sender].messages++;
    }
}

static void count_round(RankCounts *counts, const Redistribution *redistribution, Round round) {
    for (int rank = 0; rank < counts->ranks; rank++) {
        count_arrivals(counts, redistribution, &round, rank);
    }
}

weft_status rank_counts_copy(RankCounts *counts, const Copy *copy) {
    if (copy_only_scales(copy) || boxes_are_local(&copy->plan.boxes)) {
        return WEFT_OK;
    }
    const Redistribution redistribution = copy_redistribution(&copy->problem, &copy->plan);
    if (!redistribution.band.is_partial) {
        return count_whole(counts, &redistribution, NULL);
    }
    TRY(check_rounds(counts, copy_rounds(&copy->plan)));
    for (int64_t number = 0; number < copy_rounds(&copy->plan); number++) {
        count_round(counts, &redistribution, copy_round(&copy->plan, number));
    }
    return WEFT_OK;
}

/* How often a rank takes part in each of an operand's tiles, by its share of what that lacks. */
static double count_repeats(const Schedule *schedule, Operand operand, int64_t share) {
    const Index lacking = operand_lacks(operand);
    if (!schedule_refetches(schedule, operand)) {
        return share > 0;
    }
    const int64_t visits = divide_up(share, schedule->tile[lacking]);
    return (double)smaller(visits * schedule_classes(schedule, lacking), schedule->visits[lacking]);
}

static weft_status count_band(RankCounts *counts, const MultiplyProblem *problem,
                              const Schedule *schedule, Operand operand) {
    const Redistribution redistribution = schedule_redistribution(problem, schedule, operand);
    TRY(check_rounds(counts, schedule_steps(schedule)));
    Step previous = {0};
    for (int64_t number = 0; number < schedule_steps(schedule); number++) {
        const Step step = schedule_step(schedule, number);
        if (number == 0 || !steps_share(&previous, &step, operand)) {
            count_round(counts, &redistribution, schedule_round(problem, schedule, operand, &step));
        }
        previous = step;
    }
    return WEFT_OK;
}

static weft_status count_operand(RankCounts *counts, const MultiplyProblem *problem,
                                 const Schedule *schedule, Operand operand) {
    if (problem->bands[operand].is_partial) {
        return count_band(counts, problem, schedule, operand);
    }
    const Redistribution redistribution = schedule_redistribution(problem, schedule, operand);
    const Axis *mask = &redistribution.mask.axis;
    double *repeats = malloc((size_t)mask->parts * sizeof *repeats);
    if (!repeats) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan");
    }
    for (int part = 0; part < mask->parts; part++) {
        repeats[part] = count_repeats(schedule, operand, axis_count(mask, part));
    }
    const weft_status status = count_whole(counts, &redistribution, repeats);
    free(repeats);
    return status;
}

typedef struct {
    Staircase staircase;
    Flops products;
} Counting;

static void count_box(const Box *box, void *user) {
    Counting *counting = user;
    counting->products.useful += staircase_products(&counting->staircase, box);
    counting->products.executed += box_products(box);
}

static Flops count_products(const Multiply *multiply, const int coordinates[DIRECTIONS]) {
    const Schedule *schedule = &multiply->plan.schedule;
    Counting counting = {
        .staircase = staircase_of(&multiply->problem, schedule, &multiply->machine.hardware)};
    if (!staircase_has_steps(&counting.staircase)) {
        double products = 1;
        for (Index index = M; index < DIMENSIONS; index++) {
            const Axis shares = schedule_shares(schedule, index);
            products *=
                (double)axis_count(&shares, coordinates[schedule->dimensions[index].dealing]);
        }
        return (Flops){products, products};
    }
    for (int64_t number = 0; number < schedule_steps(schedule); number++) {
        const Step step = schedule_step(schedule, number);
        const Box box = box_of_step(&multiply->problem, schedule, &step, coordinates);
        staircase_visit(&counting.staircase, &box, count_box, &counting);
    }
    return counting.products;
}

static void add_products(RankCounts *counts, int rank, weft_type type, Flops products) {
    counts->flops[rank].useful += elements[type].flops * products.useful;
    counts->flops[rank].executed += elements[type].flops * products.executed;
}

weft_status rank_counts_multiply(RankCounts *counts, const Multiply *multiply) {
    const MultiplyProblem *problem = &multiply->problem;
    const Schedule *schedule = &multiply->plan.schedule;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        TRY(count_operand(counts, problem, schedule, operand));
        if (problem->has_mirror[operand]) {
            const MultiplyProblem mirrored = problem_of_mirror(problem, operand);
            TRY(count_band(counts, &mirrored, schedule, operand));
        }
    }
    const Distribution panels = schedule_panels(problem, schedule, C);
    int coordinates[DIRECTIONS];
    for (int rank = 0; rank < counts->ranks; rank++) {
        if (distribution_coordinates(&panels, rank, coordinates)) {
            add_products(counts, rank, problem->type, count_products(multiply, coordinates));
        }
    }
    return WEFT_OK;
}

void rank_counts_solve(RankCounts *counts, const LeafSolve *leaf) {
    const Distribution *x = &leaf->x->distribution;
    int position[2];
    for (int rank = 0; rank < counts->ranks; rank++) {
        if (grid_position(x->grid, rank, position)) {
            int64_t local[2];
            for (int d = ROWS; d <= COLUMNS; d++) {
                local[d] =
                    axis_count(&x->dimensions[d].axis, dimension_part(&x->dimensions[d], position));
            }
            const double products = solve_products(
                &(SolveTask){.side = leaf->side, .m = local[ROWS], .n = local[COLUMNS]});
            add_products(counts, rank, leaf->x->type, (Flops){products, products});
        }
    }
}

void rank_counts_leaf(RankCounts *counts, const weft_matrix *leaf, double products) {
    add_products(counts,
                 grid_rank_at(leaf->grid, leaf->layout.source_row, leaf->layout.source_column),
                 leaf->type, (Flops){products, products});
}
