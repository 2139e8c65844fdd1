#pragma once

#include "verify/findings.h"

/* Collective. A solver's result must satisfy its equation. If there is a reference, it must also do
 * so as that does. */
Outcome verify_by_equation(const Case *run, const Matrix *reference, weft_type precision,
                           Verdict *verdict);
