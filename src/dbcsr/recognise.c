#include "base/mpi_handles.h"
#include "dbcsr/library.h"
#include "dropin/failure.h"
#include "dropin/loader.h"

#include <stdlib.h>
#include <string.h>

DbcsrLibrary dbcsr;

#define WANTED(name)                                                                               \
    { DBCSR_PREFIX "dbcsr_" #name, &dbcsr.name }

static const char *find_library(void) {
    static char text[128];
    const char *missing = loader_find_all_replaced(
        (WantedSymbol[]){WANTED(get_info),
                         WANTED(distribution_get),
                         WANTED(get_num_blocks),
                         WANTED(valid_index),
                         WANTED(get_data_d),
                         WANTED(iterator_start),
                         WANTED(iterator_stop),
                         WANTED(iterator_blocks_left),
                         WANTED(iterator_next_block_index),
                         WANTED(copy),
                         WANTED(release),
                         WANTED(clear),
                         WANTED(reserve_blocks),
                         WANTED(finalize),
                         {DBCSR_GET_REPLICATION, &dbcsr.get_replication},
                         {DBCSR_COUNT_GPUS, &dbcsr.count_gpus},
                         {DBCSR_TYPE("type"), &dbcsr.matrix_type},
                         {DBCSR_TYPE("distribution_type"), &dbcsr.distribution_type},
                         {DBCSR_TYPE("iterator_type"), &dbcsr.iterator_type},
                         {0}});
    if (missing) {
        snprintf(text, sizeof text, "this DBCSR does not export %s", missing);
        return text;
    }
    return program_obstacle();
}

const char *library_obstacle(void) {
    static bool has_looked;
    static const char *obstacle;
    if (!has_looked) {
        obstacle = find_library();
        has_looked = true;
    }
    return obstacle;
}

void *new_variable(const Call *call, const FortranType *type) {
    return memcpy(call_allocate(call, 1, (int64_t)type->size), type->default_value, type->size);
}

/* This also fails if another compiler's descriptor, or another list of arguments, has filled it. */
static bool is_list(const FortranVector *vector, int count) {
    return vector->rank == 1 && vector->element_bytes == sizeof(int) && vector->stride == 1 &&
           vector->upper - vector->lower + 1 == count;
}

/* False for a matrix that is not real and double, that is replicated, or whose grid leaves out some
 * ranks. */
static bool read_operand(const Call *call, SparseOperand *operand, int extents[2]) {
    weft_blocking *blockings = operand->blockings;
    FortranVector owners[2] = {{0}};
    FortranVector sizes[2] = {{0}};
    DbcsrDistribution *distribution = new_variable(call, dbcsr.distribution_type);
    char symmetry = 0;
    char replication = 0;
    int type = 0;
    int group = 0;
    dbcsr.get_info(operand->matrix, &blockings[ROW].count, &blockings[COLUMN].count, &extents[ROW],
                   &extents[COLUMN], NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &owners[ROW],
                   &owners[COLUMN], &sizes[ROW], &sizes[COLUMN], NULL, NULL, distribution, NULL,
                   &symmetry, &type, &group, 0, 1);
    dbcsr.get_replication(&replication, 1, operand->matrix);
    bool is_known =
        type == DBCSR_REAL_8 && replication == 'N' && symmetry && strchr("NSA", symmetry);
    for (int d = ROW; d <= COLUMN; d++) {
        is_known &=
            is_list(&owners[d], blockings[d].count) && is_list(&sizes[d], blockings[d].count);
        blockings[d].owners = owners[d].data;
        blockings[d].sizes = sizes[d].data;
    }
    Placement *grid = &operand->placement;
    int ranks = -1;
    if (is_known) {
        dbcsr.distribution_get(distribution, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                               &grid->shape[ROW], &grid->shape[COLUMN], &grid->position[ROW],
                               &grid->position[COLUMN], NULL, NULL, NULL, NULL);
        operand->structure = symmetry == 'N'   ? WEFT_GENERAL
                             : symmetry == 'S' ? WEFT_SYMMETRIC
                                               : WEFT_ANTISYMMETRIC;
        operand->blocks = dbcsr.get_num_blocks(operand->matrix);
        operand->communicator = COMM_FROM_FORTRAN(group);
        MPI_Comm_size(operand->communicator, &ranks);
    }
    free(distribution);
    return ranks == grid->shape[ROW] * grid->shape[COLUMN];
}

static bool have_same_sizes(const weft_blocking *a, const weft_blocking *b) {
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->sizes, b->sizes, sizeof(int) * (size_t)a->count) == 0);
}

/* DBCSR reports a call that does not, in its own words. */
static bool fits_together(const Call *call) {
    static const int sizes_along[OPERANDS][2] = {{M, K}, {K, N}, {M, N}};
    bool fits = true;
    for (int x = A; x < OPERANDS; x++) {
        const SparseOperand *operand = &call->operands[x];
        const bool is_transposed = operand->op == WEFT_OP_T || operand->op == WEFT_OP_C;
        fits &= is_transposed || operand->op == WEFT_OP_N;
        fits &= operand->structure == WEFT_GENERAL ||
                have_same_sizes(&operand->blockings[ROW], &operand->blockings[COLUMN]);
        for (int d = ROW; d <= COLUMN; d++) {
            fits &= have_same_sizes(&operand->blockings[d != is_transposed],
                                    call_blocking(call, sizes_along[x][d]));
        }
    }
    return fits;
}

/* DBCSR's products make blocks of C even where a size is 0, and Weft's do not. */
static bool has_empty_block(const Call *call) {
    bool has_one = false;
    for (int size = M; size < SIZES; size++) {
        const weft_blocking *blocking = call_blocking(call, size);
        for (int block = 0; block < blocking->count; block++) {
            has_one |= blocking->sizes[block] == 0;
        }
    }
    return has_one;
}

static bool leaves_whole(Limits limits, int extent) {
    return (!limits.first || (*limits.first == 1 && extent > 0)) &&
           (!limits.last || *limits.last == extent);
}

bool recognise_call(Call *call, const Limits limits[SIZES]) {
    int extents[OPERANDS][2];
    for (int x = A; x < OPERANDS; x++) {
        if (!read_operand(call, &call->operands[x], extents[x])) {
            return false;
        }
    }
    call->would_use_gpu = dbcsr.count_gpus() > 0;
    return fits_together(call) && !has_empty_block(call) &&
           leaves_whole(limits[M], extents[C][ROW]) &&
           leaves_whole(limits[N], extents[C][COLUMN]) &&
           leaves_whole(limits[K], extents[A][call->operands[A].op == WEFT_OP_N ? COLUMN : ROW]);
}
