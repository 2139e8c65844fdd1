#include "run/final.h"

#include "run/inputs.h"

#include <math.h>
#include <stdlib.h>

/* A final may add this share to the run's time. Starting MPI takes long enough for the rest. */
#define SHARE_OF_RUN 0.16
#define LEAST_SECONDS 0.03

/* A setting that takes longer than this over the best, and does not tie with it, is out. */
#define CLOSE_ENOUGH 1.25

/* In its turn, a case has a warm-up and then calls for this long. */
#define TURN_SECONDS 0.01
enum { MOST_CALLS_IN_TURN = 15, MOST_TURNS = 4, MOST_SETTINGS = 16 };

typedef struct {
    int index;   /* of the case */
    int problem; /* the place of the first finalist that has the same one */
    int calls;
    Times first, turns[MOST_TURNS]; /* on the first rank */
} Finalist;

typedef struct {
    const Runner *runner;
    double seconds_per_trial; /* of the budget */
    Finalist *list;
    int count;
} Final;

static int calls_in_turn(const Trial *trial) {
    return (int)fmin(ceil(TURN_SECONDS / trial->times.median), MOST_CALLS_IN_TURN);
}

/* Infinite if a case's inputs are no longer those that it was timed with. */
static double seconds_of_turn(const Runner *runner, const Ranking *ranking,
                              const Overall *setting) {
    double seconds = 0;
    for (int i = 0; i < ranking->count; i++) {
        const Trial *trial = contest_trial(&ranking->contests[i], setting);
        seconds += runner->standings[trial->number].score.setup_seconds +
                   (1 + calls_in_turn(trial)) * trial->times.median;
        seconds += task_has_replaced_input(&runner->chain.tasks[trial->number]) ? INFINITY : 0;
    }
    return seconds;
}

/* The best two, and those that tie, get in if there is time for one turn; others for two. */
static void choose_finalists(const Ranking *ranking, void *user) {
    Final *final = user;
    const double budget = final->seconds_per_trial * ranking->trial_count;
    const Overall *best = ranking->settings;
    const Overall *chosen[MOST_SETTINGS];
    int count = 0;
    double seconds = 0;
    for (const Overall *next = best; next < best + ranking->setting_count && count < MOST_SETTINGS;
         next++) {
        const bool ties = times_tie(&best->times, &next->times);
        if (ties || next->times.median < CLOSE_ENOUGH * best->times.median) {
            seconds += seconds_of_turn(final->runner, ranking, next);
            if (seconds * (ties || count < 2 ? 1 : 2) > budget) {
                break;
            }
            chosen[count++] = next;
        }
    }
    for (int i = 0; count > 1 && i < ranking->count; i++) {
        for (int place = 0, first = final->count; place < count; place++) {
            const Trial *trial = contest_trial(&ranking->contests[i], chosen[place]);
            final->list = grow(final->list, final->count, sizeof(Finalist));
            final->list[final->count++] =
                (Finalist){trial->number, first, calls_in_turn(trial), .first = trial->times};
        }
    }
}

