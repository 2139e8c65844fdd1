/* Calls that take less time than planning them would: C stays, and each input is either where it
 * is needed already or small enough to go in one message. Callers that have switched the
 * cross-check off come here; beside that reduction the saving would not show. */
#pragma once

#include "dense/run/local.h"

/* Collective, for checked arguments that are not empty. False, on every rank, if the call is not
 * of that kind, and nothing has then been done. */
bool shortcut_multiply(weft_context *context, const weft_op ops[2], weft_scalar alpha,
                       const weft_matrix *const inputs[2], weft_scalar beta, weft_matrix *c);
bool shortcut_copy(weft_context *context, weft_op op, const weft_matrix *a, weft_matrix *c,
                   const Update *update);
