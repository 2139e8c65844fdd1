/* Where a rank's flops, bytes and time went. */
#pragma once

#include "weft.h"

enum { METER_COUNTERS = WEFT_COUNTER_STEPS + 1 };

typedef struct {
    int64_t counters[METER_COUNTERS];
    weft_observer *observer;
    void *user;
} Meter;

/* An event that starts now. */
weft_event meter_start(weft_event_kind kind);

/* Ends the event, counts it and shows it to the observer. */
void meter_stop(Meter *meter, weft_event *event);
