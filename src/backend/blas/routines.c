#include "backend/blas/routines.h"

#include "base/loaded.h"

#include <dlfcn.h>

bool routines_look_up(void *scope, BlasRoutines *routines) {
    static const char *const gemms[BLAS_TYPES] = {"sgemm_", "dgemm_", "cgemm_", "zgemm_"};
    for (int type = 0; type < BLAS_TYPES; type++) {
        *(void **)&routines->gemm[type] = dlsym(scope, gemms[type]);
        if (!routines->gemm[type]) {
            return false;
        }
    }
    return true;
}

/* The loader binds a library's calls to the global symbols first. Then come those of the module
 * that was opened with RTLD_LOCAL, which is loaded before the libraries that it needs. */
bool routines_of_host(BlasRoutines *routines) {
    if (routines_look_up(RTLD_DEFAULT, routines)) {
        return true;
    }
    LoadedObject object;
    for (int number = 0; loaded_by_number(number, &object); number++) {
        void *scope = loaded_open(&object);
        const bool reaches_scalapack = scope && dlsym(scope, "numroc_");
        if (reaches_scalapack && routines_look_up(scope, routines)) {
            return true; /* the open handle keeps them loaded */
        }
        if (scope) {
            dlclose(scope);
        }
    }
    return false;
}
