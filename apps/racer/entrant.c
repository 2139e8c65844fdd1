#include "entrant.h"

#include "verify/verify.h"

#include <dlfcn.h>

Outcome digest_c(const Case *run, Digest *digest) {
    if (!job_is_sparse(run->job)) {
        CHECK(case_finish(run));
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
    CHECK(case_finish(run));
    CHECK(verify(run, NULL, &verdict));
    return digest_c(run, digest);
}

Outcome find_symbols(const char *path, const Symbol *symbols) {
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    for (; handle && symbols->name; symbols++) {
        *(void **)symbols->pointer = dlsym(handle, symbols->name);
        handle = *(void **)symbols->pointer ? handle : NULL;
    }
    return handle ? SUCCESS : FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
}
