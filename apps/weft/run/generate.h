/* Generated matrices. docs/jobs.md defines the random values, which must never change. */
#pragma once

#include "run/local_part.h"

/* The generator's streams: 0 to 2 are the operands' values, and three more their patterns. */
enum { PROBE_STREAM = OPERANDS, PATTERN_STREAM, POINT_STREAM = PATTERN_STREAM + OPERANDS };

/* For verifying: from 0.5 to 1, with either sign. One near 0 would hide what it multiplies. */
#define LEAST_WEIGHT 0.5
double probe_weight(const Job *job, int64_t index);

weft_scalar generated_value(const Job *job, int operand, int64_t row, int64_t column);
void generate(const Job *job, int operand, const LocalPart *part);
