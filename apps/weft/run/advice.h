/* Warnings about a launch that would spoil the figures. */
#pragma once

#include "job/list.h"

/* Collective on the whole run. The jobs are resolved. */
void advise(const JobList *list, const weft_context *world, MPI_Comm node);
