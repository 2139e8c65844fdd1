#include "commands.h"

#include "compare/comparison.h"
#include "output/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_side(const char *role, const ComparedReport *side) {
    printf("%-7s ", role);
    print_on_one_line(side->path);
    printf(": %d case%s", side->count - side->superseded,
           side->count - side->superseded == 1 ? "" : "s");
    if (*side->dates[0]) {
        printf(", from ");
        print_on_one_line(side->dates[0]);
        printf(" to ");
        print_on_one_line(side->dates[1]);
    }
    if (side->superseded > 0) {
        printf("; %d earlier record%s of the same cases left out", side->superseded,
               side->superseded == 1 ? "" : "s");
    }
    printf("\n");
}

static void print_differences(const Comparison *comparison) {
    cJSON *differences = comparison_differences(comparison);
    printf("\nTheir environments %s\n", differences->child ? "differ:" : "are the same.");
    for (const cJSON *fact = differences->child; fact; fact = fact->next) {
        printf("  ");
        print_on_one_line(fact->string);
        printf(": ");
        print_on_one_line(fact->child->valuestring);
        printf(" -> ");
        print_on_one_line(fact->child->next->valuestring);
        printf("\n");
    }
    cJSON_Delete(differences);
}

static void print_pairs(const ComparedReport *before) {
    printf("\n  %9s  %9s  %7s  %-14s  %s\n", "before", "after", "ratio", "change", "case");
    for (const Timed *timed = before->cases; timed < before->cases + before->count; timed++) {
        if (is_timed_twice(timed)) {
            printf("  %9s  %9s  %7.3f  %-14s  ", in_seconds(timed->times.median).text,
                   in_seconds(timed->partner->times.median).text, ratio_of(timed),
                   change_name(timed->change));
            print_on_one_line(timed->label);
            if (ratio_is_significant(timed->machine, 0, 1)) {
                printf(" (the probe's ratio is %.2f)", timed->machine);
            }
            printf("\n");
        }
    }
}

static void print_unpaired(const char *role, const ComparedReport *side) {
    for (const Timed *timed = side->cases; timed < side->cases + side->count; timed++) {
        if (why_unpaired(timed)) {
            printf("%s %s: ", why_unpaired(timed), role);
            print_on_one_line(timed->label);
            printf("\n");
        }
    }
}

static bool has_failed(const Timed *timed) {
    return !timed->is_ok;
}

static bool has_no_partner(const Timed *timed) {
    return !timed->partner;
}

/* How many of a report's cases are so, and the first of them. */
static int count_cases(const ComparedReport *side, bool (*is)(const Timed *), const Timed **first) {
    int count = 0;
    for (const Timed *timed = side->cases; timed < side->cases + side->count; timed++) {
        if (!timed->is_superseded && is(timed) && count++ == 0) {
            *first = timed;
        }
    }
    return count;
}

static Outcome judge_cases(const Comparison *comparison) {
    const ComparedReport *before = &comparison->before;
    const Timed *first = NULL;
    const int failed = count_cases(&comparison->after, has_failed, &first);
    if (failed > 0) {
        return FAILURE(WRONG_RESULT, "%d of the later cases failed; the first is %s", failed,
                       first->label);
    }
    const int missing = count_cases(before, has_no_partner, &first);
    if (missing == before->count - before->superseded) {
        return FAILURE(BAD_INPUT, "--max-slowdown has nothing to judge: no case is in both");
    }
    return missing == 0
               ? SUCCESS
               : FAILURE(WRONG_RESULT, "the later report lacks %d of the cases; the first is %s",
                         missing, first->label);
}

static Outcome judge(const Comparison *comparison, double percent) {
    CHECK(judge_cases(comparison));
    const ComparedReport *before = &comparison->before;
    const Timed *worst = NULL;
    int beyond = 0;
    for (const Timed *timed = before->cases; timed < before->cases + before->count; timed++) {
        if (is_timed_twice(timed) && timed->change == SLOWER &&
            own_ratio_of(timed) > 1 + percent / 100) {
            worst = worst && own_ratio_of(worst) > own_ratio_of(timed) ? worst : timed;
            beyond++;
        }
    }
    return !worst ? SUCCESS
                  : FAILURE(WRONG_RESULT,
                            "%d of %d cases are more than %g%% slower; the worst, by %.1f%%, is %s",
                            beyond, comparison->pairs, percent, 100 * (own_ratio_of(worst) - 1),
                            worst->label);
}

static Outcome read_percent(const char *text, double *percent) {
    char *end = NULL;
    *percent = strtod(text, &end);
    return end > text && (!*end || strcmp(end, "%") == 0) && *percent >= 0 && isfinite(*percent)
               ? SUCCESS
               : FAILURE(BAD_INPUT,
                         "--max-slowdown is \"%.40s\", but must be a percentage such as 10", text);
}

Outcome compare_reports(const Options *options) {
    double percent = 0;
    CHECK(options->max_slowdown ? read_percent(options->max_slowdown, &percent) : SUCCESS);
    Comparison comparison;
    Outcome outcome =
        comparison_make(options->reports.items[0], options->reports.items[1], &comparison);
    if (outcome == SUCCESS) {
        print_side("before:", &comparison.before);
        print_side("after:", &comparison.after);
        print_differences(&comparison);
        if (comparison.pairs > 0) {
            print_pairs(&comparison.before);
        }
        char *summary = comparison_summary(&comparison);
        printf("\n%s\n", summary);
        free(summary);
        print_unpaired("before", &comparison.before);
        print_unpaired("after", &comparison.after);
        outcome = options->max_slowdown ? judge(&comparison, percent) : SUCCESS;
    }
    comparison_free(&comparison);
    return outcome;
}
