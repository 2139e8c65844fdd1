/* Which charts a study's swept keys get. No line or map mixes problems that its axes do not show.
 */
#include "plot/charts.h"

#include <stdlib.h>
#include <string.h>

/* What keeps a page of thousands of cases short enough to read. */
enum { MOST_PANELS = 4, MOST_HEAT_MAPS = 6, MOST_CELLS = 100000 };

typedef struct {
    const Study *study;
    Levels *axes;
    int count;
} Axes;

/* A list of shapes is one axis, and so are the ranks and the size that grows with them. */
static bool go_together(const Study *study, const Levels *first, const Levels *second) {
    const int pairs = levels_count_pairs(study, first, second);
    const bool are_problems = !first->is_setting && !second->is_setting;
    return (pairs == first->count && pairs == second->count) ||
           (are_problems && pairs < (double)first->count * second->count);
}

static Axes find_axes(const Study *study) {
    const cJSON *setting = study->points->setting;
    Axes found = {study, allocate((size_t)cJSON_GetArraySize(setting), sizeof(Levels)), 0};
    for (const cJSON *key = setting->child; key; key = key->next) {
        Levels levels = levels_find(study, key->string);
        if (levels.count < 2) {
            levels_free(&levels);
            continue;
        }
        for (int i = found.count - 1; i >= 0; i--) {
            if (go_together(study, &found.axes[i], &levels)) {
                levels = levels_join(study, &found.axes[i], &levels);
                memmove(found.axes + i, found.axes + i + 1,
                        sizeof(Levels) * (size_t)(--found.count - i));
                i = found.count;
            }
        }
        found.axes[found.count++] = levels;
    }
    return found;
}

/* The cases that a chart can show together, with the levels of its one or two axes. */
typedef struct {
    Study study;
    Levels shown[2];
} Facet;

static bool is_fixed(const Axes *axes, int axis, const int shown[2]) {
    return !axes->axes[axis].is_setting && axis != shown[0] && axis != shown[1];
}

/* Of the cases that are like `model` along the problem's other axes. Marks them as taken. */
static Facet panel_like(const Axes *axes, const int shown[2], int model, bool *is_taken) {
    const Study *study = axes->study;
    int *chosen = allocate((size_t)study->count, sizeof *chosen);
    Facet panel = {.study = {format_text("%s", ""), study->unit,
                             .points = allocate((size_t)study->count, sizeof(Point))}};
    for (int i = 0; i < study->count; i++) {
        bool is_like = true;
        for (int axis = 0; axis < axes->count; axis++) {
            const int *levels = axes->axes[axis].of_point;
            is_like &= !is_fixed(axes, axis, shown) || levels[i] == levels[model];
        }
        if (is_like) {
            chosen[panel.study.count] = i;
            panel.study.points[panel.study.count++] = study->points[i];
            is_taken[i] = true;
        }
    }
    for (int axis = 0; axis < axes->count; axis++) {
        const Levels *levels = &axes->axes[axis];
        if (is_fixed(axes, axis, shown)) {
            char *before = panel.study.title;
            panel.study.title = format_text("%s%s%s = %s", before, *before ? "; " : ", for ",
                                            levels->key, levels->texts[levels->of_point[model]]);
            free(before);
        }
    }
    for (int i = 0; i < 2; i++) {
        panel.shown[i] = levels_select(&axes->axes[shown[i]], chosen, panel.study.count);
    }
    free(chosen);
    return panel;
}

static size_t longest_text(const Levels *levels) {
    size_t longest = 0;
    for (int level = 0; level < levels->count; level++) {
        longest = strlen(levels->texts[level]) > longest ? strlen(levels->texts[level]) : longest;
    }
    return longest;
}

/* The key with more values goes across, unless the other's are too long for the left margin. */
static void draw_pair(FILE *page, const Facet *panel) {
    const Levels *first = &panel->shown[0];
    const Levels *second = &panel->shown[1];
    const bool any_long = longest_text(first) > 7 || longest_text(second) > 7;
    const bool swaps =
        any_long ? longest_text(second) > longest_text(first) : second->count > first->count;
    draw_heat_map(page, &panel->study, swaps ? second : first, swaps ? first : second);
}

/* For the problems with the most work. */
static void draw_panels(FILE *page, const Studies *studies, const Axes *axes, const int shown[2],
                        int most) {
    bool *is_taken = allocate((size_t)axes->study->count, sizeof *is_taken);
    for (int model = study_largest(axes->study, NULL); model >= 0 && most-- > 0;
         model = study_largest(axes->study, is_taken)) {
        const Facet panel = panel_like(axes, shown, model, is_taken);
        if (shown[0] == shown[1]) {
            draw_rates(page, studies, &panel.study, panel.shown);
        } else {
            draw_pair(page, &panel);
        }
        levels_free(&panel.shown[0]);
        levels_free(&panel.shown[1]);
        free(panel.study.points);
        free(panel.study.title);
    }
    free(is_taken);
}

void draw_keys(FILE *page, const Studies *studies, const Study *study) {
    const Axes axes = find_axes(study);
    for (int axis = 0; axis < axes.count; axis++) {
        draw_panels(page, studies, &axes, (int[]){axis, axis}, MOST_PANELS);
    }
    for (int first = 0, maps = 0; first < axes.count; first++) {
        for (int second = first + 1; second < axes.count && maps < MOST_HEAT_MAPS; second++) {
            const Levels *a = &axes.axes[first];
            const Levels *b = &axes.axes[second];
            const int pairs = levels_count_pairs(study, a, b);
            if ((double)a->count * b->count <= MOST_CELLS && pairs > a->count && pairs > b->count) {
                draw_panels(page, studies, &axes, (int[]){first, second}, 1);
                maps++;
            }
        }
    }
    for (int axis = 0; axis < axes.count; axis++) {
        levels_free(&axes.axes[axis]);
    }
    free(axes.axes);
}
