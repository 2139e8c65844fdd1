/* Which tables and charts a report gets. */
#include "commands.h"
#include "outcome.h"
#include "output/text.h"
#include "plot/charts.h"
#include "report/journal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What keeps a page of thousands of cases short enough to read. */
enum { BARS_PER_CHART = 8, FEW_CASES = 4 };

static const char style[] =
    "body{font:15px system-ui,sans-serif;color:#222;background:#fff;max-width:1200px;"
    "margin:1.5em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5em;margin:1em 0 0}h2{font-size:1.2em;margin:1.2em 0 "
    ".4em}h3{font-size:1em;margin:0}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(460px,100%),1fr));"
    "gap:1.5em;margin-top:1.2em}figure{margin:0;max-width:620px}\n"
    "figure:not(.ranks)+.ranks{grid-column-start:1}\n"
    "figcaption,.legend,.machine{font-size:13px;color:#555;margin:.3em 0}\n"
    ".legend span{margin-right:.8em;display:inline-block}\n"
    ".advice{background:#eef5fa;padding:.5em .8em;margin:.5em 0}\n"
    ".legend "
    "i{display:inline-block;width:.9em;height:.9em;margin-right:.3em;vertical-align:-.1em}\n"
    "table{border-collapse:collapse;font-size:14px}\n"
    "td,th{padding:.15em 1.2em .15em 0;text-align:left;border-bottom:1px solid #ddd}\n"
    "th,.figure{white-space:nowrap}th{vertical-align:bottom}td{vertical-align:top}\n"
    "details{overflow-x:auto}\n"
    "@media(max-width:760px){table,tbody,tr,td{display:block}th{display:none}"
    "tr+tr{border-bottom:1px solid #ddd;padding:.4em 0}td{border:0;padding:0 .9em 0 0}"
    "td:first-child{font-weight:600}td.figure{display:inline-block}td:empty{display:none}"
    "td[data-name]::before{content:attr(data-name) ': ';color:#555}}\n"
    "summary{cursor:pointer;color:#0072b2;margin:.4em 0}\n"
    "text{font-size:12px;fill:#222;pointer-events:none}text.light{fill:#fff}.title{font-weight:600}"
    "\n"
    ".rule{stroke:#e4e4e4}.axis{stroke:#444}.series{fill:none;stroke-width:1.6}\n"
    ".ideal{stroke:#999;stroke-width:1.6;stroke-dasharray:6 4}.heat "
    "rect{shape-rendering:crispEdges}\n"
    ".cloud{stroke-width:4;stroke-linecap:round;opacity:.28}\n";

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

static void write_disturbed(FILE *page, const Study *study) {
    int count = 0;
    for (int i = 0; i < study->count; i++) {
        count += study->points[i].is_disturbed;
    }
    if (count == 0) {
        return;
    }
    fprintf(page,
            "<details%s><summary>Cases timed on a disturbed machine, which may look too slow and "
            "have hollow marks (%d)</summary><ul>\n",
            count <= OPEN_ROWS ? " open=\"\"" : "", count);
    for (const Point *point = study->points; point < study->points + study->count; point++) {
        if (point->is_disturbed) {
            fputs("<li>", page);
            write_escaped(page, point->label);
            fputs("</li>\n", page);
        }
    }
    fputs("</ul></details>\n", page);
}

static void write_study(FILE *page, const Studies *studies, const Study *study) {
    fputs("<h2>", page);
    write_escaped(page, study->title);
    fprintf(page, " (%d case%s)</h2>\n", study->count, study->count == 1 ? "" : "s");
    fputs("<p class=\"machine\">", page);
    write_escaped(page, study->conditions);
    fputs("</p>\n", page);
    write_winners(page, studies, study);
    write_disturbed(page, study);
    const int start = study_largest(study, NULL);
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

static Outcome write_report(FILE *page, const char *path, bool is_alone) {
    Studies studies;
    const Outcome outcome = studies_read(path, &studies);
    if (outcome == SUCCESS && !is_alone) {
        fputs("<h1>", page);
        write_escaped(page, path);
        fputs("</h1>\n", page);
    }
    write_failures(page, studies.failures);
    for (int i = 0; outcome == SUCCESS && i < studies.count; i++) {
        write_study(page, &studies, &studies.studies[i]);
    }
    studies_free(&studies);
    return outcome;
}

static void write_names(FILE *page, const Words *reports) {
    for (int i = 0; i < reports->count; i++) {
        const char *slash = strrchr(reports->items[i], '/');
        fputs(i == 0 ? "Weft: " : ", ", page);
        write_escaped(page, slash ? slash + 1 : reports->items[i]);
    }
}

static Outcome write_page(FILE *page, const Words *reports) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>"
          "<meta name=\"viewport\" content=\"width=device-width\"/><title>",
          page);
    write_names(page, reports);
    fprintf(page, "</title>\n<style>%s</style></head>\n<body><h1>", style);
    write_names(page, reports);
    fputs("</h1>\n", page);
    for (int i = 1; i < reports->count; i++) {
        Comparison comparison;
        const Outcome outcome = comparison_make(reports->items[0], reports->items[i], &comparison);
        if (outcome == SUCCESS) {
            write_comparison(page, &comparison);
        }
        comparison_free(&comparison);
        CHECK(outcome);
    }
    for (int i = 0; i < reports->count; i++) {
        CHECK(write_report(page, reports->items[i], reports->count == 1));
    }
    fputs("</body></html>\n", page);
    return SUCCESS;
}

Outcome plot(const Words *reports, const char *page_path) {
    /* A slip on the command line must not put a page in place of a report. */
    const char *ending = strrchr(page_path, '.');
    if (!ending || (strcasecmp(ending, ".html") != 0 && strcasecmp(ending, ".htm") != 0)) {
        return FAILURE(BAD_INPUT, "%s: the name of the page must end in .html", page_path);
    }
    TextBuffer buffer;
    Outcome outcome = write_page(text_buffer_open(&buffer), reports);
    char *text = text_buffer_close(&buffer);
    if (outcome == SUCCESS) {
        Journal page;
        outcome = journal_open(&page, page_path, true);
        outcome = outcome == SUCCESS ? journal_replace(&page, text) : outcome;
        journal_close(&page);
    }
    free(text);
    return outcome;
}
