#pragma once

#include "verify/findings.h"

/* Collective. */
Outcome verify_by_probe(const Case *run, Verdict *verdict);

/* Collective. A solve's error in C grows with A's condition, so it is judged by what op(A) makes of
 * C: that must be alpha B, or the same as from a reference with some precision. */
Outcome verify_by_residual(const Case *run, const Matrix *reference, weft_type precision,
                           Verdict *verdict);
