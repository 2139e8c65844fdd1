/* A call of a few microseconds is as fast in the program's own ScaLAPACK, or faster, since it has
 * no plan to look up. So the drop-in passes such calls on. All ranks decide alike, by global sizes.
 */
#pragma once

#include "scalapack/call.h"
#include "weft_pblas.h"

typedef struct {
    bool is_passed_on;
    /* For the matrices in the order of the routine's list. ScaLAPACK must not be given an input
     * that overlaps the result, so it gets a copy, which lies so many bytes further on. */
    void *copies[2];
    intptr_t shifts[2];
} ShortCall;

/* Where libweft_scalapack sets this, libweft_pblas may ask it to pass the next call on. */
WEFT_PBLAS_API extern ShortCall *weft_pblas_short_call;

/* Collective the first time on a grid. The call is placed and, unless it is a solver's, checked. */
bool call_is_passed_on(const Call *call);
