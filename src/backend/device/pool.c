#include "backend/device/pool.h"

#include "backend/device/staging.h"
#include "base/integers.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* The rest is for the vendor's BLAS, compiled kernels and the caller. */
enum { DEFAULT_PERCENT = 80 };

struct PoolBlock {
    PoolBlock *next;
    void *buffer;
    int64_t bytes;
    bool is_taken;
    void *parts[MOST_PARTS];
    int part_count;
    int64_t divided_bytes;
};

static int64_t pooled_bytes(const Device *device, bool counts_idle) {
    int64_t bytes = 0;
    for (const PoolBlock *block = device->blocks; block; block = block->next) {
        bytes += block->is_taken || counts_idle ? block->bytes : 0;
    }
    return bytes;
}

static int64_t limit(Device *device) {
    if (device->settings.memory_limit > 0) {
        return device->settings.memory_limit;
    }
    int64_t unused = 0;
    (void)DEVICE_CALL(device, free_bytes, &unused);
    const int64_t share = device->facts.memory_bytes / device->sharers;
    return smaller(unused / device->sharers + pooled_bytes(device, true), share) / 100 *
           DEFAULT_PERCENT;
}

int64_t device_room(Device *device) {
    const int64_t room = limit(device) - pooled_bytes(device, false);
    return larger(smaller(room, device->facts.largest_buffer), 0);
}

void device_trim(Device *device) {
    for (PoolBlock **link = &device->blocks; *link;) {
        PoolBlock *block = *link;
        if (block->is_taken) {
            link = &block->next;
        } else {
            *link = block->next;
            device->api->release(device->session, block->buffer);
            free(block);
        }
    }
}

/* A much larger block would use up room that the caller's next take counts on. */
static PoolBlock *best_idle(const Device *device, int64_t bytes) {
    PoolBlock *best = NULL;
    for (PoolBlock *block = device->blocks; block; block = block->next) {
        if (!block->is_taken && block->bytes >= bytes && block->bytes / 2 <= bytes &&
            (!best || block->bytes < best->bytes)) {
            best = block;
        }
    }
    return best;
}

static PoolBlock *add_block(Device *device, int64_t bytes) {
    PoolBlock *block = malloc(sizeof *block);
    if (!block) {
        device_note(device, FAIL(WEFT_ERROR_MEMORY, "out of memory"));
        return NULL;
    }
    *block = (PoolBlock){.next = device->blocks, .bytes = bytes};
    if (!DEVICE_CALL(device, allocate, bytes, &block->buffer)) {
        free(block);
        return NULL;
    }
    device->blocks = block;
    return block;
}

void *device_take(Device *device, int64_t bytes) {
    bytes = larger(bytes, 1);
    const int64_t most = device->settings.memory_limit;
    if (most > 0 && pooled_bytes(device, false) + bytes > most) {
        device_note(device, FAIL(WEFT_ERROR_MEMORY,
                                 "a device memory limit of %" PRId64
                                 " bytes is too small: this call needs %" PRId64,
                                 most, pooled_bytes(device, false) + bytes));
    }
    if (!device_is_well(device)) {
        return NULL;
    }
    PoolBlock *block = best_idle(device, bytes);
    /* Idle blocks that suit nothing have had their day, and a limit may have been lowered. */
    if (!block || (most > 0 && pooled_bytes(device, true) > most)) {
        device_trim(device);
        block = add_block(device, bytes);
    }
    if (!block) {
        return NULL;
    }
    block->is_taken = true;
    device->peak_bytes = larger(device->peak_bytes, pooled_bytes(device, true));
    return block->buffer;
}

static PoolBlock *block_of(const Device *device, const void *buffer) {
    PoolBlock *block = device->blocks;
    while (block && block->buffer != buffer) {
        block = block->next;
    }
    return block;
}

void *device_part(Device *device, void *buffer, int64_t bytes) {
    PoolBlock *block = block_of(device, buffer);
    if (!block || bytes == 0) {
        return NULL;
    }
    const DeviceAddress start = {buffer, block->divided_bytes};
    assert(block->part_count < MOST_PARTS && start.offset + bytes <= block->bytes);
    if (!DEVICE_CALL(device, subdivide, start, bytes, &block->parts[block->part_count])) {
        return NULL;
    }
    block->divided_bytes += round_up(bytes, device->facts.alignment);
    return block->parts[block->part_count++];
}

void device_give_back(Device *device, void *buffer) {
    PoolBlock *block = block_of(device, buffer);
    if (block) {
        device_drain(device);
        while (block->part_count > 0) {
            device->api->release_part(device->session, block->parts[--block->part_count]);
        }
        block->divided_bytes = 0;
        block->is_taken = false;
    }
}
