#include "sparse/exchange/classes.h"

#include <string.h>

Classes classes_lay_out(Bump *bump, int blocks, int most_classes) {
    Classes classes = {.class_of = bump_take(bump, blocks, sizeof(int))};
    classes.places = bump_take(bump, blocks, sizeof(int));
    classes.members = bump_take(bump, blocks, sizeof(int));
    classes.starts = bump_take(bump, most_classes + 1L, sizeof(int));
    classes.holders = bump_take(bump, most_classes, sizeof(ClassHolder));
    return classes;
}

void classes_fill(Classes *classes, const Layers *layers, const Blocking *blocking, int parts,
                  const IndexSet *live) {
    const int count = classes->count = layers->count * layers->shifts;
    int *starts = memset(classes->starts, 0, sizeof(int) * ((size_t)count + 1));
    for (int number = 0, block = -1; number < live->count; number++) {
        block = (int)bits_next(live->words, block + 1, live->range);
        classes->class_of[number] = classes_deal(blocking, parts, block, count);
        classes->places[number] = starts[classes->class_of[number] + 1]++;
    }
    for (int fine_class = 0; fine_class < count; fine_class++) {
        starts[fine_class + 1] += starts[fine_class];
        classes->holders[fine_class] = layers_holder(layers, fine_class);
    }
    for (int number = 0, block = -1; number < live->count; number++) {
        block = (int)bits_next(live->words, block + 1, live->range);
        classes->members[starts[classes->class_of[number]] + classes->places[number]] = block;
    }
}

int classes_before(const Classes *classes, int fine_class, int64_t block) {
    const int start = classes->starts[fine_class];
    return count_below(classes->members + start, classes->starts[fine_class + 1] - start, block);
}
