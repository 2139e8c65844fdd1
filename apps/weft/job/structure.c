#include "job/structure.h"

#include <inttypes.h>

static void normalise_input(Job *job, int input, const char *place) {
    JobMatrix *matrix = &job->matrices[input];
    const JobMatrix *a = &job->matrices[A];
    const bool inherits = job_stored_as(job, input) != input && a->structure != UNSET;
    if (inherits) {
        matrix->structure = matrix->structure == UNSET ? a->structure : matrix->structure;
        matrix->triangle = matrix->triangle == UNSET && job_structure(job, input) != WEFT_GENERAL
                               ? a->triangle
                               : matrix->triangle;
    }
    if (job_structure(job, input) != WEFT_GENERAL) {
        matrix->triangle = matrix->triangle == UNSET ? TRIANGLE_LOWER : matrix->triangle;
        return;
    }
    if (matrix->triangle == TRIANGLE_UPPER) {
        warn_once(place, "\"%c.triangle\" does not apply to a general matrix, and is ignored",
                  operand_letter(input));
    }
    matrix->structure = inherits ? WEFT_GENERAL : UNSET;
    matrix->triangle = UNSET;
}

static Outcome normalise_solve(Job *job) {
    JobMatrix *a = &job->matrices[A];
    job->side = job->side == UNSET ? SIDE_LEFT : job->side;
    a->structure = a->structure == UNSET ? WEFT_TRIANGULAR : a->structure;
    return job_is_triangular(job, A)
               ? SUCCESS
               : FAILURE(BAD_INPUT,
                         "a solve needs \"a.structure\" triangular or unit-triangular, not %s",
                         weft_structure_name((weft_structure)a->structure));
}

static Outcome normalise_rank_2k(Job *job) {
    int64_t *triangle = &job->matrices[C].triangle;
    *triangle = *triangle == UNSET ? TRIANGLE_LOWER : *triangle;
    if ((job->ops[A] == OP_N) == (job->ops[B] == OP_N)) {
        return FAILURE(BAD_INPUT,
                       "a rank-2k needs T or C in just one of \"trans_a\" and \"trans_b\"");
    }
    return *triangle != TRIANGLE_BOTH
               ? SUCCESS
               : FAILURE(BAD_INPUT, "a rank-2k needs \"c.triangle\" lower or upper");
}

Outcome structure_normalise(Job *job, const char *place) {
    CHECK(job->operation == SOLVE ? normalise_solve(job) : SUCCESS);
    CHECK(job->operation == RANK_2K ? normalise_rank_2k(job) : SUCCESS);
    normalise_input(job, A, place);
    normalise_input(job, B, place);
    int64_t *triangle = &job->matrices[C].triangle;
    *triangle = *triangle == TRIANGLE_BOTH ? UNSET : *triangle;
    if (job_is_sparse(job) && (job_has_structure(job) || job_stored_as(job, B) == A)) {
        return FAILURE(BAD_INPUT,
                       "a block-sparse job cannot have a \"structure\", a \"triangle\" or "
                       "\"same_as\": its multiply takes every block as it is stored");
    }
    return SUCCESS;
}

typedef struct {
    int sizes[2];
    const char *reason;
} Tie;

enum { MOST_TIES = 6 };

static int list_ties(const Job *job, Tie ties[MOST_TIES]) {
    int count = 0;
    if (job->operation == SOLVE) {
        ties[count++] =
            (Tie){{job->side == SIDE_LEFT ? M : N, K}, "A is square, and meets that side of B"};
    }
    if (job->operation == RANK_2K) {
        ties[count++] = (Tie){{M, N}, "a rank-2k has a square C"};
    }
    for (int input = A; input <= B; input++) {
        if (job_has_mirror(job, input)) {
            ties[count++] =
                (Tie){{job_size_along(job, input, ROW), job_size_along(job, input, COLUMN)},
                      "a symmetric or Hermitian matrix is square"};
        }
    }
    for (int d = ROW; d <= COLUMN && job_stored_as(job, B) == A; d++) {
        ties[count++] = (Tie){{job_size_along(job, A, d), job_size_along(job, B, d)},
                              "B is the same matrix as A"};
    }
    return count;
}

void structure_share_sizes(Job *job) {
    Tie ties[MOST_TIES];
    const int count = list_ties(job, ties);
    for (int turn = 0; turn < 2 * count; turn++) { /* a size may come by way of another */
        int64_t *first = &job->sizes[ties[turn % count].sizes[0]];
        int64_t *second = &job->sizes[ties[turn % count].sizes[1]];
        *first = *first == UNSET ? *second : *first;
        *second = *second == UNSET ? *first : *second;
    }
}

Outcome structure_check(const Job *job) {
    Tie ties[MOST_TIES];
    const int count = list_ties(job, ties);
    for (const Tie *tie = ties; tie < ties + count; tie++) {
        const int *sizes = tie->sizes;
        if (job->sizes[sizes[0]] != job->sizes[sizes[1]]) {
            return FAILURE(BAD_INPUT, "\"%c\" is %" PRId64 " and \"%c\" is %" PRId64 ", but %s",
                           "mnk"[sizes[0]], job -> sizes[sizes[0]], "mnk"[sizes[1]],
                           job -> sizes[sizes[1]], tie -> reason);
        }
    }
    if (job_structure(job, C) == WEFT_HERMITIAN && job->beta.imaginary != 0) {
        return FAILURE(BAD_INPUT, "\"beta\" is complex, but this rank-2k has a Hermitian C");
    }
    return SUCCESS;
}
