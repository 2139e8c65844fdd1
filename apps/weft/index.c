#include "index.h"

#include "outcome.h"

#include <stdlib.h>

typedef struct Slot {
    uint64_t key;
    void *item;
    int order;
    int taken; /* in the first slot of a key */
} Slot;

void index_add(HashIndex *index, uint64_t key, void *item) {
    index->slots = grow(index->slots, index->count, sizeof(Slot));
    index->slots[index->count] = (Slot){key, item, index->count, 0};
    index->count++;
}

static int compare_slots(const void *a, const void *b) {
    const Slot *first = a;
    const Slot *second = b;
    return first->key == second->key ? first->order - second->order
                                     : (first->key > second->key) - (first->key < second->key);
}

void index_sort(HashIndex *index) {
    if (index->count > 0) {
        qsort(index->slots, (size_t)index->count, sizeof(Slot), compare_slots);
    }
}

static Slot *find_slot(const HashIndex *index, uint64_t key, int number) {
    int low = 0;
    for (int high = index->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (index->slots[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const int place = low + number;
    return place < index->count && index->slots[place].key == key ? &index->slots[place] : NULL;
}

void *index_find(const HashIndex *index, uint64_t key, int number) {
    const Slot *slot = find_slot(index, key, number);
    return slot ? slot->item : NULL;
}

void *index_take(HashIndex *index, uint64_t key) {
    Slot *first = find_slot(index, key, 0);
    return first ? index_find(index, key, first->taken++) : NULL;
}

void index_free(HashIndex *index, void (*release)(void *)) {
    for (int i = 0; i < index->count; i++) {
        release(index->slots[i].item);
    }
    free(index->slots);
}
