/* The communicator of each distribution, which DBM is told but does not tell. */
#pragma once

#include "dbm/interface.h"

/* Both take Fortran's handle. False if memory ran out, or if the distribution was never noted. */
bool distribution_note(const DbmDistribution *distribution, int communicator);
bool distribution_find(const DbmDistribution *distribution, int *communicator);
