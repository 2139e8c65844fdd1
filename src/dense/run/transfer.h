/* The one way in which dense data moves: along a redistribution, a round at a time, with the next
 * round started before this one is finished. All ranks start and finish the same rounds in the same
 * order. */
#pragma once

#include "dense/plan/boxes.h"
#include "dense/run/local.h"

typedef struct {
    Place source;
    int messages;
    bool uses_network;
} Pending;

typedef struct {
    weft_context *context;
    Channel channel;
    Lane *lane;
    Redistribution redistribution;
    weft_type type;
    bool transpose;
    Boxes boxes;
    char *memory;

    int outbox;          /* the slot that was last claimed */
    int64_t outbox_used; /* -1 if the coming round has claimed none */
    int64_t started, finished;
    Pending pending[SLOTS];
} Transfer;

/* Takes boxes_bytes from `*memory`. Transfers that run together need different lanes. */
void transfer_open(Transfer *transfer, weft_context *context, int lane,
                   const Redistribution *redistribution, weft_type type, bool transpose,
                   const Boxes *boxes, char **memory);

/* Room in which to compute the source of the coming round, from where it can be sent uncopied. */
char *transfer_stage(Transfer *transfer, int64_t bytes);

/* Posts the round's receives, then packs and sends. The source must last until the round is
 * finished. With NULL as its data, the rank has already put its own part in place. */
void transfer_start(Transfer *transfer, const Round *round, const Place *source);

/* Finishes the oldest round by updating the target with what arrives. */
void transfer_finish(Transfer *transfer, const Place *target, const Update *update);

/* Finishes the oldest round without a copy, if it is a single message without gaps: `place` gets
 * the data and stride, which hold until transfer_return. Otherwise does nothing and gives false. */
bool transfer_borrow(Transfer *transfer, Place *place);
void transfer_return(Transfer *transfer);

/* Whether a round that is not yet finished sends or receives through MPI, and so needs progress. */
bool transfer_awaits_network(const Transfer *transfer);
void transfer_progress(Transfer *transfer);

/* Waits until no other rank needs this one to call MPI. Neighbours may still be reading its
 * buffers, until context_settle. */
void transfer_close(Transfer *transfer);

/* Where a message lies in its source or target, if it has no gaps there. */
bool message_locate(const Redistribution *redistribution, const Message *message, Side side,
                    weft_type type, const Place *whole, Place *place);
