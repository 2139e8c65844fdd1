/* Finding block products, and handing them to the back end in stacks. */
#pragma once

#include "sparse/work.h"

/* Multiplies some rows of A with the present strip of B, but for the merged terms. */
void stacks_multiply(Work *work, Range rows);
