#include "run/scalapack_library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#ifndef SCALAPACK_FILE
#define SCALAPACK_FILE NULL
#endif

static void *open_default(int scope) {
    const char *names[] = {SCALAPACK_FILE, "libscalapack.so", "libscalapack-openmpi.so"};
    void *handle = NULL;
    for (size_t i = 0; !handle && i < sizeof names / sizeof *names; i++) {
        handle = names[i] ? dlopen(names[i], RTLD_NOW | scope) : NULL;
    }
    return handle;
}

static bool find_blacs(void *handle, Scalapack *library) {
    *(void **)&library->system_handle = dlsym(handle, "Csys2blacs_handle");
    *(void **)&library->free_system_handle = dlsym(handle, "Cfree_blacs_system_handle");
    *(void **)&library->grid_init = dlsym(handle, "Cblacs_gridinit");
    *(void **)&library->grid_exit = dlsym(handle, "Cblacs_gridexit");
    return library->system_handle && library->free_system_handle && library->grid_init &&
           library->grid_exit;
}

/* Libraries stay private where they can, or the second would call into the first. One that takes
 * BLACS from its program, as drop-ins do, gets that of the default ScaLAPACK. */
Outcome scalapack_load(const char *path, Scalapack *library) {
    library->handle = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : open_default(RTLD_LOCAL);
    if (library->handle && find_blacs(library->handle, library)) {
        return SUCCESS;
    }
    void *blacs = path ? open_default(RTLD_GLOBAL) : NULL;
    if (path && !library->handle) {
        library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library->handle) {
            return FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
        }
    }
    if (!blacs || !find_blacs(blacs, library)) {
        return FAILURE(NO_RESOURCE, "no ScaLAPACK was found: install libscalapack-openmpi-dev, or "
                                    "name one with --against scalapack=LIB.so");
    }
    return SUCCESS;
}

Outcome scalapack_find(const Scalapack *library, weft_type type, const char *name, void **routine,
                       const char **file) {
    char symbol[32];
    snprintf(symbol, sizeof symbol, "p%c%s_", "sdcz"[type], name);
    *routine = dlsym(library->handle, symbol);
    Dl_info place;
    if (!*routine || !dladdr(*routine, &place)) {
        return FAILURE(NO_RESOURCE, "%s", dlerror());
    }
    *file = place.dli_fname;
    return SUCCESS;
}

Outcome scalapack_check_independent(const Scalapack *library) {
    if (dlsym(library->handle, "weft_multiply")) {
        return FAILURE(BAD_INPUT, "this ScaLAPACK is Weft itself, and cannot check Weft");
    }
    return SUCCESS;
}
