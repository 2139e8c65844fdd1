/* Copies to, from and within the device against plain loops. */
#include "array.h"
#include "checks.h"

#include "backend/device/copier.h"
#include "base/element.h"

#include <math.h>
#include <stdio.h>

enum { SOURCE, TARGET, ORDER = 150, RUNS = 4, TOLERANCE = 16 };

/* The source index that goes to a target index; -1 if none does. */
static int64_t origin(const Run runs[RUNS], int64_t to) {
    for (const Run *run = runs; run < runs + RUNS; run++) {
        if (to >= run->to && to < run->to + run->length) {
            return run->from + to - run->to;
        }
    }
    return -1;
}

static double complex expected_at(const CopyTask *task, int64_t i, int64_t j) {
    const Update *update = &task->update;
    const int64_t row = origin(task->rows.runs, task->transpose ? j : i);
    const int64_t column = origin(task->columns.runs, task->transpose ? i : j);
    const double complex before = array_initial(task->type, TARGET, i, j);
    if (row < 0 || column < 0) {
        return before;
    }
    const double complex value = array_initial(task->type, SOURCE, row, column);
    return (update->alpha.real + update->alpha.imaginary * I) *
               (update->conjugate ? conj(value) : value) +
           (update->beta.real + update->beta.imaginary * I) * before;
}

static double run(Device *device, weft_type type, const bool is_resident[2], bool transpose,
                  const Update *update) {
    Array arrays[2];
    for (int side = SOURCE; side <= TARGET; side++) {
        arrays[side] = array_make(device, type, ORDER, ORDER, 1 + side, (uint64_t)side);
        if (is_resident[side]) {
            array_upload(&arrays[side]);
        }
    }
    Run rows[RUNS] = {{2, 0, 1}, {5, 3, 33}, {40, 36, 31}, {80, 77, 70}};
    Run columns[RUNS] = {{0, 4, 64}, {64, 70, 1}, {70, 71, 2}, {100, 120, 30}};
    const CopyTask task = {type,
                           array_data(&arrays[SOURCE]),
                           array_data(&arrays[TARGET]),
                           arrays[SOURCE].stride,
                           arrays[TARGET].stride,
                           {rows, RUNS, 135},
                           {columns, RUNS, 97},
                           transpose,
                           *update};
    Copier copier;
    copier_open(&copier, device);
    if (device_is_well(device)) {
        copier_run(&copier, &task, arrays[SOURCE].buffer, arrays[TARGET].buffer);
    }
    copier_close(&copier);
    array_download(&arrays[TARGET]);
    double error = 0;
    for (int64_t j = 0; j < ORDER; j++) {
        for (int64_t i = 0; i < arrays[TARGET].stride; i++) {
            error = fmax(error, array_distance(type, array_at(&arrays[TARGET], i, j),
                                               expected_at(&task, i, j)));
        }
    }
    array_free(&arrays[SOURCE]);
    array_free(&arrays[TARGET]);
    return error / TOLERANCE;
}

static bool check_type(Device *device, weft_type type, bool only_kernel) {
    /* Under the limit a chunk is a few columns, or less than one. */
    enum { LOW_LIMIT = 30 << 10, VARIANTS = 3 * 2 * 2 * 2 };
    const bool is_complex = elements[type].is_complex;
    const Update updates[] = {
        UPDATE_MOVE, {{0.5, -is_complex}, {2, 0.25 * is_complex}, .conjugate = is_complex}};
    printf("copy    %-10s %swithin the device: ", elements[type].name,
           only_kernel ? "" : "to, from and ");
    double error = 0;
    for (int variant = 0; variant < VARIANTS; variant++) {
        const bool is_resident[2] = {variant % 3 != 0, variant % 3 != 1};
        if (only_kernel && (variant >= 12 || variant % 3 != 2)) {
            continue;
        }
        device->settings.memory_limit = variant / 12 ? LOW_LIMIT : 0;
        error =
            fmax(error, run(device, type, is_resident, variant / 3 % 2, &updates[variant / 6 % 2]));
    }
    device->settings.memory_limit = 0;
    return report_verdict(device, error);
}

bool copies_check(Device *device, bool only_kernel) {
    bool is_right = true;
    for (weft_type type = 0; type < (weft_type)ELEMENT_TYPES; type++) {
        is_right &= !facts_allow(&device->facts, type) || check_type(device, type, only_kernel);
    }
    return is_right;
}
