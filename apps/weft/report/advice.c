#include "report/advice.h"

#include "outcome.h"

/* On the line of one problem. The advice names all. */
enum { MOST_TIES_NAMED = 3 };

static bool ties_with_best(const Ranking *ranking, int place) {
    return times_tie(&ranking->settings[0].times, &ranking->settings[place].times);
}

/* Settings that tie are equally good only if their times are precise. */
bool advice_is_given(const Ranking *ranking) {
    for (int place = 1; place < ranking->setting_count; place++) {
        if (ties_with_best(ranking, place) && !(ranking->settings[0].times.is_repeated &&
                                                ranking->settings[place].times.is_repeated)) {
            return false;
        }
    }
    return ranking->setting_count > 0;
}

static double percent_behind(const Ranking *ranking, int place) {
    return 100 * (ranking->settings[place].times.median / ranking->settings[0].times.median - 1);
}

static void write_ties(FILE *text, const Ranking *ranking) {
    int count = 0;
    for (int place = 1; place < ranking->setting_count; place++) {
        const Overall *other = &ranking->settings[place];
        if (ties_with_best(ranking, place)) {
            fprintf(text, "%s%s (%.1f%% behind%s)",
                    count++ ? ", " : " These tie with it, within the noise: ", other->setting,
                    percent_behind(ranking, place), other->times.is_disturbed ? ", disturbed" : "");
        }
    }
    fputs(count > 0 ? "." : "", text);
}

static void write_next(FILE *text, const Ranking *ranking) {
    int place = 1;
    while (place < ranking->setting_count && ties_with_best(ranking, place)) {
        place++;
    }
    if (place < ranking->setting_count) {
        fprintf(text, " Next is %s, %.1f%% behind it.", ranking->settings[place].setting,
                percent_behind(ranking, place));
    }
}

char *advice_text(const Ranking *ranking) {
    if (ranking->setting_count == 0) {
        return NULL;
    }
    const Overall *best = ranking->settings;
    TextBuffer buffer;
    FILE *text = text_buffer_open(&buffer);
    if (!advice_is_given(ranking)) {
        fprintf(text,
                "No advice, since the cases were timed once: set \"warmup\" and \"repeat\". "
                "In the lead is %s.",
                best->setting);
    } else if (ranking->count > 1) {
        fprintf(text,
                "Use %s. It is the best over all %d problems, and loses %.1f%% to their winners in "
                "the geometric mean.",
                best->setting, ranking->count, 100 * (best->times.median - 1));
    } else {
        fprintf(text, "Use %s.", best->setting);
    }
    write_ties(text, ranking);
    write_next(text, ranking);
    fputs(best->times.is_disturbed ? " The machine was disturbed, so run the sweep again." : "",
          text);
    return text_buffer_close(&buffer);
}

double advice_loss(const Ranking *ranking, const Contest *contest) {
    const double best = contest->trials->times.median;
    return best > 0 ? 100 * (contest_trial(contest, ranking->settings)->times.median / best - 1)
                    : 0;
}

char *winner_text(const Contest *contest) {
    const Trial *winner = contest->trials;
    TextBuffer buffer;
    FILE *text = text_buffer_open(&buffer);
    fprintf(text, "%s%s", winner->subject.setting,
            winner->times.is_disturbed ? " (disturbed)" : "");
    int count = 0;
    for (const Trial *other = winner + 1; other < winner + contest->count; other++) {
        if (times_tie(&winner->times, &other->times) && ++count <= MOST_TIES_NAMED) {
            fprintf(text, "%s%s%s", count > 1 ? ", " : "; within the noise of ",
                    other->subject.setting, other->times.is_disturbed ? " (disturbed)" : "");
        }
    }
    if (count > MOST_TIES_NAMED) {
        fprintf(text, " and %d more", count - MOST_TIES_NAMED);
    }
    return text_buffer_close(&buffer);
}
