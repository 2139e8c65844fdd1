#include "scalapack/redistribute.h"

#include "scalapack/check.h"
#include "scalapack/compute.h"
#include "scalapack/descriptor.h"
#include "scalapack/failure.h"

#include <stdlib.h>
#include <string.h>

enum { CONTEXT_POSITION = 11, UNKNOWN = -1 };

static const int sides[] = {A, C};

/* What the members of a grid know, and the others learn from one reduction to the maximum. */
typedef struct {
    int shape, whole, first_block, block, source, offset;
} SharedAxis;

typedef struct {
    int any_fault;
    SharedAxis axes[2][2]; /* by side and dimension */
    int ranks[];           /* for each side, the rank in each cell of its grid */
} Shared;

static int *ranks_of(Shared *shared, const Session *session, int side) {
    return shared->ranks + (int64_t)side * session->ranks;
}

static void read_side(Call *call, int operand, const MatrixArguments *arguments, Fault *fault) {
    Submatrix *matrix = &call->operands[operand];
    matrix->placement = placement_in(descriptor_context(arguments->descriptor));
    const bool is_member = placement_is_member(&matrix->placement);
    if (is_member) {
        operand_read(matrix, arguments->data, arguments->row, arguments->column,
                     arguments->descriptor);
        /* ScaLAPACK lets a rank without rows pass 0 here, though PBLAS does not. */
        const bool may_lack_rows = matrix->stride == 0 && matrix->axes[ROW].block > 0;
        if (may_lack_rows && operand_held_below(matrix, ROW, matrix->axes[ROW].whole) == 0) {
            matrix->stride = 1;
        }
    }
    matrix->axes[ROW].extent = call->m;
    matrix->axes[COLUMN].extent = call->n;
    if (is_member) {
        check_operand(call, operand, fault);
    }
}

static void tell(const Submatrix *matrix, const Session *session, int side, Shared *shared) {
    const Placement *placement = &matrix->placement;
    if (!placement_is_member(placement)) {
        return;
    }
    for (int d = ROW; d <= COLUMN; d++) {
        const Subaxis *axis = &matrix->axes[d];
        shared->axes[side][d] =
            (SharedAxis){placement->shape[d], (int)axis->whole,  (int)axis->first_block,
                         (int)axis->block,    (int)axis->source, (int)axis->offset};
    }
    const int cell =
        placement->position[ROW] * placement->shape[COLUMN] + placement->position[COLUMN];
    if (cell < session->ranks) {
        ranks_of(shared, session, side)[cell] = session->engine->rank;
    }
}

/* Null if the ranks of the call do not make up the whole grid. */
static weft_grid *learn(Submatrix *matrix, const Session *session, int side, Shared *shared) {
    int *shape = matrix->placement.shape;
    for (int d = ROW; d <= COLUMN; d++) {
        const SharedAxis *axis = &shared->axes[side][d];
        shape[d] = axis->shape;
        matrix->axes[d] = (Subaxis){axis->whole,  axis->first_block, axis->block,
                                    axis->source, axis->offset,      matrix->axes[d].extent};
    }
    weft_grid *grid = NULL;
    weft_grid_create_mapped(session->engine->context, shape[ROW], shape[COLUMN],
                            ranks_of(shared, session, side), &grid);
    matrix->grid = grid;
    return grid;
}

static void share_and_copy(Call *call, const Session *session, const Fault *fault) {
    const int count = (int)(sizeof(Shared) / sizeof(int)) + 2 * session->ranks;
    Shared *shared = call_allocate(call, count, sizeof(int));
    memset(shared, UNKNOWN, sizeof(int) * (size_t)count);
    shared->any_fault = fault->key != 0;
    for (int side = 0; side < 2; side++) {
        tell(&call->operands[sides[side]], session, side, shared);
    }
    MPI_Allreduce(MPI_IN_PLACE, shared, count, MPI_INT, MPI_MAX, session->communicator);
    weft_grid *source = learn(&call->operands[A], session, 0, shared);
    weft_grid *target = learn(&call->operands[C], session, 1, shared);
    if (fault->key != 0) {
        fault_report(call, fault);
    } else if (!shared->any_fault && source && target) {
        compute(call, session);
    } else if (!shared->any_fault) {
        Fault missing = fault_in_context(call, CONTEXT_POSITION);
        missing.operand = source ? C : A;
        missing.cause = "not all of its grid takes part through context";
        fault_report(call, &missing);
    }
    weft_grid_free(source);
    weft_grid_free(target);
    free(shared);
}

void redistribute(const char *name, weft_type type, int m, int n, MatrixArguments source,
                  MatrixArguments target, int context) {
    static const Positions positions = {.m = 1, .n = 2, .descriptors = {[A] = 6, [C] = 10}};
    if (m == 0 || n == 0) {
        return;
    }
    Call call = {name, &positions, type, context, {WEFT_OP_N, WEFT_OP_N}, m, n, .alpha = {1, 0}};
    const Placement placement = placement_in(context);
    if (!placement_is_member(&placement)) {
        const Fault outside = fault_in_context(&call, CONTEXT_POSITION);
        fault_report(&call, &outside);
        return;
    }
    Fault fault = {0};
    read_side(&call, A, &source, &fault);
    read_side(&call, C, &target, &fault);
    share_and_copy(&call, session_find(&call, &placement), &fault);
}