static Final final_make(const Runner *runner, double budget) {
    Final final = {.runner = runner};
    if (is_first_rank()) {
        int count = 0;
        Trial *trials = standings_trials(runner->standings, runner->list.count, &count);
        final.seconds_per_trial = budget / fmax(count, 1);
        rankings_visit(trials, count, choose_finalists, &final);
        trials_free(trials, count);
    }
    MPI_Bcast(&final.count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    final.list = final.list ? final.list : allocate((size_t) final.count, sizeof(Finalist));
    MPI_Bcast(final.list, final.count * (int)sizeof(Finalist), MPI_BYTE, 0, MPI_COMM_WORLD);
    return final;
}

/* Weft alone, with nothing verified or saved. */
static Outcome time_again(const Runner *runner, Finalist *finalist, int turn) {
    Runner bare = *runner;
    bare.options = &(Options){0};
    bare.contenders = (Contenders){0};
    Result result = {.job = runner->list.jobs[finalist->index]};
    Job *job = &result.job;
    job->warmup = 1;
    job->repeat = finalist->calls;
    job->verify = VERIFY_NONE;
    job->verify_file = NULL;
    for (int operand = A; operand < OPERANDS; operand++) {
        job->matrices[operand].save = NULL;
    }
    inputs_drop(job);
    inputs_foresee(&runner->list.jobs[finalist->index]);
    execute(&bare, finalist->index, &result, "");
    finalist->turns[turn] = result_times(&result);
    result_free(&result);
    return result.outcome;
}

/* Every other turn goes backwards, which cancels a steady drift. */
static Outcome run_turn(const Final *final, int turn) {
    for (int i = 0; i < final->count; i++) {
        CHECK(time_again(final->runner, &final->list[turn % 2 ? final->count - 1 - i : i], turn));
    }
    return SUCCESS;
}

/* The median of several runs' times. Those that were disturbed count only if all were. */
static Times pool(const Times *runs, int count) {
    bool are_disturbed = true;
    for (int i = 0; i < count; i++) {
        are_disturbed &= runs[i].is_disturbed;
    }
    double medians[1 + MOST_TURNS] = {0};
    double error = 0;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (runs[i].is_disturbed == are_disturbed) {
            medians[kept++] = runs[i].median;
            error = hypot(error, runs[i].error);
        }
    }
    return (Times){median_of(medians, kept),
                   fmax(error / kept, log_scatter(medians, kept) / sqrt(kept)), true,
                   .is_disturbed = are_disturbed};
}

/* The machine may be faster or slower now than in the sweep. So the turns of a problem are scaled
 * by the largest factor that leaves none of its finalists slower than it was then. */
static double scale_of_turns(const Final *final, int problem, int turns) {
    double scale = INFINITY;
    for (const Finalist *rival = final->list + problem;
         rival < final->list + final->count && rival->problem == problem; rival++) {
        scale = fmin(scale, rival->first.median / pool(rival->turns, turns).median);
    }
    return scale;
}

static cJSON *confirm(const Final *final, const Finalist *finalist, int turns) {
    Standing *standing = &final->runner->standings[finalist->index];
    const double scale = scale_of_turns(final, finalist->problem, turns);
    Times runs[1 + MOST_TURNS];
    double seconds[MOST_TURNS];
    for (int turn = 0; turn < turns; turn++) {
        runs[turn] = finalist->turns[turn];
        seconds[turn] = runs[turn].median;
        runs[turn].median *= scale;
    }
    runs[turns] = finalist->first;
    standing->score.confirmed = pool(runs, turns + finalist->first.is_repeated);
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "case_id", standing->case_id);
    json_add(entry, "turns", json_reals(seconds, turns));
    json_add(entry, "median", json_real(standing->score.confirmed.median));
    json_add(entry, "error", json_real(standing->score.confirmed.error));
    cJSON_AddBoolToObject(entry, "disturbed", standing->score.confirmed.is_disturbed);
    return entry;
}

cJSON *final_run(Runner *runner) {
    const Watch *watch = runner->watch;
    const double start = MPI_Wtime();
    /* A machine that was disturbed is worth more time, and has lost it anyway. */
    const double budget =
        LEAST_SECONDS + SHARE_OF_RUN * (start - watch->start) + watch->lost_seconds / 2;
    const double lost_before = watch->lost_seconds;
    const Final final = final_make(runner, budget);
    int turns = 0;
    for (bool goes_on = final.count > 0; goes_on && run_turn(&final, turns) == SUCCESS;) {
        const double spent = MPI_Wtime() - start - (watch->lost_seconds - lost_before);
        turns++;
        goes_on = turns < MOST_TURNS &&
                  all_find(MPI_COMM_WORLD, !is_first_rank() || spent + spent / turns <= budget);
    }
    cJSON *entries = is_first_rank() && turns > 0 ? cJSON_CreateArray() : NULL;
    for (int i = 0; entries && i < final.count; i++) {
        cJSON_AddItemToArray(entries, confirm(&final, &final.list[i], turns));
    }
    free(final.list);
    return entries;
}
