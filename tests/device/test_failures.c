/* Whichever call of the device fails on one rank, all ranks get that failure, nothing hangs or is
 * left behind, and the next call works. usage: test_failures BACKEND [residents] */
#include "device/setting.h"

#include <stdio.h>

enum { DEVICE_MEMORY = 48 << 10, MOST_CALLS = 2000 };

typedef struct {
    weft_backend backend;
    bool has_residents, multiplies;
    weft_algorithm algorithm;
} Scenario;

static void expect_same_message(void) {
    char first[STATUS_MESSAGE_BYTES];
    snprintf(first, sizeof first, "%s", weft_error_message());
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    EXPECT(strcmp(first, weft_error_message()) == 0);
}

/* With residents: up to the device, the operation there, and down again. */
static weft_status attempt(const Setting *setting, const Scenario *scenario, const Mirror *a,
                           const Mirror *c) {
    weft_context *context = setting->context;
    const weft_scalar one = weft_real(1);
    const weft_scalar zero = weft_real(0);
    if (!scenario->has_residents) {
        return weft_multiply(context, 'N', 'T', one, a->matrix, a->matrix, zero, c->matrix);
    }
    weft_matrix *there[2] = {NULL, NULL};
    const weft_layout layout = weft_matrix_layout(a->matrix);
    weft_status status = WEFT_OK;
    for (int i = 0; i < 2 && status == WEFT_OK; i++) {
        status = weft_matrix_create_on_device(setting->grid, WEFT_FLOAT64, &layout, &there[i]);
    }
    status = status ? status : weft_copy(context, 'N', one, a->matrix, zero, there[0]);
    if (status == WEFT_OK) {
        status = scenario->multiplies
                     ? weft_multiply(context, 'N', 'T', one, there[0], there[0], zero, there[1])
                     : weft_copy(context, 'T', one, there[0], zero, there[1]);
    }
    status = status ? status : weft_copy(context, 'N', one, there[1], zero, c->matrix);
    weft_matrix_free(there[0]);
    weft_matrix_free(there[1]);
    return status;
}

static void expect_result(const Scenario *scenario, const Mirror *a, const Mirror *c) {
    const int64_t n = a->rows;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++) {
            c->values[i + j * n] = scenario->multiplies ? 0 : a->values[j + i * n];
            for (int64_t l = 0; l < n && scenario->multiplies; l++) {
                c->values[i + j * n] += a->values[i + l * n] * a->values[j + l * n];
            }
        }
    }
    mirror_check(c, n);
}

/* False once the scenario has fewer calls. */
static bool break_call(const Setting *setting, const Scenario *scenario, int call) {
    expect_context("call %d, algorithm %d", call, (int)scenario->algorithm);
    Mirror a = mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(21, 21, 4));
    Mirror c = mirror_create(setting->grid, WEFT_FLOAT64, square_blocks(21, 21, 5));
    device_spy.failure = WEFT_OK;
    device_spy.failing_call = setting->rank == call % setting->ranks ? device_spy.calls + call : 0;
    const weft_status status = attempt(setting, scenario, &a, &c);
    device_spy.failing_call = 0;
    int failure = (int)device_spy.failure;
    MPI_Allreduce(MPI_IN_PLACE, &failure, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (failure != WEFT_OK) {
        expect_failure(status, (weft_status)failure, "the spy broke");
        expect_same_message();
    }
    EXPECT_OK(failure == WEFT_OK ? status : attempt(setting, scenario, &a, &c));
    expect_result(scenario, &a, &c);
    mirror_free(&a);
    mirror_free(&c);
    return failure != WEFT_OK;
}

/* A new device each time, so that the calls that compile and pin are broken too. */
static void check(const Scenario *scenario, int step) {
    int call = 1;
    for (bool has_failed = true; has_failed; call += step) {
        EXPECT(call < MOST_CALLS);
        const Setting setting = setting_open(scenario->backend, DEVICE_MEMORY);
        EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_ALGORITHM, scenario->algorithm));
        EXPECT_OK(weft_context_set(setting.context, WEFT_OPTION_CROSS_CHECK, call / 2 % 2));
        has_failed = break_call(&setting, scenario, call);
        setting_close(&setting);
    }
    EXPECT(call > 20);
}

int main(int count, char **arguments) {
    const weft_backend backend = start_test(count, arguments);
    check(&(Scenario){backend, false, true, WEFT_ALGORITHM_STATIONARY_C}, 1);
    check(&(Scenario){backend, false, true, WEFT_ALGORITHM_STATIONARY_A}, 3);
    if (count > 2) {
        check(&(Scenario){backend, true, false, WEFT_ALGORITHM_AUTO}, 3);
        check(&(Scenario){backend, true, true, WEFT_ALGORITHM_STATIONARY_B}, 7);
    }
    MPI_Finalize();
    return 0;
}
