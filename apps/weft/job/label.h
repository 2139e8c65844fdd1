/* Short descriptions of a case, returned by value. Long ones are cut. */
#pragma once

#include "job/job.h"

typedef struct {
    char text[256];
} Label;

/* What is computed, whatever the layout and the ranks: "multiply float64 90x90x90 NT". */
Label problem_label(const Job *job);

/* The swept keys: "block=32 grid=2x3". */
Label setting_label(const Job *job);

/* Such as ", A lower symmetric"; empty for general matrices. */
Label structure_label(const Job *job);
