#include "run/case.h"

#include "verify/tolerance.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOWHERE INT64_MAX

static void visit_operand(const Case *run, const LocalPart *part, ElementVisitor *visit,
                          void *user) {
    const IndexRange all[2] = {{0, part->axes[ROW].extent}, {0, part->axes[COLUMN].extent}};
    part_visit(part, rank_in(run->ranks), all, visit, user);
}

/* ---- Finite values ---- */

static bool are_finite(const void *values, int64_t count, int64_t type) {
    count *= is_complex(type) ? 2 : 1;
    int flaws = 0;
    for (int64_t i = 0; i < count; i++) {
        flaws |=
            !isfinite(is_single(type) ? ((const float *)values)[i] : ((const double *)values)[i]);
    }
    return !flaws;
}

static void note_finite(const int64_t place[2], weft_scalar value, void *are) {
    (void)place;
    *(bool *)are &= is_finite(value);
}

/* The quick pass also sees a diagonal that is not read, so a visit has the last word. */
static bool part_is_finite(const Case *run, const LocalPart *part) {
    bool is = true;
    for (int64_t j = 0; j < part_columns(part) && is; j++) {
        const IndexRange rows = part_stored_rows(part, j);
        is = are_finite(part->data + (rows.begin + j * part->stride) * weft_type_size(part->type),
                        rows.end - rows.begin, part->type);
    }
    if (!is) {
        is = true;
        visit_operand(run, part, note_finite, &is);
    }
    return is;
}

static bool blocks_are_finite(const weft_sparse *matrix) {
    bool are = true;
    for (weft_block block = {0}; are && weft_sparse_next(matrix, &block);) {
        are =
            are_finite(block.values, (int64_t)block.rows * block.columns, weft_sparse_type(matrix));
    }
    return are;
}

static bool inputs_are_finite(const Case *run) {
    const Job *job = run->job;
    bool are = true;
    for (int operand = A; operand < OPERANDS && are; operand++) {
        if (job->matrices[operand].file && !is_zero(operand == C ? job->beta : job->alpha)) {
            are = !job_is_sparse(job)
                      ? part_is_finite(run, &run->matrices[operand].part)
                      : blocks_are_finite(operand == C ? run->sparse.initial_c
                                                       : run->sparse.matrices[operand]);
        }
    }
    return all_find(run->ranks, are);
}

bool contents_result_is_finite(const Case *run) {
    return all_find(run->ranks, job_is_sparse(run->job)
                                    ? blocks_are_finite(run->sparse.matrices[C])
                                    : part_is_finite(run, &run->matrices[C].part));
}

/* ---- Triangles ---- */

typedef struct {
    int64_t has_values[2]; /* strictly inside the lower and the upper triangle */
    int64_t first_zero;    /* on the diagonal */
    double *row_sizes;     /* the largest magnitude in each row, if they are wanted */
} Triangles;

static void scan_element(const int64_t place[2], weft_scalar value, void *user) {
    Triangles *found = user;
    if (place[ROW] != place[COLUMN]) {
        found->has_values[place[ROW] < place[COLUMN]] |= !is_zero(value);
    } else if (is_zero(value) && place[ROW] < found->first_zero) {
        found->first_zero = place[ROW];
    }
    if (found->row_sizes) {
        double *size = &found->row_sizes[place[ROW]];
        *size = fmax(*size, fmax(fabs(value.real), fabs(value.imaginary)));
    }
}

/* The caller frees the sizes. */
static Triangles scan_input(const Case *run, int input, bool wants_sizes) {
    if (job_is_sparse(run->job)) {
        const int64_t *has_values = run->sparse.has_values[input];
        return (Triangles){{has_values[0], has_values[1]}, NOWHERE, NULL};
    }
    LocalPart whole = run->matrices[input].part;
    whole.structure = WEFT_GENERAL;
    whole.has_mirror = false;
    const int rows = wants_sizes ? (int)whole.axes[ROW].extent : 0;
    Triangles found = {.first_zero = NOWHERE,
                       .row_sizes = wants_sizes ? allocate((size_t)rows, sizeof(double)) : NULL};
    visit_operand(run, &whole, scan_element, &found);
    MPI_Allreduce(MPI_IN_PLACE, found.has_values, 2, MPI_INT64_T, MPI_MAX, run->ranks);
    MPI_Allreduce(MPI_IN_PLACE, &found.first_zero, 1, MPI_INT64_T, MPI_MIN, run->ranks);
    if (wants_sizes) {
        MPI_Allreduce(MPI_IN_PLACE, found.row_sizes, rows, MPI_DOUBLE, MPI_MAX, run->ranks);
    }
    return found;
}

typedef struct {
    const double *row_sizes;
    double tolerance;
    bool is_diagonal_only;
    bool holds;
} HermitianTest;

