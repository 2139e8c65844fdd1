/* The shared library does not link BLAS. A module beside it does, which is loaded only for a
 * program without one. Otherwise a preloaded Weft would put its BLAS in front of the one that a
 * program opens later, and start that BLAS's threads in every shell. */
#include "backend/blas/routines.h"
#include "base/status.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

/* Unlike the name that the library was loaded by, its origin holds after a change of folder. */
static void *open_module(void) {
    static char folder[PATH_MAX];
    static char path[PATH_MAX + sizeof BLAS_MODULE];
    Dl_info place;
    void *library = NULL;
    if (!dladdr1(folder, &place, &library, RTLD_DL_LINKMAP) ||
        dlinfo(library, RTLD_DI_ORIGIN, folder) != 0) {
        return NULL;
    }
    snprintf(path, sizeof path, "%s/%s", folder, BLAS_MODULE);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

weft_status routines_of_build(BlasRoutines *routines) {
    void *module = open_module();
    if (!module || !routines_look_up(module, routines)) {
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "the program has no BLAS, and Weft's cannot be loaded: %s", dlerror());
    }
    return WEFT_OK;
}
