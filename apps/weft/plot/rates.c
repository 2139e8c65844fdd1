/* Rates: against a swept key, and case by case. */
#include "plot/charts.h"

#include <math.h>
#include <stdlib.h>

int legend_of_contenders(FILE *page, const Studies *studies, const Study *study,
                         int contenders[CONTENDERS]) {
    int count = 0;
    chart_start_legend(page);
    for (int contender = 0; contender < studies->contender_count; contender++) {
        bool is_present = false;
        for (int i = 0; i < study->count; i++) {
            is_present |= !isnan(study->points[i].rates[contender].median);
        }
        if (is_present) {
            legend_entry(page, series_colour(contender), studies->contenders[contender]);
            contenders[count++] = contender;
        }
    }
    return count;
}

void write_tooltip(FILE *page, const Point *point, const Rate *rate, const char *unit) {
    fputs("<title>", page);
    write_escaped(page, point->label);
    fprintf(page, ": %.4g %s (%.4g to %.4g)%s</title>", rate->median, unit, rate->low, rate->high,
            point->is_disturbed ? ", disturbed" : "");
}

static double highest_rate(const Point *points, int count) {
    double highest = 0;
    for (const Point *point = points; point < points + count; point++) {
        for (int contender = 0; contender < CONTENDERS; contender++) {
            highest = fmax(highest, point->rates[contender].high);
        }
    }
    return highest;
}

typedef struct {
    FILE *page;
    const Study *study;
    const Levels *levels;
    const double *places;
    Scale upward;
} Chart;

static void draw_marker(const Chart *chart, double x, const Point *point, int contender) {
    const Rate *rate = &point->rates[contender];
    const bool is_dense = chart->levels->count > 40;
    const double top = scale_place(&chart->upward, rate->high);
    const double bottom = scale_place(&chart->upward, rate->low);
    if (is_dense) {
        fprintf(chart->page, "<path d=\"M%.1f %.1fV%.1f\" opacity=\".3\"/>", x, top, bottom);
    } else {
        fprintf(chart->page, "<path d=\"M%.1f %.1fh6h-3V%.1fh-3h6\" fill=\"none\"/>", x - 3, top,
                bottom);
    }
    fprintf(chart->page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" %s>", x,
            scale_place(&chart->upward, rate->median), is_dense ? 1.3 : 3.5,
            point->is_disturbed ? "fill=\"#fff\"" : "stroke=\"none\"");
    write_tooltip(chart->page, point, rate, chart->study->unit);
    fputs("</circle>\n", chart->page);
}

/* The contender's best case at each level. Only numbers are joined by a line. */
static void draw_contender(const Chart *chart, int contender, double shift) {
    const Levels *levels = chart->levels;
    const Point **best = allocate((size_t)levels->count, sizeof(Point *));
    for (int i = 0; i < chart->study->count; i++) {
        const Point *point = &chart->study->points[i];
        const Point **held = &best[levels->of_point[i]];
        if (point->rates[contender].median >= (*held ? (*held)->rates[contender].median : 0)) {
            *held = point;
        }
    }
    fprintf(chart->page, "<g fill=\"%s\" stroke=\"%s\"><polyline class=\"series\" points=\"",
            series_colour(contender), series_colour(contender));
    for (int level = 0; levels->is_numeric && level < levels->count; level++) {
        if (best[level]) {
            fprintf(chart->page, "%.1f,%.1f ", chart->places[level] + shift,
                    scale_place(&chart->upward, best[level]->rates[contender].median));
        }
    }
    fputs("\"/>\n", chart->page);
    for (int level = 0; level < levels->count; level++) {
        if (best[level]) {
            draw_marker(chart, chart->places[level] + shift, best[level], contender);
        }
    }
    fputs("</g>\n", chart->page);
    free(best);
}

static void draw_all_cases(const Chart *chart, double shift) {
    fprintf(chart->page, "<path class=\"cloud\" stroke=\"%s\" d=\"", series_colour(WEFT));
    for (int i = 0; i < chart->study->count; i++) {
        fprintf(chart->page, "M%.1f %.1fh0", chart->places[chart->levels->of_point[i]] + shift,
                scale_place(&chart->upward, chart->study->points[i].rates[WEFT].median));
    }
    fputs("\"/>\n", chart->page);
}

