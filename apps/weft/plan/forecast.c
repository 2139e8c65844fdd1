#include "plan/forecast.h"

#include "run/calls.h"
#include "run/case.h"
#include "weft_plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const Figure figures[FIGURES] = {
    [FLOPS] = {"flops", WEFT_COUNTER_FLOPS},
    [SENT] = {"bytes_sent", WEFT_COUNTER_BYTES_SENT},
    [RECEIVED] = {"bytes_received", WEFT_COUNTER_BYTES_RECEIVED},
    [MESSAGES] = {"messages_sent", WEFT_COUNTER_MESSAGES_SENT},
    [WORKSPACE] = {"workspace_bytes", WEFT_COUNTER_WORKSPACE_BYTES},
};

static Outcome describe_operand(weft_plan *plan, const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    const weft_layout layout = case_layout(matrix);
    CHECK(from_library(weft_plan_operand(plan, (weft_operand)operand, (int)matrix->grid[ROW],
                                         (int)matrix->grid[COLUMN], (weft_order)job->grid_order,
                                         (weft_type)job->type, &layout)));
    CHECK(from_library(weft_plan_view(plan, (weft_operand)operand, matrix->offset[ROW],
                                      matrix->offset[COLUMN], job_extent(job, operand, ROW),
                                      job_extent(job, operand, COLUMN))));
    return from_library(weft_plan_view_as(plan, (weft_operand)operand,
                                          job_dense_structure(job, operand),
                                          job_triangle(job, operand)));
}

/* A block-sparse case is taken as the dense one, thinned by the occupancies; a file as full. */
static int64_t read_figure(const weft_plan *plan, const Job *job, int rank, int figure) {
    const int64_t dense = weft_plan_read(plan, rank, figures[figure].counter);
    if (!job_is_sparse(job)) {
        return dense;
    }
    if (figure == WORKSPACE) {
        return job->memory_limit;
    }
    const int other = job_uses(job, B) ? B : A;
    const double a = job->matrices[A].file ? 1 : sparse_occupancy(job, A);
    const double b = job->matrices[other].file ? 1 : sparse_occupancy(job, other);
    const double weight =
        job_elements(job, A) / fmax(job_elements(job, A) + job_elements(job, other), 1);
    return (int64_t)fmin((double)dense * (figure == FLOPS ? a * b : a * weight + b * (1 - weight)),
                         0x1p62);
}

static Outcome summarise(weft_plan *plan, const Job *job, int64_t algorithm, Summary *summary) {
    *summary = (Summary){0};
    weft_plan_set(plan, WEFT_OPTION_ALGORITHM, algorithm);
    CHECK(from_library(calls_of(job)->plan(plan, job)));
    summary->algorithm = (weft_algorithm)weft_plan_read(plan, 0, WEFT_COUNTER_ALGORITHM);
    summary->classes = weft_plan_read(plan, 0, WEFT_COUNTER_CLASSES);
    summary->steps = weft_plan_read(plan, 0, WEFT_COUNTER_STEPS);
    summary->seconds = weft_plan_seconds(plan);
    weft_plan_split(plan, &summary->split[M], &summary->split[N], &summary->split[K]);
    for (int figure = 0; figure < FIGURES; figure++) {
        for (int rank = 0; rank < job->ranks; rank++) {
            const double value = (double)read_figure(plan, job, rank, figure);
            summary->means[figure] += value;
            summary->maxima[figure] = fmax(summary->maxima[figure], value);
        }
        summary->means[figure] /= (double)job->ranks;
    }
    return SUCCESS;
}

static void weigh_rivals(weft_plan *plan, Forecast *forecast) {
    for (weft_algorithm algorithm = WEFT_ALGORITHM_STATIONARY_A;
         weft_algorithm_name(algorithm) && forecast->rival_count < MOST_RIVALS; algorithm++) {
        if (algorithm != forecast->chosen.algorithm) {
            Summary *rival = &forecast->rivals[forecast->rival_count++];
            if (summarise(plan, &forecast->job, algorithm, rival) != SUCCESS) {
                snprintf(rival->refusal, sizeof rival->refusal, "%s", failure_message());
            }
            rival->algorithm = algorithm;
        }
    }
}

