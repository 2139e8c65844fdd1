/* The classes of a multiply's summed dimension. */
#pragma once

#include "sparse/exchange/layers.h"
#include "sparse/matrix/blocking.h"

typedef struct {
    int count;
    int *class_of, *places; /* of each block: its class, and its number there */
    int *members;           /* the blocks by class, each class rising */
    int *starts;            /* of each class in `members`, and one more */
    ClassHolder *holders;   /* by class */
} Classes;

/* Each of the `parts` owners deals its blocks in turn to the classes that are its own. So a class
 * has one owner if `parts` divides `count`, classes are as even as owners are, and cyclic owners
 * put block l in class l mod count. */
static inline int classes_deal(const Blocking *blocking, int parts, int block, int count) {
    return (int)((blocking->owners[block] + (int64_t)parts * blocking->locals[block]) % count);
}

/* False without memory; free them either way. */
bool classes_create(Classes *classes, const Layers *layers, const Blocking *blocking, int parts);
void classes_free(Classes *classes);

int64_t classes_bytes(const Layers *layers, const Blocking *blocking);

/* How many members of a class come before a block. */
int classes_before(const Classes *classes, int fine_class, int64_t block);
