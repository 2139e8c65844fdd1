/* A device's side of a block-sparse multiply: blocks of A, B and C in its memory, and the launches
 * that work on them. A, B and the lists each have two places, so that the next is uploaded while
 * the present one is in use. A failure sticks in the device, and stack_engine_stop gives it. */
#pragma once

#include "backend/device/stack_lists.h"
#include "backend/device/stack_pieces.h"
#include "backend/device/stack_tiling.h"
#include "base/memory.h"

typedef enum { STORE_A, STORE_B, STORE_C, STORES } Store;

typedef struct {
    int64_t elements[STORES];
    int64_t products; /* in a stack */
    int64_t edge;     /* of a plain matrix for GEMM */
} StackRooms;

typedef struct {
    Device *device;
    StackSettings settings;
    weft_type type;
    weft_scalar alpha;

    StackRooms most, rooms;
    void *buffer; /* of which the following are parts */
    DoubleBuffer inputs[2], lists;
    void *c, *plain[STORES];
    int64_t c_used, c_cleared; /* elements */

    int64_t offered; /* stacks so far */
    List groups, pieces;
} StackEngine;

/* Finds the `most` that the device has room for, and takes nothing yet. */
void stack_engine_start(StackEngine *engine, Device *device, const StackSettings *settings,
                        weft_type type, weft_scalar alpha);

/* Waits for the device, gives all back, and returns its first failure. */
weft_status stack_engine_stop(StackEngine *engine);

/* Takes rooms, none above the most, in place of the present ones. Their contents are lost. */
void stack_engine_provide(StackEngine *engine, const StackRooms *rooms);

/* Makes these blocks the A or B of later launches. */
void stack_engine_upload(StackEngine *engine, Store store, const Piece *blocks, int64_t count);

/* The place of a new block of zeros in C, or -1 if C is full. */
int64_t stack_engine_add_block(StackEngine *engine, int64_t element_count);

/* Adds C to the host's blocks, listed in the order in which they were made, and empties it. */
void stack_engine_collect(StackEngine *engine, const Piece *blocks, int64_t count);

/* Chooses the kernel for a stack. False if the device declines it. */
bool stack_engine_offer(StackEngine *engine, const DeviceStack *stack, Tiling *tiling);

/* A stack whose lists are on the device. It holds until the next lists are sent. */
typedef struct {
    Tiling tiling;
    int groups, tiles;
    int64_t products, flops;
} SentStack;

SentStack stack_engine_send(StackEngine *engine, const DeviceStack *stack, const Tiling *tiling);

/* C += alpha * A * B. */
void stack_engine_launch(StackEngine *engine, const SentStack *stack);

/* ---- Plain matrices, one for each store ---- */

/* The most columns of plain A, and rows of plain B. */
int stack_plain_depth(int64_t edge);

void stack_engine_clear_plain(StackEngine *engine, Store store, int64_t element_count);

/* Copies blocks of A or B into their plain matrix, or adds plain C to blocks of C. */
void stack_engine_move(StackEngine *engine, Store store, const DevicePlacement *placements,
                       int64_t count, int stride);

/* False if the vendor's BLAS is not installed, which is no failure. */
bool stack_engine_open_gemm(const StackEngine *engine);

/* Plain C += alpha * plain A * plain B, each without gaps between its columns. */
void stack_engine_gemm(StackEngine *engine, int m, int n, int k);
