/* A call of one of ScaLAPACK's routines, whatever its name and type. */
#pragma once

#include "base/operations.h"
#include "dropin/call.h"
#include "weft.h"
#include "weft_pblas.h"

#include <string.h>

/* These sources are built twice: for a ScaLAPACK with 32-bit integers, and with 64-bit ones. */
enum { HAS_WIDE_INTEGERS = sizeof(WEFT_INT) > sizeof(int32_t) };

/* One dimension of a submatrix and of the matrix around it. Indices start at 0. */
typedef struct {
    int64_t whole, first_block, block, source, offset, extent;
} Subaxis;

typedef struct {
    WEFT_INT descriptor_type, context, stride;
    Subaxis axes[2];
    Placement placement;
    weft_grid *grid;
    void *data; /* of the whole local array */
    weft_structure structure;
} Submatrix;

/* A matrix's four arguments. */
typedef struct {
    const void *data;
    WEFT_INT row, column;
    const WEFT_INT *descriptor;
} MatrixArguments;

/* Where the arguments stand in a routine's list, counted from 1. 0 for one that it lacks. */
typedef struct {
    int sizes[SIZES], descriptors[OPERANDS], context;
} Positions;

/* The letters that come first in a routine's list. */
typedef struct {
    const char *letters, *complaint;
} FlagKind;

typedef struct {
    const FlagKind *kind; /* NULL past the last */
    char letter;
    bool overrules; /* if it is wrong, ScaLAPACK reports it and no earlier flag */
} Flag;

enum { MOST_FLAGS = 4 };

struct Call {
    const char *name; /* such as PDGEMM */
    const Positions *positions;
    const Operation *operation;
    weft_type type;
    WEFT_INT context;
    weft_op ops[2];
    WEFT_INT sizes[SIZES];
    weft_scalar alpha, beta;
    Submatrix operands[OPERANDS];
    Flag flags[MOST_FLAGS];
    weft_triangle triangle; /* of the operand that has a structure */
    weft_side side;         /* of a solve, or of the triangle in a multiply in place; else 0 */
    int first;              /* the input that comes first in the list, and gives the context */
    bool b_is_a;
    weft_solver solver; /* if the operation is one */
    int eigenproblem;
};

/* In place, one input is C itself. */
static inline bool call_reads(const Call *call, int input) {
    const Operation *operation = call->operation;
    return operation_uses(operation, input) && (!call->side || input == call->first) &&
           !(operation->works_in_place && input == operation->starts_as);
}

static inline bool scalar_equals(weft_scalar scalar, double value) {
    return scalar.real == value && scalar.imaginary == 0;
}

static inline weft_scalar read_scalar(weft_type type, const void *value) {
    const float *singles = value;
    const double *doubles = value;
    switch (type) {
    case WEFT_FLOAT32:
        return weft_real(singles[0]);
    case WEFT_FLOAT64:
        return weft_real(doubles[0]);
    case WEFT_COMPLEX64:
        return (weft_scalar){singles[0], singles[1]};
    default:
        return (weft_scalar){doubles[0], doubles[1]};
    }
}

/* As one element of the type. */
static inline void write_real(weft_type type, void *element, double value) {
    const float singles[2] = {(float)value, 0};
    const double doubles[2] = {value, 0};
    const bool is_single = type == WEFT_FLOAT32 || type == WEFT_COMPLEX64;
    memcpy(element, is_single ? (const void *)singles : doubles, (size_t)weft_type_size(type));
}
