/* One way to do a case. A racer runs a single entrant on a single case and then exits, so entrants
 * keep their state in static variables and release nothing. */
#pragma once

#include "digest.h"

/* All of these are collective, and only `call` is required. */
typedef struct {
    const char *name;
    int path_count;
    Outcome (*open)(Case *run, char **paths);
    Outcome (*reset)(const Case *run); /* before each call, and not timed */
    Outcome (*call)(const Case *run);
    bool has_plain_arrays;
    Outcome (*finish)(const Case *run, Digest *digest); /* adds this rank's part of C */
} Entrant;

extern const Entrant weft_entrant, limit_entrant;
extern const Entrant pblas_entrant, plain_entrant, elpa_entrant;
extern const Entrant dbm_entrant, dbcsr_entrant;
extern const Entrant load_entrant, save_entrant, cp_entrant;

/* The `finish` of an entrant that leaves its result in the case's own C. */
Outcome digest_c(const Case *run, Digest *digest);

/* The same, after verifying C by the job's method. */
Outcome verify_and_digest_c(const Case *run, Digest *digest);

typedef struct {
    const char *name;
    void *pointer; /* the address of a function pointer */
} Symbol;

/* Loads a library and finds a list of symbols in it, which ends with a NULL name. */
Outcome find_symbols(const char *path, const Symbol *symbols);
