/* The events to come, in a binary heap. */
#include "cluster.h"
#include "support/expect.h"

#include <stdlib.h>

typedef struct {
    double time;
    int64_t number;
    Action *action;
    void *subject;
} Event;

static Event *heap;
static size_t count, capacity;
static double now;

static bool precedes(const Event *a, const Event *b) {
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

void events_add(double time, Action *action, void *subject) {
    static int64_t added;
    EXPECT(time >= now);
    if (count == capacity) {
        capacity = 2 * capacity + 1024;
        Event *grown = realloc(heap, capacity * sizeof *heap);
        EXPECT(grown);
        heap = grown;
    }
    const Event event = {time, added++, action, subject};
    size_t hole = count++;
    for (; hole > 0 && precedes(&event, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2) {
        heap[hole] = heap[(hole - 1) / 2];
    }
    heap[hole] = event;
}

static Event take_first(void) {
    const Event first = heap[0];
    const Event last = heap[--count];
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (precedes(&last, &heap[child])) {
            break;
        }
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = last;
    return first;
}

void events_run(void) {
    while (count > 0) {
        const Event event = take_first();
        now = event.time;
        event.action(event.subject);
    }
}

double events_now(void) {
    return now;
}
