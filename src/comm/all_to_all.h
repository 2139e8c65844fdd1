/* Records for any rank, when only their sender knows of them. The records are gone through twice.
 * The first pass counts them into messages and rounds, and tells their receivers. The second writes
 * them into the pipeline. The order of delivery depends only on what was sent. */
#pragma once

#include "comm/loads.h"
#include "comm/pipeline.h"

/* Takes the records of one sender, which lie one after the other. */
typedef void Recipient(void *user, const char *records, int64_t bytes);

/* Claims room for all of the rank's records, the same each time, and fills what it gets. */
typedef void Producer(void *user);

typedef struct {
    Pipeline pipeline;
    char *own_buffer; /* as large as a send buffer, for records that stay on this rank */
    char **cursors;   /* by rank, where its next record goes */
    Producer *producer;
    Recipient *recipient;
    void *user;

    bool is_counting;
    LoadList sent, received;
    int round, next_sent, next_received;
    int64_t round_bytes, own_bytes;
    weft_event copying;
} AllToAll;

/* Collective, and the two passes. The first gives false, on every rank, if memory ran out.
 * Otherwise the second must follow, which cannot fail. */
bool all_to_all_count(AllToAll *exchange);
void all_to_all_move(AllToAll *exchange);

/* Room for a record that fits a send buffer, or NULL while counting. */
char *all_to_all_claim(AllToAll *exchange, int peer, int64_t bytes);
