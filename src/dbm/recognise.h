/* Whether Weft can take a call. All ranks come to the same answer without a word between them. */
#pragma once

#include "dbm/call.h"

/* Describes the call's operands, which have their matrices and ops. Gives NULL, or why DBM must
 * multiply them itself. */
const char *call_recognise(Call *call);
