#include "stack_problem.h"

#include "base/element.h"
#include "base/integers.h"

#include <math.h>
#include <stdlib.h>

enum { A, B, C };
enum { M, N, K };
enum { PATTERN_SEED = 3 };

#define ABSENT UINT32_MAX

static int size_of(const ProblemShape *shape, int dimension, int index) {
    const int *sizes = shape->sizes[dimension];
    return sizes[sizes[1] ? index % 2 : 0];
}

/* The places of the blocks of A or B, by its free dimension and then by term. */
static uint32_t *make_input(Problem *problem, int input) {
    const ProblemShape *shape = &problem->shape;
    const int terms = shape->counts[K];
    uint32_t *places = calloc((size_t)shape->counts[input] * (size_t)terms, sizeof *places);
    int64_t count = 0;
    for (int i = 0; places && i < shape->counts[input] * terms; i++) {
        const double draw = creal(array_initial(WEFT_FLOAT64, PATTERN_SEED, i, input));
        places[i] = (draw + 1) / 2 < shape->occupancy ? (uint32_t)count : ABSENT;
        if (places[i] != ABSENT) {
            count += (int64_t)size_of(shape, input, i / terms) * size_of(shape, K, i % terms);
        }
    }
    problem->arrays[input] = array_make(NULL, shape->type, count, 1, 0, (uint64_t)input);
    return places;
}

/* Returns C's elements. It only counts products while the problem has no lists. */
static int64_t list_products(Problem *problem, uint32_t *const places[2]) {
    const ProblemShape *shape = &problem->shape;
    const int terms = shape->counts[K];
    int count = 0;
    int64_t place = 0;
    for (int block = 0; block < shape->counts[M] * shape->counts[N]; block++) {
        ProductRun run = {.row = block / shape->counts[N], .column = block % shape->counts[N]};
        run.group = (DeviceGroup){(uint32_t)place, count, 0, (uint16_t)size_of(shape, M, run.row),
                                  (uint16_t)size_of(shape, N, run.column)};
        const int64_t area = (int64_t)run.group.m * run.group.n;
        for (int term = 0; term < terms; term++) {
            const DeviceProduct product = {places[A][run.row * terms + term],
                                           places[B][run.column * terms + term],
                                           size_of(shape, K, term), term};
            if (product.a != ABSENT && product.b != ABSENT) {
                if (problem->products) {
                    problem->products[count] = product;
                }
                count++;
                run.flops += area * product.k * elements[shape->type].flops;
            }
        }
        run.group.count = count - run.group.first;
        if (run.group.count > 0 && problem->runs) {
            problem->runs[problem->stack.count++] = run;
            place += area;
        }
    }
    problem->product_count = count;
    return place;
}

bool problem_make(Problem *problem, const ProblemShape *shape) {
    *problem = (Problem){*shape, .alpha = {0.75, elements[shape->type].is_complex ? -0.5 : 0}};
    uint32_t *places[2] = {make_input(problem, A), make_input(problem, B)};
    if (places[A] && places[B]) {
        list_products(problem, places);
        problem->products = calloc((size_t)problem->product_count + 1, sizeof(DeviceProduct));
        problem->runs = calloc((size_t)problem->product_count + 1, sizeof(ProductRun));
        problem->arrays[C] = array_make(NULL, shape->type, list_products(problem, places), 1, 0, C);
    }
    free(places[A]);
    free(places[B]);
    problem->stack.runs = problem->runs;
    problem->stack.products = problem->products;
    if (!shape->sizes[M][1] && !shape->sizes[N][1] && !shape->sizes[K][1]) {
        problem->stack.m = shape->sizes[M][0];
        problem->stack.n = shape->sizes[N][0];
        problem->stack.k = shape->sizes[K][0];
    }
    return problem->products && problem->runs;
}

void problem_free(Problem *problem) {
    for (int matrix = A; matrix <= C; matrix++) {
        array_free(&problem->arrays[matrix]);
    }
    free(problem->runs);
    free(problem->products);
}

static double element_error(const Problem *problem, const DeviceGroup *group, int64_t i, int64_t j,
                            int times) {
    const weft_type type = problem->shape.type;
    const int64_t place = group->c + i + j * group->m;
    const double complex initial = array_initial(type, C, place, 0);
    double complex sum = 0;
    double magnitudes = 0;
    for (int p = group->first; p < group->first + group->count; p++) {
        const DeviceProduct *product = &problem->products[p];
        for (int64_t l = 0; l < product->k; l++) {
            const double complex term =
                array_at(&problem->arrays[A], product->a + i + l * group->m, 0) *
                array_at(&problem->arrays[B], product->b + l + j * product->k, 0);
            sum += term;
            magnitudes += fabs(creal(term)) + fabs(cimag(term));
        }
    }
    const double complex alpha = problem->alpha.real + problem->alpha.imaginary * I;
    return array_distance(type, array_at(&problem->arrays[C], place, 0),
                          initial + times * alpha * sum) /
           (cabs(initial) + times * magnitudes);
}

double problem_error(const Problem *problem, int times, int blocks) {
    const int step = (int)divide_up(problem->stack.count, blocks);
    double worst = 0;
    for (int run = problem->stack.count - 1; run >= 0; run -= step) {
        const DeviceGroup *group = &problem->runs[run].group;
        for (int index = 0; index < group->m * group->n; index++) {
            worst = fmax(worst,
                         element_error(problem, group, index % group->m, index / group->m, times));
        }
    }
    return worst;
}
