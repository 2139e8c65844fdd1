#include "base/operations.h"

const Operation operations[OPERATIONS] = {
    [MULTIPLY] = {"multiply", .ops = {[A] = "NTC", [B] = "NTC", [C] = "N"},
                  .shapes = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}}, .takes_alpha = true,
                  .takes_beta = true, .takes_sparse = true, .multiply_adds = 1},
    [TRANSPOSE] = {"transpose", .ops = {[A] = "TC", [C] = "N"},
                   .shapes = {[A] = {M, N}, [C] = {M, N}}, .takes_alpha = true, .takes_beta = true,
                   .takes_sparse = true},
    [REDISTRIBUTE] = {"redistribute", .ops = {[A] = "N", [C] = "N"},
                      .shapes = {[A] = {M, N}, [C] = {M, N}}, .takes_alpha = true,
                      .takes_beta = true},
};

double operation_flops(const Operation *operation, const int64_t sizes[SIZES], bool is_complex) {
    const double depth = (double)sizes[operation->shapes[A][COLUMN]];
    return (is_complex ? 8 : 2) * operation->multiply_adds * (double)sizes[M] * (double)sizes[N] *
           depth;
}
