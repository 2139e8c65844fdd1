/* Which of ScaLAPACK's routines does a job, and how it is called. */
#pragma once

#include "contenders/scalapack_library.h"
#include "job/job.h"

typedef union {
    float singles[2];
    weft_scalar doubles;
} TypedScalar;

static inline TypedScalar typed_scalar(const Job *job, weft_scalar scalar) {
    return is_single(job->type)
               ? (TypedScalar){.singles = {(float)scalar.real, (float)scalar.imaginary}}
               : (TypedScalar){.doubles = scalar};
}

/* A 9-entry descriptor can describe it. */
static inline bool is_plain(const JobMatrix *matrix) {
    return memcmp(matrix->first_block, matrix->block, sizeof matrix->block) == 0 &&
           matrix->source[ROW] >= 0 && matrix->source[COLUMN] >= 0;
}

/* The scalars have the job's type. */
typedef struct {
    const Described *a, *b, *c;
    const void *alpha, *beta;
    const void *second_alpha, *one; /* for the second product of a rank-2k */
    const int *all_ranks;           /* a context */
} PblasArguments;

typedef struct {
    const char *name; /* the NAME of p?NAME_ */
    void (*call)(AnyRoutine *routine, const Job *job, const PblasArguments *arguments);
    bool expands_inputs; /* it knows no structure, so they must be made whole first */
    bool changes_grids;  /* all ranks call it; other routines need their operands on one grid */
    const char *earlier_name; /* of a routine that is called first, in the same way */
} Pblas;

Pblas pblas_of(const Job *job);

/* The input that C must first get, if the routine works in place; else -1. */
int pblas_overwritten_input(const Job *job);

/* The input that has a structure, if only one has. */
static inline int structured_input(const Job *job) {
    return job_structure(job, A) != WEFT_GENERAL ? A : B;
}
