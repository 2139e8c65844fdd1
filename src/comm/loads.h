/* Lists of messages whose sizes only their senders know, and how the receivers learn them. */
#pragma once

#include "base/memory.h"
#include "comm/communicator.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int round, peer;
    int64_t blocks, bytes;
} Load;

typedef struct {
    List memory;
    int count;
    bool is_incomplete; /* memory ran out */
} LoadList;

static inline Load *loads_of(const LoadList *list) {
    return list->memory.items;
}

/* NULL if memory ran out. */
Load *loads_append(LoadList *list, Load load);

/* Adds a block to a peer's message. Rounds come in rising order. */
static inline void loads_add(LoadList *list, const Communicator *comm, int round, int peer,
                             int64_t bytes) {
    /* What an earlier list has left in the table fails this test, so it is never cleared. */
    int *place = &comm->places[peer];
    Load *load = *place < list->count ? &loads_of(list)[*place] : NULL;
    if (!load || load->peer != peer || load->round != round) {
        *place = list->count;
        load = loads_append(list, (Load){round, peer, 0, 0});
    }
    if (load) {
        load->blocks++;
        load->bytes += bytes;
    }
}

/* Collective. Fills `received` from the ranks' `sent` lists, with messages between partners only.
 * Both are then sorted by round, and from the rank after this one to this one. False if memory ran
 * out for either. A reduction must follow, to tell that to the others, and to keep the next trade's
 * messages from a rank that is still in this one. */
bool loads_trade(const Communicator *comm, LoadList *sent, LoadList *received);
