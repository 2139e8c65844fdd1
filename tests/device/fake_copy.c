/* The copy kernel as a plain loop. It reads its table of runs only when it runs, as a GPU would. */
#ifdef WEFT_HAS_CUDA
#include "fake_cuda.h"

#include <complex.h>
#include <string.h>

enum { TRANSPOSES = 1, CONJUGATES = 2, READS = 4, SCALES = 8, ADDS = 16 };
enum { TARGET, SOURCE };

typedef struct {
    int64_t start, from, to;
} ListedRun;

typedef struct {
    bool is_double, is_complex;
    CUdeviceptr matrices[2], table;
    int64_t strides[2], lengths[2];
    int run_counts[2], mode;
    double complex alpha, beta;
} Copy;

static size_t element_bytes(const Copy *copy) {
    return sizeof(float) << (copy->is_double + copy->is_complex);
}

static double complex load(const Copy *copy, const void *place) {
    const double *wide = place;
    const float *narrow = place;
    double parts[2] = {0};
    for (int i = 0; i <= copy->is_complex; i++) {
        parts[i] = copy->is_double ? wide[i] : narrow[i];
    }
    double complex value = 0;
    memcpy(&value, parts, sizeof value);
    return value;
}

static void store(const Copy *copy, void *place, double complex value) {
    const double wide[] = {creal(value), cimag(value)};
    const float narrow[] = {(float)wide[0], (float)wide[1]};
    memcpy(place, copy->is_double ? (const void *)wide : narrow, element_bytes(copy));
}

static void *element(const Copy *copy, int side, int64_t row, int64_t column) {
    const size_t bytes = element_bytes(copy);
    return fake_memory(copy->matrices[side] + (size_t)(row + column * copy->strides[side]) * bytes,
                       bytes);
}

static ListedRun locate(const ListedRun *runs, int count, int64_t position) {
    const ListedRun *run = runs + count - 1;
    while (run->start > position) {
        run--;
    }
    return (ListedRun){position, run->from + position - run->start,
                       run->to + position - run->start};
}

static void copy_element(const Copy *copy, ListedRun row, ListedRun column) {
    const int mode = copy->mode;
    void *target = mode & TRANSPOSES ? element(copy, TARGET, column.to, row.to)
                                     : element(copy, TARGET, row.to, column.to);
    double complex value =
        mode & READS ? load(copy, element(copy, SOURCE, row.from, column.from)) : 0;
    value = mode & CONJUGATES ? conj(value) : value;
    value = mode & SCALES ? copy->alpha * value : value;
    store(copy, target, mode & ADDS ? value + copy->beta * load(copy, target) : value);
}

static void run(const void *note) {
    const Copy *copy = note;
    const int *counts = copy->run_counts;
    const ListedRun *runs =
        (void *)fake_memory(copy->table, (size_t)(counts[0] + counts[1]) * sizeof *runs);
    for (int64_t j = 0; j < copy->lengths[1]; j++) {
        const ListedRun column = locate(runs + counts[0], counts[1], j);
        for (int64_t i = 0; i < copy->lengths[0]; i++) {
            copy_element(copy, locate(runs, counts[0], i), column);
        }
    }
}

void fake_launch_copy(CUstream stream, bool is_double, bool is_complex, void **arguments) {
    Copy copy = {is_double, is_complex, .mode = 0};
    for (int side = TARGET; side <= SOURCE; side++, arguments += 3) {
        copy.matrices[side] = *(CUdeviceptr *)arguments[0] + *(CUdeviceptr *)arguments[1];
        copy.strides[side] = *(int64_t *)arguments[2];
    }
    copy.table = *(CUdeviceptr *)*arguments++;
    for (int dimension = 0; dimension < 2; dimension++, arguments += 2) {
        copy.run_counts[dimension] = *(int *)arguments[0];
        copy.lengths[dimension] = *(int64_t *)arguments[1];
    }
    copy.alpha = load(&copy, arguments[0]);
    copy.beta = load(&copy, arguments[1]);
    copy.mode = *(int *)arguments[2];
    fake_queue(stream, run, &copy, sizeof copy);
}
#endif
