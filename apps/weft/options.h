/* The command line. */
#pragma once

#include "outcome.h"

#include <stdbool.h>

typedef enum {
    COMMAND_RUN,
    COMMAND_PLAN,
    COMMAND_PLOT,
    COMMAND_COMPARE,
    COMMAND_EXEC,
    COMMAND_INFO,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;

typedef struct {
    const char **items; /* these point into the arguments */
    int count;
} Words;

/* That a run writes. */
enum { MOST_REPORTS = 2 };

typedef struct {
    Command command;
    const char *job_path; /* NULL if the job comes from --set alone */
    const char *trace_path, *page_path, *max_slowdown, *record_path;
    char **program; /* to become, with its arguments and then NULL */
    Words reports;  /* to write, plot or compare */
    const char *ranks, *ranks_per_node, *memory_per_node; /* to plan for */
    Words settings;                                       /* KEY=VALUE */
    Words contenders;                                     /* NAME or NAME=LIBRARY */
    bool resumes, lists_calls, quiet, verbose, as_json;
} Options;

extern const char usage[];

/* Needs no MPI. Free the options whatever the outcome. */
Outcome options_parse(int count, char **arguments, Options *options);
void options_free(Options *options);
