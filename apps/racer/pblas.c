/* Libraries with ScaLAPACK's routines. The paths are the library's, and that of a ScaLAPACK, which
 * provides BLACS. */
#include "entrant.h"
#include "run/scalapack_call.h"

#include <dlfcn.h>
#include <string.h>

static ScalapackCall call;

static Outcome open_pblas(Case *run, char **paths) {
    static Scalapack library;
    static Case with_target;
    with_target = *run;
    with_target.other_c = run->matrices[C];
    CHECK(scalapack_load(paths[1], &library));
    if (!dlopen(paths[1], RTLD_NOW | RTLD_GLOBAL)) {
        return FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
    }
    library.handle = dlopen(paths[0], RTLD_NOW | RTLD_LOCAL);
    if (!library.handle) {
        return FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
    }
    CHECK(scalapack_call_open(&call, &library, &with_target));
    /* A library that lacks the routine would be timed with that of the ScaLAPACK it links. */
    return strcmp(call.file, paths[0]) == 0
               ? SUCCESS
               : FAILURE(BAD_INPUT, "%s leaves this case to %s", paths[0], call.file);
}

static Outcome load_c(const Case *run) {
    (void)run;
    scalapack_call_load(&call);
    return SUCCESS;
}

static Outcome call_pblas(const Case *run) {
    (void)run;
    scalapack_call_run(&call);
    return SUCCESS;
}

const Entrant pblas_entrant = {"pblas", 2, open_pblas, load_c, call_pblas, .finish = digest_c};
const Entrant plain_entrant = {"plain", 2, open_pblas, load_c, call_pblas, true, digest_c};