static Outcome fill(weft_plan *plan, bool with_rivals, Forecast *forecast) {
    const Job *job = &forecast->job;
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) ? describe_operand(plan, job, operand) : SUCCESS);
    }
    weft_plan_set(plan, WEFT_OPTION_MEMORY_LIMIT,
                  job_is_sparse(job) ? INT64_MAX : job->memory_limit);
    weft_plan_set(plan, WEFT_OPTION_COMPLEX_PRODUCTS, job->complex_products == 3 ? 3 : 4);
    weft_plan_set(plan, WEFT_OPTION_THREADS, job->threads);
    weft_plan_set(plan, WEFT_OPTION_LAYERS, job->layers == UNSET ? 0 : job->layers);
    CHECK(summarise(plan, job,
                    job->algorithm == UNSET || job_is_sparse(job) ? WEFT_ALGORITHM_STATIONARY_C
                                                                  : job->algorithm,
                    &forecast->chosen));
    forecast->ranks = allocate((size_t)job->ranks, sizeof *forecast->ranks);
    for (int rank = 0; rank < job->ranks; rank++) {
        for (int figure = 0; figure < FIGURES; figure++) {
            forecast->ranks[rank][figure] = read_figure(plan, job, rank, figure);
        }
    }
    if (with_rivals && job->algorithm != UNSET && !job_is_sparse(job) &&
        forecast->chosen.steps > 0) {
        weigh_rivals(plan, forecast);
    }
    return SUCCESS;
}

Outcome forecast_make(const Job *job, int ranks_per_node, bool with_rivals, Forecast *forecast) {
    *forecast = (Forecast){.job = *job, .ranks_per_node = ranks_per_node};
    weft_plan *plan = NULL;
    CHECK(from_library(weft_plan_create((int)job->ranks, ranks_per_node, &plan)));
    const Outcome outcome = fill(plan, with_rivals, forecast);
    weft_plan_free(plan);
    return outcome;
}

void forecast_free(Forecast *forecast) {
    free(forecast->ranks);
}

char *forecast_reason(const Forecast *forecast, const Summary *rival) {
    static const struct {
        int figure;
        const char *words;
    } causes[] = {{FLOPS, "flops on its busiest rank"},
                  {SENT, "bytes from its busiest rank"},
                  {MESSAGES, "messages from its busiest rank"}};
    const Summary *chosen = &forecast->chosen;
    if (*rival->refusal) {
        return format_text("%s", rival->refusal);
    }
    if (forecast->roomy_limit > 0 && rival->algorithm == forecast->roomy.algorithm) {
        return format_text("it needs a larger memory_limit");
    }
    if (rival->seconds < chosen->seconds && forecast->job.algorithm != WEFT_ALGORITHM_AUTO) {
        return format_text("the job asks for another");
    }
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
        const double own = chosen->maxima[causes[i].figure];
        const double ratio = rival->maxima[causes[i].figure] / own;
        if (ratio >= 1.05) {
            return own > 0 ? format_text("%.2fx the %s", ratio, causes[i].words)
                           : format_text("it sends, and the other does not");
        }
    }
    return format_text("%s", rival->seconds > chosen->seconds ? "more copying and repacking"
                                                              : "it gains nothing");
}

static int compare_sizes(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* A rank's share of the products touches at least the faces of the best box that fits (Al Daas,
 * Ballard, Grigori, Kumar and Rouse, SPAA 2022). What it stores need not travel. */
double forecast_lower_bound(const Job *job) {
    double sizes[] = {(double)job->sizes[M], (double)job->sizes[N], (double)job->sizes[K]};
    qsort(sizes, SIZES, sizeof *sizes, compare_sizes);
    const double ranks = (double)job_busy_ranks(job);
    const double volume = sizes[0] * sizes[1] * sizes[2] / ranks;
    /* It is for general matrices. */
    if (volume == 0 || is_zero(job->alpha) || job_has_structure(job) ||
        job_stored_as(job, B) == A) {
        return 0;
    }
    const double shortest = fmin(sizes[2], cbrt(volume));
    const double middle = fmin(sizes[1], sqrt(volume / shortest));
    double elements = (volume / shortest + volume / middle + shortest * middle) * ranks;
    for (int operand = A; operand < OPERANDS; operand++) {
        const JobMatrix *matrix = &job->matrices[operand];
        double stored = job_elements(job, operand);
        for (int d = ROW; d <= COLUMN; d++) {
            stored *= matrix->source[d] == WEFT_REPLICATED ? (double)matrix->grid[d] : 1;
        }
        elements -= stored;
    }
    return fmax(elements, 0) * weft_type_size((weft_type)job->type) / (double)job->ranks;
}

const char *forecast_algorithm(const Job *job, const Summary *summary) {
    if (summary->steps == 0 && !*summary->refusal) {
        return "scale";
    }
    return job_algorithm_name(job, summary->algorithm);
}
