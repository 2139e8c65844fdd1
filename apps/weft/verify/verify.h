/* Checking a case's C. Nothing here shares index arithmetic or multiply code with the library. */
#pragma once

#include "run/case.h"
#include "run/result.h"

/* Collective. By the job's method; `reference` is needed only for ScaLAPACK. A WRONG_RESULT's
 * message names the worst place, its owner and both values. */
Outcome verify(const Case *run, const Scalapack *reference, Verdict *verdict);

/* Prepares the case's other C for a result that is to be compared. */
void verify_clear_other_c(const Case *run);

/* Collective. A WRONG_RESULT if C differs from `blocks`, or without those from the other C, by more
 * than rounding. */
Outcome verify_equal(const Case *run, const weft_sparse *blocks);

/* The memory that verifying takes on a rank with this part of C, beside copies of C. */
double verify_bytes(const Job *job, const LocalPart *c);
