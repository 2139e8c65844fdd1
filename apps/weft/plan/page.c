/* weft plan, as people read it. */
#include "output/print.h"
#include "output/text.h"
#include "plan/forecast.h"
#include "run/local_part.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS_LISTED = 32, MOST_RANKS_DRAWN = 64, BLOCKS_DRAWN = 8 };

static void print_choice(const Forecast *forecast) {
    const Job *job = &forecast->job;
    const Summary *chosen = &forecast->chosen;
    printf(TOPIC "%" PRId64 ", %d per node; memory limit %s each\n", "ranks", job->ranks,
           forecast->ranks_per_node, in_bytes((double)job->memory_limit).text);
    printf(TOPIC "needs %s, and has %s%s\n", "a node", in_bytes(forecast->needed_bytes).text,
           in_bytes(forecast->node_bytes).text,
           forecast_fits(forecast) ? "" : ": the job DOES NOT FIT in its memory; use more nodes");
    if (job_is_sparse(job)) {
        printf(TOPIC
               "a dense case on one layer, thinned by the occupancies; workspace is the limit. "
               "Steps, layers and messages follow from the patterns, in the run\n",
               "estimate");
        return;
    }
    print_algorithm(forecast_algorithm(job, chosen), chosen->steps, chosen->classes,
                    chosen->split[K]);
    if (job_has_products(job) && chosen->steps > 0) {
        const double bound = forecast_lower_bound(job);
        printf(TOPIC "m, n and k among %d x %d x %d ranks\n", "split", chosen->split[M],
               chosen->split[N], chosen->split[K]);
        printf(TOPIC "%s per rank; the lower bound, with any layout and memory, is %s\n", "sent",
               in_bytes(chosen->means[SENT]).text, in_bytes(bound).text);
    }
    if (forecast->roomy_limit > 0) {
        char *advice = forecast_memory_advice(forecast);
        printf(TOPIC "%s\n", "memory", advice);
        free(advice);
    }
}

static void add_figures(TextTable *table, const Job *job, const double values[FIGURES]) {
    table_add(table, "%.0f", values[FLOPS]);
    table_add(table, "%s", in_bytes(values[SENT]).text);
    table_add(table, "%s", in_bytes(values[RECEIVED]).text);
    if (figure_is_known(job, MESSAGES)) {
        table_add(table, "%.0f", values[MESSAGES]);
    } else {
        table_add(table, "-");
    }
    table_add(table, "%s", in_bytes(values[WORKSPACE]).text);
}

static double operand_bytes(const Job *job, int rank) {
    double bytes = 0;
    for (int operand = A; operand < OPERANDS; operand++) {
        const LocalPart part = local_part_of(job, job_uses(job, operand) ? operand : A, rank, NULL);
        bytes += job_uses(job, operand) ? part_bytes(&part) : 0;
    }
    return job_is_sparse(job) ? sparse_expected_bytes(job, true) : bytes;
}

static void print_ranks(const Forecast *forecast) {
    const Job *job = &forecast->job;
    TextTable table = table_start((const char *[]){"rank", "flops", "sent", "received", "messages",
                                                   "workspace", "matrices", NULL});
    double total = 0;
    double most = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        const double matrices = operand_bytes(job, rank);
        total += matrices;
        most = matrices > most ? matrices : most;
        if (job->ranks <= MOST_RANKS_LISTED) {
            double values[FIGURES];
            for (int figure = 0; figure < FIGURES; figure++) {
                values[figure] = (double)forecast->ranks[rank][figure];
            }
            table_add(&table, "%d", rank);
            add_figures(&table, job, values);
            table_add(&table, "%s", in_bytes(matrices).text);
        }
    }
    table_add(&table, "mean");
    add_figures(&table, job, forecast->chosen.means);
    table_add(&table, "%s", in_bytes(total / (double)job->ranks).text);
    table_add(&table, "max");
    add_figures(&table, job, forecast->chosen.maxima);
    table_add(&table, "%s", in_bytes(most).text);
    printf("\n");
    table_finish(&table);
}

static void print_rivals(const Forecast *forecast) {
    printf("\n  Not chosen, with the time that the model expects over this plan's:\n");
    for (const Summary *rival = forecast->rivals; rival < forecast->rivals + forecast->rival_count;
         rival++) {
        char *reason = forecast_reason(forecast, rival);
        printf("  %-13s ", weft_algorithm_name(rival->algorithm));
        if (!*rival->refusal) {
            printf("%.2fx, split %d x %d x %d, %s per rank: ",
                   rival->seconds / forecast->chosen.seconds, rival->split[M], rival->split[N],
                   rival->split[K], in_bytes(rival->means[SENT]).text);
        }
        printf("%s\n", reason);
        free(reason);
    }
}

/* Where block number `block` starts in the whole matrix. */
static int64_t block_start(const LocalAxis *axis, int block) {
    return block == 0 ? 0 : axis->first + (block - 1) * axis->block;
}

/* Of a replicated block, the first copy is shown. */
static void draw_owners(const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    const LocalPart part = local_part_of(job, operand, 0, NULL);
    const LocalAxis *axes = part.axes;
    printf("\n  Which rank owns which block of %c:\n", "ABC"[operand]);
    for (int i = 0; i <= BLOCKS_DRAWN && block_start(&axes[ROW], i) < matrix->shape[ROW]; i++) {
        const int64_t row =
            local_axis_owner(&axes[ROW], matrix->source[ROW], block_start(&axes[ROW], i));
        printf("  ");
        for (int j = 0; j <= BLOCKS_DRAWN && block_start(&axes[COLUMN], j) < matrix->shape[COLUMN];
             j++) {
            const int64_t column = local_axis_owner(&axes[COLUMN], matrix->source[COLUMN],
                                                    block_start(&axes[COLUMN], j));
            if (i == BLOCKS_DRAWN || j == BLOCKS_DRAWN) {
                printf("  .");
            } else {
                printf("%3d", operand_rank_at(job, operand, row, column));
            }
        }
        printf("\n");
    }
}

void forecast_print(const Forecast *forecast, bool follows_another) {
    const Job *job = &forecast->job;
    printf("%s", follows_another ? "\n" : "");
    print_problem(job);
    print_choice(forecast);
    print_ranks(forecast);
    if (forecast->rival_count > 0) {
        print_rivals(forecast);
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(job, operand) && !job_is_sparse(job) && job->ranks <= MOST_RANKS_DRAWN &&
            (operand == C || !job_is_laid_out_like_c(job, operand))) {
            draw_owners(job, operand);
        }
    }
}
