#include "backend/device/staging.h"

#include "base/integers.h"

#include <assert.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A third of a millisecond on PCIe 5: long beside starting a transfer and waking the threads
     * that fill the buffer, and short beside a product that waits for it. */
    MOST_BYTES = 16 << 20,
    LEAST_BYTES = 4 << 10,
    /* Under a low memory limit tiles are small, and must still take several buffers each. */
    LIMIT_SHARE = 16,
    /* Enough for both directions to stay busy while the host fills one and empties another. */
    BUFFERS = 8,
};

typedef enum { FREE, CLAIMED, SENT, FETCHED } State;

typedef struct {
    Pinned pinned;
    int64_t bytes; /* 0 until it is first needed */
    State state;
    int64_t ticket; /* the order of the transfers */
    DeviceEvent done;
    Unloader *delivery;
    alignas(max_align_t) char note[DELIVERY_NOTE_BYTES];
} Buffer;

struct StagingPool {
    Buffer buffers[BUFFERS];
    int64_t tickets;
};

weft_status staging_open(Device *device) {
    device->staging = calloc(1, sizeof *device->staging);
    return device->staging ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for a device");
}

static void unpin(Device *device, Buffer *buffer) {
    if (buffer->bytes > 0) {
        device->api->unpin(device->session, &buffer->pinned);
    }
    buffer->pinned = (Pinned){0};
    buffer->bytes = 0;
}

void staging_close(Device *device) {
    for (int i = 0; device->staging && i < BUFFERS; i++) {
        device_forget(device, &device->staging->buffers[i].done);
        unpin(device, &device->staging->buffers[i]);
    }
    free(device->staging);
}

int64_t staging_bytes(const Device *device) {
    const int64_t limit = device->settings.memory_limit;
    return limit > 0
               ? smaller(larger(limit / LIMIT_SHARE / LEAST_BYTES, 1) * LEAST_BYTES, MOST_BYTES)
               : MOST_BYTES;
}

static Buffer *oldest(const Device *device, State state) {
    Buffer *found = NULL;
    for (Buffer *buffer = device->staging->buffers; buffer < device->staging->buffers + BUFFERS;
         buffer++) {
        if (buffer->state == state && (!found || buffer->ticket < found->ticket)) {
            found = buffer;
        }
    }
    return found;
}

static bool has_passed(Device *device, const Buffer *buffer) {
    bool passed = false;
    return DEVICE_CALL(device, poll, buffer->done.handle, &passed) && passed;
}

static void recycle(Device *device, Buffer *buffer) {
    device_wait(device, &buffer->done);
    if (buffer->state == FETCHED && device_is_well(device)) {
        buffer->delivery(device, buffer->note, buffer->pinned.memory);
    }
    buffer->state = FREE;
}

/* In rising order of cost: an idle buffer, one more to pin, one to deliver, and one to wait for. */
static Buffer *choose(Device *device) {
    Buffer *unpinned = NULL;
    for (Buffer *buffer = device->staging->buffers; buffer < device->staging->buffers + BUFFERS;
         buffer++) {
        if (buffer->bytes == 0) {
            unpinned = buffer;
        } else if (buffer->state == FREE || (buffer->state == SENT && has_passed(device, buffer))) {
            return buffer;
        }
    }
    if (unpinned) {
        return unpinned;
    }
    Buffer *sent = oldest(device, SENT);
    Buffer *fetched = oldest(device, FETCHED);
    assert(sent || fetched);
    const bool delivers =
        !sent || (fetched && (fetched->ticket < sent->ticket || has_passed(device, fetched)));
    Buffer *buffer = delivers ? fetched : sent;
    recycle(device, buffer);
    return buffer;
}

static Buffer *claim(Device *device) {
    if (!device_is_well(device)) {
        return NULL;
    }
    Buffer *buffer = choose(device);
    const int64_t bytes = staging_bytes(device);
    if (buffer->bytes < bytes && device_is_well(device)) {
        unpin(device, buffer);
        buffer->bytes = DEVICE_CALL(device, pin, bytes, &buffer->pinned) ? bytes : 0;
    }
    if (!device_is_well(device)) {
        return NULL;
    }
    buffer->state = CLAIMED;
    return buffer;
}

void *staging_claim(Device *device) {
    const Buffer *buffer = claim(device);
    return buffer ? buffer->pinned.memory : NULL;
}

static void follow(Device *device, Stream stream, Buffer *buffer, State state) {
    device_mark(device, stream, &buffer->done);
    buffer->state = state;
    buffer->ticket = device->staging->tickets++;
}

void staging_send(Device *device, Stream stream, void *claimed, DeviceAddress target,
                  int64_t bytes) {
    for (Buffer *buffer = device->staging->buffers; buffer < device->staging->buffers + BUFFERS;
         buffer++) {
        if (buffer->state == CLAIMED && buffer->pinned.memory == claimed) {
            assert(bytes <= buffer->bytes);
            buffer->state = FREE;
            if (bytes > 0 && DEVICE_CALL(device, upload, stream, target, claimed, bytes)) {
                device->uploaded_bytes += bytes;
                follow(device, stream, buffer, SENT);
            }
        }
    }
}

void staging_upload(Device *device, Stream stream, const void *source, DeviceAddress target,
                    int64_t bytes) {
    const int64_t most = staging_bytes(device);
    for (int64_t done = 0; done < bytes && device_is_well(device); done += most) {
        const int64_t size = smaller(most, bytes - done);
        void *claimed = staging_claim(device);
        if (claimed) {
            memcpy(claimed, (const char *)source + done, (size_t)size);
            staging_send(device, stream, claimed, address_plus(target, done), size);
        }
    }
}

void staging_fetch(Device *device, Stream stream, DeviceAddress source, int64_t bytes,
                   Unloader *delivery, const void *note, size_t note_bytes) {
    Buffer *buffer = bytes > 0 ? claim(device) : NULL;
    if (!buffer) {
        return;
    }
    assert(bytes <= buffer->bytes && note_bytes <= sizeof buffer->note);
    buffer->delivery = delivery;
    memcpy(buffer->note, note, note_bytes);
    if (DEVICE_CALL(device, download, stream, buffer->pinned.memory, source, bytes)) {
        device->downloaded_bytes += bytes;
    }
    follow(device, stream, buffer, FETCHED);
}

void staging_deliver(Device *device) {
    for (Buffer *buffer = oldest(device, FETCHED); buffer; buffer = oldest(device, FETCHED)) {
        recycle(device, buffer);
    }
}

void device_drain(Device *device) {
    staging_deliver(device);
    /* Also after a failure: what was queued before it still uses the buffers. */
    for (Stream stream = 0; stream < STREAMS; stream++) {
        device_note(device, device->api->drain(device->session, stream));
    }
    for (Buffer *buffer = device->staging->buffers; buffer < device->staging->buffers + BUFFERS;
         buffer++) {
        buffer->state = buffer->state == CLAIMED ? CLAIMED : FREE;
    }
}
