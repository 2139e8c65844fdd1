#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *open_in_folder(const Library *library, const char *file) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", library->folder, file);
    return access(path, F_OK) == 0 ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
}

/* The loader does not search the folder, but it finds by name what is already loaded. */
static void *open_file(const Library *library) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (handle || !library->folder) {
        return handle;
    }
    handle = open_in_folder(library, library->file);
    if (handle && library->companion) {
        open_in_folder(library, library->companion);
    }
    return handle;
}

weft_status library_load(Library *library) {
    if (library->is_loaded) {
        return WEFT_OK;
    }
    void *handle = open_file(library);
    if (!handle) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s", dlerror());
    }
    for (const LibrarySymbol *symbol = library->symbols; symbol->name; symbol++) {
        void *function = dlsym(handle, symbol->name);
        if (!function) {
            dlclose(handle);
            return FAIL(WEFT_ERROR_UNAVAILABLE, "%s is too old: it has no %s", library->file,
                        symbol->name);
        }
        memcpy(symbol->pointer, &function, sizeof function);
    }
    library->is_loaded = true;
    return WEFT_OK;
}