void draw_rates(FILE *page, const Studies *studies, const Study *study, const Levels *levels) {
    chart_open(page, "rates");
    fputs("Rate against ", page);
    write_escaped(page, levels->key);
    write_escaped(page, study->title);
    int contenders[CONTENDERS];
    const int count = legend_of_contenders(page, studies, study, contenders);
    chart_start_drawing(page, HEIGHT);
    bool is_logarithmic = false;
    double *places = place_levels(levels, &is_logarithmic);
    const Chart chart = {page, study, levels, places,
                         draw_upward_axis(page, highest_rate(study->points, study->count))};
    draw_level_labels(page, levels, places);
    char *title = format_text("%s%s", levels->key, is_logarithmic ? " (log scale)" : "");
    draw_titles(page, title, study->unit);
    const double gap = levels->count > 12 ? 0 : levels->is_numeric ? 4 : 10;
    const bool has_others = study->count > levels->count;
    if (has_others) {
        draw_all_cases(&chart, -gap * (count - 1) / 2);
    }
    for (int i = count - 1; i >= 0; i--) {
        draw_contender(&chart, contenders[i], gap * (i - (count - 1) / 2.0));
    }
    chart_close(page, has_others ? "The best case at each value, with its slowest and fastest "
                                   "repeat. Pale dots are Weft's other cases."
                                 : "The median, with the slowest and the fastest repeat.");
    free(title);
    free(places);
}

enum { BAR = 12, BAR_LABEL = 20 };

static void draw_bar(FILE *page, const Scale *scale, int y, const Point *point, int contender,
                     const char *unit) {
    const Rate *rate = &point->rates[contender];
    const double high = scale_place(scale, rate->high);
    fprintf(page, "<rect x=\"%.0f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\">",
            scale->from, y, scale_place(scale, rate->median) - scale->from, BAR - 2,
            series_colour(contender));
    write_tooltip(page, point, rate, unit);
    fprintf(page, "</rect><path class=\"axis\" d=\"M%.1f %dH%.1f\"/><text x=\"%.1f\" y=\"%d\">",
            scale_place(scale, rate->low), y + BAR / 2 - 1, high, high + 5, y + BAR - 3);
    write_figure(page, rate->median);
    fprintf(page, " %s</text>\n", unit);
}

void draw_cases(FILE *page, const Studies *studies, const Study *study, int start, int end) {
    const bool is_swept = study->points->setting->child;
    chart_open(page, "cases");
    fputs(is_swept ? "The fastest settings for " : "Rate of each case", page);
    write_escaped(page, is_swept ? study->points[start].subject.problem : "");
    int contenders[CONTENDERS];
    const int count = legend_of_contenders(page, studies, study, contenders);
    const int pitch = BAR_LABEL + count * BAR;
    chart_start_drawing(page, (end - start) * pitch + 6);
    const Scale scale = {0, highest_rate(study->points + start, end - start), 4, WIDTH - 110,
                         false};
    for (int i = start; i < end; i++) {
        const Point *point = &study->points[i];
        const int y = (i - start) * pitch + BAR_LABEL;
        const bool ties =
            is_swept && i > start && times_tie(&study->points[start].standing, &point->standing);
        char *label =
            format_text("%s%s%s%s%s", point->label, is_swept ? "" : ": ",
                        is_swept ? "" : point->subject.problem, ties ? ", tied with the first" : "",
                        point->is_disturbed ? ", disturbed" : "");
        draw_text(page, scale.from, y - 9, "start", label, 80);
        free(label);
        for (int bar = 0; bar < count; bar++) {
            if (!isnan(point->rates[contenders[bar]].median)) {
                draw_bar(page, &scale, y + bar * BAR, point, contenders[bar], study->unit);
            }
        }
    }
    chart_close(page, "The median, with a line from the slowest to the fastest repeat.");
}
