/* Vendors' libraries are loaded when they are first needed, so one binary runs with or without. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that gets it */
} LibrarySymbol;

/* For lists of functions. The vendor's header gives each its type and, through a macro of the same
 * name, perhaps a versioned symbol. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_QUOTE(function) #function
#define LIBRARY_SYMBOL(table, function) {LIBRARY_QUOTE(function), &(table).function},

typedef struct {
    const char *file;
    const char *folder;           /* where the build saw it, if the loader may not; or NULL */
    const LibrarySymbol *symbols; /* one without a name ends them */
    const char *companion;        /* a file beside it which it opens by name later; or NULL */
    bool is_loaded;
} Library;

/* WEFT_ERROR_UNAVAILABLE with the loader's reason. A library stays until the process ends. */
weft_status library_load(Library *library);
