/* Finding block products, and handing them to the back end in stacks. */
#pragma once

#include "sparse/local/work.h"

/* Multiplies some rows of A with the present strip of B, but for the merged blocks of k. */
void stacks_multiply(Work *work, Range rows);

/* Multiplies and counts the scratch's groups, which are in one row and of one column's size. */
void stacks_run(const Work *work, Scratch *scratch, int row, const Column *column, int group_count);
