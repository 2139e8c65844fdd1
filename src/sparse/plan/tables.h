/* The lists that a multiply makes beside its workspace. They count against the memory limit too. */
#pragma once

#include "sparse/exchange/sums.h"

/* Collective. Those that do not depend on the layers: the counters by shape and, if there are
 * products, who can use which block. */
weft_status tables_start(Product *product, bool has_products);

/* Collective. The classes, partial sums and filter thresholds, anew for the product's layers. */
weft_status tables_complete(Product *product, Sums *sums);

/* Whatever the status of the others. */
void tables_free(Product *product, Sums *sums);

/* What each of the two takes. The first differs between ranks, and the second does not. */
int64_t tables_start_bytes(const Product *product);
int64_t tables_complete_bytes(const Product *product);
