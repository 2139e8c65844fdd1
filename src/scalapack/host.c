#include "scalapack/host.h"

#include "base/mpi_handles.h"
#include "dropin/launcher.h"
#include "dropin/loader.h"
#include "dropin/mpi_mismatch.h"
#include "scalapack/call.h"

#include <dlfcn.h>

static void *find_if_private(const char *name) {
    return dlsym(RTLD_DEFAULT, name) ? NULL : loader_find(name, NULL);
}

/* A context is only a number, which each BLACS would take for one of its own. */
static void check_one_blacs(void) {
    void *first = find_if_private("Cblacs_gridinfo");
    void *second = first ? loader_find("Cblacs_gridinfo", first) : NULL;
    if (second) {
        launcher_abort("the program has loaded two BLACS, %s and %s: Weft cannot tell whose grid "
                       "a call means",
                       loader_file_of(first), loader_file_of(second));
    }
}

/* BLACS answers -1 for a grid that does not exist, and fills as many bytes as its integers have. */
bool weft_pblas_suits_host(void) {
    __typeof__(Cblacs_gridinfo) *grid_info = NULL;
    *(void **)&grid_info = find_if_private("Cblacs_gridinfo");
    union {
        int64_t wide;
        WEFT_INT own;
    } answer = {0};
    WEFT_INT *all = &answer.own;
    grid_info ? grid_info(-1, all, all, all, all) : Cblacs_gridinfo(-1, all, all, all, all);
    return (answer.wide == -1) == HAS_WIDE_INTEGERS;
}

const Host *host(void) {
    static Host functions;
    static bool is_known;
    if (!is_known) {
        const char *mismatch = mpi_mismatch();
        if (mismatch) {
            launcher_abort("%s", mismatch);
        }
        check_one_blacs();
        if (!weft_pblas_suits_host()) {
            launcher_abort("the program's ScaLAPACK has 64-bit integers, but weft_pblas.h has "
                           "32-bit ones: call ScaLAPACK's names, with libweft_scalapack64");
        }
#define FIND(name) *(void **)&functions.name = find_if_private(#name);
        FOR_EACH_HOST_FUNCTION(FIND)
        is_known = true;
    }
    return &functions;
}

Session *session_of_context(const Call *call, const Placement *placement) {
    WEFT_INT handle = 0;
    HOST_CALL(blacs_get_, &call->context, &(WEFT_INT){BLACS_GRID_COMMUNICATOR}, &handle);
    return session_find(call, COMM_FROM_FORTRAN((int)handle), placement);
}

const char *call_name(const Call *call) {
    return call->name;
}

/* Such a call has been passed on before it gets here. */
bool call_would_use_gpu(const Call *call) {
    (void)call;
    return false;
}

void call_end_program(const Call *call) {
    HOST_CALL(Cblacs_abort, call->context, 1);
}
