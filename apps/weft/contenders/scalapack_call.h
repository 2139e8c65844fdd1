/* A case's operation, done by ScaLAPACK's routines on the case's own A and B. */
#pragma once

#include "contenders/pblas.h"
#include "run/case.h"

typedef struct {
    const Case *run;
    const Scalapack *library;
    const char *file; /* that holds the routine which does the work */
    int system_handle, all_ranks;
    int contexts[OPERANDS];

    Described operands[OPERANDS];
    /* PBLAS wants one grid, and p?gemr2d, which changes grids, takes only plain layouts. So an
     * input may first be made plain on its own grid, and then be moved to C's. */
    Described plain[2], moved[2];
    Described expanded[2]; /* for a routine that knows no structure */

    Pblas pblas;
    int loaded_input;    /* into C before a run, or -1 */
    AnyRoutine *routine; /* the operation's own; the others move the inputs */
    AnyRoutine *earlier_routine;
    AddRoutine *add;
    TraddRoutine *add_triangle;
    RedistributeRoutine *redistribute;
} ScalapackCall;

/* How many more copies of an operand the calls need at most, their own buffers included. */
int scalapack_extra_copies(const Job *job, int operand);

/* Collective. The result will go to the case's other C. Close it whatever the outcome. */
Outcome scalapack_call_open(ScalapackCall *call, const Scalapack *library, const Case *run);
void scalapack_call_load(const ScalapackCall *call); /* before each run, and not timed */
void scalapack_call_run(const ScalapackCall *call);
void scalapack_call_close(ScalapackCall *call);
