/* The partial sums of a multiply with layers, and their way into C.
 *
 * A rank's partial sums are a matrix of its tile's rows and columns. Nobody knows beforehand which
 * of its blocks will exist, so the workspace has room for all in one window of rows and columns. */
#pragma once

#include "base/bump.h"
#include "sparse/exchange/product.h"

typedef struct {
    Product *product;
    weft_sparse partial;
    Block *lists;
    int64_t box_bytes; /* the same on all ranks */
    char *boxes, *values;
    bool has_failed; /* memory ran out, and C is left alone from then on */
} Sums;

/* If the product has layers, points it at the partial sums until they are closed. False without
 * memory; close them either way. */
bool sums_open(Sums *sums, Product *product);
void sums_close(Sums *sums);

/* The most memory that sums_open takes on any rank. */
int64_t sums_table_bytes(const Product *product);

/* The room for partial sums of so many blocks and elements. */
double sums_bytes(weft_type type, double blocks, double element_count);

/* Makes a box `wanted` bytes large, or what the largest block needs. */
void sums_size_boxes(Sums *sums, int64_t wanted);

void sums_lay_out(Sums *sums, Bump *bump);

/* Collective over a tile, before the first step of a window of rows and columns and after its last.
 * One starts the partial sums, with C's pattern if that is kept, and the other adds them to C. In
 * the pass for the pattern, C gets their blocks as promised. */
void sums_begin(Sums *sums, const SparseStep *step);
void sums_reduce(Sums *sums, const SparseStep *step);
