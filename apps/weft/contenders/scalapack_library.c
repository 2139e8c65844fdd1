#include "contenders/scalapack_library.h"

#include "base/mpi_handles.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifndef SCALAPACK_FILE
#define SCALAPACK_FILE NULL
#endif

#ifdef OPEN_MPI
#define MKL_BLACS "libmkl_blacs_openmpi_lp64.so"
#else
#define MKL_BLACS "libmkl_blacs_intelmpi_lp64.so" /* for MPICH and all that derive from it */
#endif

enum { MOST_LIBRARIES = 32 };

/* MKL's ScaLAPACK, once its BLACS has been made global. */
static char mkl_file[PATH_MAX];

bool library_suits_mpi(void *handle) {
    return !dlsym(handle, "PMPI_Init") || mpi_handles_in(handle) == mpi_handles_in(RTLD_DEFAULT);
}

/* The system's may have been built for another MPI. */
static void *open_default(int scope) {
    const char *names[] = {SCALAPACK_FILE, "libscalapack.so", "libscalapack-openmpi.so"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *handle = names[i] ? dlopen(names[i], RTLD_NOW | RTLD_LOCAL) : NULL;
        if (handle && library_suits_mpi(handle)) {
            return dlopen(names[i], RTLD_NOW | scope);
        }
    }
    return NULL;
}

static bool find_blacs(void *handle, Scalapack *library) {
    *(void **)&library->system_handle = dlsym(handle, "Csys2blacs_handle");
    *(void **)&library->free_system_handle = dlsym(handle, "Cfree_blacs_system_handle");
    *(void **)&library->grid_init = dlsym(handle, "Cblacs_gridinit");
    *(void **)&library->grid_exit = dlsym(handle, "Cblacs_gridexit");
    return library->system_handle && library->free_system_handle && library->grid_init &&
           library->grid_exit;
}

/* The loader binds a library's calls once: to a global BLACS if there is one by then, and else to
 * its own. Grids must be made in the same one, so the first answer is kept. */
static bool find_bound_blacs(Scalapack *library) {
    static Scalapack known[MOST_LIBRARIES];
    Scalapack *entry = known;
    while (entry < known + MOST_LIBRARIES - 1 && entry->handle &&
           entry->handle != library->handle) {
        entry++;
    }
    if (entry->handle == library->handle) {
        *library = *entry;
    } else if (find_blacs(RTLD_DEFAULT, library) || find_blacs(library->handle, library)) {
        *entry = *library;
    } else {
        return false;
    }
    return true;
}

static bool open_private(const char *path, Scalapack *library) {
    library->handle = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : open_default(RTLD_LOCAL);
    return library->handle && find_bound_blacs(library);
}

static Outcome open_global_beside(const char *path, const char *name) {
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%.*s%s", (int)(basename(path) - path), path, name);
    return dlopen(file, RTLD_LAZY | RTLD_GLOBAL)
               ? SUCCESS
               : FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
}

/* MKL's ScaLAPACK names none of the libraries that it needs, and finds them only if they are
 * global. They come after the command's BLAS, which it therefore uses like any other contender. */
static Outcome prepare_if_mkl(const char *path) {
    if (!path || !strstr(basename(path), "libmkl_scalapack_") ||
        dlopen(path, RTLD_NOW | RTLD_NOLOAD)) {
        return SUCCESS;
    }
    if (strstr(basename(path), "ilp64")) {
        return FAILURE(BAD_INPUT, "this ScaLAPACK has 64-bit integers: name the lp64 one");
    }
    if (dlsym(RTLD_DEFAULT, "PB_Cwarn")) {
        return FAILURE(BAD_INPUT, "MKL would call into the ScaLAPACK that an earlier contender "
                                  "needs: name MKL first");
    }
    open_private(NULL, &(Scalapack){0}); /* while it can still bind to its own BLACS */
    if (!dlsym(RTLD_DEFAULT, "MKL_Get_Version")) {
        CHECK(open_global_beside(path, "libmkl_core.so"));
        CHECK(open_global_beside(path, "libmkl_sequential.so"));
        CHECK(open_global_beside(path, "libmkl_intel_lp64.so"));
    }
    snprintf(mkl_file, sizeof mkl_file, "%s", path);
    return open_global_beside(path, MKL_BLACS);
}

/* Libraries stay private where they can, or the second would call into the first. One that takes
 * BLACS and ScaLAPACK's checks from its program, as drop-ins do, needs both from one maker. It gets
 * MKL's if that BLACS is global already, and else the default ScaLAPACK's. */
Outcome scalapack_load(const char *path, Scalapack *library) {
    CHECK(prepare_if_mkl(path ? path : SCALAPACK_FILE));
    if (open_private(path, library)) {
        return SUCCESS;
    }
    if (path) {
        CHECK(prepare_if_mkl(SCALAPACK_FILE));
        if (!*mkl_file || !dlopen(mkl_file, RTLD_NOW | RTLD_GLOBAL)) {
            open_default(RTLD_GLOBAL);
        }
        if (open_private(path, library)) {
            return SUCCESS;
        }
    }
    if (path && !library->handle) {
        return FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
    }
    return FAILURE(NO_RESOURCE,
                   "no ScaLAPACK was found for this MPI: install one, such as "
                   "libscalapack-openmpi-dev, or name one with --against scalapack=LIB.so");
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
