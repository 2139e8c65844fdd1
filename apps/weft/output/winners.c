/* How a sweep ends, whether it was run or planned. */
#include "output/print.h"
#include "output/text.h"
#include "report/advice.h"

#include <stdio.h>
#include <stdlib.h>

static void print_contest(const Contest *contest) {
    const Trial *best = contest->trials;
    printf("  ");
    print_on_one_line(best->subject.problem);
    printf(": %s, best of %d: case %d%s", best->figure, contest->count, best->number + 1,
           *best->subject.setting ? ", " : "");
    char *winner = winner_text(contest);
    print_on_one_line(winner);
    free(winner);
    printf("\n");
}

static void print_ranking(const Ranking *ranking, void *user) {
    const bool is_measured = *(const bool *)user;
    /* Where no problem had two settings, a run's list would repeat the lines above it. */
    if (is_measured && ranking->count == ranking->trial_count) {
        return;
    }
    printf("\nBest setting per problem%s:\n", is_measured ? "" : ", by the planner's model");
    for (int i = 0; i < ranking->count; i++) {
        print_contest(&ranking->contests[i]);
    }
    char *advice = advice_text(ranking);
    if (advice) {
        printf("\n");
        print_on_one_line(advice);
        printf("\n");
    }
    const bool lists_losses = advice_is_given(ranking) && ranking->count > 1;
    for (int i = 0; lists_losses && i < ranking->count; i++) {
        printf("  loses %5.1f%% on ", advice_loss(ranking, &ranking->contests[i]));
        print_on_one_line(ranking->contests[i].trials->subject.problem);
        printf("\n");
    }
    free(advice);
}

void print_winners(Trial *trials, int count, bool is_measured) {
    rankings_visit(trials, count, print_ranking, &is_measured);
}
