#include "backend/device/stack_pieces.h"

#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"

#include <string.h>

/* One thread copies less than this before the others have woken. */
enum { LEAST_SHARED_BYTES = 256 << 10 };

/* What one pinned buffer holds. Its first and last piece may go on in other chunks. */
typedef struct {
    const Piece *pieces;
    int64_t count;
    int64_t start, end;
    int real_bytes;
} Chunk;

/* False after the last. */
static bool next_chunk(const Device *device, Chunk *chunk, const Piece *after_last) {
    const Piece *first = chunk->pieces + larger(chunk->count - 1, 0);
    if (first == after_last || chunk->end == after_last[-1].end || !device_is_well(device)) {
        return false;
    }
    chunk->start = chunk->end;
    chunk->end = smaller(chunk->start + staging_bytes(device), after_last[-1].end);
    chunk->pieces = first;
    chunk->count = 1;
    while (first[chunk->count - 1].end < chunk->end) {
        chunk->count++;
    }
    return true;
}

/* The part of a piece in the chunk, counted from the chunk's start. */
static Piece part_of(const Chunk *chunk, int64_t index) {
    const Piece *piece = &chunk->pieces[index];
    const int64_t start = larger(piece->start, chunk->start);
    return (Piece){piece->host + (start - piece->start), start - chunk->start,
                   smaller(piece->end, chunk->end) - chunk->start};
}

static int threads_for(const Device *device, const Chunk *chunk) {
    return chunk->end - chunk->start < LEAST_SHARED_BYTES ? 1 : device->host->threads;
}

void pieces_upload(Device *device, const Piece *pieces, int64_t count, DeviceAddress target) {
    for (Chunk chunk = {.pieces = pieces}; next_chunk(device, &chunk, pieces + count);) {
        char *pinned = staging_claim(device);
        if (!pinned) {
            return;
        }
#pragma omp parallel for num_threads(threads_for(device, &chunk))
        for (int64_t i = 0; i < chunk.count; i++) {
            const Piece part = part_of(&chunk, i);
            memcpy(pinned + part.start, part.host, (size_t)(part.end - part.start));
        }
        staging_send(device, STREAM_UPLOAD, pinned, address_plus(target, chunk.start),
                     chunk.end - chunk.start);
    }
}

static void add_reals(void *restrict target, const void *restrict source, int64_t bytes,
                      int real_bytes) {
    if (real_bytes == sizeof(double)) {
        for (int64_t i = 0; i < bytes / real_bytes; i++) {
            ((double *)target)[i] += ((const double *)source)[i];
        }
    } else {
        for (int64_t i = 0; i < bytes / real_bytes; i++) {
            ((float *)target)[i] += ((const float *)source)[i];
        }
    }
}

static void add_chunk(const Device *device, const void *note, const void *data) {
    const Chunk *chunk = note;
#pragma omp parallel for num_threads(threads_for(device, chunk))
    for (int64_t i = 0; i < chunk->count; i++) {
        const Piece part = part_of(chunk, i);
        add_reals(part.host, (const char *)data + part.start, part.end - part.start,
                  chunk->real_bytes);
    }
}

void pieces_add(Device *device, weft_type type, const Piece *pieces, int64_t count,
                DeviceAddress source) {
    Chunk chunk = {.pieces = pieces,
                   .real_bytes = elements[type].bytes / (elements[type].is_complex ? 2 : 1)};
    while (next_chunk(device, &chunk, pieces + count)) {
        staging_fetch(device, STREAM_DOWNLOAD, address_plus(source, chunk.start),
                      chunk.end - chunk.start, add_chunk, &chunk, sizeof chunk);
    }
    staging_deliver(device);
}
