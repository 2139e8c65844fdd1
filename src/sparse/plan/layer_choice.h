/* Choosing a block-sparse multiply's layers by the bytes that they would move. */
#pragma once

#include "sparse/exchange/product.h"

/* Collective. Sets the product's layers: `forced` of them, which must divide the ranks of C's grid,
 * or for 0 the best number whose partial sums fit `room` bytes. `input_bytes` are the sizes of A
 * and B on all ranks together, or more. */
weft_status layers_choose(Product *product, int forced, int64_t room, const int64_t input_bytes[2]);
