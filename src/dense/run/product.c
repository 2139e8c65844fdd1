#include "dense/run/product.h"

#include "dense/run/multiply_steps.h"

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
    Multiply multiply;
    MultiplyRun run;
    multiply.alpha = product->alpha;
    multiply.problem.type = x[C].type;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        multiply.problem.transposed[operand] = operand != C && product->ops[operand] != WEFT_OP_N;
        multiply.problem.bands[operand] = band_as_stored(&x[operand].band);
        run.panels[operand] = place_of_matrix(&x[operand]);
    }
    multiply.ops[A] = product->ops[A];
    multiply.ops[B] = product->ops[B];
    run.staircase = product_staircase(product);
    backend_enter(&context->backend);
    if (staircase_has_steps(&run.staircase)) {
        run.context = context;
        run.multiply = &multiply;
        run.crossed_memory = product->crossed_memory;
        run.planes = (Planes){0};
        run.cuboid = product_cuboid(product, x[C].grid->position);
        run.panel_beta = weft_real(1);
        local_make_diagonal_real(context, &x[C]);
        multiply_triangles(&run);
        local_make_diagonal_real(context, &x[C]);
    } else {
        const int64_t sizes[] = {x[C].local[ROWS], x[C].local[COLUMNS],
                                 x[A].local[product->ops[A] == WEFT_OP_N ? COLUMNS : ROWS]};
        const GemmTask task = multiply_task(&multiply, run.panels, sizes, weft_real(1));
        local_gemm(context, &task, gemm_products(&task), NULL);
    }
    backend_leave(&context->backend);
}
