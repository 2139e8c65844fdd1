/* The classes of a multiply's summed dimension. */
#pragma once

#include "base/index_set.h"
#include "sparse/exchange/layers.h"
#include "sparse/matrix/blocking.h"

typedef struct {
    int count;
    int *class_of, *places; /* by number among the live blocks: its class, and its number there */
    int *members;           /* the live blocks by class, each class rising */
    int *starts;            /* of each class in `members`, and one more */
    ClassHolder *holders;   /* by class */
} Classes;

/* Each of the `parts` owners deals its blocks in turn to the classes that are its own. So a class
 * has one owner if `parts` divides `count`, classes are as even as owners are, and cyclic owners
 * put block l in class l mod count. */
static inline int classes_deal(const Blocking *blocking, int parts, int block, int count) {
    return count == 1 ? 0
                      : (int)((blocking->owners[block] + (int64_t)parts * blocking->locals[block]) %
                              count);
}

/* With room for so many live blocks and classes. */
Classes classes_lay_out(Bump *bump, int blocks, int most_classes);

void classes_fill(Classes *classes, const Layers *layers, const Blocking *blocking, int parts,
                  const IndexSet *live);

/* How many members of a class come before a block. */
int classes_before(const Classes *classes, int fine_class, int64_t block);
