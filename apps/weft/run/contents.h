/* What a case's values must be. Both functions are collective. */
#pragma once

#include "run/case.h"

/* Refuses an input of which the job would drop a triangle without saying so, and a zero that it
 * would divide by. Notes whether the inputs are finite. C may serve as scratch. */
Outcome contents_check_inputs(Case *run);

bool contents_result_is_finite(const Case *run);
