/* Sums of squares that may lie beyond the range of double. */
#pragma once

#include "backend/backend.h"

/* Any number of squares in this range add up without overflow, and what underflowed beside them is
 * far below their rounding. */
#define LEAST_USUAL_SQUARE 0x1p-900
#define MOST_USUAL_SQUARE 0x1p900

/* A sum in three ranges, each with its own scale. Sums add up part by part. */
enum { TINY_SQUARES, USUAL_SQUARES, HUGE_SQUARES, SQUARE_RANGES };

void squares_add(double squares[SQUARE_RANGES], const Backend *backend, weft_type type,
                 const void *values, int64_t count);
double squares_root(const double squares[SQUARE_RANGES]);
