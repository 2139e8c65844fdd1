/* The matrices of one case, on the ranks that run it. */
#pragma once

#include "run/local_part.h"
#include "sparse/matrices.h"

typedef struct {
    weft_matrix *whole;
    weft_matrix *operand; /* the view that takes part */
    LocalPart part;
    void *array; /* if it is a plain one */
} Matrix;

typedef struct {
    const Job *job;
    MPI_Comm ranks;
    weft_context *context;
    weft_grid *grids[OPERANDS];
    Matrix matrices[OPERANDS];
    Matrix initial_c;           /* if something needs it after the first call */
    Matrix other_c;             /* for contenders and references to write to */
    Matrix residents[OPERANDS]; /* copies on the device, if the job works on those; no `part` */
    Sparse sparse; /* for a block-sparse job, whose dense matrices are only copies for ScaLAPACK */

    bool reads_nan;       /* or infinity */
    int64_t surroundings; /* a hash of this rank's part of C outside the operand, before any call */
} Case;

weft_layout case_layout(const JobMatrix *matrix);

/* Whether it runs for its time, and so may be called more often than it asks. */
bool case_is_timing(const Job *job);

bool case_keeps_initial_c(const Job *job, bool has_contenders);
bool case_needs_other_c(const Job *job, bool has_contenders);

/* Collective on `ranks`. Allocates, and generates or loads. Close it whatever the outcome. */
Outcome case_open(Case *run, const Job *job, MPI_Comm ranks, bool has_contenders);
void case_close(Case *run);

/* Collective. Makes the view of a whole matrix that takes part. */
Outcome case_view_operand(const Case *run, int operand, Matrix *matrix);

/* Collective. Gives a block-sparse case the dense matrices that ScaLAPACK needs. */
Outcome case_add_dense_copies(Case *run);

/* Collective. After the last call, makes the host's C the whole result. */
Outcome case_finish(const Case *run);

/* Collective. Gives C the input that it starts as, if the job works in place. */
Outcome case_load_c(const Case *run);

/* Collective. Puts `c` into the state in which a call must find it. */
Outcome case_reset_c(const Case *run, const Matrix *c);

/* Collective. The job's operation, done by Weft. */
Outcome case_call(const Case *run);

/* ---- Contents ---- */

/* What a case's values must be. Both functions are collective. */

/* Refuses an input of which the job would drop a triangle without saying so, and a zero that it
 * would divide by. Notes whether the inputs are finite. C may serve as scratch. */
Outcome contents_check_inputs(Case *run);

bool contents_result_is_finite(const Case *run);
