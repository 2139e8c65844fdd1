/* The three ways to distribute a trsm or trmm, and the choice between them. */
#pragma once

#include "dense/algorithms/sequence.h"

typedef struct {
    StepKind kind; /* STEP_TRSM or STEP_TRMM */
    View a, b;
    bool is_potrs; /* a divided B also gets the solve with A^H, before it returns */
} Triangular;

typedef enum {
    B_STAYS,   /* the panels of A and B travel */
    A_STAYS,   /* B is laid out like A's columns, and partial sums like its rows */
    B_DIVIDED, /* each rank gets whole sides, and all of A */
    SCHEMES
} Scheme;

/* SCHEMES if the options allow none. */
Scheme scheme_choose(Sequence *sequence, const Triangular *call);

/* What the options and the counters call a scheme, and its layers if A stays. */
weft_algorithm scheme_algorithm(const Triangular *call, Scheme scheme);
int scheme_layers(const Triangular *call);

/* The columns of a divided B. */
Dimension scheme_divided_sides(const Sequence *sequence, View b);
