/* A sweep on standard output: a line for each case, and the winners at the end. */
#include "job/label.h"
#include "output/print.h"
#include "output/record.h"
#include "output/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
        printf("; ");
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

static void rank_cases(const Standing *standings, int count) {
    Trial *trials = allocate((size_t)count, sizeof *trials);
    int entered = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        const Score *score = &standing->score;
        if (standing->is_done && standing->outcome == SUCCESS && score->times.median >= 0 &&
            standing->job->recorded_calls == 0 && !standing->has_lost_inputs) {
            Trial *trial = &trials[entered++];
            *trial = (Trial){subject_of_job(standing->job), score->times,
                             .number = (int)(standing - standings)};
            snprintf(trial->figure, sizeof trial->figure, "%s, %.1f %s",
                     in_seconds(score->times.median).text, score->rate,
                     job_rate_unit(standing->job));
        }
    }
    print_winners(trials, entered, true);
    for (int i = 0; i < entered; i++) {
        subject_free(&trials[i].subject);
    }
    free(trials);
}

void print_standings(const Standing *standings, int count) {
    rank_cases(standings, count);
    int done = 0;
    int fine = 0;
    int wrong = 0;
    int inconclusive = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        done += standing->is_done;
        fine += standing->is_done && standing->outcome == SUCCESS;
        wrong += standing->outcome == WRONG_RESULT;
        inconclusive +=
            standing->is_done && standing->outcome == SUCCESS && standing->score.is_inconclusive;
    }
    printf("\n%d of %d cases are done: %d ok, %d failed verification, %d with an error\n", done,
           count, fine, wrong, done - fine - wrong);
    if (inconclusive > 0) {
        printf("Verification was inconclusive for %d of the ok cases\n", inconclusive);
    }
    standard_output_flush();
}
