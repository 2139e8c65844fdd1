#pragma once

#include "verify/findings.h"

/* Collective. For a block-sparse case: by the probe if `reference` is NULL. */
Outcome verify_by_blocks(const Case *run, const weft_sparse *reference, weft_type precision,
                         Verdict *verdict);
