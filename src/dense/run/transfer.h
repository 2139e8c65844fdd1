/* The one way in which dense data moves: the rounds of a redistribution, through a pipeline. */
#pragma once

#include "dense/plan/copy_plan.h"
#include "dense/run/local.h"

typedef struct {
    Place source;
    Message *messages;
    int count;
    char *own_data; /* if the rank's own message was packed too */
} Pending;

typedef struct {
    weft_context *context;
    Pipeline pipeline;
    Redistribution redistribution;
    weft_type type;
    bool transpose, is_borrowed;
    bool merges; /* messages are transposed together, the rank's own among them */
    Pending pending[MOST_SLOTS];
} Transfer;

/* Takes buffers_bytes from `*memory`. Transfers that run together need different channels. Close
 * its pipeline in the end. */
void transfer_open(Transfer *transfer, weft_context *context, int number,
                   const Redistribution *redistribution, weft_type type, bool transpose,
                   const MessageBuffers *buffers, char **memory);

/* The device memory that holds its messages, or NULL if they are on the host. */
static inline void *transfer_buffer(const Transfer *transfer) {
    const Link *link = transfer->pipeline.channel.link;
    return link ? link->buffers.memory : NULL;
}

/* Packs and sends, and posts the round's receives. The source must last until the round is
 * finished. With NULL as its data, the rank has already put its own part in place. */
void transfer_start(Transfer *transfer, const Round *round, const Place *source);

/* Finishes the oldest round by updating the target with what arrives. */
void transfer_finish(Transfer *transfer, const Place *target, const Update *update);

/* Takes the oldest round without a copy, if it is a single message without gaps: `place` gets the
 * data and stride, which hold until transfer_return. Otherwise does nothing and gives false. A band
 * must not have travelled, since it is packed without its gaps. */
bool transfer_borrow(Transfer *transfer, Place *place);
void transfer_return(Transfer *transfer);

/* Where a message lies in its source or target, if it has no gaps there. */
bool message_locate(const Redistribution *redistribution, const Message *message, Side side,
                    weft_type type, const Place *whole, Place *place);
