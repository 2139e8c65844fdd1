#include "dbm/recognise.h"

#include "dbm/distributions.h"
#include "dropin/mpi_mismatch.h"

static const char *find_obstacle(void) {
    static char text[96];
    const char *missing = library_find();
    if (missing) {
        snprintf(text, sizeof text, "this DBM has no %s", missing);
        return text;
    }
    int has_started = 0;
    MPI_Initialized(&has_started);
    return has_started ? mpi_mismatch() : "the program does not use MPI";
}

static const char *place_operand(DbmOperand *operand) {
    int handle = 0;
    if (!distribution_find(dbm.get_distribution(operand->matrix), &handle)) {
        return "Weft did not see a matrix's distribution being made";
    }
    operand->communicator = MPI_Comm_f2c(handle);
    int topology = MPI_UNDEFINED;
    int dimensions = 0;
    MPI_Topo_test(operand->communicator, &topology);
    if (topology == MPI_CART) {
        MPI_Cartdim_get(operand->communicator, &dimensions);
    }
    if (dimensions != 2) {
        return "a matrix's communicator is not a two-dimensional grid";
    }
    MPI_Cart_get(operand->communicator, 2, operand->placement.shape, (int[2]){0},
                 operand->placement.position);
    return NULL;
}

static const char *read_blockings(DbmOperand *operand) {
    bool fits = true;
    for (int d = ROW; d <= COLUMN; d++) {
        weft_blocking *blocking = &operand->blockings[d];
        (d == ROW ? dbm.distribution_row_dist : dbm.distribution_col_dist)(
            dbm.get_distribution(operand->matrix), &blocking->count, &blocking->owners);
        (d == ROW ? dbm.get_row_sizes : dbm.get_col_sizes)(operand->matrix, &blocking->count,
                                                           &blocking->sizes);
        for (int block = 0; block < blocking->count; block++) {
            fits &= blocking->sizes[block] <= WEFT_MAX_BLOCK;
        }
    }
    return fits ? NULL : "a block is larger than Weft's limit";
}

static const char *check_together(const Call *call) {
    const DbmOperand *c = &call->operands[C];
    for (const DbmOperand *input = call->operands; input < c; input++) {
        int likeness = MPI_UNEQUAL;
        MPI_Comm_compare(input->communicator, c->communicator, &likeness);
        if (likeness == MPI_UNEQUAL) {
            return "the matrices lie on different ranks";
        }
        if (input->matrix == c->matrix) {
            return "C is also an input";
        }
    }
    if (!(call->filter_eps >= 0)) {
        return "filter_eps is negative, or not a number";
    }
    /* DBM tests products in float. Where that cannot fail, it computes each, counts it and lets NaN
     * through. Weft would read nothing. */
    const bool filters = (float)call->filter_eps * (float)call->filter_eps > 0;
    return call->alpha == 0 && !filters ? "alpha is 0, with no filter" : NULL;
}

const char *call_recognise(Call *call) {
    static bool has_looked;
    static const char *obstacle;
    if (!has_looked) {
        obstacle = find_obstacle();
        has_looked = true;
    }
    const char *cause = obstacle;
    for (DbmOperand *operand = call->operands; !cause && operand < call->operands + OPERANDS;
         operand++) {
        cause = place_operand(operand);
        cause = cause ? cause : read_blockings(operand);
    }
    return cause ? cause : check_together(call);
}
