/* A study's advice, and the table of its winners. Each row is one case. */
#include "output/text.h"
#include "plot/charts.h"
#include "report/advice.h"

#include <math.h>
#include <stdlib.h>

static void write_figure_cell(FILE *page, const char *contender, const char *unit, double rate) {
    fputs("<td class=\"figure\" data-name=\"", page);
    write_escaped(page, contender);
    fprintf(page, ", %s\">", unit);
    if (!isnan(rate)) {
        write_figure(page, rate);
    }
    fputs("</td>", page);
}

static void write_winner(FILE *page, const Studies *studies, const Study *study,
                         const Contest *contest, const Ranking *advised) {
    const Point *best = &study->points[contest->trials->number];
    char *setting = winner_text(contest);
    fputs("<tr>", page);
    write_cell(page, NULL, best->subject.problem);
    write_cell(page, "Best", setting);
    free(setting);
    fprintf(page, "<td class=\"figure\" data-name=\"Time\">%s</td>",
            in_seconds(best->seconds).text);
    for (int contender = 0; contender < studies->contender_count; contender++) {
        write_figure_cell(page, studies->contenders[contender], study->unit,
                          best->rates[contender].median);
    }
    fprintf(page,
            "<td class=\"figure\" data-name=\"Cases\">%d</td>"
            "<td class=\"figure\" data-name=\"Slowest takes\">%.2f×</td>",
            contest->count,
            contest->trials[contest->count - 1].times.median / best->standing.median);
    if (advised) {
        fprintf(page, "<td class=\"figure\" data-name=\"Advice loses\">%.1f%%</td>",
                advice_loss(advised, contest));
    }
    fputs("</tr>\n", page);
}

void write_winners(FILE *page, const Studies *studies, const Study *study) {
    Trial *trials = allocate((size_t)study->count, sizeof *trials);
    for (int i = 0; i < study->count; i++) {
        trials[i] = (Trial){study->points[i].subject, study->points[i].standing, .number = i};
    }
    const Ranking ranking = ranking_make(trials, study->count);
    char *advice = advice_text(&ranking);
    const Ranking *advised = advice_is_given(&ranking) ? &ranking : NULL;
    if (advice) {
        fputs("<p class=\"advice\">", page);
        write_escaped(page, advice);
        fputs("</p>\n", page);
    }
    fprintf(page,
            "<details%s><summary>The best case of each problem (%d)</summary><table><tr>"
            "<th>Problem</th><th>Best</th><th>Time</th>",
            ranking.count <= OPEN_ROWS ? " open=\"\"" : "", ranking.count);
    for (int contender = 0; contender < studies->contender_count; contender++) {
        fputs("<th>", page);
        write_escaped(page, studies->contenders[contender]);
        fprintf(page, "<br/>%s</th>", study->unit);
    }
    fprintf(page, "<th>Cases</th><th>Slowest<br/>takes</th>%s</tr>\n",
            advised ? "<th>Advice<br/>loses</th>" : "");
    for (int i = 0; i < ranking.count; i++) {
        write_winner(page, studies, study, &ranking.contests[i], advised);
    }
    fputs("</table></details>\n", page);
    free(advice);
    ranking_free(&ranking);
    free(trials);
}
