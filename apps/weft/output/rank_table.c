/* The table of what each rank did. A large run shows the ranks that stand out, and a summary. */
#include "output/print.h"
#include "output/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS_LISTED = 32, OUTLIERS_EACH_WAY = 2 };

static double seconds_of(const RankFigures *rank, weft_counter counter) {
    return (double)rank->counters[counter] * 1e-9;
}

static bool is_idle(const RankFigures *rank) {
    return rank->position[ROW] < 0;
}

static void add_figures(TextTable *table, const RankFigures *rank, bool is_product) {
    const int64_t *counters = rank->counters;
    if (is_product) {
        const int64_t nanoseconds = counters[WEFT_COUNTER_GEMM_NANOSECONDS];
        table_add(table, "%" PRId64, counters[WEFT_COUNTER_GEMM_CALLS]);
        table_add(table, "%" PRId64, counters[WEFT_COUNTER_FLOPS]);
        table_add(table, "%.1f",
                  nanoseconds > 0 ? (double)counters[WEFT_COUNTER_FLOPS] / (double)nanoseconds : 0);
        table_add(table, "%s", in_seconds(seconds_of(rank, WEFT_COUNTER_GEMM_NANOSECONDS)).text);
    }
    table_add(table, "%s", in_seconds(seconds_of(rank, WEFT_COUNTER_COPY_NANOSECONDS)).text);
    table_add(table, "%s", in_seconds(seconds_of(rank, WEFT_COUNTER_WAIT_NANOSECONDS)).text);
    table_add(table, "%s", in_bytes((double)counters[WEFT_COUNTER_BYTES_SENT]).text);
    table_add(table, "%s", in_bytes((double)counters[WEFT_COUNTER_BYTES_RECEIVED]).text);
    table_add(table, "%s", in_bytes((double)counters[WEFT_COUNTER_WORKSPACE_BYTES]).text);
}

static void add_rank(TextTable *table, const Result *result, int number) {
    const RankFigures *rank = &result->ranks[number];
    table_add(table, "%d", number);
    table_add(table, "%.24s", rank->host);
    if (is_idle(rank)) {
        table_add(table, "idle");
    } else {
        table_add(table, "%d,%d", rank->position[ROW], rank->position[COLUMN]);
    }
    add_figures(table, rank, job_has_products(&result->job));
}

static void add_mean(TextTable *table, const Result *result, int busy) {
    RankFigures mean = {0};
    for (int counter = 0; counter < COUNTERS; counter++) {
        mean.counters[counter] = result_total(result, (weft_counter)counter) / busy;
    }
    table_add(table, "mean");
    table_add(table, "-");
    table_add(table, "-");
    add_figures(table, &mean, job_has_products(&result->job));
}

/* Marks the few busy ranks with the most of a counter, or with `sign` -1 the least. */
static void mark_extremes(const Result *result, weft_counter counter, int sign, bool *shown) {
    for (int found = 0; found < OUTLIERS_EACH_WAY; found++) {
        int best = -1;
        for (int i = 0; i < result->rank_count; i++) {
            if (!shown[i] && !is_idle(&result->ranks[i]) &&
                (best < 0 || sign * result->ranks[i].counters[counter] >
                                 sign * result->ranks[best].counters[counter])) {
                best = i;
            }
        }
        if (best >= 0) {
            shown[best] = true;
        }
    }
}

/* The most on one rank, over the mean. */
static double imbalance(const Result *result, weft_counter counter, int busy) {
    int64_t most = 0;
    for (int i = 0; i < result->rank_count; i++) {
        most =
            result->ranks[i].counters[counter] > most ? result->ranks[i].counters[counter] : most;
    }
    return most > 0 ? (double)most * busy / (double)result_total(result, counter) : 1;
}

static void print_summary(const Result *result, int busy) {
    if (!job_has_products(&result->job)) {
        printf("  average per rank %.1f GB/s; imbalance (max/mean) %.2f in copy time\n",
               result_copied_bytes(result) / result->seconds.median / busy / 1e9,
               imbalance(result, WEFT_COUNTER_COPY_NANOSECONDS, busy));
        return;
    }
    const double nanoseconds = (double)result_total(result, WEFT_COUNTER_GEMM_NANOSECONDS);
    printf("  average per rank %.1f GFLOP/s in GEMM; imbalance (max/mean) %.2f in flops, %.2f in "
           "GEMM time\n",
           nanoseconds > 0 ? (double)result_total(result, WEFT_COUNTER_FLOPS) / nanoseconds : 0,
           imbalance(result, WEFT_COUNTER_FLOPS, busy),
           imbalance(result, WEFT_COUNTER_GEMM_NANOSECONDS, busy));
}

void print_rank_table(const Result *result) {
    static const char *const product_headings[] = {
        "rank", "host", "place", "calls",    "flops",     "GFLOP/s", "gemm",
        "copy", "wait", "sent",  "received", "workspace", NULL};
    static const char *const copy_headings[] = {"rank", "host",     "place",     "copy", "wait",
                                                "sent", "received", "workspace", NULL};
    const bool is_product = job_has_products(&result->job);
    const bool is_long = result->rank_count > MOST_RANKS_LISTED;
    const int busy = (int)job_busy_ranks(&result->job);
    const weft_counter measures[] = {
        is_product ? WEFT_COUNTER_GEMM_NANOSECONDS : WEFT_COUNTER_COPY_NANOSECONDS,
        is_product ? WEFT_COUNTER_FLOPS : WEFT_COUNTER_BYTES_SENT, WEFT_COUNTER_WAIT_NANOSECONDS};
    bool *shown = allocate((size_t)result->rank_count, sizeof *shown);
    for (size_t i = 0; is_long && i < sizeof measures / sizeof *measures; i++) {
        mark_extremes(result, measures[i], 1, shown);
        mark_extremes(result, measures[i], -1, shown);
    }
    TextTable table = table_start(is_product ? product_headings : copy_headings);
    for (int number = 0; number < result->rank_count; number++) {
        if (!is_long || shown[number]) {
            add_rank(&table, result, number);
        }
    }
    free(shown);
    if (is_long) {
        printf("  The outliers of %d ranks in time, work and waiting; --report keeps them all.\n",
               result->rank_count);
        add_mean(&table, result, busy);
    }
    table_finish(&table);
    print_summary(result, busy);
}
