/* A rank's products with triangular operands, cut into boxes that BLAS can take. This is pure. */
#pragma once

#include "dense/plan/schedule.h"

/* The products of some rows, columns and terms. */
typedef struct {
    Stripe lines[DIMENSIONS];
} Box;

typedef struct {
    Band bands[OPERANDS]; /* of the nonzeros of op(A) and op(B), and of what C takes */
    int64_t
        crossed_area; /* the most elements of an operand in a box that its band's edge crosses */
} Staircase;

Staircase staircase_of(const MultiplyProblem *problem, const Schedule *schedule,
                       const Hardware *hardware);

static inline bool staircase_has_steps(const Staircase *staircase) {
    const Band *bands = staircase->bands;
    return bands[A].is_partial || bands[B].is_partial || bands[C].is_partial;
}

/* What the rank at some coordinates multiplies in a step. */
Box box_of_step(const MultiplyProblem *problem, const Schedule *schedule, const MultiplyStep *step,
                const int coordinates[DIRECTIONS]);

bool staircase_covers(const Staircase *staircase, const Box *box, Operand operand);

/* Visits boxes that hold all the products which count, each once. Only the bands of A and B lead
 * to cuts along k. */
typedef void BoxVisitor(const Box *box, void *user);
void staircase_visit(const Staircase *staircase, const Box *box, BoxVisitor *visit, void *user);

/* All of a box's products, and those that count. */
double box_products(const Box *box);
double staircase_products(const Staircase *staircase, const Box *box);
