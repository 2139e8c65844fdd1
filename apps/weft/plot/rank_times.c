/* Where each rank's time went. */
#include "plot/charts.h"

#include <math.h>

enum { MOST_BARS = 64, MOST_LABELS = 12 };

static const char *const share_names[SHARES] = {"compute", "copy", "wait"};
static const char *const share_colours[SHARES] = {"#0072b2", "#56b4e9", "#d55e00"};

/* The mean of the ranks from `first` on that share a bar. */
static RankTime mean_time(const Point *point, int first, int ranks_per_bar) {
    const int count = (int)fmin(ranks_per_bar, point->time_count - first);
    RankTime mean = {{0}};
    for (int rank = first; rank < first + count; rank++) {
        for (int share = 0; share < SHARES; share++) {
            mean.seconds[share] += point->times[rank].seconds[share] / count;
        }
    }
    return mean;
}

static void draw_bars(FILE *page, const Point *point, const Scale *upward, double per_second,
                      const char *unit) {
    const int ranks_per_bar = (point->time_count + MOST_BARS - 1) / MOST_BARS;
    const int bars = (point->time_count + ranks_per_bar - 1) / ranks_per_bar;
    const double pitch = (double)(RIGHT - LEFT) / bars;
    const double width = fmin(0.8 * pitch, 80);
    for (int bar = 0; bar < bars; bar++) {
        const RankTime time = mean_time(point, bar * ranks_per_bar, ranks_per_bar);
        const double x = LEFT + (bar + 0.5) * pitch;
        double sum = 0;
        for (int share = 0; share < SHARES; share++) {
            const double value = time.seconds[share] * per_second;
            sum += value;
            fprintf(page,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\">"
                    "<title>%s: %.3g %s</title></rect>",
                    x - width / 2, scale_place(upward, sum), width,
                    BOTTOM - scale_place(upward, value), share_colours[share], share_names[share],
                    value, unit);
        }
        if (bar % ((bars + MOST_LABELS - 1) / MOST_LABELS) == 0) {
            char text[16];
            snprintf(text, sizeof text, "%d", bar * ranks_per_bar);
            draw_text(page, x, BOTTOM + 14, "middle", text, sizeof text);
        }
    }
}

void draw_rank_times(FILE *page, const Point *point, const char *role, double most) {
    if (point->time_count == 0) {
        return;
    }
    for (const RankTime *time = point->times; time < point->times + point->time_count; time++) {
        most = fmax(most, time->seconds[COMPUTE] + time->seconds[COPY] + time->seconds[WAIT]);
    }
    const double per_second = most >= 1 ? 1 : most >= 1e-3 ? 1e3 : 1e6;
    const char *unit = most >= 1 ? "seconds" : most >= 1e-3 ? "milliseconds" : "microseconds";
    chart_open(page, "ranks");
    fprintf(page, "Time on each rank, %s", role);
    write_cut(page, point->label, 80);
    chart_start_legend(page);
    for (int share = 0; share < SHARES; share++) {
        legend_entry(page, share_colours[share], share_names[share]);
    }
    write_escaped(page, point->subject.problem);
    chart_start_drawing(page, HEIGHT);
    const Scale upward = draw_upward_axis(page, most * per_second);
    draw_titles(page, "rank", unit);
    draw_bars(page, point, &upward, per_second, unit);
    chart_close(page, point->time_count > MOST_BARS
                          ? "The last timed call. A bar is the mean of neighbouring ranks."
                          : "The last timed call.");
}
