/* From the differences that a method finds on each rank to one verdict. */
#pragma once

#include "run/case.h"
#include "run/result.h"

/* One comparison. It stands for a single element of C, or for a weighted sum of several. */
typedef struct {
    int64_t place[2]; /* of its first element, in the whole C */
    double elements;
    weft_scalar got, expected;
    long double scale; /* the difference may be the tolerance times this */
} Finding;

typedef struct {
    double slack; /* taken off each difference, for an element */
    double error;
    Finding worst;
    double checked, skipped;                 /* elements */
    long double scale_squares, size_squares; /* of those that were checked */
} Findings;

/* For a difference, less any slack. A NaN counts as the largest error. */
void findings_judge(Findings *findings, const Finding *finding, long double difference);

/* Counts elements as checked. `squares` is their squared norm. Zeros that were made of nothing but
 * zeros have a scale of 0 here, without the part that allows for underflow. */
static inline void findings_count(Findings *findings, double elements, long double scale,
                                  long double squares) {
    findings->checked += elements;
    findings->scale_squares += elements * scale * scale;
    findings->size_squares += squares;
}

/* Collective. Completes a verdict that has its tolerance. True on the rank that must name the worst
 * place, if that is wrong. */
bool findings_conclude(const Findings *findings, const Case *run, weft_type precision,
                       Verdict *verdict);

/* On the rank that owns it. */
Outcome wrong_element(const Case *run, const Finding *finding, const Verdict *verdict);

typedef struct {
    char text[64];
} ScalarText;

ScalarText scalar_text(weft_scalar value, int64_t type);

/* Collective. The error that rounding can give the element at `place` of the whole C, beyond what
 * it gives a sum whose terms have random signs or one sign. It is 0 outside C's operand. */
long double rounding_beyond_usual(const Case *run, const int64_t place[2], weft_type precision);
