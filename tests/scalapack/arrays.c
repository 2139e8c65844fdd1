#include "scalapack/arrays.h"

#include "support/expect.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_RANKS = 64 };

TestGrid random_grid(bool of_all_ranks) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(ranks <= MOST_RANKS);
    const int size = of_all_ranks || one_in(2) ? ranks : (int)random_between(1, ranks);
    int rows = (int)random_between(1, size);
    while (size % rows != 0) {
        rows--;
    }
    TestGrid grid = {.shape = {rows, size / rows}};
    if (one_in(2)) {
        grid.context = grid_of(one_in(2) ? "R" : "C", rows, size / rows);
    } else {
        int map[MOST_RANKS] = {0};
        for (int rank = 1; rank < ranks; rank++) {
            const int other = random_below(rank + 1);
            map[rank] = map[other];
            map[other] = rank;
        }
        Cblacs_get(0, 0, &grid.context);
        Cblacs_gridmap(&grid.context, map, rows, rows, size / rows);
    }
    Cblacs_gridinfo(grid.context, &(int){0}, &(int){0}, &grid.position[0], &grid.position[1]);
    return grid;
}

void grid_free(const TestGrid *grid) {
    if (grid->context >= 0) {
        Cblacs_gridexit(grid->context);
    }
}

typedef struct {
    int first, block, source, count;
    int *globals;
} OwnIndices;

static void distribute(OwnIndices *axis, int extent, int parts, int part) {
    axis->globals = test_allocate(extent, sizeof(int));
    int owner = axis->source;
    int left = axis->first;
    for (int index = 0; index < extent && part >= 0; index++) {
        if (axis->source < 0 || owner == part) {
            axis->globals[axis->count++] = index;
        }
        if (--left == 0) {
            owner = (owner + 1) % parts;
            left = axis->block;
        }
    }
}

/* Values go by global position, so that the copies of a replicated matrix agree. */
static void fill(Array *array, const OwnIndices axes[2], int salt) {
    for (int twin = REFERENCE; twin <= WEFT; twin++) {
        array->twins[twin] = test_allocate(array->count, weft_type_size(array->type));
    }
    array_fill(array, 1000);
    for (int j = 0; j < axes[1].count; j++) {
        for (int i = 0; i < axes[0].count; i++) {
            const uint32_t mixed =
                (uint32_t)(axes[0].globals[i] * 7919 + axes[1].globals[j] * 104729 + salt) *
                2654435761U;
            const uint32_t bits = (mixed ^ mixed >> 15) * 2246822519U >> 16;
            const double complex value = (int)(bits % 15) - 7 + ((int)(bits / 15 % 15) - 7) * I;
            for (int twin = REFERENCE; twin <= WEFT; twin++) {
                value_set(array->type, array->twins[twin], i + (int64_t)j * array->stride, value);
            }
        }
    }
}

Array random_array(const TestGrid *grid, weft_type type, const int whole[2], int usual_block,
                   bool is_plain) {
    const bool is_long = !is_plain && one_in(3);
    OwnIndices axes[2] = {0};
    for (int d = 0; d < 2; d++) {
        axes[d].block = one_in(4) ? (int)random_between(1, 12) : usual_block;
        axes[d].first = is_long ? (int)random_between(1, 14) : axes[d].block;
        axes[d].source = one_in(3) ? (int)random_between(is_plain ? 0 : -1, grid->shape[d] - 1) : 0;
        distribute(&axes[d], whole[d], grid->shape[d], grid->position[d]);
    }
    Array array = {type, .descriptor = {is_long ? 2 : 1, grid->context, whole[0], whole[1]}};
    array.stride = (axes[0].count > 0 ? axes[0].count : 1) + random_below(3);
    array.count = (int64_t)array.stride * axes[1].count;
    int *entry = array.descriptor + 4;
    for (int d = 0; d < 2; d++) {
        entry[d] = axes[d].first;
        entry[2 * is_long + d] = axes[d].block;
        entry[2 * is_long + 2 + d] = axes[d].source;
    }
    entry[2 * is_long + 4] = array.stride;
    fill(&array, axes, random_below(1 << 20));
    free(axes[0].globals);
    free(axes[1].globals);
    return array;
}

void array_fill(Array *array, double value) {
    for (int64_t i = 0; i < array->count; i++) {
        value_set(array->type, array->twins[REFERENCE], i, value);
        value_set(array->type, array->twins[WEFT], i, value);
    }
}

void array_compare_and_free(Array *array) {
    for (int64_t i = 0; i < array->count; i++) {
        const double complex expected = value_get(array->type, array->twins[REFERENCE], i);
        const double complex got = value_get(array->type, array->twins[WEFT], i);
        if (got != expected && !(isnan(creal(got)) && isnan(creal(expected)))) {
            expect_fail(__FILE__, __LINE__, "local element %lld is %g%+gi, not %g%+gi",
                        (long long)i, creal(got), cimag(got), creal(expected), cimag(expected));
        }
    }
    free(array->twins[REFERENCE]);
    free(array->twins[WEFT]);
}
