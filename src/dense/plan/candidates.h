/* The ways to distribute a multiply, as schedules that are not yet cut into tiles. */
#pragma once

#include "dense/plan/schedule.h"

/* How many grid rows, and how many grid columns, go to each of m, n and k. */
typedef struct {
    int radices[DIMENSIONS][2];
} Split;

/* Goes through all splits of a grid, from a zeroed one. False when none is left. */
bool split_next(const Grid *grid, Split *split);

/* The operand with the largest grid. */
Operand candidate_host(const MultiplyProblem *problem);

/* The operand stays where it is stored. */
Schedule candidate_in_place(const MultiplyProblem *problem, Operand stationary);

/* The host's ranks are rearranged, so that as much as possible stays with its owner. */
Schedule candidate_rearranged(const MultiplyProblem *problem, Operand stationary,
                              const Split *split);

enum { MOST_CLASS_CHOICES = 4 };

/* Those two give a single class. This lists that, and the other ways to split the travelling
 * dimension that are worth weighing. */
int candidate_classes(const MultiplyProblem *problem, const Schedule *single,
                      Schedule choices[MOST_CLASS_CHOICES]);

/* Whether work that follows its parts is shared evenly enough. */
bool axis_is_balanced(const Axis *axis);
