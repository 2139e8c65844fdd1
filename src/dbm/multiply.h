/* Weft's multiply on DBM's memory. */
#pragma once

#include "dbm/call.h"

/* Collective, for a call that was recognised. Gives this rank's flops. A failure ends the program.
 */
int64_t call_multiply(Call *call);
