#include "job/block_sizes.h"
#include "job/resolve.h"

#include <inttypes.h>

static void normalise_input(Job *job, int input) {
    JobMatrix *matrix = &job->matrices[input];
    const JobMatrix *a = &job->matrices[A];
    const bool inherits = job_stored_as(job, input) != input && a->structure != UNSET;
    if (inherits) {
        set_default(&matrix->structure, a->structure);
        matrix->triangle = matrix->triangle == UNSET && job_structure(job, input) != WEFT_GENERAL
                               ? a->triangle
                               : matrix->triangle;
    }
    if (job_structure(job, input) != WEFT_GENERAL) {
        set_default(&matrix->triangle, TRIANGLE_LOWER);
        return;
    }
    matrix->structure = inherits ? WEFT_GENERAL : UNSET;
    matrix->triangle = UNSET;
}

static Outcome meet_requirement(Job *job, int input) {
    static const struct {
        unsigned structures;
        weft_structure usual;
        const char *words;
    } table[] = {[TRIANGLE] = {1U << WEFT_TRIANGULAR | 1U << WEFT_UNIT_TRIANGULAR, WEFT_TRIANGULAR,
                               "triangular or unit-triangular"},
                 [CHOLESKY_FACTOR] = {1U << WEFT_TRIANGULAR, WEFT_TRIANGULAR, "triangular"},
                 [HERMITIAN] = {1U << WEFT_SYMMETRIC | 1U << WEFT_HERMITIAN, WEFT_HERMITIAN,
                                "symmetric or hermitian"},
                 [HERMITIAN_OR_TRIANGLE] = {~0U, WEFT_HERMITIAN, ""}};
    const Requirement requirement = job_operation(job)->requirements[input];
    JobMatrix *matrix = &job->matrices[input];
    matrix->states_structure = job_structure(job, input) != WEFT_GENERAL;
    matrix->states_triangle = matrix->triangle != UNSET;
    if (requirement == ANY_MATRIX) {
        return SUCCESS;
    }
    matrix->structure = matrix->states_structure ? matrix->structure : table[requirement].usual;
    return table[requirement].structures >> matrix->structure & 1
               ? SUCCESS
               : FAILURE(BAD_INPUT, "a %s needs \"%c.structure\" %s, not %s",
                         job_operation(job)->name, operand_letter(input), table[requirement].words,
                         weft_structure_name((weft_structure)matrix->structure));
}

static Outcome normalise_standard_form(Job *job) {
    JobMatrix *matrices = job->matrices;
    set_default(&job->eigenproblem, 1);
    for (int input = A; input <= B; input++) {
        matrices[input].triangle =
            matrices[matrices[input].triangle == UNSET ? !input : input].triangle;
    }
    return matrices[A].triangle == matrices[B].triangle
               ? SUCCESS
               : FAILURE(BAD_INPUT,
                         "a standard-form needs the same \"a.triangle\" and \"b.triangle\"");
}

/* A result that is only timed is a triangle, as in PBLAS. */
static Outcome normalise_rank_2k(Job *job) {
    JobMatrix *c = &job->matrices[C];
    set_default(&c->triangle, c->save ? TRIANGLE_BOTH : TRIANGLE_LOWER);
    if ((job->ops[A] == OP_N) == (job->ops[B] == OP_N)) {
        return FAILURE(BAD_INPUT,
                       "a rank-2k needs T or C in just one of \"trans_a\" and \"trans_b\"");
    }
    return SUCCESS;
}

static Outcome check_storage(const Job *job, int input) {
    const weft_structure structure = job_structure(job, input);
    if (job_is_sparse(job) && job_is_triangular(job, input)) {
        return FAILURE(BAD_INPUT,
                       "a block-sparse job takes \"%c.structure\" symmetric, hermitian or "
                       "antisymmetric, not %s",
                       operand_letter(input), weft_structure_name(structure));
    }
    return job_is_sparse(job) || structure != WEFT_ANTISYMMETRIC
               ? SUCCESS
               : FAILURE(BAD_INPUT,
                         "\"%c.structure\" antisymmetric needs \"storage\" block-sparse; a dense "
                         "job takes the whole matrix, as general",
                         operand_letter(input));
}

