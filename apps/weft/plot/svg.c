#include "plot/svg.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LETTER_WIDTH = 7, LONGEST_LABEL = 20 };

void write_cut(FILE *page, const char *text, int most) {
    for (int letters = 0; *text; text++) {
        if ((*text & 0xc0) != 0x80 && letters++ == most) {
            fputs("…", page);
            return;
        }
        if (strchr("&<>\"'", *text)) {
            fprintf(page, "&#%d;", *text);
        } else {
            fputc((unsigned char)*text < ' ' ? ' ' : *text, page);
        }
    }
}

void write_escaped(FILE *page, const char *text) {
    write_cut(page, text, INT_MAX);
}

void write_cell(FILE *page, const char *name, const char *text) {
    if (name) {
        fprintf(page, "<td data-name=\"%s\">", name);
    } else {
        fputs("<td>", page);
    }
    write_escaped(page, text);
    fputs("</td>", page);
}

void write_figure(FILE *page, double value) {
    fprintf(page, value >= 999.5 ? "%.0f" : "%.3g", value);
}

/* These stay apart with the common kinds of colour blindness. */
const char *series_colour(int series) {
    static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                          "#56b4e9", "#d55e00", "#333333"};
    return colours[(size_t)series % (sizeof colours / sizeof *colours)];
}

void chart_open(FILE *page, const char *kind) {
    fprintf(page, "<figure class=\"%s\"><h3>", kind);
}

void chart_start_legend(FILE *page) {
    fputs("</h3><div class=\"legend\">", page);
}

void legend_entry(FILE *page, const char *colour, const char *name) {
    fprintf(page, "<span><i style=\"background:%s\"></i>", colour);
    write_cut(page, name, 60);
    fputs("</span> ", page);
}

void chart_start_drawing(FILE *page, int height) {
    fprintf(page, "</div>\n<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, height);
}

void chart_close(FILE *page, const char *note) {
    fprintf(page, "</svg><figcaption>%s</figcaption></figure>\n", note);
}

void draw_text(FILE *page, double x, double y, const char *anchor, const char *text, int most) {
    fprintf(page, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y + 4, anchor);
    write_cut(page, text, most);
    fputs("</text>\n", page);
}

void draw_titles(FILE *page, const char *across, const char *upward) {
    fputs("<g class=\"title\">", page);
    draw_text(page, (LEFT + RIGHT) / 2.0, BOTTOM + 36, "middle", across, 60);
    fputs("<g transform=\"rotate(-90)\">", page);
    draw_text(page, -(TOP + BOTTOM) / 2.0, 9, "middle", upward, 36);
    fputs("</g></g>\n", page);
}

double scale_place(const Scale *scale, double value) {
    const double share = scale->is_logarithmic
                             ? log(value / scale->low) / log(scale->high / scale->low)
                             : (value - scale->low) / (scale->high - scale->low);
    return scale->from + (scale->to - scale->from) * (isfinite(share) ? share : 0.5);
}

Scale draw_upward_axis(FILE *page, double most) {
    most = most > 1e-30 && most < 1e30 ? most : 1;
    const double power = pow(10, floor(log10(most / 6)));
    const double wanted = most / 6 / power;
    const double step = power * (wanted <= 1 ? 1 : wanted <= 2 ? 2 : wanted <= 5 ? 5 : 10);
    const int steps = (int)ceil(most / step);
    const Scale scale = {0, steps * step, BOTTOM, TOP, false};
    for (int i = 0; i <= steps; i++) {
        const double y = scale_place(&scale, i * step);
        char text[32];
        snprintf(text, sizeof text, "%.7g", i * step);
        fprintf(page, "<path class=\"%s\" d=\"M%d %.1fH%d\"/>", i > 0 ? "rule" : "axis", LEFT, y,
                RIGHT);
        draw_text(page, LEFT - 6, y, "end", text, LONGEST_LABEL);
    }
    return scale;
}

void draw_level_labels(FILE *page, const Levels *levels, const double *places) {
    double taken = 0;
    for (int level = 0; level < levels->count; level++) {
        const double half = LETTER_WIDTH * (double)strnlen(levels->texts[level], LONGEST_LABEL) / 2;
        if (places[level] - half >= taken && (level == 0 || places[level] + half <= WIDTH)) {
            fprintf(page, "<path class=\"axis\" d=\"M%.1f %dv4\"/>", places[level], BOTTOM);
            draw_text(page, places[level], BOTTOM + 14, "middle", levels->texts[level],
                      LONGEST_LABEL);
            taken = places[level] + half + (levels->count > 16 ? 24 : 6);
        }
    }
}

double *place_levels(const Levels *levels, bool *is_logarithmic) {
    enum { MARGIN = 24 };
    Scale scale = {-0.5, levels->count - 0.5, LEFT, RIGHT, false};
    if (levels->is_numeric) {
        const double low = strtod(levels->texts[0], NULL);
        const double high = strtod(levels->texts[levels->count - 1], NULL);
        const double middle = strtod(levels->texts[(levels->count - 1) / 2], NULL);
        /* On a linear axis, values that grow by a factor would crowd into its start. */
        const bool crowds = low > 0 && levels->count > 2 && middle - low < 0.28 * (high - low);
        scale = (Scale){low, high, LEFT + MARGIN, RIGHT - MARGIN, crowds};
    }
    *is_logarithmic = scale.is_logarithmic;
    double *places = allocate((size_t)levels->count, sizeof *places);
    for (int level = 0; level < levels->count; level++) {
        places[level] =
            scale_place(&scale, levels->is_numeric ? strtod(levels->texts[level], NULL) : level);
    }
    return places;
}
