/* Telling the contents of files apart. The first rank asks, and all ranks read. */
#pragma once

#include "outcome.h"

/* Both are 0 for a file that is not there. */
typedef struct {
    uint64_t stamp;   /* a hash of its inode, size and times, which any write changes */
    uint64_t content; /* of its size and CRC-32; 0 until it has been read */
} FileDigest;

/* On the first rank. Reads the file only if its stamp is not that of `known`. */
FileDigest digest_file(const char *path, FileDigest known);
uint64_t digest_stamp(const char *path);

/* Collective, like agree(). The other ranks read their parts of files until the first has its
 * outcome, so: digests_agree(is_first_rank() ? work() : SUCCESS). */
Outcome digests_agree(Outcome outcome);
