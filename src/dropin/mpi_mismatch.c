#include "dropin/mpi_mismatch.h"

#include "dropin/loader.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char name[64];
    const char *file;
    enum { MPICH_HANDLES, OPEN_MPI_HANDLES, STANDARD_HANDLES } handles;
} MpiLibrary;

/* MPI_Get_library_version takes no handle, so it can be called in any MPI. The profiling name is
 * used because a tool may have put itself in front of the other. */
static MpiLibrary identify_mpi(void *version_function) {
    static char version[1 << 14]; /* MPICH's may take 8 KiB, whatever this mpi.h says */
    __typeof__(PMPI_Get_library_version) *get_version = NULL;
    *(void **)&get_version = version_function;
    get_version(version, &(int){0});
    MpiLibrary library = {.file = loader_file_of(version_function)};
    size_t length = 0;
    for (const char *letter = version;
         *letter && !strchr(",\n", *letter) && length + 1 < sizeof library.name; letter++) {
        if (!strchr(" \t", *letter) || !strchr(" \t", letter[1])) {
            library.name[length++] = (char)(*letter == '\t' ? ' ' : *letter);
        }
    }
    void *handle = dlopen(library.file, RTLD_LAZY | RTLD_NOLOAD);
    int (*get_abi)(int *major, int *minor) = NULL;
    *(void **)&get_abi = handle ? dlsym(handle, "PMPI_Abi_get_version") : NULL;
    int abi = -1;
    if (get_abi) {
        get_abi(&abi, &(int){0});
    }
    library.handles = abi >= 1                                         ? STANDARD_HANDLES
                      : handle && dlsym(handle, "ompi_mpi_comm_world") ? OPEN_MPI_HANDLES
                                                                       : MPICH_HANDLES;
    return library;
}

/* Two files alone are no fault: MPICH and its descendants share their handles, and Weft then just
 * runs on the program's. Open MPI's handles are of another kind, and so are those of the standard
 * ABI. */
const char *mpi_mismatch(void) {
    static char text[1024];
    void *used = dlsym(RTLD_DEFAULT, "PMPI_Get_library_version");
    void *linked = loader_find_linked("PMPI_Get_library_version", text);
    if (!used || !linked || used == linked) {
        return NULL;
    }
    const MpiLibrary programs = identify_mpi(used);
    const MpiLibrary wefts = identify_mpi(linked);
    snprintf(text, sizeof text,
             "the program runs on %s (%s), but Weft was built with %s (%s): build it with the "
             "program's MPI",
             programs.name, programs.file, wefts.name, wefts.file);
    return programs.handles != wefts.handles ? text : NULL;
}
