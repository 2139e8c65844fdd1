/* WEFT_RECORD: a program's distinct calls as a job file, and each rank's totals beside it.
 *
 * A rank that never calls Weft cannot be reached, so nothing here is collective over the whole
 * program. The first rank of each grid keeps that grid's calls, and when MPI ends those ranks merge
 * what they have into the files, one at a time. Two drop-ins in one process merge in the same way.
 */
#pragma once

#include "dropin/call.h"
#include "weft.h"

#include <stdbool.h>

/* Opens the files the first time. False if none is asked for or, with a warning, none can be had.
 */
bool record_is_wanted(void);

/* Gives the time to pass to record_call, which is collective over `communicator`. */
double record_start(weft_context *context);
void record_call(const Call *call, const weft_context *context, MPI_Comm communicator,
                 double start);

/* For call_write_job: a comma, a key and its value. */
void record_write_scalar(FILE *text, const char *key, weft_scalar scalar);

void record_save(void);
