/* The limit on the cases of a run, however they are made: by lists, ranges or sweeps. */
#pragma once

#include "outcome.h"

enum { MOST_CASES = 100000 };

static inline Outcome refuse_case_count(void) {
    return FAILURE(BAD_INPUT, "it makes more than %d cases, the limit", MOST_CASES);
}
