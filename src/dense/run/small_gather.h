/* Brings small inputs to the owners of C, with one message for each pair of ranks.
 *
 * No dimension has more than 64 indices, so a set of them is one word and an overlap is an AND. A
 * rank sends all that it holds of an input to those that need any of it, and they pick. */
#pragma once

#include "dense/plan/tuning.h"
#include "dense/run/local.h"

typedef struct {
    const weft_matrix *matrix;
    /* For each stored dimension, the one of C that it goes with, or NULL if all of it is needed. */
    const Dimension *follows[2];
    Place panel; /* the result: what this rank needs, the same way round as it is stored */
    int number;  /* 0 or 1: which of the context's buffers may take the panel */
} SmallInput;

/* The longest message that a matrix would make, or more than EAGER_BYTES if it is not small. */
int64_t small_message_bytes(const weft_matrix *matrix);

/* Collective. There are one or two inputs, whose messages add up to EAGER_BYTES at most. */
void small_gather(weft_context *context, SmallInput *inputs, int count, const weft_matrix *c);
