/* A case as it appears on standard output. */
#pragma once

#include "run/result.h"
#include "run/standing.h"

/* Starts a line of a case's description. */
#define TOPIC "  %-10s "

/* The heading and the layouts. */
void print_problem(const Job *job);
void print_sources(const Job *job); /* of the operands, without a line feed */
void print_algorithm(const char *name, int64_t steps, int64_t classes, int64_t layers);

/* On the first rank. */
void print_result(const Result *result, const Contenders *contenders, bool follows_another);
void print_judgement(const Verdict *verdict);
void print_rank_table(const Result *result);
void print_case_line(const Result *result, const Contenders *contenders, int index, int count);

/* On the first rank. The best setting of each problem, and how the cases went. */
void print_standings(const Standing *standings, int count);

/* Sorts the trials, and prints a ranking for each set of swept keys. */
void print_winners(Trial *trials, int count, bool is_measured);

/* On the first rank. What a recorded program would gain; nothing for other jobs. */
void print_replay(const Standing *standings, int count, const Contenders *contenders);

/* Collective on the whole run. */
void print_calls(const Result *result);

/* Collective on the whole run: weft info. */
Outcome print_info(void);

/* A sweep's progress bar, on the first rank. */
typedef struct {
    int count, done;
    double start, work_done, work_left;
    bool has_bar;
} Progress;

Progress progress_start(const Standing *standings, int count, bool wants_bar);

/* The bar is shown while a case runs, and hidden before anything else is printed. */
void progress_show(const Progress *progress);
void progress_hide(const Progress *progress);
void progress_count(Progress *progress, const Job *job, bool has_run);
