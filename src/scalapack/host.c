#include "scalapack/host.h"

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

const Host *host(void) {
    static Host functions;
    static bool is_known;
    if (!is_known) {
        const char *mismatch = mpi_mismatch();
        if (mismatch) {
            launcher_abort("%s", mismatch);
        }
        check_one_blacs();
#define FIND(name) *(void **)&functions.name = find_if_private(#name);
        FOR_EACH_HOST_FUNCTION(FIND)
        is_known = true;
    }
    return &functions;
}

Session *session_of_context(const Call *call, const Placement *placement) {
    int handle = 0;
    HOST_CALL(blacs_get_, &call->context, &(int){BLACS_GRID_COMMUNICATOR}, &handle);
    return session_find(call, MPI_Comm_f2c(handle), placement);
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
