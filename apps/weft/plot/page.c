/* Which tables and charts a report gets. */
#include "output/units.h"
#include "plot/charts.h"
#include "plot/plot.h"
#include "report/journal.h"
#include "text_buffer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What keeps a page of thousands of cases short enough to read. */
enum { OPEN_ROWS = 10, BARS_PER_CHART = 8, MOST_HEAT_MAPS = 6, MOST_CELLS = 100000, FEW_CASES = 4 };

static const char style[] =
    "body{font:15px system-ui,sans-serif;color:#222;background:#fff;max-width:1200px;"
    "margin:1.5em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5em;margin:0}h2{font-size:1.2em;margin:1.2em 0 "
    ".4em}h3{font-size:1em;margin:0}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(460px,100%),1fr));"
    "gap:1.5em;margin-top:1.2em}figure{margin:0}\n"
    "figure:not(.ranks)+.ranks{grid-column-start:1}\n"
    "figcaption,.legend,.machine{font-size:13px;color:#555;margin:.3em 0}\n"
    ".legend span{margin-right:.8em;white-space:nowrap}\n"
    ".legend "
    "i{display:inline-block;width:.9em;height:.9em;margin-right:.3em;vertical-align:-.1em}\n"
    "table{border-collapse:collapse;font-size:14px}\n"
    "td,th{padding:.15em 1.2em .15em 0;text-align:left;border-bottom:1px solid #ddd}\n"
    "th,td+td+td{white-space:nowrap;vertical-align:bottom}\n"
    "summary{cursor:pointer;color:#0072b2;margin:.4em 0}\n"
    "text{font-size:12px;fill:#222;pointer-events:none}text.light{fill:#fff}.title{font-weight:600}"
    "\n"
    ".rule{stroke:#e4e4e4}.axis{stroke:#444}.series{fill:none;stroke-width:1.6}\n"
    ".ideal{stroke:#999;stroke-width:1.6;stroke-dasharray:6 4}.heat "
    "rect{shape-rendering:crispEdges}\n"
    ".cloud{stroke-width:4;stroke-linecap:round;opacity:.28}\n";

static void write_winner(FILE *page, const Studies *studies, const Study *study, int start,
                         int end) {
    const Point *best = &study->points[start];
    fputs("<tr><td>", page);
    write_escaped(page, best->problem);
    fputs("</td><td>", page);
    write_escaped(page, best->label);
    fprintf(page, "</td><td>%s</td>", in_seconds(best->seconds).text);
    for (int runner = 0; runner < studies->runner_count; runner++) {
        double rate = NAN;
        for (int i = start; i < end; i++) {
            rate = fmax(rate, study->points[i].rates[runner].median);
        }
        fputs("<td>", page);
        if (!isnan(rate)) {
            write_figure(page, rate);
        }
        fputs("</td>", page);
    }
    fprintf(page, "<td>%d</td><td>%.2f×</td></tr>\n", end - start,
            study->points[end - 1].seconds / best->seconds);
}

/* Returns where the problem with the most work starts. */
static int write_winners(FILE *page, const Studies *studies, const Study *study) {
    int problems = 0;
    int largest = 0;
    for (int start = 0; start < study->count; start = study_problem_end(study, start)) {
        const Point *point = &study->points[start];
        const Point *held = &study->points[largest];
        largest =
            point->rates[WEFT].median * point->seconds > held->rates[WEFT].median * held->seconds
                ? start
                : largest;
        problems++;
    }
    fprintf(page,
            "<details%s><summary>The best setting of each problem (%d)</summary><table><tr>"
            "<th>Problem</th><th>Best setting</th><th>Time</th>",
            problems <= OPEN_ROWS ? " open=\"\"" : "", problems);
    for (int runner = 0; runner < studies->runner_count; runner++) {
        fputs("<th>", page);
        write_escaped(page, studies->runners[runner]);
        fprintf(page, "<br/>%s</th>", study->unit);
    }
    fputs("<th>Cases</th><th>Slowest<br/>takes</th></tr>\n", page);
    for (int start = 0; start < study->count; start = study_problem_end(study, start)) {
        write_winner(page, studies, study, start, study_problem_end(study, start));
    }
    fputs("</table></details>\n", page);
    return largest;
}

static size_t longest_text(const Levels *levels) {
    size_t longest = 0;
    for (int level = 0; level < levels->count; level++) {
        longest = strlen(levels->texts[level]) > longest ? strlen(levels->texts[level]) : longest;
    }
    return longest;
}

/* The key with more values goes across, unless the other's are too long for the left margin. */
static int draw_pair(FILE *page, const Study *study, const Levels *first, const Levels *second) {
    if ((double)first->count * second->count > MOST_CELLS ||
        levels_are_tied(study, first, second)) {
        return 0;
    }
    const bool any_long = longest_text(first) > 7 || longest_text(second) > 7;
    const bool swaps =
        any_long ? longest_text(second) > longest_text(first) : second->count > first->count;
    draw_heat_map(page, study, swaps ? second : first, swaps ? first : second);
    return 1;
}

