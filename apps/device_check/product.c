#include "product.h"

#include "backend/device/probe.h"
#include "backend/device/streamer.h"
#include "base/integers.h"

#include <math.h>

enum { A, B, C };

static Array make_operand(Device *device, const GemmTask *task, int operand, int64_t padding) {
    const weft_op op = operand == A ? task->op_a : operand == B ? task->op_b : WEFT_OP_N;
    const int64_t rows = operand == B ? task->k : task->m;
    const int64_t columns = operand == A ? task->k : task->n;
    return array_make(device, task->type, op == WEFT_OP_N ? rows : columns,
                      op == WEFT_OP_N ? columns : rows, padding, (uint64_t)operand);
}

void product_open(DenseProblem *product, Device *device, int64_t padding) {
    for (int operand = A; operand <= C; operand++) {
        product->arrays[operand] = make_operand(device, &product->task, operand, padding);
        if (product->is_resident[operand]) {
            array_upload(&product->arrays[operand]);
        }
    }
}

void product_close(DenseProblem *product) {
    for (int operand = A; operand <= C; operand++) {
        array_free(&product->arrays[operand]);
    }
}

void product_run(const DenseProblem *product) {
    const Array *arrays = product->arrays;
    GemmTask task = product->task;
    task.a = array_data(&arrays[A]);
    task.b = array_data(&arrays[B]);
    task.c = array_data(&arrays[C]);
    task.a_stride = arrays[A].stride;
    task.b_stride = arrays[B].stride;
    task.c_stride = arrays[C].stride;
    const GemmBuffers buffers = {arrays[A].buffer, arrays[B].buffer, arrays[C].buffer};
    const int64_t depth = divide_up(task.k, product->steps);
    Streamer streamer;
    device_note(arrays->device, device_probe(arrays->device, ABILITY_GEMM, task.type));
    streamer_open(
        &streamer, arrays->device,
        &(StreamerNeeds){task.type, task.m, task.n, depth, !buffers.a, !buffers.b, !buffers.c});
    for (int64_t done = 0; done < task.k; done += depth) {
        const GemmTask step = gemm_terms(&task, done, smaller(depth, task.k - done));
        streamer_multiply(&streamer, &step, &buffers, done + depth >= task.k);
    }
    streamer_close(&streamer);
}

static double complex of_op(const Array *array, weft_op op, int64_t i, int64_t j) {
    const double complex value = op == WEFT_OP_N ? array_at(array, i, j) : array_at(array, j, i);
    return op == WEFT_OP_C ? conj(value) : value;
}

static double complex expected_at(const DenseProblem *product, int64_t i, int64_t j) {
    const GemmTask *task = &product->task;
    const double complex initial = array_initial(task->type, C, i, j);
    if (i >= task->m) {
        return initial;
    }
    double complex sum = 0;
    for (int64_t l = 0; l < task->k; l++) {
        sum += of_op(&product->arrays[A], task->op_a, i, l) *
               of_op(&product->arrays[B], task->op_b, l, j);
    }
    return (task->alpha.real + task->alpha.imaginary * I) * sum +
           (task->beta.real + task->beta.imaginary * I) * initial;
}

double product_error(DenseProblem *product, int64_t step) {
    /* Rounding errors of sums about the root of k in size add up at random. */
    const double tolerance = 4 * (double)(product->task.k + 4);
    Array *c = &product->arrays[C];
    array_download(c);
    double error = 0;
    for (int64_t j = c->columns - 1; j >= 0; j -= step) {
        for (int64_t i = c->stride - 1; i >= 0; i -= step) {
            error =
                fmax(error, array_distance(c->type, array_at(c, i, j), expected_at(product, i, j)));
        }
    }
    return error / tolerance;
}
