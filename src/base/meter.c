#include "base/meter.h"

#include <time.h>

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

weft_event meter_start(weft_event_kind kind) {
    return (weft_event){.kind = kind, .start = now()};
}

void meter_stop(Meter *meter, weft_event *event) {
    static const weft_counter clocks[] = {
        [WEFT_EVENT_GEMM] = WEFT_COUNTER_GEMM_NANOSECONDS,
        [WEFT_EVENT_COPY] = WEFT_COUNTER_COPY_NANOSECONDS,
        [WEFT_EVENT_WAIT] = WEFT_COUNTER_WAIT_NANOSECONDS,
    };
    event->nanoseconds = now() - event->start;
    meter->counters[clocks[event->kind]] += event->nanoseconds;
    meter->counters[WEFT_COUNTER_GEMM_CALLS] += event->kind == WEFT_EVENT_GEMM;
    meter->counters[WEFT_COUNTER_FLOPS] += event->flops;
    meter->counters[WEFT_COUNTER_EXECUTED_FLOPS] += event->flops;
    if (meter->observer) {
        meter->observer(event, meter->user);
    }
}
