/* Each of these writes one part of the page. */
#pragma once

#include "compare/comparison.h"
#include "plot/svg.h"

/* A list or a table with more rows starts closed. */
enum { OPEN_ROWS = 10 };

void write_comparison(FILE *page, const Comparison *comparison);
void write_winners(FILE *page, const Studies *studies, const Study *study);

/* All that are drawn by the next two. */
void draw_keys(FILE *page, const Studies *studies, const Study *study);

/* Weft's and the contenders' rates against one key. The study's title ends their headings. */
void draw_rates(FILE *page, const Studies *studies, const Study *study, const Levels *levels);

void draw_heat_map(FILE *page, const Study *study, const Levels *across, const Levels *upward);

/* Draws nothing if all cases ran on one number of ranks. */
void draw_scaling(FILE *page, const Study *study);

/* Bars for the cases from `start` up to `end`. */
void draw_cases(FILE *page, const Studies *studies, const Study *study, int start, int end);

/* The axis reaches to at least `most` seconds, so that two cases can be compared. */
void draw_rank_times(FILE *page, const Point *point, const char *role, double most);

/* The contenders that the study has figures for. Returns how many. */
int legend_of_contenders(FILE *page, const Studies *studies, const Study *study,
                         int contenders[CONTENDERS]);

/* A tooltip for the element that is open. */
void write_tooltip(FILE *page, const Point *point, const Rate *rate, const char *unit);
