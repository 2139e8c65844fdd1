#include "plot/levels.h"

#include "order.h"
#include "report/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double number; /* infinity for a word, which then comes last */
    const char *text;
    int point;
} Value;

static int compare_values(const void *a, const void *b) {
    const int order = compare_reals(a, b);
    return order != 0 ? order : strverscmp(((const Value *)a)->text, ((const Value *)b)->text);
}

Levels levels_find(const Study *study, const char *key) {
    const size_t count = (size_t)study->count;
    Levels levels = {key, allocate(count, sizeof(char *)), 0, true, allocate(count, sizeof(int))};
    Value *values = allocate(count, sizeof *values);
    for (int i = 0; i < study->count; i++) {
        const cJSON *setting = study->points[i].setting;
        values[i] =
            (Value){fmin(field_number(setting, key), INFINITY), field_text(setting, key), i};
        levels.is_numeric &= isfinite(values[i].number);
    }
    qsort(values, count, sizeof *values, compare_values);
    for (int i = 0; i < study->count; i++) {
        if (i == 0 || compare_values(&values[i - 1], &values[i]) != 0) {
            levels.texts[levels.count++] = values[i].text;
        }
        levels.of_point[values[i].point] = levels.count - 1;
    }
    free(values);
    return levels;
}

void levels_free(const Levels *levels) {
    free(levels->texts);
    free(levels->of_point);
}

static bool decides(const Study *study, const Levels *cause, const Levels *effect) {
    int *seen = allocate((size_t)cause->count, sizeof *seen); /* a level of the effect, plus 1 */
    bool holds = true;
    for (int i = 0; i < study->count; i++) {
        int *known = &seen[cause->of_point[i]];
        holds &= *known == 0 || *known == effect->of_point[i] + 1;
        *known = effect->of_point[i] + 1;
    }
    free(seen);
    return holds;
}

bool levels_are_tied(const Study *study, const Levels *first, const Levels *second) {
    return decides(study, first, second) || decides(study, second, first);
}
