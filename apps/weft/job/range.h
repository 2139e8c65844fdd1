#pragma once

#include "job/job.h"

/* Adds the numbers of {"from", "to", "step" or "factor"} to an array. For a key that takes `whole`
 * numbers, those of a factor are rounded. */
Outcome range_expand(const cJSON *range, bool whole, cJSON *values);
