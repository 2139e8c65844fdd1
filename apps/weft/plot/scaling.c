/* The best rate on each number of ranks, over that on the fewest. Rates, unlike times, have the
 * same ideal whether the problem stays (strong scaling) or grows with the ranks (weak scaling). */
#include "index.h"
#include "plot/charts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVES = 6 };

typedef struct {
    double ranks, rate;
} ScalingPoint;

typedef struct {
    const char *name;
    ScalingPoint *steps;
    int count;
} Curve;

static Curve make_curve(const char *name, const Point *points, int count) {
    Curve curve = {name, allocate((size_t)count, sizeof(ScalingPoint)), 0};
    for (int i = 0; i < count; i++) {
        curve.steps[i] = (ScalingPoint){points[i].ranks, points[i].rates[WEFT].median};
    }
    qsort(curve.steps, (size_t)count, sizeof(ScalingPoint), compare_reals);
    for (int i = 0; i < count; i++) {
        ScalingPoint *last = curve.count > 0 ? &curve.steps[curve.count - 1] : NULL;
        if (last && last->ranks == curve.steps[i].ranks) {
            last->rate = fmax(last->rate, curve.steps[i].rate);
        } else if (curve.steps[i].rate > 0) {
            curve.steps[curve.count++] = curve.steps[i];
        }
    }
    return curve;
}

/* Keeps the last few, which are the largest problems. */
static void offer(Curve curve, Curve curves[MOST_CURVES], int *count) {
    if (curve.count < 2) {
        free(curve.steps);
        return;
    }
    if (*count == MOST_CURVES) {
        free(curves[0].steps);
        for (int i = 1; i < MOST_CURVES; i++) {
            curves[i - 1] = curves[i];
        }
        --*count;
    }
    curves[(*count)++] = curve;
}

/* A curve starts on the ideal line. */
static double speed_up(const Curve *curve, int step, double fewest) {
    return curve->steps[step].rate / curve->steps[0].rate * curve->steps[0].ranks / fewest;
}

static void draw_curve(FILE *page, const Curve *curve, int series, const Scale *across,
                       const Scale *upward) {
    fprintf(page, "<g fill=\"%s\" stroke=\"%s\"><polyline class=\"series\" points=\"",
            series_colour(series), series_colour(series));
    for (int step = 0; step < curve->count; step++) {
        fprintf(page, "%.1f,%.1f ", scale_place(across, curve->steps[step].ranks),
                scale_place(upward, speed_up(curve, step, across->low)));
    }
    fputs("\"/>", page);
    for (int step = 0; step < curve->count; step++) {
        const double ranks = curve->steps[step].ranks;
        const double gain = speed_up(curve, step, across->low);
        fprintf(page,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%.0f ranks: %.0f%% of "
                "ideal</title></circle>",
                scale_place(across, ranks), scale_place(upward, gain), ranks,
                100 * gain * across->low / ranks);
    }
    fputs("</g>\n", page);
}

static void draw_rank_labels(FILE *page, const Curve *all, const Scale *across) {
    double *places = allocate((size_t)all->count, sizeof *places);
    const Levels levels = {.texts = allocate((size_t)all->count, sizeof(char *)),
                           .count = all->count};
    for (int step = 0; step < all->count; step++) {
        levels.texts[step] = format_text("%.10g", all->steps[step].ranks);
        places[step] = scale_place(across, all->steps[step].ranks);
    }
    draw_level_labels(page, &levels, places);
    levels_free(&levels);
    free(places);
}

static void draw_curves(FILE *page, const Curve *all, const Curve *curves, int count) {
    const Scale across = {all->steps[0].ranks, all->steps[all->count - 1].ranks, LEFT + 12,
                          RIGHT - 12, false};
    const double ideal = across.high / across.low;
    double most = ideal;
    chart_open(page, "scaling");
    fputs(curves == all ? "Weak scaling" : "Strong scaling", page);
    chart_start_legend(page);
    legend_entry(page, "#999", "ideal");
    for (int i = 0; i < count; i++) {
        legend_entry(page, series_colour(i), curves[i].name);
        for (int step = 0; step < curves[i].count; step++) {
            most = fmax(most, speed_up(&curves[i], step, across.low));
        }
    }
    chart_start_drawing(page, HEIGHT);
    const Scale upward = draw_upward_axis(page, most);
    draw_rank_labels(page, all, &across);
    draw_titles(page, "ranks", "speed-up in rate");
    fprintf(page, "<path class=\"ideal\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", across.from,
            scale_place(&upward, 1), across.to, scale_place(&upward, ideal));
    for (int i = 0; i < count; i++) {
        draw_curve(page, &curves[i], i, &across, &upward);
    }
    chart_close(page, "The best rate on each number of ranks, over that on the fewest.");
}

void draw_scaling(FILE *page, const Study *study) {
    const Curve all = make_curve("Weft", study->points, study->count);
    Curve curves[MOST_CURVES];
    int count = 0;
    for (int start = 0, end = 0; start < study->count; start = end) {
        end = study_problem_end(study, start);
        offer(make_curve(study->points[start].subject.problem, study->points + start, end - start),
              curves, &count);
    }
    /* Single cases on different ranks need not be one problem that grows. */
    if (all.count > 1 && (count > 0 || study->points->setting->child)) {
        draw_curves(page, &all, count > 0 ? curves : &all, count > 0 ? count : 1);
    }
    for (int i = 0; i < count; i++) {
        free(curves[i].steps);
    }
    free(all.steps);
}
