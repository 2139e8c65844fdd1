/* What a report says of earlier runs, as far as --resume needs it. All on the first rank. */
#pragma once

#include "report/report.h"
#include "run/chain.h"
#include "run/contenders.h"

typedef struct Record Record;

/* A file as one case left it. */
typedef struct Saved {
    File *file; /* NULL if the case does not save this operand */
    const Record *record;
    Digest digest;               /* a save that replaced an input has no stamp */
    uint64_t origin;             /* of an updated source */
    const struct Saved *earlier; /* of the same file */
} Saved;

struct Record {
    uint64_t key;                  /* see record_key */
    uint64_t recipe, version, run; /* as in a Link; for a case without files, `run` is the key */
    uint64_t name;                 /* a hash */
    bool is_ok;
    Score score;
    Saved saved[OPERANDS];
    bool is_matched; /* to a case of the job */

    /* Releases up to 0.2 recorded no versions. If their case read a file that the job saves: */
    cJSON *fields;
};

typedef struct {
    Record **records; /* in the report's order */
    int count;
} History;

extern const char *const input_fields[INPUT_FILES];

/* A field of hexadecimal digits; 0 if it is missing. */
uint64_t field_hash(const cJSON *fields, const char *name);

/* Its `versions.run`, or else its case_id. */
uint64_t record_key(const cJSON *fields);

/* Also gives each file of the chain its history. Free it whatever the outcome. */
Outcome history_read(History *history, const Report *report, Chain *chain,
                     const Contenders *contenders);
void history_free(History *history);
