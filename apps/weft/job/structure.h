/* The keys that say what is symmetric, triangular or stored twice, and the sizes that they tie. */
#pragma once

#include "job/job.h"

/* Defaults stay unset, so that they do not enter a case's id. The ops must be normalised. */
Outcome structure_normalise(Job *job);

/* Sizes that must be equal get each other's values. */
void structure_share_sizes(Job *job);

/* For when all sizes and the type are known. */
Outcome structure_check(const Job *job);
