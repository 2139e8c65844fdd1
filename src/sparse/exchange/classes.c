#include "sparse/exchange/classes.h"

#include <stdlib.h>

int64_t classes_bytes(const Layers *layers, const Blocking *blocking) {
    const int64_t count = (int64_t)layers->count * layers->shifts;
    return (3 * (blocking->count + 1L) + count + 1) * (int64_t)sizeof(int) +
           count * (int64_t)sizeof(ClassHolder);
}

bool classes_create(Classes *classes, const Layers *layers, const Blocking *blocking, int parts) {
    const int count = layers->count * layers->shifts;
    const size_t room = (size_t)blocking->count + 1;
    *classes = (Classes){count,
                         calloc(room, sizeof(int)),
                         calloc(room, sizeof(int)),
                         calloc(room, sizeof(int)),
                         calloc((size_t)count + 1, sizeof(int)),
                         calloc((size_t)count, sizeof(ClassHolder))};
    if (!classes->class_of || !classes->places || !classes->members || !classes->starts ||
        !classes->holders) {
        return false;
    }
    for (int block = 0; block < blocking->count; block++) {
        classes->class_of[block] = classes_deal(blocking, parts, block, count);
        classes->places[block] = classes->starts[classes->class_of[block] + 1]++;
    }
    for (int fine_class = 0; fine_class < count; fine_class++) {
        classes->starts[fine_class + 1] += classes->starts[fine_class];
        classes->holders[fine_class] = layers_holder(layers, fine_class);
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
    free(classes->holders);
    *classes = (Classes){0};
}

int classes_before(const Classes *classes, int fine_class, int64_t block) {
    const int start = classes->starts[fine_class];
    return count_below(classes->members + start, classes->starts[fine_class + 1] - start, block);
}
