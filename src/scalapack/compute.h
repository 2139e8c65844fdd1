/* Handing a call to Weft. */
#pragma once

#include "dropin/session.h"
#include "scalapack/call.h"

/* Collective. The call has been checked, and its operands have their grids. */
WEFT_INT compute(const Call *call, const Session *session);

/* Collective. Checks and runs a call of a PBLAS routine: one whose operands share a grid. */
void compute_on_one_grid(Call *call);

/* The same for a solver that has been placed. It gets those checks only if it has positions, and
 * gives INFO. */
WEFT_INT compute_solver(Call *call);
