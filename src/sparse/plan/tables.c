#include "sparse/plan/tables.h"

#include <stdlib.h>

static const Blocking *input_blocking(const Product *product, int input, bool is_free) {
    const int free = free_dimension(product, input);
    return &product->inputs[input].matrix->blockings[is_free ? free : !free];
}

/* A product that the filter drops counts as filtered even where C has no block for it, so only
 * without a filter can C's pattern keep blocks at home. */
static bool heeds_targets(const Product *product) {
    return product->retains_sparsity && !(product->filter_eps > 0);
}

int64_t tables_start_bytes(const Product *product) {
    const ShapeTable *shapes = &product->context->shapes;
    int64_t bytes =
        (int64_t)shape_table_count(shapes) * shapes->threads * (int64_t)sizeof(ShapeCounts);
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        bytes += presence_bytes(&product->inputs[input].partners) +
                 presence_bytes(&product->inputs[input].targets);
    }
    return bytes;
}

static bool allocate_outlines(Product *product, int input) {
    Input *own = &product->inputs[input];
    const int parts = product->result->grid->map.shape[!input];
    return presence_allocate(&own->partners, input_blocking(product, input, false), parts) &&
           (!heeds_targets(product) ||
            presence_allocate(&own->targets, input_blocking(product, input, true), parts));
}

static void find_outlines(Product *product, int input) {
    Input *own = &product->inputs[input];
    const int *owners = product->result->blockings[!input].owners;
    presence_find(&own->partners, product->inputs[!input].matrix, !free_dimension(product, !input),
                  owners);
    if (heeds_targets(product)) {
        presence_find(&own->targets, product->result, input, owners);
    }
}

weft_status tables_start(Product *product, bool has_products) {
    weft_context *context = product->context;
    const Blocking *const *blockings = product->blockings;
    const bool has_traffic = has_products && context->comm.ranks > 1;
    const bool has_memory =
        shape_table_reset(&context->shapes, &blockings[ROWS]->kinds, &blockings[COLUMNS]->kinds,
                          &blockings[SUMMED]->kinds, context->backend.threads) &&
        (!has_traffic ||
         (allocate_outlines(product, INPUT_A) && allocate_outlines(product, INPUT_B)));
    TRY(comm_agree(&context->comm, has_memory ? WEFT_OK : product_out_of_memory(product)));
    for (int input = INPUT_A; has_traffic && input <= INPUT_B; input++) {
        find_outlines(product, input);
    }
    return WEFT_OK;
}

/* Collective. A row with n blocks allows each product an error of eps / n, so that a block of C is
 * off by less than eps. `counts` has a zero for every block row. */
static void find_thresholds(const Product *product, int64_t *counts) {
    const Input *a = &product->inputs[INPUT_A];
    const Blocking *rows = product->blockings[ROWS];
    for (int row = 0; row < sparse_row_count(a->matrix); row++) {
        const BlockRow *list = &a->matrix->rows[row];
        if (a->op == WEFT_OP_N) {
            counts[a->matrix->blockings[ROWS].own[row]] = list->count;
        }
        for (int place = 0; a->op != WEFT_OP_N && place < list->count; place++) {
            counts[list->blocks[place].column]++;
        }
    }
    comm_sum(&product->context->comm, counts, rows->count);
    for (int local = 0; local < rows->own_count; local++) {
        const float share = (float)product->filter_eps / (float)larger(counts[rows->own[local]], 1);
        product->thresholds[local] = share * share;
    }
}

static int64_t rows_to_count(const Product *product) {
    return product->filter_eps > 0 ? product->blockings[ROWS]->count : 0;
}

int64_t tables_complete_bytes(const Product *product) {
    return classes_bytes(&product->layers, product->dealer) + sums_table_bytes(product) +
           product->blockings[ROWS]->count * (int64_t)sizeof(float) +
           rows_to_count(product) * (int64_t)sizeof(int64_t);
}

static void free_completion(Product *product, Sums *sums) {
    sums_close(sums);
    classes_free(&product->classes);
    free(product->thresholds);
    product->thresholds = NULL;
}

weft_status tables_complete(Product *product, Sums *sums) {
    free_completion(product, sums);
    const int *position = product->result->grid->position;
    product->layer = position[ROWS] < 0 ? -1 : layers_find(&product->layers, position);
    weft_status status = sums_open(sums, product);
    int64_t *counts = calloc((size_t)rows_to_count(product) + 1, sizeof *counts);
    product->thresholds = calloc((size_t)product->blockings[ROWS]->own_count + 1, sizeof(float));
    if (!counts || !product->thresholds ||
        !classes_create(&product->classes, &product->layers, product->dealer,
                        product->dealer_parts)) {
        status = product_out_of_memory(product);
    }
    status = comm_agree(&product->context->comm, status);
    if (status == WEFT_OK && product->filter_eps > 0) {
        find_thresholds(product, counts);
    }
    free(counts);
    return status;
}

void tables_free(Product *product, Sums *sums) {
    free_completion(product, sums);
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        presence_free(&product->inputs[input].partners);
        presence_free(&product->inputs[input].targets);
    }
}