static void draw_keys(FILE *page, const Studies *studies, const Study *study) {
    const cJSON *setting = study->points->setting;
    Levels *keys = allocate((size_t)cJSON_GetArraySize(setting), sizeof *keys);
    int count = 0;
    for (const cJSON *key = setting->child; key; key = key->next, count++) {
        keys[count] = levels_find(study, key->string);
        if (keys[count].count > 1) {
            draw_rates(page, studies, study, &keys[count]);
        }
    }
    for (int first = 0, maps = 0; first < count; first++) {
        for (int second = first + 1; second < count && maps < MOST_HEAT_MAPS; second++) {
            maps += draw_pair(page, study, &keys[first], &keys[second]);
        }
        levels_free(&keys[first]);
    }
    free(keys);
}

static void draw_ranks(FILE *page, const Study *study, int start, int end) {
    const Point *slowest = &study->points[end - 1];
    if (study->count <= FEW_CASES) {
        for (int i = 0; i < study->count; i++) {
            draw_rank_times(page, &study->points[i], "",
                            end - start == study->count ? slowest->seconds : 0);
        }
        return;
    }
    draw_rank_times(page, &study->points[start], end - start > 1 ? "fastest: " : "",
                    slowest->seconds);
    if (end - start > 1) {
        draw_rank_times(page, slowest, "slowest: ", slowest->seconds);
    }
}

static void write_study(FILE *page, const Studies *studies, const Study *study) {
    fputs("<h2>", page);
    write_escaped(page, study->title);
    fprintf(page, " (%d case%s)</h2>\n", study->count, study->count == 1 ? "" : "s");
    const int start = write_winners(page, studies, study);
    const int end = study_problem_end(study, start);
    const bool is_swept = study->points->setting->child;
    fputs("<div class=\"charts\">\n", page);
    draw_keys(page, studies, study);
    draw_scaling(page, study);
    if (is_swept && end - start > 1) {
        draw_cases(page, studies, study, start, (int)fmin(end, start + BARS_PER_CHART));
    }
    for (int first = 0; !is_swept && first < study->count; first += BARS_PER_CHART) {
        draw_cases(page, studies, study, first, (int)fmin(study->count, first + BARS_PER_CHART));
    }
    draw_ranks(page, study, start, end);
    fputs("</div>\n", page);
}

static void write_failures(FILE *page, const cJSON *failures) {
    const int count = cJSON_GetArraySize(failures);
    if (count == 0) {
        return;
    }
    fprintf(page, "<details%s><summary>Cases that failed, and are in no chart (%d)</summary><ul>\n",
            count <= OPEN_ROWS ? " open=\"\"" : "", count);
    for (const cJSON *message = failures->child; message; message = message->next) {
        fputs("<li>", page);
        write_escaped(page, message->valuestring);
        fputs("</li>\n", page);
    }
    fputs("</ul></details>\n", page);
}

static char *make_page(const char *report_path, const Studies *studies) {
    const char *slash = strrchr(report_path, '/');
    const char *name = slash ? slash + 1 : report_path;
    TextBuffer buffer;
    FILE *page = text_buffer_open(&buffer);
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>"
          "<meta name=\"viewport\" content=\"width=device-width\"/><title>Weft: ",
          page);
    write_escaped(page, name);
    fprintf(page, "</title>\n<style>%s</style></head>\n<body><h1>Weft: ", style);
    write_escaped(page, name);
    fputs("</h1><p class=\"machine\">", page);
    write_escaped(page, studies->machine ? studies->machine : "");
    fputs("</p>\n", page);
    write_failures(page, studies->failures);
    for (int i = 0; i < studies->count; i++) {
        write_study(page, studies, &studies->studies[i]);
    }
    fputs("</body></html>\n", page);
    return text_buffer_close(&buffer);
}

Outcome plot(const char *report_path, const char *page_path) {
    /* A slip on the command line must not put a page in place of a report. */
    const char *ending = strrchr(page_path, '.');
    if (!ending || (strcasecmp(ending, ".html") != 0 && strcasecmp(ending, ".htm") != 0)) {
        return FAILURE(BAD_INPUT, "%s: the name of the page must end in .html", page_path);
    }
    Studies studies;
    Outcome outcome = studies_read(report_path, &studies);
    if (outcome == SUCCESS && studies.count == 0 && !studies.failures->child) {
        outcome = FAILURE(BAD_INPUT, "%s: it holds no records", report_path);
    }
    if (outcome == SUCCESS) {
        char *text = make_page(report_path, &studies);
        Journal page;
        outcome = journal_open(&page, page_path, true);
        outcome = outcome == SUCCESS ? journal_replace(&page, text) : outcome;
        journal_close(&page);
        free(text);
    }
    studies_free(&studies);
    return outcome;
}
