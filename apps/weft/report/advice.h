/* A ranking in words, for a terminal and for a page. The caller frees the texts. */
#pragma once

#include "report/ranking.h"

/* A few sentences, or NULL if there was no choice to make. */
char *advice_text(const Ranking *ranking);

/* Whether that names a setting to use. */
bool advice_is_given(const Ranking *ranking);

/* How much longer than the winner the advised setting takes, in percent. */
double advice_loss(const Ranking *ranking, const Contest *contest);

/* The winner's setting, and those that tie with it. */
char *winner_text(const Contest *contest);
