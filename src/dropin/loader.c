#include "dropin/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

static const char in_this_library;

typedef struct {
    int skipped;
    const char *file;
} Listing;

static int take_file(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    Listing *listing = user;
    listing->file = object->dlpi_name;
    return listing->skipped-- == 0;
}

/* One at a time, since dlopen must not be called under the lock that dl_iterate_phdr holds. */
static const char *loaded_file(int index) {
    Listing listing = {index, NULL};
    return dl_iterate_phdr(take_file, &listing) ? listing.file : NULL;
}

static const void *base_of(const void *address) {
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fbase : NULL;
}

/* Looks in a library and in those that it needs. The program has an empty name, and its handle
 * stands for all global symbols. */
static void *find_under(const char *file, const char *name, const void *beside) {
    void *handle = dlopen(*file ? file : NULL, RTLD_LAZY | RTLD_NOLOAD);
    void *found = handle ? dlsym(handle, name) : NULL;
    const bool is_wanted = found && base_of(found) != base_of(beside);
    if (handle && !is_wanted) {
        dlclose(handle);
    }
    return is_wanted ? found : NULL;
}

void *loader_find(const char *name, const void *beside) {
    void *found = NULL;
    const char *file = NULL;
    for (int index = 0; !found && (file = loaded_file(index)); index++) {
        found = find_under(file, name, beside);
    }
    return found;
}

void *loader_find_replaced(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : loader_find(name, &in_this_library);
}

void *loader_find_linked(const char *name) {
    return find_under(loader_file_of(&in_this_library), name, NULL);
}

const char *loader_file_of(const void *address) {
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fname : "";
}
