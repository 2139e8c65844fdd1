/* The benchmark on SimGrid, which only suits small cases: it is the check on cluster/. */
#include "costs.h"
#include "rank.h"
#include "support/expect.h"

#include <smpi/smpi.h>

void rank_spend(double seconds) {
    smpi_execute_flops(seconds * FLOPS_PER_SECOND);
}

/* SMPI's own folded memory would put all tokens in one place. */
void *rank_reserve(int64_t bytes) {
    return test_allocate(bytes, 1);
}
