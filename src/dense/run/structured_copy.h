/* A copy from or into a view with a structure, as copies of bands. */
#pragma once

#include "dense/run/sequence.h"

/* The copy must have been checked, and must outlive the script. */
Script structured_copy_script(const Copy *copy);