Outcome structure_normalise(Job *job) {
    CHECK(check_storage(job, A));
    CHECK(check_storage(job, B));
    job->side = job_operation(job)->takes_side && job->side == UNSET ? SIDE_LEFT : job->side;
    CHECK(meet_requirement(job, A));
    CHECK(meet_requirement(job, B));
    CHECK(job_operation(job)->takes_eigenproblem ? normalise_standard_form(job) : SUCCESS);
    CHECK(job->operation == RANK_2K ? normalise_rank_2k(job) : SUCCESS);
    normalise_input(job, A);
    normalise_input(job, B);
    int64_t *triangle = &job->matrices[C].triangle;
    *triangle = *triangle == TRIANGLE_BOTH && job->operation != RANK_2K ? UNSET : *triangle;
    const bool differ = job_structure(job, A) != job_structure(job, B) ||
                        job_triangle(job, A) != job_triangle(job, B);
    if (job_is_sparse(job) && job_stored_as(job, B) == A && differ) {
        return FAILURE(BAD_INPUT, "with \"b.same_as\", a block-sparse B has A's structure; remove "
                                  "\"b.structure\" and \"b.triangle\"");
    }
    return SUCCESS;
}

typedef struct {
    int sizes[2];
    const char *reason;
} EqualSizes;

enum { MOST_PAIRS = 6 };

static int list_equal_sizes(const Job *job, EqualSizes pairs[MOST_PAIRS]) {
    int count = 0;
    if (job_operation(job)->takes_side) {
        pairs[count++] = (EqualSizes){{job->side == SIDE_LEFT ? M : N, K},
                                      "A is square, and meets that side of B"};
    }
    if (job_operation(job)->has_square_c) {
        pairs[count++] = (EqualSizes){{M, N}, "this operation has a square C"};
    }
    if (job_is_sparse(job) && job_structure(job, C) != WEFT_GENERAL) {
        pairs[count++] = (EqualSizes){{M, N}, "a block-sparse C with a triangle is square"};
    }
    for (int input = A; input <= B; input++) {
        if (job_has_mirror(job, input)) {
            pairs[count++] =
                (EqualSizes){{job_size_along(job, input, ROW), job_size_along(job, input, COLUMN)},
                             "a matrix with a symmetry is square"};
        }
    }
    for (int d = ROW; d <= COLUMN && job_stored_as(job, B) == A; d++) {
        pairs[count++] = (EqualSizes){{job_size_along(job, A, d), job_size_along(job, B, d)},
                                      "B is the same matrix as A"};
    }
    return count;
}

void structure_share_sizes(Job *job) {
    EqualSizes pairs[MOST_PAIRS];
    const int count = list_equal_sizes(job, pairs);
    for (int turn = 0; turn < 2 * count; turn++) { /* a size may come by way of another */
        int64_t *first = &job->sizes[pairs[turn % count].sizes[0]];
        int64_t *second = &job->sizes[pairs[turn % count].sizes[1]];
        set_default(first, *second);
        set_default(second, *first);
        const cJSON **first_list = &job->block_sizes[pairs[turn % count].sizes[0]];
        const cJSON **second_list = &job->block_sizes[pairs[turn % count].sizes[1]];
        *first_list = *first_list ? *first_list : *second_list;
        *second_list = *second_list ? *second_list : *first_list;
    }
}

Outcome structure_check(const Job *job) {
    EqualSizes pairs[MOST_PAIRS];
    const int count = list_equal_sizes(job, pairs);
    for (const EqualSizes *pair = pairs; pair < pairs + count; pair++) {
        const int *sizes = pair->sizes;
        if (job->sizes[sizes[0]] != job->sizes[sizes[1]]) {
            return FAILURE(BAD_INPUT, "\"%c\" is %" PRId64 " and \"%c\" is %" PRId64 ", but %s",
                           "mnk"[sizes[0]], job -> sizes[sizes[0]], "mnk"[sizes[1]],
                           job -> sizes[sizes[1]], pair -> reason);
        }
        if (job_is_sparse(job) &&
            !lists_cut_alike(job->block_sizes[sizes[0]], job->block_sizes[sizes[1]],
                             job->sizes[sizes[0]])) {
            return FAILURE(BAD_INPUT,
                           "\"block_sizes\" differ along %c and %c, but %s, in its blocks too",
                           "mnk"[sizes[0]], "mnk"[sizes[1]], pair -> reason);
        }
    }
    if (job_operation(job)->is_solver && is_complex(job->type) &&
        job_structure(job, A) == WEFT_SYMMETRIC) {
        return FAILURE(BAD_INPUT,
                       "with a complex type, a %s needs \"a.structure\" hermitian, not symmetric",
                       job_operation(job)->name);
    }
    if (job_structure(job, C) == WEFT_HERMITIAN && job->beta.imaginary != 0) {
        return FAILURE(BAD_INPUT, "\"beta\" is complex, but this rank-2k has a Hermitian C");
    }
    return SUCCESS;
}
