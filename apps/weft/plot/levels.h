/* The values that one swept key takes in a study, in order. */
#pragma once

#include "plot/study.h"

typedef struct {
    const char *key;
    const char **texts;
    int count;
    bool is_numeric;
    int *of_point;
} Levels;

Levels levels_find(const Study *study, const char *key);
void levels_free(const Levels *levels);

/* Whether the two keys only ever change together. */
bool levels_are_tied(const Study *study, const Levels *first, const Levels *second);
