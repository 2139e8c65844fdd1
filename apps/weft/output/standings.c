/* A sweep on standard output: a line for each case, and the winners at the end. */
#include "job/label.h"
#include "output/print.h"
#include "output/text.h"

#include <stdio.h>

static void print_setting(const Job *job) {
    print_on_one_line(job->name);
    putchar(job->setting ? ' ' : ',');
    print_on_one_line(setting_label(job).text);
}

void print_case_line(const Result *result, const Contenders *contenders, int index, int count) {
    const Job *job = &result->job;
    printf("%*d/%d ", snprintf(NULL, 0, "%d", count), index + 1, count);
    print_setting(job);
    printf("%s%s: ", job->setting ? "" : " ", job->setting ? "" : problem_label(job).text);
    if (result->is_measured) {
        printf("%s, %.1f %s", in_seconds(result->seconds.median).text, result_rate(result),
               job_rate_unit(job));
        for (int i = 0; i < contenders->count; i++) {
            printf(", %s %s (%.2fx)", contenders->list[i].name,
                   in_seconds(result->against[i].median).text,
                   result->against[i].median / result->seconds.median);
        }
        fputs(result->disturbance > 1 ? "; disturbed; " : "; ", stdout);
    }
    if (result->outcome != SUCCESS && result->outcome != WRONG_RESULT) {
        printf("ERROR");
    } else if (job->verify == VERIFY_NONE) {
        printf(result->outcome == SUCCESS ? "not verified" : "FAILED");
    } else {
        print_judgement(&result->verdict);
    }
    if (job_has_files(job)) {
        printf("; ");
        print_sources(job);
    }
    printf("\n");
    standard_output_flush();
}

void print_standings(const Standing *standings, int count) {
    int trial_count = 0;
    Trial *trials = standings_trials(standings, count, &trial_count);
    print_winners(trials, trial_count, true);
    trials_free(trials, trial_count);
    int done = 0;
    int fine = 0;
    int wrong = 0;
    int inconclusive = 0;
    int disturbed = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        done += standing->is_done;
        fine += standing->is_done && standing->outcome == SUCCESS;
        wrong += standing->outcome == WRONG_RESULT;
        disturbed += standing->is_done && standing->score.times.is_disturbed;
        inconclusive +=
            standing->is_done && standing->outcome == SUCCESS && standing->score.is_inconclusive;
    }
    printf("\n%d of %d cases are done: %d ok, %d failed verification, %d with an error\n", done,
           count, fine, wrong, done - fine - wrong);
    if (inconclusive > 0) {
        printf("Verification was inconclusive for %d of the ok cases\n", inconclusive);
    }
    if (disturbed > 0) {
        printf("The machine was disturbed during %d of the cases, whose times may be too long\n",
               disturbed);
    }
    standard_output_flush();
}
