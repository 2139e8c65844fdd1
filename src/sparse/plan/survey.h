/* What ranks learn of each other's patterns before a multiply is planned. */
#pragma once

#include "sparse/plan/tables.h"

/* The same on every rank. */
typedef struct {
    Machine machine;
    int64_t blocks[2], bytes[2]; /* of each input, on the rank that has the most */
    int64_t table_bytes;
    bool has_products; /* false if alpha is 0, or no blocks meet */
} Survey;

/* Collective. The ranks first agree on the call, as in comm_agree_on: only with a `status` of OK
 * does the product have its operands and blockings. It then gets its live indices, and what it
 * needs to filter products and to route blocks. Free the tables' memory whatever the outcome. */
weft_status survey_take(Survey *survey, Tables *tables, Product *product, weft_status status,
                        uint64_t signature);
