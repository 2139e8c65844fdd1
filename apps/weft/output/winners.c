/* How a sweep ends, whether it was run or planned. */
#include "output/print.h"
#include "output/text.h"

#include <stdio.h>
#include <stdlib.h>

static void print_contest(const Contest *contest) {
    const Trial *best = contest->trials;
    printf("  ");
    print_on_one_line(best->subject.problem);
    printf(": %s, best of %d: case %d%s", best->figure, contest->count, best->number + 1,
           *best->subject.setting ? ", " : "");
    print_on_one_line(best->subject.setting);
    if (contest_tie(contest)) {
        printf("; within the noise of ");
        print_on_one_line(contest_tie(contest));
    }
    printf("\n");
}

static void print_ranking(const Ranking *ranking, bool is_measured) {
    printf("\nBest setting per problem%s:\n", is_measured ? "" : ", by the planner's model");
    for (int i = 0; i < ranking->count; i++) {
        print_contest(&ranking->contests[i]);
    }
    char *advice = ranking_advice(ranking, is_measured);
    if (advice) {
        printf("\n");
        print_on_one_line(advice);
        printf("\n");
    }
    for (int i = 0; advice && ranking->count > 1 && i < ranking->count; i++) {
        printf("  loses %5.1f%% on ", contest_loss(&ranking->contests[i]));
        print_on_one_line(ranking->contests[i].trials->subject.problem);
        printf("\n");
    }
    free(advice);
}

static int by_keys(const void *a, const void *b) {
    const uint64_t first = ((const Trial *)a)->subject.keys;
    const uint64_t second = ((const Trial *)b)->subject.keys;
    return (first > second) - (first < second);
}

void print_winners(Trial *trials, int count, bool is_measured) {
    qsort(trials, (size_t)count, sizeof *trials, by_keys);
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && trials[end].subject.keys == trials[start].subject.keys) {
            end++;
        }
        const Ranking ranking = ranking_make(trials + start, end - start);
        /* Where no problem had two settings, a run's list would repeat the lines above it. */
        if (ranking.count < end - start || !is_measured) {
            print_ranking(&ranking, is_measured);
        }
        free(ranking.contests);
    }
}
