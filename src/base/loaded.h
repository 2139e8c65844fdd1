/* The program and the shared libraries that the loader has brought into this process. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *file;  /* empty for the program itself */
    const char *names; /* of all that it needs, imports and exports, each ended by a zero */
    long name_bytes;
} LoadedObject;

/* They are numbered from 0, in the order of loading. False past the last. */
bool loaded_by_number(int number, LoadedObject *object);

bool loaded_by_address(const void *address, LoadedObject *object);

/* Whether the object needs a library, or uses or defines a symbol, of this name. */
bool loaded_mentions(const LoadedObject *object, const char *name);

/* A handle for dlsym, which searches the object and those that it needs. The caller closes it. */
void *loaded_open(const LoadedObject *object);
