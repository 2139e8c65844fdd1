/* What a report says of earlier runs, as far as --resume needs it. All on the first rank. */
#pragma once

#include "contenders/contenders.h"
#include "index.h"
#include "report/report.h"
#include "run/chain.h"

typedef struct PastCase PastCase;

/* A file as one case left it. */
typedef struct Saved {
    File *file; /* NULL if the case does not save this operand */
    const PastCase *record;
    FileDigest digest;           /* a save that replaced an input has no stamp */
    uint64_t origin;             /* of an updated source */
    const struct Saved *earlier; /* of the same file */
} Saved;

struct PastCase {
    uint64_t key;                  /* see record_key */
    uint64_t recipe, version, run; /* as in a Task; for a case without files, `run` is the key */
    uint64_t case_id;
    uint64_t name; /* a hash */
    bool is_ok;
    Score score;
    Saved saved[OPERANDS];
    bool is_matched; /* to a case of the job */

    /* Releases up to 0.2 recorded no versions. If their case read a file that the job saves: */
    cJSON *fields;
};

typedef struct {
    PastCase **records; /* in the report's order */
    int count;
} History;

extern const char *const input_fields[INPUT_FILES];

/* Its `versions.run`, or else its case_id. */
uint64_t record_key(const cJSON *fields);

/* Also gives each file of the chain its history. Free it whatever the outcome. */
Outcome history_read(History *history, const Report *report, Chain *chain,
                     const Contenders *contenders);
void history_free(History *history);

/* ---- Versions ---- */

/* Finding out from a report where in its history a job's files stand. All on the first rank. */

/* Sets the origin of each source and the version of each case, and gives versions to the records
 * that lack them. Fails if a source that the job updates has been updated by a case that is no
 * longer in it. `needed` gets the keys of the records that the origins rest on. See digests_agree.
 */
Outcome versions_find(const History *history, Chain *chain, HashIndex *needed);

/* Whether a file holds what this case saves there. See digests_agree. */
bool file_holds(File *file, const Task *saver);
