/* Transfers of data that is in many pieces on the host, and in one on the device. */
#pragma once

#include "backend/device/device.h"

/* The pieces of a list lie end to end on the device, from byte 0 on. None is empty. */
typedef struct {
    char *host;
    int64_t start, end;
    bool is_unset; /* the host has no values yet, so fetched ones are stored and not added */
} Piece;

static inline Piece piece_after(const Piece *pieces, int64_t count, const void *host,
                                int64_t bytes) {
    const int64_t start = count > 0 ? pieces[count - 1].end : 0;
    return (Piece){(char *)host, start, start + bytes, false};
}

/* On the upload stream. The host's memory is free again on return. */
void pieces_upload(Device *device, const Piece *pieces, int64_t count, DeviceAddress target);

/* Fetches on the download stream, and has added or stored all of it on return. */
void pieces_add(Device *device, weft_type type, const Piece *pieces, int64_t count,
                DeviceAddress source);
