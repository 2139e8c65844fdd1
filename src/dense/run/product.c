#include "dense/run/product.h"

#include "dense/run/triangles.h"

Staircase product_staircase(const LocalProduct *product) {
    Staircase staircase = {.crossed_area = product->crossed_area};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Band stored = band_as_stored(&product->matrices[operand].band);
        const bool is_transposed = operand != C && product->ops[operand] != WEFT_OP_N;
        staircase.bands[operand] = is_transposed ? band_transposed(&stored) : stored;
    }
    return staircase;
}

Cuboid product_cuboid(const LocalProduct *product, const int position[2]) {
    const Dimension *c = product->matrices[C].distribution.dimensions;
    const Dimension *a = product->matrices[A].distribution.dimensions;
    const Dimension *dimensions[DIMENSIONS] = {&c[ROWS], &c[COLUMNS],
                                               &a[product->ops[A] == WEFT_OP_N ? COLUMNS : ROWS]};
    Cuboid cuboid;
    for (Index index = M; index < DIMENSIONS; index++) {
        const Axis *axis = &dimensions[index]->axis;
        cuboid.stripes[index] =
            (Stripe){*axis, dimension_part(dimensions[index], position), {0, axis->extent}};
    }
    return cuboid;
}

void product_run(weft_context *context, const LocalProduct *product) {
    const weft_matrix *x = product->matrices;
    if (matrix_is_empty_here(&x[C]) || matrix_is_empty_here(&x[A])) {
        return;
    }
    const GemmTask task = {.type = x[C].type,
                           .op_a = product->ops[A],
                           .op_b = product->ops[B],
                           .m = x[C].local[ROWS],
                           .n = x[C].local[COLUMNS],
                           .k = x[A].local[product->ops[A] == WEFT_OP_N ? COLUMNS : ROWS],
                           .alpha = product->alpha,
                           .beta = weft_real(1),
                           .a = x[A].data,
                           .b = x[B].data,
                           .c = x[C].data,
                           .a_stride = x[A].stride,
                           .b_stride = x[B].stride,
                           .c_stride = x[C].stride};
    const Staircase staircase = product_staircase(product);
    backend_enter(&context->backend);
    if (staircase_has_steps(&staircase)) {
        const TriangularProduct triangular = {task, product_cuboid(product, x[C].grid->position),
                                              staircase, .asides[C] = product->crossed_memory};
        local_make_diagonal_real(context, &x[C]);
        triangles_multiply(context, &triangular);
        local_make_diagonal_real(context, &x[C]);
    } else {
        local_gemm(context, &task, gemm_products(&task), NULL);
    }
    backend_leave(&context->backend);
}
