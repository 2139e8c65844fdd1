#include "base/operations.h"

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
               .takes_structure = {[A] = true}, .takes_side = true, .multiply_adds = 1},
    /* The product, and that with A and B exchanged. */
    [RANK_2K] = {"rank-2k", .ops = {[A] = "NTC", [B] = "NTC", [C] = "N"},
                 .shapes = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}}, .takes_alpha = true,
                 .takes_beta = true, .takes_structure = {[C] = true}, .multiply_adds = 2},
};

double operation_flops(const Operation *operation, const int64_t sizes[SIZES], bool is_complex) {
    const double depth = (double)sizes[operation->shapes[A][COLUMN]];
    return (is_complex ? 8 : 2) * operation->multiply_adds * (double)sizes[M] * (double)sizes[N] *
           depth;
}
