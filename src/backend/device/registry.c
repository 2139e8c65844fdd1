#include "backend/device/registry.h"

#include "base/element.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char kernel_text_prelude[];

/* A list is enough: a run has dozens of kernels, and a search is short beside a launch. */
struct Registered {
    Registered *next;
    void *kernel;
    const char *text;
    weft_type type;
    const char *definitions; /* they lie behind the name */
    char name[];
};

static const char *definitions_of(const KernelRecipe *recipe) {
    return recipe->definitions ? recipe->definitions : "";
}

char *recipe_source(const KernelRecipe *recipe) {
    const bool is_double = recipe->type == WEFT_FLOAT64 || recipe->type == WEFT_COMPLEX128;
    char *source = NULL;
    const int length =
        asprintf(&source, "#define IS_DOUBLE %d\n#define IS_COMPLEX %d\n%s%s\n#line 1\n%s",
                 is_double, elements[recipe->type].is_complex, kernel_text_prelude,
                 definitions_of(recipe), recipe->text);
    return length < 0 ? NULL : source;
}

static void *compile(Device *device, const KernelRecipe *recipe) {
    const size_t name_bytes = strlen(recipe->name) + 1;
    const size_t definition_bytes = strlen(definitions_of(recipe)) + 1;
    Registered *entry = malloc(sizeof *entry + name_bytes + definition_bytes);
    char *source = recipe_source(recipe);
    void *kernel = NULL;
    if (!entry || !source) {
        device_note(device, FAIL(WEFT_ERROR_MEMORY, "out of memory for a kernel"));
    } else if (DEVICE_CALL(device, compile, source, recipe->name, &kernel)) {
        *entry = (Registered){device->kernels, kernel, recipe->text, recipe->type, NULL};
        memcpy(entry->name, recipe->name, name_bytes);
        entry->definitions =
            memcpy(entry->name + name_bytes, definitions_of(recipe), definition_bytes);
        device->kernels = entry;
        entry = NULL;
    }
    free(entry);
    free(source);
    return kernel;
}

void *device_kernel(Device *device, const KernelRecipe *recipe) {
    if (!device_is_well(device)) {
        return NULL;
    }
    for (const Registered *entry = device->kernels; entry; entry = entry->next) {
        if (entry->text == recipe->text && entry->type == recipe->type &&
            strcmp(entry->name, recipe->name) == 0 &&
            strcmp(entry->definitions, definitions_of(recipe)) == 0) {
            return entry->kernel;
        }
    }
    return compile(device, recipe);
}

void device_launch(Device *device, Stream stream, const Launch *launch) {
    device->launches += DEVICE_CALL(device, launch, stream, launch);
}

KernelArgument scalar_argument(weft_type type, weft_scalar value, KernelScalar *storage) {
    element_store(type, storage, 0, value);
    return (KernelArgument){storage, (size_t)elements[type].bytes};
}

void registry_close(Device *device) {
    while (device->kernels) {
        Registered *entry = device->kernels;
        device->kernels = entry->next;
        device->api->discard(device->session, entry->kernel);
        free(entry);
    }
}
