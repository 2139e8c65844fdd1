/* Two multiplies into one C, the second with the inputs exchanged. */
#pragma once

#include "dense/run/sequence.h"

/* Both take the first multiply, which must outlive the script. */
weft_status rank_2k_check(const weft_context *context, const Multiply *first);
Script rank_2k_script(const Multiply *first);
weft_status rank_2k_run(Sequence *sequence, const Multiply *first);
