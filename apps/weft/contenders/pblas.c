#include "contenders/pblas.h"

#include <stdlib.h>

#define FLAG(letter) ((const char[]){(char)(letter), '\0'})

static void call_gemm(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const int k = (int)job->sizes[K];
    ((GemmRoutine *)routine)(FLAG(job_op(job, A)), FLAG(job_op(job, B)),
                             SUBMATRIX_EXTENTS(arguments->c), &k, arguments->alpha,
                             SUBMATRIX(arguments->a), SUBMATRIX(arguments->b), arguments->beta,
                             SUBMATRIX(arguments->c));
}

/* All of a rank-2k's C, which PBLAS has no routine for. */
static void call_gemm_twice(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    call_gemm(routine, job, arguments);
    call_gemm(routine, job,
              &(PblasArguments){arguments->b, arguments->a, arguments->c, arguments->second_alpha,
                                .beta = arguments->one});
}

static void call_symm(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const int input = structured_input(job);
    const Described *symmetric = input == A ? arguments->a : arguments->b;
    const Described *general = input == A ? arguments->b : arguments->a;
    ((SymmRoutine *)routine)(input == A ? "L" : "R", FLAG(job_triangle(job, input)),
                             SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
                             SUBMATRIX(symmetric), SUBMATRIX(general), arguments->beta,
                             SUBMATRIX(arguments->c));
}

static void call_syrk(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const int k = (int)job->sizes[K];
    ((SyrkRoutine *)routine)(FLAG(job_triangle(job, C)), FLAG(job_op(job, A)), arguments->c->extent,
                             &k, arguments->alpha, SUBMATRIX(arguments->a), arguments->beta,
                             SUBMATRIX(arguments->c));
}

static void call_syr2k(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const int k = (int)job->sizes[K];
    ((SymmRoutine *)routine)(FLAG(job_triangle(job, C)), FLAG(job_op(job, A)), arguments->c->extent,
                             &k, arguments->alpha, SUBMATRIX(arguments->a), SUBMATRIX(arguments->b),
                             arguments->beta, SUBMATRIX(arguments->c));
}

static void call_trmm(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const int input = structured_input(job);
    ((TrmmRoutine *)routine)(
        input == B || job->side == SIDE_RIGHT ? "R" : "L", FLAG(job_triangle(job, input)),
        FLAG(job_op(job, input)), job_structure(job, input) == WEFT_UNIT_TRIANGULAR ? "U" : "N",
        SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
        SUBMATRIX(input == A ? arguments->a : arguments->b), SUBMATRIX(arguments->c));
}

static void call_tran(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    (void)job;
    ((TransposeRoutine *)routine)(SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
                                  SUBMATRIX(arguments->a), arguments->beta,
                                  SUBMATRIX(arguments->c));
}

static void call_geadd(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((AddRoutine *)routine)(FLAG(job_op(job, A)), SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
                            SUBMATRIX(arguments->a), arguments->beta, SUBMATRIX(arguments->c));
}

static void call_tradd(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((TraddRoutine *)routine)(FLAG(job_triangle(job, C)), FLAG(job_op(job, A)),
                              SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
                              SUBMATRIX(arguments->a), arguments->beta, SUBMATRIX(arguments->c));
}

static void call_gemr2d(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    (void)job;
    ((RedistributeRoutine *)routine)(SUBMATRIX_EXTENTS(arguments->c), SUBMATRIX(arguments->a),
                                     SUBMATRIX(arguments->c), arguments->all_ranks);
}

static void call_trmr2d(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((Trmr2dRoutine *)routine)(FLAG(job_triangle(job, C)), "N", SUBMATRIX_EXTENTS(arguments->c),
                               SUBMATRIX(arguments->a), SUBMATRIX(arguments->c),
                               arguments->all_ranks);
}

#define TRIANGLE_AND_C(job, arguments)                                                             \
    FLAG(job_triangle(job, A)), (arguments)->c->extent, SUBMATRIX((arguments)->c)

static void call_potrf(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((PotrfRoutine *)routine)(TRIANGLE_AND_C(job, arguments), &(int){0}, 1);
}

static void call_lauum(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((LauumRoutine *)routine)(TRIANGLE_AND_C(job, arguments), 1);
}

static void call_potrs(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((PotrsRoutine *)routine)(FLAG(job_triangle(job, A)), SUBMATRIX_EXTENTS(arguments->c),
                              SUBMATRIX(arguments->a), SUBMATRIX(arguments->c), &(int){0}, 1);
}

static void call_trtri(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((TrtriRoutine *)routine)(FLAG(job_triangle(job, A)),
                              job_structure(job, A) == WEFT_UNIT_TRIANGULAR ? "U" : "N",
                              arguments->c->extent, SUBMATRIX(arguments->c), &(int){0}, 1, 1);
}

static void call_sygst(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    ((SygstRoutine *)routine)(&(int){(int)job->eigenproblem}, TRIANGLE_AND_C(job, arguments),
                              SUBMATRIX(arguments->b), &(double){0}, &(int){0}, 1);
}

/* With no less workspace than it asks for. */
static void call_syngst(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const JobMatrix *c = &job->matrices[C];
    const int64_t block = c->block[ROW];
    const int length = (int)(block * (2 * job->sizes[M] / c->grid[ROW] +
                                      job->sizes[M] / c->grid[COLUMN] + 5 * block + 3));
    void *work = allocate((size_t)length, (size_t)weft_type_size((weft_type)job->type));
    ((SyngstRoutine *)routine)(&(int){(int)job->eigenproblem}, TRIANGLE_AND_C(job, arguments),
                               SUBMATRIX(arguments->b), &(double){0}, work, &length, &(int){0}, 1);
    free(work);
}

