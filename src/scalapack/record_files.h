/* The two files of a record, into which several ranks merge their tallies. */
#pragma once

#include "scalapack/tally.h"

#include <stdio.h>

typedef struct {
    FILE *jobs, *ranks;
} RecordFiles;

/* Creates the files if need be, and leaves their contents. On failure errno says why. */
bool record_files_open(RecordFiles *files, const char *path);

/* Adds what other ranks of this run have saved, replaces the contents, and closes the files. */
bool record_files_save(RecordFiles *files, Tally *calls, Tally *ranks);
