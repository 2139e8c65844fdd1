#pragma once

#include <stdint.h>

/* Ends a call: the rank spends the time that it still owes, and that of handling its messages. */
void modelled_settle(int64_t messages);
