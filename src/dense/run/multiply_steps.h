/* Running a multiply's plan. */
#pragma once

#include "dense/run/device_work.h"
#include "dense/run/multiply.h"
#include "dense/run/transfer.h"
#include "dense/run/triangles.h"

typedef struct {
    weft_context *context;
    const Multiply *multiply;
    const Schedule *schedule;
    int coordinates[DIRECTIONS];
    bool has_terms;                      /* the rank has coordinates, and some of k */
    Transfer transfers[OPERAND_STREAMS]; /* zeroed if unused */
    int64_t steps_each[OPERANDS];        /* of an operand's rounds */
    char *panel_memory[2]; /* of inputs on the host; C's panel lies in a send buffer */
    DeviceWork work;
    TriangularProduct product; /* of the present step; a general one uses only the planes */
    Update arrival;            /* of a tile at its place in C */

    MultiplyStep step;
    Range tile[DIMENSIONS];
    Place panels[OPERANDS];
    bool c_is_in_place;
    weft_scalar panel_beta; /* for the next product into C's panel */
} MultiplyRun;

/* Collective. The workspace must be reserved, and only a device can still fail. The start sends the
 * first panels, and only the finish writes C. */
weft_status multiply_start(MultiplyRun *run, weft_context *context, const Multiply *multiply);
weft_status multiply_finish(MultiplyRun *run);
