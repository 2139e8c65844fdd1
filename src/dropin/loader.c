#include "dropin/loader.h"

#include "base/loaded.h"

#include <dlfcn.h>
#include <string.h>

static const char in_this_library;

static const void *base_of(const void *address) {
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fbase : NULL;
}

/* Looks in a library and in those that it needs. The program has an empty name, and its handle
 * stands for all global symbols. */
static void *find_under(const LoadedObject *object, const char *name, const void *beside) {
    void *handle = loaded_open(object);
    void *found = handle ? dlsym(handle, name) : NULL;
    const bool is_wanted = found && base_of(found) != base_of(beside);
    if (handle && !is_wanted) {
        dlclose(handle);
    }
    return is_wanted ? found : NULL;
}

void *loader_find(const char *name, const void *beside) {
    void *found = NULL;
    LoadedObject object;
    for (int number = 0; !found && loaded_by_number(number, &object); number++) {
        found = find_under(&object, name, beside);
    }
    return found;
}

void *loader_find_replaced(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    LoadedObject object;
    for (int number = 0; (!next || loader_is_wefts(next)) && loaded_by_number(number, &object);
         number++) {
        next = find_under(&object, name, &in_this_library);
    }
    return loader_is_wefts(next) ? NULL : next;
}

bool loader_is_wefts(const void *address) {
    static const char prefix[] = "libweft_";
    return strncmp(basename(loader_file_of(address)), prefix, strlen(prefix)) == 0;
}

const char *loader_find_all_replaced(const WantedSymbol *symbols) {
    while (symbols->name && (*(void **)symbols->pointer = loader_find_replaced(symbols->name))) {
        symbols++;
    }
    return symbols->name;
}

void *loader_find_linked(const char *name, const void *address) {
    return find_under(&(LoadedObject){.file = loader_file_of(address)}, name, NULL);
}

const char *loader_file_of(const void *address) {
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fname : "";
}
