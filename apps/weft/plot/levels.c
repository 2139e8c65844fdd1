#include "plot/study.h"

#include "index.h"
#include "job/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double number; /* by which they are ordered; infinity for a word, which then comes last */
    char *text;
    int point;
} Value;

static int compare_values(const void *a, const void *b) {
    const int order = compare_reals(a, b);
    return order != 0 ? order : strverscmp(((const Value *)a)->text, ((const Value *)b)->text);
}

/* Takes the values and their texts. */
static Levels collect(Levels levels, Value *values, int count) {
    levels.texts = allocate((size_t)count, sizeof(char *));
    levels.of_point = allocate((size_t)count, sizeof(int));
    qsort(values, (size_t)count, sizeof *values, compare_values);
    for (const Value *value = values, *last = NULL; value < values + count; value++) {
        if (last && compare_values(last, value) == 0) {
            free(value->text);
        } else {
            levels.texts[levels.count++] = value->text;
            last = value;
        }
        levels.of_point[value->point] = levels.count - 1;
    }
    free(values);
    return levels;
}

Levels levels_find(const Study *study, const char *key) {
    Levels levels = {format_text("%s", key), .is_numeric = true, .is_setting = key_is_setting(key)};
    Value *values = allocate((size_t)study->count, sizeof *values);
    for (int i = 0; i < study->count; i++) {
        const cJSON *setting = study->points[i].setting;
        values[i] = (Value){fmin(field_number(setting, key), INFINITY),
                            format_text("%s", field_text(setting, key)), i};
        levels.is_numeric &= isfinite(values[i].number);
    }
    return collect(levels, values, study->count);
}

void levels_free(const Levels *levels) {
    for (int level = 0; level < levels->count; level++) {
        free(levels->texts[level]);
    }
    free(levels->key);
    free(levels->texts);
    free(levels->of_point);
}

static Value *paired_values(const Study *study, const Levels *first, const Levels *second,
                            const char *gap) {
    Value *values = allocate((size_t)study->count, sizeof *values);
    for (int i = 0; i < study->count; i++) {
        const int a = first->of_point[i];
        const int b = second->of_point[i];
        values[i] = (Value){(double)a * second->count + b,
                            format_text("%s%s%s", first->texts[a], gap, second->texts[b]), i};
    }
    return values;
}

Levels levels_join(const Study *study, const Levels *first, const Levels *second) {
    const bool are_sizes =
        !first->key[strspn(first->key, "mnk x")] && !second->key[strspn(second->key, "mnk x")];
    const char *gap = are_sizes ? "x" : ", ";
    const Levels both =
        collect((Levels){format_text("%s%s%s", first->key, are_sizes ? " x " : gap, second->key),
                         .is_setting = first->is_setting && second->is_setting},
                paired_values(study, first, second, gap), study->count);
    levels_free(first);
    levels_free(second);
    return both;
}

Levels levels_select(const Levels *levels, const int *points, int count) {
    Value *values = allocate((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++) {
        const int level = levels->of_point[points[i]];
        values[i] = (Value){level, format_text("%s", levels->texts[level]), i};
    }
    return collect((Levels){format_text("%s", levels->key), .is_numeric = levels->is_numeric,
                            .is_setting = levels->is_setting},
                   values, count);
}

int levels_count_pairs(const Study *study, const Levels *first, const Levels *second) {
    const Levels pairs =
        collect((Levels){0}, paired_values(study, first, second, ""), study->count);
    levels_free(&pairs);
    return pairs.count;
}
