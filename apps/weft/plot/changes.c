/* What weft compare prints, as a section of the page. */
#include "output/text.h"
#include "plot/charts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BARS = 30, MOST_LISTED = 200, PITCH = 32, MIDDLE = WIDTH / 2, REACH = MIDDLE - 50 };

static const char *colour_of(Change change) {
    return (const char *[]){"#d55e00", "#009e73", "#999", "#56b4e9", "#cc79a7"}[change];
}

static int largest_change_first(const void *a, const void *b) {
    const double first = fabs(log(ratio_of(*(const Timed *const *)a)));
    const double second = fabs(log(ratio_of(*(const Timed *const *)b)));
    return (first < second) - (first > second);
}

static void draw_ratio(FILE *page, const Timed *timed, int y, double pixels_per_log) {
    const double ratio = ratio_of(timed);
    const double length = log(ratio) * pixels_per_log;
    draw_text(page, 4, y - 9, "start", timed->label, 84);
    fprintf(page, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"12\" fill=\"%s\"><title>",
            MIDDLE + fmin(length, 0), y, fabs(length), colour_of(timed->change));
    write_escaped(page, timed->label);
    fprintf(page, ": %s, then %s</title></rect><path class=\"axis\" d=\"M%d %dv14\"/>",
            in_seconds(timed->times.median).text, in_seconds(timed->partner->times.median).text,
            MIDDLE, y - 1);
    char text[32];
    snprintf(text, sizeof text, "%.3f", ratio);
    draw_text(page, MIDDLE + length + copysign(5, length), y + 6, length < 0 ? "end" : "start",
              text, sizeof text);
}

static void draw_ratios(FILE *page, const Comparison *comparison) {
    const Timed **pairs = allocate((size_t)comparison->pairs, sizeof(Timed *));
    for (int i = 0, count = 0; i < comparison->before.count; i++) {
        if (is_timed_twice(&comparison->before.cases[i])) {
            pairs[count++] = &comparison->before.cases[i];
        }
    }
    qsort(pairs, (size_t)comparison->pairs, sizeof(Timed *), largest_change_first);
    const int bars = (int)fmin(comparison->pairs, MOST_BARS);
    const double scale = REACH / fmax(fabs(log(ratio_of(pairs[0]))), log(1.25));
    fputs("<div class=\"charts\">\n", page);
    for (int first = 0; first < bars; first += MOST_BARS / 2) {
        const int count = (int)fmin(bars - first, MOST_BARS / 2.0);
        chart_open(page, "ratios");
        fprintf(page, "Time after over time before: the largest changes, %d to %d of %d", first + 1,
                first + count, comparison->pairs);
        chart_start_legend(page);
        for (Change change = SLOWER; change < CHANGES; change++) {
            legend_entry(page, colour_of(change), change_name(change));
        }
        chart_start_drawing(page, count * PITCH + 6);
        for (int i = 0; i < count; i++) {
            draw_ratio(page, pairs[first + i], i * PITCH + 20, scale);
        }
        chart_close(page, "Medians, on a log scale. Only a change that noise cannot explain is "
                          "slower or faster.");
    }
    fputs("</div>\n", page);
    free(pairs);
}

static void write_differences(FILE *page, const Comparison *comparison) {
    cJSON *differences = comparison_differences(comparison);
    fputs(differences->child ? "<table><tr><th>Differs</th><th>Before</th><th>After</th></tr>\n"
                             : "<p>Their environments are the same.</p>\n",
          page);
    for (const cJSON *fact = differences->child; fact; fact = fact->next) {
        fputs("<tr>", page);
        write_cell(page, NULL, fact->string);
        write_cell(page, "Before", fact->child->valuestring);
        write_cell(page, "After", fact->child->next->valuestring);
        fputs(fact->next ? "</tr>\n" : "</tr></table>\n", page);
    }
    cJSON_Delete(differences);
}

static void write_unpaired(FILE *page, const char *role, const ComparedReport *side) {
    int count = 0;
    for (int i = 0; i < side->count; i++) {
        count += why_unpaired(&side->cases[i]) != NULL;
    }
    if (count == 0) {
        return;
    }
    fprintf(page, "<details><summary>Cases of %s that have no ratio (%d)</summary><ul>\n", role,
            count);
    for (int i = 0, listed = 0; i < side->count && listed < MOST_LISTED; i++) {
        if (why_unpaired(&side->cases[i])) {
            fprintf(page, "<li>%s %s: ", why_unpaired(&side->cases[i]), role);
            write_escaped(page, side->cases[i].label);
            fputs(++listed < count && listed == MOST_LISTED ? "</li><li>…</li>\n" : "</li>\n",
                  page);
        }
    }
    fputs("</ul></details>\n", page);
}

void write_comparison(FILE *page, const Comparison *comparison) {
    fputs("<h2>Before, ", page);
    write_escaped(page, comparison->before.path);
    fputs(", and after, ", page);
    write_escaped(page, comparison->after.path);
    char *summary = comparison_summary(comparison);
    fprintf(page, "</h2><p class=\"advice\">%s</p>\n", summary);
    free(summary);
    write_differences(page, comparison);
    write_unpaired(page, "before", &comparison->before);
    write_unpaired(page, "after", &comparison->after);
    if (comparison->pairs > 0) {
        draw_ratios(page, comparison);
    }
}
