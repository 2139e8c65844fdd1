#include "base/operations.h"

#define SOLVER .is_solver = true, .works_in_place = true
#define OF_A_ALONE                                                                                 \
    .ops = {[A] = "N", [C] = "N"}, .shapes = {[A] = {M, N}, [C] = {M, N}},                         \
    .takes_structure = {[A] = true}, .has_square_c = true
#define OF_A_AND_B .ops = {"N", "N", "N"}, .shapes = {[A] = {M, M}, [B] = {M, N}, [C] = {M, N}}

const Operation operations[OPERATIONS] = {
    [MULTIPLY] = {"multiply", .ops = {[A] = "NTC", [B] = "NTC", [C] = "N"},
                  .shapes = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}}, .takes_alpha = true,
                  .takes_beta = true, .takes_sparse = true, .takes_structure = {true, true, true},
                  .multiply_adds = 1},
    [TRANSPOSE] = {"transpose", .ops = {[A] = "TC", [C] = "N"},
                   .shapes = {[A] = {M, N}, [C] = {M, N}}, .takes_alpha = true, .takes_beta = true,
                   .takes_sparse = true, .takes_structure = {[A] = true, [C] = true}},
    [REDISTRIBUTE] = {"redistribute", .ops = {[A] = "N", [C] = "N"},
                      .shapes = {[A] = {M, N}, [C] = {M, N}}, .takes_alpha = true,
                      .takes_beta = true, .takes_structure = {[A] = true, [C] = true}},
    /* k is m on the left, and n on the right. */
    [SOLVE] = {"solve", .ops = {[A] = "NTC", [B] = "N", [C] = "N"},
               .shapes = {[A] = {K, K}, [B] = {M, N}, [C] = {M, N}}, .takes_alpha = true,
               .takes_structure = {[A] = true}, .takes_side = true, .requirements = {TRIANGLE},
               .divides = true, .works_in_place = true, .starts_as = B, .multiply_adds = 1},
    /* The product, and that with A and B exchanged. */
    [RANK_2K] = {"rank-2k", .ops = {[A] = "NTC", [B] = "NTC", [C] = "N"},
                 .shapes = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}}, .takes_alpha = true,
                 .takes_beta = true, .takes_structure = {[C] = true}, .has_square_c = true,
                 .multiply_adds = 2},
    [CHOLESKY] = {"cholesky", OF_A_ALONE, SOLVER, .requirements = {HERMITIAN},
                  .multiply_adds = 1.0 / 6},
    /* A triangle takes a third of this. */
    [INVERT] = {"invert", OF_A_ALONE, SOLVER, .requirements = {HERMITIAN_OR_TRIANGLE},
                .divides = true, .multiply_adds = 0.5},
    [CHOLESKY_SOLVE] = {"cholesky-solve", OF_A_AND_B, SOLVER, .starts_as = B, .divides = true,
                        .takes_structure = {[A] = true}, .requirements = {CHOLESKY_FACTOR},
                        .multiply_adds = 1},
    [CHOLESKY_INVERT] = {"cholesky-invert", OF_A_ALONE, SOLVER, .divides = true,
                         .requirements = {CHOLESKY_FACTOR}, .multiply_adds = 1.0 / 3},
    [SQUARE_TRIANGLE] = {"square-triangle", OF_A_ALONE, SOLVER, .requirements = {CHOLESKY_FACTOR},
                         .multiply_adds = 1.0 / 6},
    [STANDARD_FORM] = {"standard-form", OF_A_AND_B, SOLVER, .takes_structure = {true, true},
                       .has_square_c = true, .divides = true, .takes_eigenproblem = true,
                       .requirements = {HERMITIAN, CHOLESKY_FACTOR}, .multiply_adds = 0.5},
};

double operation_flops(const Operation *operation, const int64_t sizes[SIZES], bool is_complex) {
    const double depth = (double)sizes[operation->shapes[A][COLUMN]];
    return (is_complex ? 8 : 2) * operation->multiply_adds * (double)sizes[M] * (double)sizes[N] *
           depth;
}
