#include "base/mpi_handles.h"
#include "dbm/distributions.h"
#include "dbm/library.h"
#include "dropin/loader.h"

DbmLibrary dbm;

#define WANTED(name)                                                                               \
    { "dbm_" #name, &dbm.name }

static const char *find_library(void) {
    static char text[96];
    const char *missing = loader_find_all_replaced((WantedSymbol[]){WANTED(get_distribution),
                                                                    WANTED(distribution_row_dist),
                                                                    WANTED(distribution_col_dist),
                                                                    WANTED(get_row_sizes),
                                                                    WANTED(get_col_sizes),
                                                                    WANTED(get_num_blocks),
                                                                    WANTED(filter),
                                                                    WANTED(reserve_blocks),
                                                                    WANTED(iterator_start),
                                                                    WANTED(iterator_blocks_left),
                                                                    WANTED(iterator_next_block),
                                                                    WANTED(iterator_stop),
                                                                    {0}});
    if (missing) {
        snprintf(text, sizeof text, "this DBM has no %s", missing);
        return text;
    }
    return program_obstacle();
}

/* DBM multiplies on the GPU that CP2K has chosen, if it was built for one. */
static bool has_gpu(void) {
    int (*count_devices)(void) = NULL;
    *(void **)&count_devices = loader_find_replaced("offload_get_device_count");
    return count_devices && count_devices() > 0;
}

static const char *place_operand(SparseOperand *operand) {
    int handle = 0;
    if (!distribution_find(dbm.get_distribution(operand->matrix), &handle)) {
        return "Weft did not see a matrix's distribution being made";
    }
    operand->communicator = COMM_FROM_FORTRAN(handle);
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

static void read_blocks(SparseOperand *operand) {
    for (int d = ROW; d <= COLUMN; d++) {
        weft_blocking *blocking = &operand->blockings[d];
        (d == ROW ? dbm.distribution_row_dist : dbm.distribution_col_dist)(
            dbm.get_distribution(operand->matrix), &blocking->count, &blocking->owners);
        (d == ROW ? dbm.get_row_sizes : dbm.get_col_sizes)(operand->matrix, &blocking->count,
                                                           &blocking->sizes);
    }
    operand->blocks = dbm.get_num_blocks(operand->matrix);
}

const char *recognise_call(Call *call) {
    static bool has_looked, uses_gpu;
    static const char *lasting_obstacle;
    if (!has_looked) {
        lasting_obstacle = find_library();
        uses_gpu = has_gpu();
        has_looked = true;
    }
    call->would_use_gpu = uses_gpu;
    const char *obstacle = lasting_obstacle;
    for (int operand = A; !obstacle && operand < OPERANDS; operand++) {
        read_blocks(&call->operands[operand]);
        obstacle = place_operand(&call->operands[operand]);
    }
    return obstacle ? obstacle : call_obstacle(call);
}
