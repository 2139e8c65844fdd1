/* The procedures of the program's DBCSR, through which alone the drop-in sees its matrices. */
#pragma once

#include "dbcsr/interface.h"
#include "dropin/sparse_call.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DBCSR_POINTER(name) __typeof__(dbcsr_##name) *name

typedef struct {
    DBCSR_POINTER(get_info);
    DBCSR_POINTER(distribution_get);
    DBCSR_POINTER(get_num_blocks);
    DBCSR_POINTER(valid_index);
    DBCSR_POINTER(get_data_d);
    DBCSR_POINTER(iterator_start);
    DBCSR_POINTER(iterator_stop);
    DBCSR_POINTER(iterator_blocks_left);
    DBCSR_POINTER(iterator_next_block_index);
    DBCSR_POINTER(copy);
    DBCSR_POINTER(release);
    DBCSR_POINTER(clear);
    DBCSR_POINTER(reserve_blocks);
    DBCSR_POINTER(finalize);
    DBCSR_POINTER(get_replication);
    DBCSR_POINTER(count_gpus);
    const FortranType *matrix_type, *distribution_type, *iterator_type;
} DbcsrLibrary;

extern DbcsrLibrary dbcsr;

/* A variable of a derived type, with its default value. The caller frees it. */
void *new_variable(const Call *call, const FortranType *type);

/* Why Weft can serve none of this program's calls, or NULL. */
const char *library_obstacle(void);

/* The limits of m, n and k, in elements; NULL where none is given. */
typedef struct {
    const int *first, *last;
} Limits;

/* Fills in the call's operands from their matrices, and says whether Weft serves such a call. All
 * ranks get the same answer. */
bool recognise_call(Call *call, const Limits limits[SIZES]);

/* Collective, for a call that has been recognised. False if some rank stores its blocks in a way
 * that Weft cannot borrow, and nothing has changed then. `flops` may be NULL. */
bool serve_call(const Call *call, int64_t *flops);
