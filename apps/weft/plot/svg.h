/* The parts that charts are drawn from. Every text that comes from a report goes through these. */
#pragma once

#include "plot/study.h"

#include <stdio.h>

/* The chart's size, and the edges of the area inside its axes. */
enum { WIDTH = 560, HEIGHT = 310, LEFT = 76, RIGHT = 536, TOP = 12, BOTTOM = 262 };

/* Escaped, and cut after `most` letters. */
void write_cut(FILE *page, const char *text, int most);
void write_escaped(FILE *page, const char *text);

/* On a narrow page, a cell has its name in front of it. The first of a row has none. */
void write_cell(FILE *page, const char *name, const char *text);

/* Three digits, and no exponent for what is 1000 or more. */
void write_figure(FILE *page, double value);

const char *series_colour(int series);

/* The caller writes the heading, then any legend entries, and then draws. */
void chart_open(FILE *page, const char *kind);
void chart_start_legend(FILE *page);
void legend_entry(FILE *page, const char *colour, const char *name);
void chart_start_drawing(FILE *page, int height);
void chart_close(FILE *page, const char *note);

/* `anchor` is start, middle or end. */
void draw_text(FILE *page, double x, double y, const char *anchor, const char *text, int most);
void draw_titles(FILE *page, const char *across, const char *upward);

typedef struct {
    double low, high; /* values */
    double from, to;  /* pixels */
    bool is_logarithmic;
} Scale;

double scale_place(const Scale *scale, double value);

/* Draws an axis from 0 to a round number that is at least `most`. */
Scale draw_upward_axis(FILE *page, double most);

/* Labels as many of the levels as have room. `places` are pixels, and rise. */
void draw_level_labels(FILE *page, const Levels *levels, const double *places);

/* Numbers lie at their value, and words at even distances. The caller frees the pixels. */
double *place_levels(const Levels *levels, bool *is_logarithmic);
