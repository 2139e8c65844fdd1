/* The values that an axis takes in a study, in order. An axis is a swept key, or several that
 * change together. */
#pragma once

#include "plot/study.h"

typedef struct {
    char *key;
    char **texts;
    int count;
    bool is_numeric, is_setting;
    int *of_point;
} Levels;

Levels levels_find(const Study *study, const char *key);
void levels_free(const Levels *levels);

/* One axis of two, which it frees. */
Levels levels_join(const Study *study, const Levels *first, const Levels *second);

/* For a study of only these points. */
Levels levels_select(const Levels *levels, const int *points, int count);

/* How many combinations of the two occur. */
int levels_count_pairs(const Study *study, const Levels *first, const Levels *second);
