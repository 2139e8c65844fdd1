/* The stack kernels alone: checked against plain loops, and timed on resident blocks. */
#include "checks.h"
#include "stack_problem.h"

#include "backend/device/stack_engine.h"
#include "base/element.h"
#include "base/meter.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* In problem_error's unit. Rounding gives about 1, and one wrong term over 100. */
    TOLERANCE = 8,
    TIMED_LAUNCHES = 10,
    SAMPLED_BLOCKS = 16,
};

typedef struct {
    ProblemShape shape;
    bool uses_tensor_cores;
} StackCase;

static Piece whole(const Array *array) {
    return (Piece){array->values, .end = array->rows * elements[array->type].bytes};
}

static weft_status load(StackEngine *engine, const Problem *problem, SentStack *sent) {
    StackRooms rooms = {.products = problem->product_count};
    for (Store store = STORE_A; store < STORES; store++) {
        rooms.elements[store] = problem->arrays[store].rows;
    }
    stack_engine_provide(engine, &rooms);
    for (Store store = STORE_A; store <= STORE_B; store++) {
        const Piece all = whole(&problem->arrays[store]);
        stack_engine_upload(engine, store, &all, 1);
    }
    stack_engine_add_block(engine, rooms.elements[STORE_C]);
    Tiling tiling;
    if (!stack_engine_offer(engine, &problem->stack, &tiling)) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "the device declines it");
    }
    *sent = stack_engine_send(engine, &problem->stack, &tiling);
    return WEFT_OK;
}

/* Launches once to compile, and then so many times more on the clock. */
static weft_status multiply(Device *device, const Problem *problem, bool uses_tensor_cores,
                            int launches, double *gigaflops) {
    StackSettings settings;
    TRY(stack_settings_read(&settings, getenv("WEFT_STACKS")));
    settings.tensor = uses_tensor_cores;
    settings.decline = 0;
    StackEngine engine;
    stack_engine_start(&engine, device, &settings, problem->shape.type, problem->alpha);
    SentStack sent = {0};
    if (device_note(device, load(&engine, problem, &sent))) {
        stack_engine_launch(&engine, &sent);
        device_drain(device);
        const int64_t start = meter_start(WEFT_EVENT_STACKS).start;
        for (int launch = 0; launch < launches; launch++) {
            stack_engine_launch(&engine, &sent);
        }
        device_drain(device);
        *gigaflops =
            (double)sent.flops * launches / (double)(meter_start(WEFT_EVENT_STACKS).start - start);
        const Piece all = whole(&problem->arrays[STORE_C]);
        stack_engine_collect(&engine, &all, 1);
    }
    return stack_engine_stop(&engine);
}

static void describe(const StackCase *trial) {
    const ProblemShape *shape = &trial->shape;
    printf("stack %-10s ", elements[shape->type].name);
    for (int d = 0; d < 3; d++) {
        printf(shape->sizes[d][1] ? "%s%d|%d" : "%s%d", d ? " x " : "", shape->sizes[d][0],
               shape->sizes[d][1]);
    }
    printf(", %d x %d x %d blocks, %.0f%% full%s: ", shape->counts[0], shape->counts[1],
           shape->counts[2], 100 * shape->occupancy,
           trial->uses_tensor_cores ? ", tensor cores" : "");
    fflush(stdout);
}

static bool run(Device *device, const StackCase *trial, bool is_timed) {
    describe(trial);
    if (device_check_type(device, trial->shape.type) != WEFT_OK) {
        printf("skipped: %s\n", weft_error_message());
        return true;
    }
    const int launches = is_timed ? TIMED_LAUNCHES : 1;
    Problem problem;
    double gigaflops = 0;
    const weft_status status =
        problem_make(&problem, &trial->shape)
            ? multiply(device, &problem, trial->uses_tensor_cores, launches, &gigaflops)
            : FAIL(WEFT_ERROR_MEMORY, "out of memory");
    if (status != WEFT_OK) {
        printf("FAILED: %s\n", weft_error_message());
    } else if (is_timed) {
        printf("%.1f GFLOP/s, ", gigaflops);
    }
    const int blocks = is_timed ? SAMPLED_BLOCKS : INT_MAX;
    const bool is_right =
        status == WEFT_OK &&
        report_verdict(device, problem_error(&problem, launches + 1, blocks) / TOLERANCE);
    problem_free(&problem);
    return is_right;
}

