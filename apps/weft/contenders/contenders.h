/* What --against names, and the ScaLAPACK that verifies. A new kind of contender is an adapter in
 * a file of its own, and an entry in the table of contenders.c. */
#pragma once

#include "contenders/pblas.h"
#include "options.h"
#include "run/case.h"

enum { MOST_CONTENDERS = 16 };

typedef struct Adapter Adapter;

typedef struct {
    char name[64];
    const Adapter *adapter;
    void *handle;        /* from dlopen */
    Scalapack scalapack; /* only with that adapter */
} Contender;

/* A contender, set up for one case. */
typedef struct {
    const Contender *contender;
    const Case *run;

    /* The adapter's `open` sets these. */
    void *state;        /* from allocate() */
    const char *file;   /* that holds the routine which does the work */
    bool is_comparable; /* its C should equal Weft's */
} ContenderCall;

/* How to drive the libraries of one interface. The functions that take a call are collective. Only
 * `open` and `call` are required. */
struct Adapter {
    const char *name;
    const char *symbol; /* that every such library has */
    Outcome (*check_job)(const Job *job);
    double (*bytes)(const Job *job, int rank); /* that it allocates on a rank */

    Outcome (*open)(ContenderCall *call);
    Outcome (*reset)(const ContenderCall *call); /* before each call, and not timed */
    Outcome (*call)(const ContenderCall *call);
    /* Copies a C that it keeps in blocks of its own. Other adapters write the case's other C. */
    Outcome (*get_blocks)(const ContenderCall *call, weft_sparse *c);
    void (*close)(const ContenderCall *call); /* if there is a state, even after a failure */
};

extern const Adapter limit_adapter, link_adapter, scalapack_adapter, elpa_adapter, spla_adapter,
    dbm_adapter, dbcsr_adapter;

/* These two load no library. They time a part of the work, and give no result. */
static inline bool adapter_is_built_in(const Adapter *adapter) {
    return adapter == &limit_adapter || adapter == &link_adapter;
}

typedef struct {
    const char *name;
    void *pointer; /* the address of a function pointer */
} Symbol;

/* Collective. Finds a list of functions in the contender's library. A NULL name ends the list. */
Outcome contender_find_symbols(ContenderCall *call, const Symbol *symbols);

typedef struct {
    Contender list[MOST_CONTENDERS];
    int count;
    Scalapack reference; /* not loaded until a job needs it */
} Contenders;

/* Collective. */
Outcome contenders_load(const Words *arguments, Contenders *contenders);

/* Collective. The reference is the contender named scalapack, or else the default library. */
Outcome contenders_load_reference(Contenders *contenders);

/* Fails for a job that one of them, or the reference, cannot do. */
Outcome contenders_check_job(const Contenders *contenders, const Job *job);

/* What their adapters allocate on a rank. */
double contenders_bytes(const Contenders *contenders, const Job *job, int rank);

bool contenders_include(const Contenders *contenders, const Adapter *adapter);

static inline bool job_calls_scalapack(const Job *job, const Contenders *contenders) {
    return job->verify == VERIFY_SCALAPACK || contenders_include(contenders, &scalapack_adapter);
}

/* The first that a recorded program might have called, or -1. */
int contenders_rival(const Contenders *contenders);
