/* Checking a case's C. Nothing here shares index arithmetic or multiply code with the library. */
#pragma once

#include "run/case.h"
#include "run/result.h"

/* Collective. By the job's method; `reference` is needed only for ScaLAPACK. A WRONG_RESULT's
 * message names the worst place, its owner and both values. */
Outcome verify(const Case *run, const Scalapack *reference, Verdict *verdict);

/* The memory that verifying takes on a rank with this part of C, beside copies of C. */
double verify_bytes(const Job *job, const LocalPart *c);
