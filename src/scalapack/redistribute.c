#include "scalapack/redistribute.h"

#include "scalapack/check.h"
#include "scalapack/compute.h"
#include "scalapack/descriptor.h"
#include "scalapack/host.h"

#include <string.h>

enum { UNKNOWN = -1 };

typedef struct {
    WEFT_INT shape, whole, first_block, block, source, offset;
} SharedAxis;

/* What the members of a grid know, and the others learn from a reduction to the maximum. */
typedef struct {
    SharedAxis axes[2];
    WEFT_INT
    differs_from[KNOWN_GRIDS]; /* 1 if a rank's placement is not the one that it has there */
} Description;

typedef struct {
    Description source, target;
    WEFT_INT any_fault;
} Shared;

static void read_side(Call *call, int operand, const MatrixArguments *arguments, Fault *fault) {
    Submatrix *matrix = &call->operands[operand];
    matrix->placement = placement_in(descriptor_context(arguments->descriptor));
    const bool is_member = placement_is_member(&matrix->placement);
    if (is_member) {
        operand_read(matrix, *arguments);
        /* ScaLAPACK lets a rank without rows pass 0 here, though PBLAS does not. */
        if (matrix->stride == 0 && operand_held(matrix, ROW) == 0) {
            matrix->stride = 1;
        }
    }
    operand_set_extents(call, operand);
    if (is_member) {
        check_operand(call, operand, fault);
    }
}

/* Outside a grid, a rank learns the shape only from the members. */
static bool are_alike(const Placement *a, const Placement *b) {
    return placement_is_member(a) ? memcmp(a, b, sizeof *a) == 0 : !placement_is_member(b);
}

static Description describe(const Submatrix *matrix, const Engine *engine) {
    const Placement *placement = &matrix->placement;
    Description told;
    memset(&told, UNKNOWN, sizeof told);
    for (int d = ROW; d <= COLUMN && placement_is_member(placement); d++) {
        const Subaxis *axis = &matrix->axes[d];
        told.axes[d] =
            (SharedAxis){placement->shape[d],   (WEFT_INT)axis->whole,  (WEFT_INT)axis->first_block,
                         (WEFT_INT)axis->block, (WEFT_INT)axis->source, (WEFT_INT)axis->offset};
    }
    for (int slot = 0; slot < KNOWN_GRIDS; slot++) {
        const KnownGrid *known = &engine->known[slot];
        told.differs_from[slot] = !known->grid || !are_alike(&known->placement, placement);
    }
    return told;
}

/* The grid is left NULL if it is a new one. */
static void learn(Submatrix *matrix, const Description *told, const Engine *engine) {
    for (int d = ROW; d <= COLUMN; d++) {
        const SharedAxis *axis = &told->axes[d];
        matrix->placement.shape[d] = (int)axis->shape;
        matrix->axes[d] = (Subaxis){axis->whole,  axis->first_block, axis->block,
                                    axis->source, axis->offset,      matrix->axes[d].extent};
    }
    for (int slot = 0; slot < KNOWN_GRIDS && !matrix->grid; slot++) {
        matrix->grid = told->differs_from[slot] ? NULL : engine->known[slot].grid;
    }
}

/* Puts the matrix's grid, if any, first among the known ones. A new one pushes the last out. */
static void remember(Engine *engine, const Submatrix *matrix) {
    if (!matrix->grid) {
        return;
    }
    KnownGrid *known = engine->known;
    int slot = 0;
    while (slot < KNOWN_GRIDS - 1 && known[slot].grid != matrix->grid) {
        slot++;
    }
    if (known[slot].grid != matrix->grid) {
        weft_grid_free(known[slot].grid);
    }
    memmove(known + 1, known, sizeof *known * (size_t)slot);
    known[0] = (KnownGrid){matrix->grid, matrix->placement};
}

/* Collective. False if the ranks of the call do not make up the whole grid. */
static bool map_new_grid(Call *call, int operand, const Session *session) {
    Submatrix *matrix = &call->operands[operand];
    if (!matrix->grid) {
        matrix->grid =
            engine_map_grid(session->engine, call, session->communicator, &matrix->placement);
        remember(session->engine, matrix);
    }
    if (!matrix->grid) {
        Fault missing = fault_in_context(call, call->positions->context);
        missing.operand = operand;
        missing.cause = "not all of its grid takes part through context";
        fault_report(call, &missing);
    }
    return matrix->grid;
}

static void copy_lines(Call part, int dimension, int64_t start, int64_t count,
                       const Session *session) {
    part.sizes[dimension == ROW ? M : N] = (WEFT_INT)count;
    for (int operand = A; operand < OPERANDS; operand += C) {
        part.operands[operand].axes[dimension].offset += start;
        part.operands[operand].axes[dimension].extent = count;
    }
    compute(&part, session);
}

/* p?trmr2d lays the diagonal so that the trapezoid is the larger part: a tall upper one starts with
 * whole rows, and a wide lower one with whole columns. */
static void copy_trapezoid(const Call *call, const Session *session) {
    const Subaxis *axes = call->operands[C].axes;
    const int d = call->triangle == WEFT_UPPER ? ROW : COLUMN;
    const int64_t whole = axes[d].extent - axes[!d].extent;
    if (call->operands[C].structure == WEFT_GENERAL || whole <= 0) {
        compute(call, session);
        return;
    }
    Call rectangle = *call;
    rectangle.operands[C].structure = WEFT_GENERAL;
    copy_lines(rectangle, d, 0, whole, session);
    copy_lines(*call, d, whole, axes[!d].extent, session);
}

/* With known grids, this is one reduction whose size does not depend on the number of ranks. */
static void share_and_copy(Call *call, const Session *session, const Fault *fault) {
    Engine *engine = session->engine;
    Submatrix *source = &call->operands[A];
    Submatrix *target = &call->operands[C];
    Shared shared = {describe(source, engine), describe(target, engine), fault->key != 0};
    MPI_Allreduce(MPI_IN_PLACE, &shared, sizeof shared / sizeof(WEFT_INT),
                  HAS_WIDE_INTEGERS ? MPI_INT64_T : MPI_INT, MPI_MAX, session->communicator);
    if (fault->key != 0) {
        fault_report(call, fault);
    }
    if (shared.any_fault) {
        return;
    }
    learn(source, &shared.source, engine);
    learn(target, &shared.target, engine);
    remember(engine, source); /* before a new grid can push either out */
    remember(engine, target);
    if (map_new_grid(call, A, session) && map_new_grid(call, C, session)) {
        copy_trapezoid(call, session);
    }
}

void redistribute(Call *call, MatrixArguments source, MatrixArguments target) {
    if (call->sizes[M] == 0 || call->sizes[N] == 0) {
        return;
    }
    call->operation = &operations[REDISTRIBUTE];
    call->ops[A] = call->ops[B] = WEFT_OP_N;
    call->alpha = weft_real(1);
    const Placement placement = placement_in(call->context);
    if (!placement_is_member(&placement)) {
        const Fault outside = fault_in_context(call, call->positions->context);
        fault_report(call, &outside);
        return;
    }
    Fault fault = {0};
    read_side(call, A, &source, &fault);
    read_side(call, C, &target, &fault);
    share_and_copy(call, session_of_context(call, &placement), &fault);
}
