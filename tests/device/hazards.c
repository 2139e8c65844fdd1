#include "device/hazards.h"

#include "base/integers.h"
#include "support/expect.h"

enum { MOST_HANDLES = 256 };

/* How far each stream has come, in numbers of the commands. */
typedef struct {
    int64_t streams[STREAMS];
} Clock;

typedef struct {
    const void *handle;
    Clock used, written; /* an event has only the first */
} Record;

static Record records[MOST_HANDLES];
/* What precedes the next command of each stream. */
static Clock behind[STREAMS];

static Record *find(const void *handle) {
    for (Record *record = records; record < records + MOST_HANDLES; record++) {
        if (record->handle == handle) {
            return record;
        }
    }
    return NULL;
}

void hazards_begin(const void *handle) {
    Record *record = find(NULL);
    EXPECT(record);
    *record = (Record){.handle = handle};
}

void hazards_end(const void *handle) {
    Record *record = find(handle);
    if (record) {
        record->handle = NULL;
    }
}

void hazards_use(Stream stream, const void *buffer, bool writes) {
    Record *record = buffer ? find(buffer) : NULL;
    if (!record) {
        return;
    }
    const Clock *conflicting = writes ? &record->used : &record->written;
    for (Stream other = 0; other < STREAMS; other++) {
        if (conflicting->streams[other] > behind[stream].streams[other]) {
            expect_fail(__FILE__, __LINE__, "stream %d %s a buffer that stream %d may still %s",
                        (int)stream, writes ? "writes" : "reads", (int)other,
                        writes ? "use" : "write");
        }
    }
    record->used.streams[stream] = ++behind[stream].streams[stream];
    if (writes) {
        record->written.streams[stream] = record->used.streams[stream];
    }
}

static void merge(Clock *clock, const Clock *earlier) {
    for (Stream stream = 0; stream < STREAMS; stream++) {
        clock->streams[stream] = larger(clock->streams[stream], earlier->streams[stream]);
    }
}

void hazards_mark(Stream stream, const void *event) {
    hazards_begin(event);
    find(event)->used = behind[stream];
}

void hazards_await(Stream stream, const void *event) {
    merge(&behind[stream], &find(event)->used);
}

void hazards_passed(const void *event) {
    for (Stream stream = 0; stream < STREAMS; stream++) {
        hazards_await(stream, event);
    }
}

void hazards_drained(Stream stream) {
    for (Stream other = 0; other < STREAMS; other++) {
        merge(&behind[other], &behind[stream]);
    }
}
