#include "report/ranking.h"

#include "outcome.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_TIME 1e-12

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

static int by_time(const void *a, const void *b) {
    const Overall *first = a;
    const Overall *second = b;
    const int order = compare_reals(&first->times.median, &second->times.median);
    return order != 0 ? order : first->number - second->number;
}

static void weigh_setting(Ranking *ranking, const Placing *start, const Placing *end) {
    Times all = {.is_repeated = true};
    double logarithms = 0;
    int problems = 0;
    for (const Placing *entry = start; entry < end; entry++) {
        if (entry == start || entry->winner != entry[-1].winner) {
            const Times *times = &entry->trial->times;
            logarithms += log(fmax(times->median, SHORTEST_TIME) /
                              fmax(entry->winner->times.median, SHORTEST_TIME));
            all.error = hypot(all.error, times->error / ranking->count);
            all.is_repeated &= times->is_repeated;
            all.is_disturbed |= times->is_disturbed;
            problems++;
        }
    }
    all.median = exp(logarithms / ranking->count);
    if (problems == ranking->count) {
        ranking->settings[ranking->setting_count++] =
            (Overall){start->trial->subject.setting, all, start->trial->number};
    }
}

static void rank_settings(Ranking *ranking, Placing *entries, int count) {
    qsort(entries, (size_t)count, sizeof *entries, by_setting);
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && !strcmp(entries[end].trial->subject.setting,
                                      entries[start].trial->subject.setting)) {
            end++;
        }
        weigh_setting(ranking, entries + start, entries + end);
    }
    qsort(ranking->settings, (size_t)ranking->setting_count, sizeof(Overall), by_time);
}

/* A machine that was slow from a run's start shows only once it has become faster. The
 * fastest probe is below the usual one, so it gets twice the tolerance. */
static void mark_slow_probes(Trial *trials, int count) {
    const Times *fastest = &(Times){.probe = INFINITY};
    for (const Trial *trial = trials; trial < trials + count; trial++) {
        const Times *times = &trial->times;
        if (times->probe > 0 &&
            (times->cores > fastest->cores ||
             (times->cores == fastest->cores && times->probe < fastest->probe))) {
            fastest = times;
        }
    }
    for (Trial *trial = trials; trial < trials + count; trial++) {
        const double slowness = trial->times.probe / fastest->probe;
        if (trial->times.cores == fastest->cores && slowness > TOLERATED_PROBE * TOLERATED_PROBE &&
            !trial->times.is_disturbed) {
            trial->times = times_disturbed(trial->times, slowness);
        }
    }
}

Ranking ranking_make(Trial *trials, int count) {
    Ranking ranking = {.contests = allocate((size_t)count, sizeof(Contest)),
                       .trial_count = count,
                       .settings = allocate((size_t)count, sizeof(Overall))};
    Placing *entries = allocate((size_t)count, sizeof *entries);
    mark_slow_probes(trials, count);
    qsort(trials, (size_t)count, sizeof *trials, by_work_and_time);
    for (int i = 0; i < count; i++) {
        if (i == 0 || trials[i].subject.work != trials[i - 1].subject.work) {
            ranking.contests[ranking.count++] = (Contest){&trials[i], 0, trials[i].number};
        }
        Contest *contest = &ranking.contests[ranking.count - 1];
        contest->count++;
        contest->first_number = (int)fmin(contest->first_number, trials[i].number);
        entries[i] = (Placing){&trials[i], contest->trials};
    }
    qsort(ranking.contests, (size_t)ranking.count, sizeof(Contest), by_first_case);
    if (count > ranking.count && trials->subject.keys != 0) {
        rank_settings(&ranking, entries, count);
    }
    free(entries);
    return ranking;
}

void ranking_free(const Ranking *ranking) {
    free(ranking->contests);
    free(ranking->settings);
}

static int by_keys(const void *a, const void *b) {
    const uint64_t first = ((const Trial *)a)->subject.keys;
    const uint64_t second = ((const Trial *)b)->subject.keys;
    return (first > second) - (first < second);
}

void rankings_visit(Trial *trials, int count, RankingVisitor *visit, void *user) {
    qsort(trials, (size_t)count, sizeof *trials, by_keys);
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && trials[end].subject.keys == trials[start].subject.keys) {
            end++;
        }
        const Ranking ranking = ranking_make(trials + start, end - start);
        visit(&ranking, user);
        ranking_free(&ranking);
    }
}

const Trial *contest_trial(const Contest *contest, const Overall *overall) {
    const Trial *trial = contest->trials;
    while (strcmp(trial->subject.setting, overall->setting) != 0) {
        trial++;
    }
    return trial;
}

void trials_free(Trial *trials, int count) {
    for (int i = 0; i < count; i++) {
        subject_free(&trials[i].subject);
    }
    free(trials);
}
