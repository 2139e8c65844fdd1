/* The copy kernels that WEFT_SIMD names, against a plain loop. Buffers have exactly the size that
 * is used, so that a sanitizer sees any access past them. */
#include "backend/backend.h"
#include "support/expect.h"
#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { CASES = 1500, MOST_LENGTH = 700 };

static RunList random_runs(Run *runs, int64_t extents[2]) {
    const int64_t length = random_between(1, one_in(6) ? MOST_LENGTH : 50);
    const int64_t longest = one_in(3) ? 1 : one_in(2) ? 9 : length;
    const int gaps[2] = {random_below(3) * 2, random_below(3) * 2};
    RunList list = {.runs = runs};
    extents[0] = extents[1] = 0;
    while (list.length < length && list.count < COPY_MOST_RUNS) {
        const Run run = {extents[0] + random_between(0, gaps[0]),
                         extents[1] + random_between(0, gaps[1]), random_between(1, longest)};
        runs[list.count++] = run;
        list.length += run.length;
        extents[0] = run.from + run.length;
        extents[1] = run.to + run.length;
    }
    return list;
}

static weft_scalar random_scalar(weft_type type, double usual) {
    if (one_in(2)) {
        return weft_real(usual);
    }
    return (weft_scalar){random_real(), type_is_complex(type) && one_in(2) ? random_real() : 0};
}

static void *random_values(weft_type type, int64_t count) {
    const size_t bytes = (size_t)(count * weft_type_size(type));
    EXPECT(bytes > 0);
    void *data = malloc(bytes);
    EXPECT(data);
    for (int64_t i = 0; i < count; i++) {
        value_set(type, data, i, random_real() + random_real() * I);
    }
    return data;
}

/* Works out the result, and plants NaN where the target must not be read. */
static void copy_plainly(const CopyTask *task, void *expected) {
    const Update *update = &task->update;
    const double complex beta = value_of(update->beta);
    for (const Run *c = task->columns.runs; c < task->columns.runs + task->columns.count; c++) {
        for (const Run *r = task->rows.runs; r < task->rows.runs + task->rows.count; r++) {
            for (int64_t n = 0; n < c->length * r->length; n++) {
                const int64_t i = n % r->length;
                const int64_t j = n / r->length;
                const int64_t to = task->transpose ? c->to + j + (r->to + i) * task->target_stride
                                                   : r->to + i + (c->to + j) * task->target_stride;
                const double complex x = value_get(
                    task->type, task->source, r->from + i + (c->from + j) * task->source_stride);
                value_set(task->type, expected, to,
                          value_of(update->alpha) * (update->conjugate ? conj(x) : x) +
                              beta * value_get(task->type, expected, to));
                if (beta == 0) {
                    value_set(task->type, task->target, to, NAN);
                }
            }
        }
    }
}

static void check_case(Backend *backend) {
    Run runs[2][COPY_MOST_RUNS];
    int64_t rows[2];
    int64_t columns[2];
    CopyTask task = {.type = (weft_type)random_below(4), .transpose = one_in(2)};
    task.rows = random_runs(runs[0], rows);
    task.columns = random_runs(runs[1], columns);
    task.update.alpha = random_scalar(task.type, 1);
    task.update.beta = random_scalar(task.type, 0);
    task.update.conjugate = type_is_complex(task.type) && one_in(3);
    task.update.stream = one_in(2);
    task.source_stride = rows[0];
    task.target_stride = (task.transpose ? columns[1] : rows[1]) + random_below(2);
    const int64_t count = task.target_stride * (task.transpose ? rows[1] : columns[1]);
    void *source = random_values(task.type, rows[0] * columns[0]);
    void *expected = test_allocate(count, weft_type_size(task.type));
    task.source = source;
    task.target = random_values(task.type, count);
    memcpy(expected, task.target, (size_t)(count * weft_type_size(task.type)));
    copy_plainly(&task, expected);
    backend->threads = one_in(3) ? 3 : 1;
    backend_copy(backend, &task);
    for (int64_t i = 0; i < count; i++) {
        EXPECT(cabs(value_get(task.type, task.target, i) - value_get(task.type, expected, i)) <=
               value_tolerance(task.type));
    }
    free(source);
    free(expected);
    free(task.target);
}

int main(void) {
    Backend backend;
    if (backend_open(&backend) != WEFT_OK) {
        return SKIPPED;
    }
    const char *wanted = getenv("WEFT_SIMD");
    EXPECT(!wanted || strcasecmp(backend_simd_name(&backend), wanted) == 0);
    for (int seed = 0; seed < CASES; seed++) {
        random_seed((uint64_t)seed);
        expect_context("seed %d", seed);
        check_case(&backend);
    }
    return 0;
}
