#pragma once

#include "verify/findings.h"

/* Collective. Compares with the case's other C, which was computed or stored with `precision`. */
Outcome verify_by_comparing(const Case *run, weft_type precision, Verdict *verdict);
