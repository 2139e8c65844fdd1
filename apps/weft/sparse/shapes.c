#include "sparse/shapes.h"

#include "output/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHAPES_PRINTED = 12 };

static int compare_shapes(const void *first, const void *second) {
    const int64_t *a = ((const Shape *)first)->counters;
    const int64_t *b = ((const Shape *)second)->counters;
    if (a[WEFT_SHAPE_FLOPS] != b[WEFT_SHAPE_FLOPS]) {
        return a[WEFT_SHAPE_FLOPS] < b[WEFT_SHAPE_FLOPS] ? 1 : -1;
    }
    int size = WEFT_SHAPE_M;
    while (size < WEFT_SHAPE_K && a[size] == b[size]) {
        size++;
    }
    return (int)(a[size] - b[size]);
}

SparseFigures sparse_figures(const Sparse *sparse, MPI_Comm ranks) {
    const int count = weft_shape_count(sparse->context);
    SparseFigures figures = {.shapes = allocate((size_t)count, sizeof(Shape))};
    for (int operand = A; operand < OPERANDS; operand++) {
        figures.blocks[operand] = job_uses(sparse->job, operand)
                                      ? weft_sparse_local_blocks(sparse->matrices[operand])
                                      : 0;
    }
    figures.bytes_of_a = sparse_own_bytes(sparse, A);
    MPI_Allreduce(MPI_IN_PLACE, &figures.bytes_of_a, 1, MPI_INT64_T, MPI_SUM, ranks);
    MPI_Allreduce(MPI_IN_PLACE, figures.blocks, OPERANDS, MPI_INT64_T, MPI_SUM, ranks);
    for (int shape = 0; shape < count; shape++) {
        for (int counter = rank_in(ranks) == 0 ? 0 : WEFT_SHAPE_PRODUCTS; counter < SHAPE_COUNTERS;
             counter++) {
            figures.shapes[shape].counters[counter] =
                weft_shape_read(sparse->context, shape, (weft_shape_counter)counter);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, figures.shapes, count * SHAPE_COUNTERS, MPI_INT64_T, MPI_SUM,
                  ranks);
    for (const Shape *shape = figures.shapes; shape < figures.shapes + count; shape++) {
        if (shape->counters[WEFT_SHAPE_PRODUCTS] + shape->counters[WEFT_SHAPE_FILTERED] > 0) {
            figures.shapes[figures.count++] = *shape;
        }
    }
    qsort(figures.shapes, (size_t)figures.count, sizeof(Shape), compare_shapes);
    return figures;
}

static void add_counts(TextTable *table, const int64_t *counters) {
    for (int counter = WEFT_SHAPE_PRODUCTS; counter <= WEFT_SHAPE_FILTERED; counter++) {
        table_add(table, "%" PRId64, counters[counter]);
    }
    const double products =
        counters[WEFT_SHAPE_PRODUCTS] > 0 ? (double)counters[WEFT_SHAPE_PRODUCTS] : 1;
    for (int counter = WEFT_SHAPE_UNIFORM; counter <= WEFT_SHAPE_ON_DEVICE; counter++) {
        table_add(table, "%.0f%%", 100 * (double)counters[counter] / products);
    }
}

void sparse_figures_print(const SparseFigures *figures) {
    if (figures->count == 0) {
        return;
    }
    TextTable table = table_start((const char *[]){"m x n x k", "products", "flops", "filtered",
                                                   "uniform", "kernel", "BLAS", "device", NULL});
    Shape rest = {{0}};
    for (int i = 0; i < figures->count; i++) {
        const int64_t *counters = figures->shapes[i].counters;
        if (i < MOST_SHAPES_PRINTED) {
            table_add(&table, "%" PRId64 " x %" PRId64 " x %" PRId64, counters[WEFT_SHAPE_M],
                      counters[WEFT_SHAPE_N], counters[WEFT_SHAPE_K]);
            add_counts(&table, counters);
        }
        for (int counter = 0; i >= MOST_SHAPES_PRINTED && counter < SHAPE_COUNTERS; counter++) {
            rest.counters[counter] += counters[counter];
        }
    }
    if (figures->count > MOST_SHAPES_PRINTED) {
        table_add(&table, "%d others", figures->count - MOST_SHAPES_PRINTED);
        add_counts(&table, rest.counters);
    }
    printf("\n");
    table_finish(&table);
}

void sparse_figures_add_to(const SparseFigures *figures, cJSON *record) {
    static const char *const names[SHAPE_COUNTERS] = {"m",       "n",        "k",       "products",
                                                      "flops",   "filtered", "uniform", "on_kernel",
                                                      "on_blas", "on_device"};
    cJSON *blocks = cJSON_AddObjectToObject(record, "blocks");
    for (int operand = A; operand < OPERANDS; operand++) {
        json_add(blocks, (char[]){operand_letter(operand), '\0'},
                 json_integer(figures->blocks[operand]));
    }
    cJSON *shapes = cJSON_AddArrayToObject(record, "shapes");
    for (const Shape *shape = figures->shapes; shape < figures->shapes + figures->count; shape++) {
        cJSON *json = cJSON_CreateObject();
        for (int counter = 0; counter < SHAPE_COUNTERS; counter++) {
            json_add(json, names[counter], json_integer(shape->counters[counter]));
        }
        cJSON_AddItemToArray(shapes, json);
    }
}
