/* Generated block-sparse matrices. docs/sparse.md defines the patterns, which must never change. */
#pragma once

#include "sparse/cuts.h"

/* Puts this rank's blocks. The time follows the blocks that exist, not all that could. */
Outcome pattern_generate(const Job *job, const Cut cuts[SIZES], int operand, int rank,
                         weft_sparse *matrix);
