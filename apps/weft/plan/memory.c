/* Whether a case fits a node, and what it would gain from a larger memory limit. */
#include "output/text.h"
#include "plan/forecast.h"
#include "run/budget.h"

#include <math.h>
#include <stdlib.h>

/* Of the model's time or of the traffic, what is worth a word. */
#define WORTHWHILE 0.9

static Summary plan_within(const Forecast *forecast, int64_t limit) {
    Job job = forecast->job;
    job.memory_limit = limit;
    Forecast other;
    const Outcome outcome = forecast_make(&job, forecast->ranks_per_node, false, &other);
    forecast_free(&other);
    return outcome == SUCCESS ? other.chosen : forecast->chosen;
}

static double bytes_on_fullest_node(const Forecast *forecast, int ranks_per_node) {
    double most = 0;
    double bytes = 0;
    for (int rank = 0; rank < forecast->job.ranks; rank++) {
        bytes = (rank % ranks_per_node > 0 ? bytes : 0) +
                budget_matrix_bytes(&forecast->job, rank) +
                (double)forecast->ranks[rank][WORKSPACE];
        most = fmax(most, bytes);
    }
    return most;
}

void forecast_weigh_memory(Forecast *forecast, const Node *node) {
    enum { MOST_DOUBLINGS = 8 };
    forecast->needed_bytes = bytes_on_fullest_node(forecast, node->ranks);
    forecast->node_bytes = (double)node->bytes;
    const Summary *chosen = &forecast->chosen;
    const int64_t own = forecast->job.memory_limit;
    forecast->roomy = *chosen;
    if (!forecast_has_time(forecast) || own > INT64_MAX >> MOST_DOUBLINGS) {
        return;
    }
    const Summary best = plan_within(forecast, own << MOST_DOUBLINGS);
    if (best.seconds >= chosen->seconds || (best.seconds > WORTHWHILE * chosen->seconds &&
                                            best.means[SENT] >= WORTHWHILE * chosen->means[SENT])) {
        return;
    }
    /* The least limit that brings nine tenths of the gain. */
    const double enough = best.seconds + (1 - WORTHWHILE) * (chosen->seconds - best.seconds);
    for (int doublings = 1; doublings <= MOST_DOUBLINGS && forecast->roomy.seconds > enough;
         doublings++) {
        forecast->roomy_limit = own << doublings;
        forecast->roomy = plan_within(forecast, forecast->roomy_limit);
    }
}

char *forecast_memory_advice(const Forecast *forecast) {
    const Summary *roomy = &forecast->roomy;
    return format_text(
        "with a memory_limit of %s, the plan would be %s, split %d x %d x %d, with "
        "%s sent per rank in place of %s, and %.2fx the time",
        in_bytes((double)forecast->roomy_limit).text, weft_algorithm_name(roomy->algorithm),
        roomy->split[M], roomy->split[N], roomy->split[K], in_bytes(roomy->means[SENT]).text,
        in_bytes(forecast->chosen.means[SENT]).text, roomy->seconds / forecast->chosen.seconds);
}