/* Where several routines do the same job, a recorded call's name tells them apart. */
static bool was_recorded_as(const Job *job, const char *routine) {
    return job->recorded_calls > 0 && job->name && strcasestr(job->name, routine);
}

static Pblas for_solver(const Job *job) {
    static const Pblas table[OPERATIONS] = {
        [CHOLESKY] = {"potrf", .call = call_potrf},
        [INVERT] = {"potri", call_potrf, .earlier_name = "potrf"},
        [CHOLESKY_SOLVE] = {"potrs", .call = call_potrs},
        [CHOLESKY_INVERT] = {"potri", .call = call_potrf},
        [SQUARE_TRIANGLE] = {"lauum", .call = call_lauum}};
    if (job->operation == INVERT && job_is_triangular(job, A)) {
        return (Pblas){"trtri", .call = call_trtri};
    }
    if (job->operation != STANDARD_FORM) {
        return table[job->operation];
    }
    return was_recorded_as(job, "ngst")
               ? (Pblas){is_complex(job->type) ? "hengst" : "syngst", .call = call_syngst}
               : (Pblas){is_complex(job->type) ? "hegst" : "sygst", .call = call_sygst};
}

static bool only_redistributes(const Job *job) {
    return job_structure(job, A) == WEFT_GENERAL && job_op(job, A) == WEFT_OP_N &&
           job->alpha.real == 1 && job->alpha.imaginary == 0 && is_zero(job->beta) &&
           is_plain(&job->matrices[A]) && is_plain(&job->matrices[C]);
}

/* p?trmr2d lays the diagonal of a tall upper or wide lower trapezoid elsewhere than a job does. */
static bool suits_trmr2d(const Job *job) {
    const int longer = job_triangle(job, C) == WEFT_LOWER ? M : N;
    return only_redistributes(job) && job->sizes[longer] >= job->sizes[!longer];
}

static Pblas for_copy(const Job *job) {
    if (job_structure(job, C) != WEFT_GENERAL) {
        return was_recorded_as(job, "trmr2d") && suits_trmr2d(job)
                   ? (Pblas){"trmr2d", call_trmr2d, .changes_grids = true}
                   : (Pblas){"tradd", call_tradd, .expands_inputs = true};
    }
    if (only_redistributes(job) && !was_recorded_as(job, "geadd")) {
        return (Pblas){"gemr2d", call_gemr2d, .changes_grids = true};
    }
    if (job_op(job, A) == WEFT_OP_N || was_recorded_as(job, "geadd")) {
        return (Pblas){"geadd", call_geadd, .expands_inputs = true};
    }
    return (Pblas){!is_complex(job->type) ? "tran"
                   : job_conjugates(job)  ? "tranc"
                                          : "tranu",
                   call_tran, .expands_inputs = true};
}

/* p?herk makes C's diagonal real, which a reference must not do to one that it adds to. */
static bool is_rank_k(const Job *job) {
    const bool suits_herk = job->alpha.imaginary == 0 && job->beta.imaginary == 0 &&
                            (is_zero(job->beta) || job->verify != VERIFY_SCALAPACK);
    return job_stored_as(job, B) == A && job_structure(job, C) != WEFT_GENERAL &&
           job_structure(job, A) == WEFT_GENERAL && job_structure(job, B) == WEFT_GENERAL &&
           (job_op(job, A) == WEFT_OP_N) != (job_op(job, B) == WEFT_OP_N) &&
           (!job_conjugates(job) || suits_herk);
}

/* p?symm and p?trmm take a square matrix, a plain one beside it, and all of C. */
static bool has_one_square(const Job *job) {
    const int input = structured_input(job);
    return job_structure(job, input) != WEFT_GENERAL &&
           job_structure(job, !input) == WEFT_GENERAL && job_structure(job, C) == WEFT_GENERAL &&
           job_op(job, !input) == WEFT_OP_N &&
           job_extent(job, input, ROW) == job_extent(job, input, COLUMN);
}

static Pblas for_multiply(const Job *job) {
    const int input = structured_input(job);
    const bool is_hermitian = is_complex(job->type) && job_structure(job, input) == WEFT_HERMITIAN;
    const bool op_changes_nothing =
        job_op(job, input) == WEFT_OP_N || job_conjugates(job) == is_hermitian;
    if (is_rank_k(job)) {
        return (Pblas){job_conjugates(job) ? "herk" : "syrk", .call = call_syrk};
    }
    if (has_one_square(job) && job_has_mirror(job, input) && op_changes_nothing &&
        job_structure(job, input) != WEFT_ANTISYMMETRIC) {
        return (Pblas){is_hermitian ? "hemm" : "symm", .call = call_symm};
    }
    if (has_one_square(job) && job_is_triangular(job, input) && is_zero(job->beta)) {
        return (Pblas){"trmm", .call = call_trmm};
    }
    return (Pblas){"gemm", call_gemm, .expands_inputs = true};
}

Pblas pblas_of(const Job *job) {
    switch (job->operation) {
    case MULTIPLY:
        return for_multiply(job);
    case SOLVE:
        return (Pblas){"trsm", .call = call_trmm};
    case RANK_2K:
        return job_structure(job, C) == WEFT_GENERAL
                   ? (Pblas){"gemm", .call = call_gemm_twice}
                   : (Pblas){job_conjugates(job) ? "her2k" : "syr2k", .call = call_syr2k};
    default:
        return job_operation(job)->is_solver ? for_solver(job) : for_copy(job);
    }
}

int pblas_overwritten_input(const Job *job) {
    if (job_operation(job)->works_in_place) {
        return job_operation(job)->starts_as;
    }
    return pblas_of(job).call == call_trmm ? !structured_input(job) : -1;
}
