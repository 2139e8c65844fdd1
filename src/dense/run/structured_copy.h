/* A copy from or into a view with a structure, as copies of bands. */
#pragma once

#include "dense/run/sequence.h"

/* The copy must have been checked, and must outlive the script. */
weft_status structured_copy(Sequence *sequence, const Copy *copy);
Script structured_copy_script(const Copy *copy);
