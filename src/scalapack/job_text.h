/* A call as the keys of a job. */
#pragma once

#include "scalapack/call.h"

#include <stdio.h>

/* One line, without the job's braces. */
void job_text_write(FILE *text, const Call *call, int ranks);
