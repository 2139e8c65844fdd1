/* The files of a record, into which several ranks merge their tallies.
 *
 * The jobs and the ranks' totals are only ever written. What a rank needs of those before it, it
 * takes from a third file, which holds the tallies themselves. */
#pragma once

#include "dropin/tally.h"

enum { JOBS_FILE, RANKS_FILE, TALLY_FILE, RECORD_FILES };

/* Creates the files if need be, and empties those of an earlier run. On failure errno says why. It
 * is EEXIST if one of the names is that of a file which is no part of a record. */
bool record_files_open(FILE *files[RECORD_FILES], const char *path);

/* Adds what other ranks of this run have saved, replaces the contents, and closes the files. */
bool record_files_save(FILE *files[RECORD_FILES], Tally *calls, Tally *ranks);
