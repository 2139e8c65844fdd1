/* A case as it appears on standard output. */
#pragma once

#include "run/result.h"

/* On the first rank. */
void print_result(const Result *result, const Contenders *contenders, bool follows_another);
void print_rank_table(const Result *result);

/* Collective on the whole run. */
void print_calls(const Result *result);

/* Collective on the whole run: weft info. */
Outcome print_info(void);
