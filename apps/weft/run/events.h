/* What the library reported during a case's last timed call, for --calls and --trace. */
#pragma once

#include "weft.h"

typedef struct {
    weft_event *list;
    int count;
    int64_t start, end; /* of the call, on the events' clock; 0 on a rank that took no part */
} Events;

int64_t events_clock(void);

/* An observer, whose `user` is the events. */
void events_add(const weft_event *event, void *user);

typedef void EventsVisitor(int rank, const Events *events, void *user);

/* Collective on the whole run. The first rank sees each rank's events in turn. */
void events_gather(const Events *own, EventsVisitor *visit, void *user);
