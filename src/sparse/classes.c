#include "sparse/classes.h"

#include <stdlib.h>

bool classes_create(Classes *classes, int count, const Blocking *blocking, int parts) {
    const size_t room = (size_t)blocking->count + 1;
    *classes = (Classes){count, calloc(room, sizeof(int)), calloc(room, sizeof(int)),
                         calloc(room, sizeof(int)), calloc((size_t)count + 1, sizeof(int))};
    if (!classes->class_of || !classes->places || !classes->members || !classes->starts) {
        return false;
    }
    for (int block = 0; block < blocking->count; block++) {
        const int64_t dealt = blocking->owners[block] + (int64_t)parts * blocking->locals[block];
        classes->class_of[block] = (int)(dealt % count);
        classes->places[block] = classes->starts[dealt % count + 1]++;
    }
    for (int fine_class = 0; fine_class < count; fine_class++) {
        classes->starts[fine_class + 1] += classes->starts[fine_class];
    }
    for (int block = 0; block < blocking->count; block++) {
        classes->members[classes->starts[classes->class_of[block]] + classes->places[block]] =
            block;
    }
    return true;
}

void classes_free(Classes *classes) {
    free(classes->class_of);
    free(classes->places);
    free(classes->members);
    free(classes->starts);
}

int classes_before(const Classes *classes, int fine_class, int64_t block) {
    const int start = classes->starts[fine_class];
    return count_below(classes->members + start, classes->starts[fine_class + 1] - start, block);
}