/* |a_ij - conj(a_ji)| <= tolerance sqrt(size_i size_j) */
static void judge_difference(const int64_t place[2], weft_scalar difference, void *user) {
    HermitianTest *test = user;
    if (!is_zero(difference) && (!test->is_diagonal_only || place[ROW] == place[COLUMN])) {
        test->holds &= hypot(difference.real, difference.imaginary) <=
                       test->tolerance * sqrt(test->row_sizes[place[ROW]]) *
                           sqrt(test->row_sizes[place[COLUMN]]);
    }
}

/* A file with zeros opposite holds half of the matrix, unless it may just as well be a triangle. */
static Outcome check_hermitian(const Case *run, const Triangles *found, bool is_half) {
    enum { ROUNDINGS = 1000 };
    const Job *job = run->job;
    weft_matrix *whole = NULL;
    weft_matrix_view_as(run->matrices[A].operand, WEFT_GENERAL, WEFT_LOWER, &whole);
    weft_status status = WEFT_OK;
    for (int turn = 0; turn < 2 && status == WEFT_OK; turn++) { /* C = A^H - A */
        status = weft_copy(run->context, turn ? WEFT_OP_C : WEFT_OP_N, weft_real(1), whole,
                           weft_real(-turn), run->matrices[C].operand);
    }
    weft_matrix_free(whole);
    CHECK(from_library(status));
    HermitianTest test = {found->row_sizes, ROUNDINGS * epsilon(job->type), is_half, true};
    visit_operand(run, &run->matrices[C].part, judge_difference, &test);
    return all_find(run->ranks, test.holds)
               ? SUCCESS
               : FAILURE(
                     BAD_INPUT,
                     "it is not symmetric or Hermitian, and %s needs that; if only one triangle "
                     "counts, set \"a.structure\" and \"a.triangle\"",
                     job_operation(job)->name);
}

static Outcome check_triangles(const Case *run, int input, const Triangles *found) {
    const Job *job = run->job;
    const JobMatrix *matrix = &job->matrices[input];
    const char letter = operand_letter(input);
    const Requirement requirement = job_operation(job)->requirements[input];
    const bool is_upper = job_triangle(job, input) == WEFT_UPPER;
    const bool reads_values = found->has_values[is_upper];
    const bool drops_values = found->has_values[!is_upper];
    if (requirement == HERMITIAN_OR_TRIANGLE && !matrix->states_structure &&
        reads_values != drops_values) {
        return FAILURE(BAD_INPUT,
                       "only its %s triangle has values; set \"a.structure\" to triangular, or to "
                       "hermitian if it is half of a symmetric or Hermitian matrix",
                       found->has_values[TRIANGLE_UPPER] ? "upper" : "lower");
    }
    if (!matrix->states_triangle && drops_values && !reads_values) {
        const char *other = is_upper ? "lower" : "upper";
        return FAILURE(BAD_INPUT, "only its %s triangle has values; set \"%c.triangle\" to %s",
                       other, letter, other);
    }
    if (matrix->states_triangle || matrix->states_structure) {
        return SUCCESS;
    }
    if (job_has_mirror(job, input)) {
        return check_hermitian(run, found, !drops_values);
    }
    return !drops_values ? SUCCESS
                         : FAILURE(BAD_INPUT,
                                   "it is not triangular, and %s takes %s; if only one triangle "
                                   "counts, set \"%c.triangle\"",
                                   job_operation(job)->name,
                                   requirement == TRIANGLE ? "no general matrix"
                                                           : "a Cholesky factor, not the matrix",
                                   letter);
}

static bool divides_by(const Job *job, int input) {
    return job_operation(job)->divides && job_structure(job, input) == WEFT_TRIANGULAR &&
           job->eigenproblem < 2 && !is_zero(job->alpha);
}

static Outcome check_structure(const Case *run, int input) {
    const Job *job = run->job;
    const JobMatrix *matrix = &job->matrices[input];
    if (job_structure(job, input) == WEFT_GENERAL || matrix->fill == FILL_RANDOM ||
        (matrix->states_structure && matrix->states_triangle && !divides_by(job, input))) {
        return SUCCESS;
    }
    const Triangles found = scan_input(run, input, job_has_mirror(job, input));
    Outcome outcome = check_triangles(run, input, &found);
    free(found.row_sizes);
    if (outcome == SUCCESS && divides_by(job, input) && found.first_zero != NOWHERE) {
        outcome = FAILURE(BAD_INPUT, "it is singular: element %" PRId64 " of its diagonal is 0",
                          found.first_zero);
    }
    return at(matrix->file ? matrix->file : input == A ? "A" : "B", outcome);
}

Outcome contents_check_inputs(Case *run) {
    run->reads_nan = !inputs_are_finite(run);
    for (int input = A; input <= B && job_uses(run->job, input); input++) {
        CHECK(check_structure(run, input));
    }
    weft_context_trim(run->context); /* the first call gets its own buffers */
    return SUCCESS;
}
