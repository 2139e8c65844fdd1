/* The two locks of a file that runs write: a claim, which a run holds until it closes the file, and
 * a turn, which those that share a claim take for each change. */
#pragma once

#include <stdbool.h>

typedef enum { CLAIMED, IN_USE, NO_LOCKS } Claim;

/* Does not wait. The file must be open for reading and writing. NO_LOCKS leaves errno set. */
Claim lock_claim(int file, bool alone);

/* Waits. NFS then drops what it has cached of the file, so an append finds the true end. */
bool lock_start_turn(int file);
void lock_end_turn(int file);
