/* weft plan of a sweep: the ranking that a run would end with, by the model. */
#include "output/print.h"
#include "output/record.h"
#include "output/text.h"
#include "plan/forecast.h"

#include <math.h>
#include <stdio.h>

/* Where the model has no time, what counts is the bytes that the busiest rank sends and holds. */
static double cost_of(const Forecast *forecast, const Summary *summary) {
    const Job *job = &forecast->job;
    const double held = job_elements(job, C) * weft_type_size((weft_type)job->type);
    return forecast_has_time(forecast) ? summary->seconds
                                       : summary->maxima[SENT] + held / (double)job_busy_ranks(job);
}

static Trial trial_of(const Forecast *forecast, const Summary *summary, int number) {
    const double cost = cost_of(forecast, summary);
    Trial trial = {subject_of_job(&forecast->job), {cost, .is_repeated = true}, .number = number};
    snprintf(trial.figure, sizeof trial.figure, "%s%s%s sent per rank%s",
             forecast_has_time(forecast) ? in_seconds(cost).text : "",
             forecast_has_time(forecast) ? ", " : "", in_bytes(summary->means[SENT]).text,
             forecast_fits(forecast) ? "" : ", but does not fit");
    return trial;
}

void planned_add(Planned *planned, const Forecast *forecast, int number) {
    planned->trials = grow(planned->trials, planned->count, sizeof(Trial));
    planned->roomy = grow(planned->roomy, planned->count, sizeof(Trial));
    planned->trials[planned->count] = trial_of(forecast, &forecast->chosen, number);
    planned->roomy[planned->count] = trial_of(forecast, &forecast->roomy, number);
    if (forecast->roomy_limit > 0) {
        snprintf(planned->roomy[planned->count].figure, sizeof planned->roomy->figure, "%s",
                 in_bytes((double)forecast->roomy_limit).text);
    } else {
        *planned->roomy[planned->count].figure = '\0';
    }
    planned->count++;
    planned->too_large += !forecast_fits(forecast);
    planned->needed_bytes = fmax(planned->needed_bytes, forecast->needed_bytes);
    planned->node_bytes = forecast->node_bytes;
}

/* Both rankings have the same problems in the same order. */
static void print_memory(const Ranking *given, const Ranking *roomy) {
    bool has_heading = false;
    for (int i = 0; i < given->count; i++) {
        const Trial *best = roomy->contests[i].trials;
        if (*best->figure) {
            printf("%s  ", has_heading ? "" : "\nMore memory would change the plan:\n");
            print_on_one_line(best->subject.problem);
            printf(": with a memory_limit of %s, %.2fx the time: case %d%s", best->figure,
                   best->times.median / given->contests[i].trials->times.median, best->number + 1,
                   *best->subject.setting ? ", " : "");
            print_on_one_line(best->subject.setting);
            printf("\n");
            has_heading = true;
        }
    }
}

void planned_print(Planned *planned, int cases) {
    printf("%d of %d cases are planned; --verbose shows each.\n", planned->count, cases);
    if (planned->too_large > 0) {
        printf("%d of them DO NOT FIT in the memory of a node, %s; the largest needs %s.\n",
               planned->too_large, in_bytes(planned->node_bytes).text,
               in_bytes(planned->needed_bytes).text);
    }
    if (planned->count == 0) {
        return;
    }
    print_winners(planned->trials, planned->count, false);
    const Ranking given = ranking_make(planned->trials, planned->count);
    const Ranking roomy = ranking_make(planned->roomy, planned->count);
    print_memory(&given, &roomy);
    ranking_free(&given);
    ranking_free(&roomy);
}

void planned_free(const Planned *planned) {
    trials_free(planned->trials, planned->count);
    trials_free(planned->roomy, planned->count);
}
