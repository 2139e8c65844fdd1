#include "entrant.h"

#include "run/generate.h"
#include "verify/verify.h"

#include <dlfcn.h>

Outcome digest_c(const Case *run, Digest *digest) {
    if (!job_is_sparse(run->job)) {
        digest_part(digest, &run->matrices[C].part);
        return SUCCESS;
    }
    for (weft_block block = {0}; weft_sparse_next(run->sparse.matrices[C], &block);) {
        digest_block(digest, &run->sparse, block.row, block.column, block.values);
    }
    return SUCCESS;
}

Outcome verify_and_digest_c(const Case *run, Digest *digest) {
    Verdict verdict;
    CHECK(verify(run, NULL, &verdict));
    return digest_c(run, digest);
}

static Outcome use_plain_array(Case *run, int operand) {
    Matrix *matrix = &run->matrices[operand];
    const weft_layout layout = weft_matrix_layout(matrix->whole);
    const int64_t rows = weft_matrix_local_rows(matrix->whole);
    const weft_type type = matrix->part.type;
    Matrix plain = {0};
    void *data = allocate((size_t)(rows * weft_matrix_local_columns(matrix->whole)),
                          (size_t)weft_type_size(type));
    CHECK(from_library(
        weft_matrix_wrap(run->grids[operand], type, &layout, data, rows, &plain.whole)));
    plain.part = local_part_of(run->job, operand, rank_in(run->ranks), plain.whole);
    generate(run->job, job_stored_as(run->job, operand), &plain.part);
    weft_matrix_free(matrix->operand);
    weft_matrix_free(matrix->whole);
    *matrix = plain;
    return SUCCESS;
}

Outcome use_plain_arrays(Case *run) {
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(run->job, operand) ? use_plain_array(run, operand) : SUCCESS);
    }
    return SUCCESS;
}

Outcome find_symbols(const char *path, const Symbol *symbols) {
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    for (; handle && symbols->name; symbols++) {
        *(void **)symbols->pointer = dlsym(handle, symbols->name);
        handle = *(void **)symbols->pointer ? handle : NULL;
    }
    return handle ? SUCCESS : FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
}