bool stacks_check(Device *device, bool is_thorough) {
    static const StackCase trials[] = {
        {{WEFT_FLOAT64, {{23}, {23}, {23}}, {2, 2, 3}, 0.8}, false},
        {{WEFT_FLOAT64, {{17}, {9}, {30}}, {3, 1, 2}, 0.8}, true},
        {{WEFT_COMPLEX64, {{67}, {9}, {21}}, {1, 2, 2}, 1}, false},
        {{WEFT_FLOAT64, {{5, 27}, {26, 1}, {13, 6}}, {2, 2, 2}, 1}, false},
        {{WEFT_FLOAT64, {{23}, {23}, {23}}, {5, 7, 6}, 0.6}, true},
        {{WEFT_FLOAT64, {{37}, {9}, {70}}, {3, 3, 4}, 0.7}, true},
        {{WEFT_COMPLEX64, {{70}, {131}, {45}}, {2, 2, 3}, 0.9}, false},
        {{WEFT_FLOAT64, {{5, 50}, {27, 1}, {13, 6}}, {5, 4, 6}, 0.7}, false},
        {{WEFT_FLOAT64, {{1}, {1}, {1}}, {9, 9, 40}, 0.7}, false},
        {{WEFT_FLOAT64, {{5}, {13}, {5}}, {9, 9, 40}, 0.7}, false},
        {{WEFT_FLOAT64, {{32}, {32}, {32}}, {5, 4, 6}, 0.7}, true},
        {{WEFT_FLOAT64, {{300}, {129}, {257}}, {2, 1, 2}, 1}, false},
    };
    enum { ON_ANY_DEVICE = 4 };
    bool is_right = true;
    for (size_t i = 0; i < (is_thorough ? sizeof trials / sizeof *trials : ON_ANY_DEVICE); i++) {
        for (weft_type type = 0; type < (weft_type)ELEMENT_TYPES; type++) {
            StackCase trial = trials[i];
            if (type == trial.shape.type || (is_thorough && !trial.uses_tensor_cores)) {
                trial.shape.type = type;
                is_right &= run(device, &trial, false);
            }
        }
    }
    return is_right;
}

/* Each is about one batch of a multiply: many rows of A, and a strip of B. */
bool stacks_time(Device *device) {
    static const ProblemShape shapes[] = {
        {WEFT_FLOAT64, {{23}, {23}, {23}}, {1000, 40, 1000}, 0.1},
        {WEFT_FLOAT64, {{23}, {23}, {23}}, {600, 32, 250}, 0.5},
        {WEFT_FLOAT64, {{23}, {23}, {23}}, {400, 40, 100}, 1},
        {WEFT_FLOAT64, {{5}, {5}, {5}}, {400, 200, 100}, 0.5},
        {WEFT_FLOAT64, {{13}, {13}, {13}}, {400, 100, 200}, 0.5},
        {WEFT_FLOAT64, {{32}, {32}, {32}}, {500, 32, 120}, 0.5},
        {WEFT_FLOAT64, {{64}, {64}, {64}}, {200, 20, 50}, 0.5},
        {WEFT_FLOAT64, {{5, 13}, {5, 13}, {5, 13}}, {400, 100, 200}, 0.5},
        {WEFT_FLOAT32, {{23}, {23}, {23}}, {600, 32, 250}, 0.5},
        {WEFT_COMPLEX128, {{23}, {23}, {23}}, {600, 32, 125}, 0.5},
    };
    const bool is_processor = device->facts.is_processor;
    bool is_right = true;
    for (size_t i = 0; i < (is_processor ? 1 : sizeof shapes / sizeof *shapes); i++) {
        StackCase trial = {shapes[i], false};
        trial.shape.counts[0] = is_processor ? 2 : trial.shape.counts[0];
        is_right &= run(device, &trial, true);
        trial.uses_tensor_cores = true;
        if (device->facts.architecture >= 80 && trial.shape.type == WEFT_FLOAT64 &&
            trial.shape.sizes[0][0] >= 8) {
            is_right &= run(device, &trial, true);
        }
    }
    return is_right;
}
