#include "dropin/mpi_mismatch.h"

#include "base/mpi_handles.h"
#include "dropin/loader.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char name[64];
    const char *file;
    MpiHandles handles;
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
    library.handles = mpi_handles_in(dlopen(library.file, RTLD_LAZY | RTLD_NOLOAD));
    return library;
}

/* Two files alone are no fault: with the same handles, Weft just runs on the program's MPI. */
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
