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
                   change_name(change_of(timed)));
            print_on_one_line(timed->label);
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

static Outcome judge(const Comparison *comparison, double percent) {
    const ComparedReport *before = &comparison->before;
    const Timed *worst = NULL;
    int beyond = 0;
    for (const Timed *timed = before->cases; timed < before->cases + before->count; timed++) {
        if (timed->is_ok && timed->partner && !timed->partner->is_ok) {
            return FAILURE(WRONG_RESULT, "a case that was ok has failed: %s", timed->label);
        }
        if (is_timed_twice(timed) && ratio_of(timed) > 1 + percent / 100) {
            worst = worst && ratio_of(worst) > ratio_of(timed) ? worst : timed;
            beyond++;
        }
    }
    if (worst) {
        return FAILURE(
            WRONG_RESULT, "%d of %d cases are more than %g%% slower; the worst, by %.1f%%, is %s",
            beyond, comparison->pairs, percent, 100 * (ratio_of(worst) - 1), worst->label);
    }
    return comparison->pairs > 0
               ? SUCCESS
               : FAILURE(BAD_INPUT, "--max-slowdown has nothing to judge: no case is in both");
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
