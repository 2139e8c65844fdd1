/* A rank's products with triangular operands, cut into cuboids that BLAS can take. This is pure. */
#pragma once

#include "dense/plan/schedule.h"

/* The products of some rows, columns and terms. */
typedef struct {
    Stripe stripes[DIMENSIONS];
} Cuboid;

typedef struct {
    Band bands[OPERANDS]; /* of the nonzeros of op(A) and op(B), and of what C takes */
    int64_t
        crossed_area; /* the most elements of an operand in a cuboid that its band's edge crosses */
} Staircase;

Staircase staircase_of(const MultiplyProblem *problem, const Hardware *hardware);

static inline bool staircase_has_steps(const Staircase *staircase) {
    const Band *bands = staircase->bands;
    return bands[A].is_partial || bands[B].is_partial || bands[C].is_partial;
}

/* What the rank at some coordinates multiplies in a step. */
Cuboid cuboid_of_step(const MultiplyProblem *problem, const Schedule *schedule,
                      const MultiplyStep *step, const int coordinates[DIRECTIONS]);

bool staircase_covers(const Staircase *staircase, const Cuboid *cuboid, Operand operand);

/* Visits cuboids that hold all the products which count, each once. Only the bands of A and B lead
 * to cuts along k. */
typedef void CuboidVisitor(const Cuboid *cuboid, void *user);
void staircase_visit(const Staircase *staircase, const Cuboid *cuboid, CuboidVisitor *visit,
                     void *user);

/* All of a cuboid's products, and those that count. */
double cuboid_products(const Cuboid *cuboid);
double staircase_products(const Staircase *staircase, const Cuboid *cuboid);
