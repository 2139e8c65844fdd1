#pragma once

#include "weft.h"

/* Collective on the node. Gives the options their first values, from the environment and hwloc. */
weft_status options_start(weft_context *context);
