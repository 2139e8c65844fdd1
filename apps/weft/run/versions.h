/* Finding out from a report where in its history a job's files stand. All on the first rank. */
#pragma once

#include "index.h"
#include "run/history.h"

/* Sets the origin of each source and the version of each case, and gives versions to the records
 * that lack them. Fails if a source that the job updates has been updated by a case that is no
 * longer in it. `needed` gets the keys of the records that the origins rest on. See digests_agree.
 */
Outcome versions_find(const History *history, Chain *chain, Index *needed);

/* Whether a file holds what this case saves there. See digests_agree. */
bool file_holds(File *file, const Link *saver);
