#include "report/ranking.h"

#include "index.h"
#include "outcome.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_TIME 1e-12

Times times_in(const cJSON *fields) {
    const double median = field_number(fields, "seconds.median");
    return (Times){median, fmin(median, field_number(fields, "seconds.min")),
                   fmax(median, field_number(fields, "seconds.max")),
                   field_number(fields, "job.repeat") > 1};
}

static int by_work_and_time(const void *a, const void *b) {
    const Trial *first = a;
    const Trial *second = b;
    if (first->subject.work != second->subject.work) {
        return first->subject.work < second->subject.work ? -1 : 1;
    }
    const int order = compare_reals(&first->times.median, &second->times.median);
    return order != 0 ? order : first->number - second->number;
}

static int by_first_case(const void *a, const void *b) {
    return ((const Contest *)a)->first_number - ((const Contest *)b)->first_number;
}

typedef struct {
    const Trial *trial, *winner;
} Placing;

/* Trials of one problem lie together, the fastest first. */
static int by_setting(const void *a, const void *b) {
    const Trial *first = ((const Placing *)a)->trial;
    const Trial *second = ((const Placing *)b)->trial;
    const int order = strcmp(first->subject.setting, second->subject.setting);
    return order != 0 ? order : (first > second) - (first < second);
}

static double log_over(double seconds, const Trial *winner) {
    return log(fmax(seconds, SHORTEST_TIME) / fmax(winner->times.median, SHORTEST_TIME));
}

static bool beats(const Overall *a, const Overall *b) {
    return !b->setting || a->times.median < b->times.median ||
           (a->times.median == b->times.median && a->number < b->number);
}

static void weigh_setting(Ranking *ranking, const Placing *start, const Placing *end) {
    Times sum = {.is_repeated = true};
    int problems = 0;
    for (const Placing *entry = start; entry < end; entry++) {
        if (entry == start || entry->winner != entry[-1].winner) {
            const Times *times = &entry->trial->times;
            sum.median += log_over(times->median, entry->winner) / ranking->count;
            sum.fastest += log_over(times->fastest, entry->winner) / ranking->count;
            sum.slowest += log_over(times->slowest, entry->winner) / ranking->count;
            sum.is_repeated &= times->is_repeated;
            problems++;
        }
    }
    const Overall overall = {start->trial->subject.setting,
                             {exp(sum.median), exp(sum.fastest), exp(sum.slowest), sum.is_repeated},
                             start->trial->number};
    if (problems < ranking->count) {
        return;
    }
    if (beats(&overall, &ranking->best)) {
        ranking->second = ranking->best;
        ranking->best = overall;
    } else if (beats(&overall, &ranking->second)) {
        ranking->second = overall;
    }
}

static void find_advice(Ranking *ranking, Placing *entries, int count) {
    qsort(entries, (size_t)count, sizeof *entries, by_setting);
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && !strcmp(entries[end].trial->subject.setting,
                                      entries[start].trial->subject.setting)) {
            end++;
        }
        weigh_setting(ranking, entries + start, entries + end);
    }
    for (int i = 0; i < ranking->count && ranking->best.setting; i++) {
        Contest *contest = &ranking->contests[i];
        contest->advised = contest->trials;
        while (strcmp(contest->advised->subject.setting, ranking->best.setting) != 0) {
            contest->advised++;
        }
    }
}

Ranking ranking_make(Trial *trials, int count) {
    Ranking ranking = {.contests = allocate((size_t)count, sizeof(Contest))};
    Placing *entries = allocate((size_t)count, sizeof *entries);
    qsort(trials, (size_t)count, sizeof *trials, by_work_and_time);
    for (int i = 0; i < count; i++) {
        if (i == 0 || trials[i].subject.work != trials[i - 1].subject.work) {
            ranking.contests[ranking.count++] = (Contest){&trials[i], 0, trials[i].number, NULL};
        }
        Contest *contest = &ranking.contests[ranking.count - 1];
        contest->count++;
        contest->first_number = (int)fmin(contest->first_number, trials[i].number);
        entries[i] = (Placing){&trials[i], contest->trials};
    }
    qsort(ranking.contests, (size_t)ranking.count, sizeof(Contest), by_first_case);
    if (count > ranking.count && trials->subject.keys != 0) {
        find_advice(&ranking, entries, count);
    }
    free(entries);
    return ranking;
}

char *ranking_advice(const Ranking *ranking, bool is_measured) {
    const Overall *best = &ranking->best;
    const Overall *second = &ranking->second;
    if (!best->setting) {
        return NULL;
    }
    TextBuffer buffer;
    FILE *text = text_buffer_open(&buffer);
    fprintf(text, "Use %s.", best->setting);
    if (ranking->count > 1) {
        fprintf(text,
                " It is the best over all %d problems, and loses %.1f%% to their winners in the "
                "geometric mean.",
                ranking->count, 100 * (best->times.median - 1));
    }
    if (second->setting) {
        fprintf(text, " Next is %s, %.1f%% behind it%s.", second->setting,
                100 * (second->times.median / best->times.median - 1),
                times_are_within_noise(&best->times, &second->times) ? ", which is within the noise"
                                                                     : "");
    }
    if (is_measured && !best->times.is_repeated) {
        fputs(" The noise is unknown, since each case was timed once: set \"repeat\".", text);
    }
    return text_buffer_close(&buffer);
}

double contest_loss(const Contest *contest) {
    return 100 * (exp(log_over(contest->advised->times.median, contest->trials)) - 1);
}

const char *contest_tie(const Contest *contest) {
    const Trial *trials = contest->trials;
    return contest->count > 1 && times_are_within_noise(&trials[0].times, &trials[1].times)
               ? trials[1].subject.setting
               : NULL;
}
