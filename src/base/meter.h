/* Where a rank's flops, bytes and time went. */
#pragma once

#include "weft.h"

enum { METER_COUNTERS = WEFT_COUNTER_LAYERS + 1 };

typedef struct {
    int64_t counters[METER_COUNTERS];
    weft_observer *observer;
    void *user;
} Meter;

/* An event that starts now. */
weft_event meter_start(weft_event_kind kind);

/* Ends the event, counts it and shows it to the observer. */
void meter_stop(Meter *meter, weft_event *event);

/* Messages are timed only for an observer; without one the clock is not read. */
int64_t meter_observed_time(const Meter *meter);
void meter_show_message(const Meter *meter, weft_event_kind kind, int64_t start, int peer,
                        int64_t bytes);
