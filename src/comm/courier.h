/* Records for any rank, when nobody knows beforehand who will send how much.
 *
 * Each rank fills a slot per peer. When one is full, it starts a round in which all ranks trade
 * their slots; the others join as theirs fill, or when they have finished. Memory is fixed, and the
 * order of delivery depends only on what was sent. */
#pragma once

#include "base/bump.h"
#include "base/meter.h"
#include "comm/communicator.h"

#include <stdbool.h>

/* Takes the records of one sender, which lie one after the other. */
typedef void Recipient(void *user, const char *records, int64_t bytes);

typedef struct {
    const Communicator *comm;
    Meter *meter;
    Recipient *recipient;
    void *user;
    int slot_bytes;
    weft_event *activity; /* if set, an open event that ends for each round and starts anew */
    char *outgoing, *incoming;
    int *sizes_out, *sizes_in, *starts;
} Courier;

/* Takes the courier's memory; `communicator` and `slot_bytes` must be set. */
void courier_lay_out(Courier *courier, Bump *bump);

/* Room for a record of at most slot_bytes. It may run a round, so between courier_start and
 * courier_finish a rank must make no other collective call. */
char *courier_claim(Courier *courier, int peer, int64_t bytes);

void courier_start(Courier *courier);

/* Collective. Returns when all ranks have finished and everything is delivered. */
void courier_finish(Courier *courier);
