/* A text file that is whole after any failure: an addition is undone, and a new text takes the
 * file's place in one step. Nothing here calls MPI. */
#pragma once

#include "outcome.h"

#include <stdbool.h>

typedef struct {
    char *path; /* NULL until it is opened */
    int file;
    bool is_regular;  /* anything else, such as a pipe, can only be added to */
    bool takes_turns; /* other runs may have it too */
} Journal;

/* Creates it if need be. Runs that only add to a file can share it; one that may replace it needs
 * it `alone`. Close it whatever the outcome. */
Outcome journal_open(Journal *journal, const char *path, bool alone);
void journal_close(Journal *journal);

/* A run that shares the file must look at it and change it within one turn. */
Outcome journal_start_turn(const Journal *journal);
void journal_end_turn(const Journal *journal);

bool journal_ends_inside_line(const Journal *journal);
Outcome journal_append(const Journal *journal, const char *text);
Outcome journal_sync(const Journal *journal);
Outcome journal_cut(const Journal *journal, size_t length);
Outcome journal_replace(Journal *journal, const char *text);

/* A network file system may report a full disk only when a descriptor is closed. This closes a
 * copy, which costs a local disk nothing. False, with errno set, if what was written is lost. */
bool flush_to_server(int file);

/* ---- Locks ---- */

/* The two locks of a file that runs write: a claim, which a run holds until it closes the file, and
 * a turn, which those that share a claim take for each change. */

typedef enum { CLAIMED, IN_USE, NO_LOCKS } Claim;

/* Does not wait. The file must be open for reading and writing. NO_LOCKS leaves errno set. */
Claim lock_claim(int file, bool alone);

/* Waits. NFS then drops what it has cached of the file, so an append finds the true end. */
bool lock_start_turn(int file);
void lock_end_turn(int file);
