#include "stack_problem.h"

#include "base/element.h"
#include "base/integers.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { A, B, C };
enum { M, N, K };

#define ABSENT UINT32_MAX

/* From 0 to 1. */
static double draw(uint64_t *state) {
    const uint64_t bits = hash_add(hash_add(hash_add(0, (int64_t)++ * state), 0), 0);
    return (double)(bits >> 11) / 0x1p53;
}

static int size_of(const ProblemShape *shape, int dimension, int index) {
    const int *sizes = shape->sizes[dimension];
    return sizes[sizes[1] ? index % 2 : 0];
}

/* The places of the blocks of A or B, by its free dimension and then by term. */
static uint32_t *make_input(Problem *problem, int input, uint64_t *state) {
    const ProblemShape *shape = &problem->shape;
    const int terms = shape->counts[K];
    uint32_t *places = calloc((size_t)shape->counts[input] * (size_t)terms, sizeof *places);
    int64_t count = 0;
    for (int i = 0; places && i < shape->counts[input] * terms; i++) {
        places[i] = draw(state) < shape->occupancy ? (uint32_t)count : ABSENT;
        if (places[i] != ABSENT) {
            count += (int64_t)size_of(shape, input, i / terms) * size_of(shape, K, i % terms);
        }
    }
    problem->element_counts[input] = count;
    problem->values[input] = calloc((size_t)count + 1, (size_t)elements[shape->type].bytes);
    for (int64_t i = 0; problem->values[input] && i < count; i++) {
        element_store(shape->type, problem->values[input], i,
                      (weft_scalar){draw(state) - 0.5, draw(state) - 0.5});
    }
    return places;
}

/* Only counts while the problem has no lists. */
static int list_products(Problem *problem, uint32_t *const places[2]) {
    const ProblemShape *shape = &problem->shape;
    const int terms = shape->counts[K];
    int count = 0;
    problem->stack.count = 0;
    problem->element_counts[C] = 0;
    for (int block = 0; block < shape->counts[M] * shape->counts[N]; block++) {
        ProductRun run = {.row = block / shape->counts[N], .column = block % shape->counts[N]};
        run.group = (DeviceGroup){(uint32_t)problem->element_counts[C], count, 0,
                                  (uint16_t)size_of(shape, M, run.row),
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
            problem->element_counts[C] += area;
        }
    }
    return count;
}

bool problem_make(Problem *problem, const ProblemShape *shape) {
    *problem = (Problem){*shape, .alpha = {0.75, elements[shape->type].is_complex ? -0.5 : 0}};
    uint64_t state = 1;
    uint32_t *places[2];
    places[A] = make_input(problem, A, &state);
    places[B] = make_input(problem, B, &state);
    if (places[A] && places[B]) {
        const int products = list_products(problem, places);
        problem->products = calloc((size_t)products + 1, sizeof(DeviceProduct));
        problem->runs = calloc((size_t)products + 1, sizeof(ProductRun));
        list_products(problem, places);
        problem->values[C] =
            calloc((size_t)problem->element_counts[C] + 1, (size_t)elements[shape->type].bytes);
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
    return problem->values[A] && problem->values[B] && problem->values[C] && problem->products &&
           problem->runs;
}

void problem_free(Problem *problem) {
    for (int matrix = A; matrix <= C; matrix++) {
        free(problem->values[matrix]);
    }
    free(problem->runs);
    free(problem->products);
}

static double complex value_at(const Problem *problem, int matrix, int64_t index) {
    const weft_scalar value = element_load(problem->shape.type, problem->values[matrix], index);
    return value.real + value.imaginary * I;
}

static double element_error(const Problem *problem, const DeviceGroup *group, int64_t i, int64_t j,
                            int times) {
    double complex sum = 0;
    double magnitudes = 0;
    for (int p = group->first; p < group->first + group->count; p++) {
        const DeviceProduct *product = &problem->products[p];
        for (int64_t l = 0; l < product->k; l++) {
            const double complex term = value_at(problem, A, product->a + i + l * group->m) *
                                        value_at(problem, B, product->b + l + j * product->k);
            sum += term;
            magnitudes += fabs(creal(term)) + fabs(cimag(term));
        }
    }
    const double complex alpha = problem->alpha.real + problem->alpha.imaginary * I;
    const double complex got = value_at(problem, C, group->c + i + j * group->m);
    const double error = cabs(got / times - alpha * sum) / magnitudes;
    return isnan(error) ? INFINITY : error;
}

double problem_error(const Problem *problem, int times, int blocks) {
    const weft_type type = problem->shape.type;
    const int step = (int)divide_up(problem->stack.count, blocks);
    double worst = 0;
    for (int run = problem->stack.count - 1; run >= 0; run -= step) {
        const DeviceGroup *group = &problem->runs[run].group;
        for (int index = 0; index < group->m * group->n; index++) {
            worst = fmax(worst,
                         element_error(problem, group, index % group->m, index / group->m, times));
        }
    }
    return worst / (type == WEFT_FLOAT32 || type == WEFT_COMPLEX64 ? FLT_EPSILON : DBL_EPSILON);
}
