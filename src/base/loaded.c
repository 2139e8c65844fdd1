#include "base/loaded.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    int to_skip;
    const void *address; /* NULL stands for any */
    LoadedObject *found;
} ObjectSearch;

static bool holds(const struct dl_phdr_info *info, uintptr_t address) {
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            return true;
        }
    }
    return false;
}

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers
static void find_names(const struct dl_phdr_info *info, const ElfW(Phdr) * dynamic,
                       LoadedObject *object) {
    for (const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + dynamic->p_vaddr);
         entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB) {
            /* Some loaders have made it an address, and others leave it an offset. */
            const uintptr_t place = entry->d_un.d_ptr;
            object->names = (const char *)(holds(info, place) ? place : info->dlpi_addr + place);
        } else if (entry->d_tag == DT_STRSZ) {
            object->name_bytes = (long)entry->d_un.d_val;
        }
    }
}
// NOLINTEND(performance-no-int-to-ptr)

static int visit(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    ObjectSearch *search = data;
    if (search->to_skip-- > 0 || (search->address && !holds(info, (uintptr_t)search->address))) {
        return 0;
    }
    *search->found = (LoadedObject){.file = info->dlpi_name, .names = ""};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC) {
            find_names(info, &info->dlpi_phdr[i], search->found);
        }
    }
    return 1;
}

bool loaded_by_number(int number, LoadedObject *object) {
    return dl_iterate_phdr(visit, &(ObjectSearch){.to_skip = number, .found = object});
}

bool loaded_by_address(const void *address, LoadedObject *object) {
    return dl_iterate_phdr(visit, &(ObjectSearch){.address = address, .found = object});
}

bool loaded_mentions(const LoadedObject *object, const char *name) {
    return memmem(object->names, (size_t)object->name_bytes, name, strlen(name) + 1) != NULL;
}

void *loaded_open(const LoadedObject *object) {
    return dlopen(*object->file ? object->file : NULL, RTLD_LAZY | RTLD_NOLOAD);
}
