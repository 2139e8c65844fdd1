/* The kinds of value that job keys take: how each is read, as people type it, and written. */
#pragma once

#include "job/job.h"
#include "outcome.h"

typedef struct Key Key;

/* What a job must be, or its operation must have, for a key to apply. */
enum {
    ONLY_DENSE = 1 << 0,
    ONLY_SPARSE = 1 << 1,
    WITH_OWN_B = 1 << 2, /* one that is not the same as A */
    WITH_K = 1 << 3,
    WITH_OP_A = 1 << 4,
    WITH_OP_B = 1 << 5,
    WITH_ALPHA = 1 << 6,
    WITH_BETA = 1 << 7,
    WITH_PRODUCTS = 1 << 8,
    WITH_SIDE = 1 << 9,
    WITH_STRUCTURE_A = 1 << 10, /* and the next two for B and C */
    WITH_EIGENPROBLEM = 1 << 13,
};

typedef struct {
    void (*clear)(void *field);
    /* A failure's message says what was expected. */
    Outcome (*read)(const Key *key, const cJSON *value, void *field);
    cJSON *(*write)(const Key *key, const void *field); /* NULL if the field is unset */
} Kind;

/* Word number `index` of a list; NULL past its end. */
typedef const char *WordList(int index);

struct Key {
    const char *name;
    const Kind *kind;
    size_t offset;       /* of its field */
    unsigned applies_to; /* the jobs that meet all of these conditions */
    bool takes_auto;     /* "auto" leaves it unset */
    int64_t least, most; /* for numbers and pairs */
    WordList *words;
    const char *letters; /* a short form for each word */
};

extern const Kind text_kind, path_kind, any_kind, word_kind, integer_kind, pair_kind,
    pair_or_one_kind, bytes_kind, scalar_kind, real_kind, share_kind, truth_kind;

/* A finite number, in quotes or not. */
bool read_number(const cJSON *value, double *number);

/* Equal but for letter case, surrounding spaces, and a space, - or _ between words. */
bool same_word(const char *typed, const char *word);

/* The same, of a name up to its first dot. */
bool starts_with_word(const char *name, const char *word);

/* The limit on the cases of a run, however they are made: by lists, ranges or sweeps. */
enum { MOST_CASES = 100000 };

static inline Outcome refuse_case_count(void) {
    return FAILURE(BAD_INPUT, "it makes more than %d cases, the limit", MOST_CASES);
}
