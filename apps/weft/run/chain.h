/* The files by which the cases of a job depend on each other: one saves what another reads, or
 * saves again. All on the first rank. */
#pragma once

#include "report/fields.h"
#include "run/standing.h"

typedef struct FileUse FileUse;

typedef struct {
    FileUse *uses; /* by file, and then in the order of the run */
    int count;
} Chain;

Chain chain_find(Standing *standings, int count);
void chain_free(Chain *chain);

/* Takes note of the files that a case saved. Records must come in the report's order. */
void chain_note_record(Chain *chain, const cJSON *fields);

/* Undoes the done cases without which some file would not end as a whole run leaves it. */
void chain_undo_stale(const Chain *chain);

/* Whether the one saves a file that the other reads. */
bool chain_feeds(const Job *saver, const Job *reader);
