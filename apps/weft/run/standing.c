#include "run/standing.h"

#include "output/record.h"
#include "output/text.h"

Trial *standings_trials(const Standing *standings, int count, int *trial_count) {
    Trial *trials = allocate((size_t)count, sizeof *trials);
    *trial_count = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        const Score *score = &standing->score;
        if (standing->is_done && standing->outcome == SUCCESS && score->times.median >= 0 &&
            standing->job->recorded_calls == 0 && !standing->has_lost_inputs) {
            const bool is_confirmed = score->confirmed.median > 0;
            Trial *trial = &trials[(*trial_count)++];
            *trial = (Trial){subject_of_job(standing->job),
                             is_confirmed ? score->confirmed : score->times,
                             .number = (int)(standing - standings)};
            snprintf(trial->figure, sizeof trial->figure, "%s, %.1f %s",
                     in_seconds(score->times.median).text, score->rate,
                     job_rate_unit(standing->job));
        }
    }
    return trials;
}
