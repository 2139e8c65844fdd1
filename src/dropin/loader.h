/* Finding a program's functions wherever it has loaded them.
 *
 * The loader binds a preloaded library to global symbols only, while an interpreter such as Python
 * opens its modules, and the libraries under them, with RTLD_LOCAL. A library in which one of these
 * functions finds something stays loaded, and stays private. */
#pragma once

#include <stdbool.h>

/* The first definition among all loaded libraries, or NULL. Those in the same file as the address
 * `beside` are passed over; that may be NULL. */
void *loader_find(const char *name, const void *beside);

/* The definition that the program would have used without Weft, or NULL. */
void *loader_find_replaced(const char *name);

/* A function's name, and the pointer that is to hold it. A list ends with zeros. */
typedef struct {
    const char *name;
    void *pointer;
} WantedSymbol;

/* The same for a list. Gives the first name that is missing, or NULL. */
const char *loader_find_all_replaced(const WantedSymbol *symbols);

/* The definition in the library that holds an address, or in those that it was linked with; or
 * NULL. */
void *loader_find_linked(const char *name, const void *address);

/* Whether an address lies in one of Weft's shared libraries. */
bool loader_is_wefts(const void *address);

/* The file that holds an address. */
const char *loader_file_of(const void *address);
