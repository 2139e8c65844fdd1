#pragma once

#include "verify/findings.h"

/* Collective. */
Outcome verify_by_probe(const Case *run, Verdict *verdict);
