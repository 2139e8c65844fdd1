/* The functions of the program's DBM, through which alone the drop-in sees its matrices. */
#pragma once

#include "dbm/interface.h"
#include "dropin/sparse_call.h"

typedef struct {
    DBM_POINTER(get_distribution);
    DBM_POINTER(distribution_row_dist);
    DBM_POINTER(distribution_col_dist);
    DBM_POINTER(get_row_sizes);
    DBM_POINTER(get_col_sizes);
    DBM_POINTER(get_num_blocks);
    DBM_POINTER(filter);
    DBM_POINTER(reserve_blocks);
    DBM_POINTER(iterator_start);
    DBM_POINTER(iterator_blocks_left);
    DBM_POINTER(iterator_next_block);
    DBM_POINTER(iterator_stop);
} DbmLibrary;

extern DbmLibrary dbm;

/* Fills in the call's operands from their matrices. Gives the reason why Weft cannot serve it, or
 * NULL. Collective the first time. */
const char *recognise_call(Call *call);

/* Collective, for a call that has been recognised. Gives this rank's flops. */
int64_t serve_call(Call *call);
