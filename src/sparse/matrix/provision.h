/* Having the caller provide the memory for a matrix's promised blocks. */
#pragma once

#include "sparse/matrix/storage.h"

typedef struct {
    weft_provider *provide;
    void *user;
} Provider;

/* Unless `status` is a failure already, tells the provider of the promised blocks, and gives the
 * matrix's own memory to those that it leaves. After a failure, those without memory are removed.
 */
weft_status provision_run(weft_sparse *matrix, const Provider *provider, weft_status status);
