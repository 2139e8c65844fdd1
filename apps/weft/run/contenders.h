/* What --against names, and the ScaLAPACK that verifies. */
#pragma once

#include "options.h"
#include "run/scalapack_library.h"
#include "sparse/dbm.h"

enum { MOST_CONTENDERS = 16 };

typedef struct {
    char name[64];
    bool is_limit, is_dbm; /* or else it has the interface of ScaLAPACK */
    Scalapack library;
    DbmLibrary dbm;
} Contender;

typedef struct {
    Contender list[MOST_CONTENDERS];
    int count;
    Scalapack reference; /* not loaded until a job needs it */
} Contenders;

/* Collective. */
Outcome contenders_load(const Words *arguments, Contenders *contenders);

/* Collective. The reference is the contender named scalapack, or else the default library. */
Outcome contenders_load_reference(Contenders *contenders);

bool contenders_include_limit(const Contenders *contenders);
bool contenders_include_dbm(const Contenders *contenders);

/* One with ScaLAPACK's interface. */
bool contenders_include_library(const Contenders *contenders);

static inline bool job_calls_scalapack(const Job *job, const Contenders *contenders) {
    return job->verify == VERIFY_SCALAPACK || contenders_include_library(contenders);
}

/* The first that a recorded program might have called, or -1. */
static inline int contenders_rival(const Contenders *contenders) {
    for (int i = 0; i < contenders->count; i++) {
        if (!contenders->list[i].is_limit) {
            return i;
        }
    }
    return -1;
}
