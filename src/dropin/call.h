/* What the shared code needs to know of a call. Each drop-in defines the type and these functions.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct Call Call;

/* A rank's view of a grid. All is -1 if it is not a member. */
typedef struct {
    int shape[2], position[2];
} Placement;

/* The routine's, for messages. */
const char *call_name(const Call *call);

/* Ends all ranks, in the way that the program's library would. */
void call_end_program(const Call *call);

/* Whether the program's library would make the call on a GPU of this rank's. */
bool call_would_use_gpu(const Call *call);

/* The keys of a job that does the same: one line, without the braces. */
void call_write_job(FILE *text, const Call *call, int ranks);
