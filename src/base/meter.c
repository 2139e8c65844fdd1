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
        [WEFT_EVENT_STACKS] = WEFT_COUNTER_GEMM_NANOSECONDS,
        [WEFT_EVENT_WAIT] = WEFT_COUNTER_WAIT_NANOSECONDS,
        [WEFT_EVENT_PACK] = WEFT_COUNTER_COPY_NANOSECONDS,
        [WEFT_EVENT_UNPACK] = WEFT_COUNTER_COPY_NANOSECONDS,
    };
    event->nanoseconds = now() - event->start;
    meter->counters[clocks[event->kind]] += event->nanoseconds;
    meter->counters[WEFT_COUNTER_GEMM_CALLS] +=
        clocks[event->kind] == WEFT_COUNTER_GEMM_NANOSECONDS;
    meter->counters[WEFT_COUNTER_FLOPS] += event->flops;
    meter->counters[WEFT_COUNTER_EXECUTED_FLOPS] += event->flops;
    if (meter->observer) {
        meter->observer(event, meter->user);
    }
}

int64_t meter_observed_time(const Meter *meter) {
    return meter->observer ? now() : 0;
}

void meter_show_message(const Meter *meter, weft_event_kind kind, int64_t start, int peer,
                        int64_t bytes) {
    if (meter->observer) {
        const weft_event event = {kind, start, now() - start, .peer = peer, .bytes = bytes};
        meter->observer(&event, meter->user);
    }
}
