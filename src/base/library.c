#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *open_in_folder(const char *folder, const char *file) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return access(path, F_OK) == 0 ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
}

/* The loader may not search where the companion lies, but it finds by name what is loaded. */
static void *open_file(const Library *library) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle && library->folder) {
        handle = open_in_folder(library->folder, library->file);
    }
    char origin[PATH_MAX];
    if (handle && library->companion && dlinfo(handle, RTLD_DI_ORIGIN, origin) == 0) {
        open_in_folder(origin, library->companion);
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
