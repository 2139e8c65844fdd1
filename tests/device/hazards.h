/* Follows which work on a device's streams is known to precede which, and fails the test if a
 * stream uses a buffer that another may be writing. Ranges do not count, since for OpenCL they do
 * not. */
#pragma once

#include "backend/device/api.h"

/* For buffers and events. A handle may be used again after its end. */
void hazards_begin(const void *handle);
void hazards_end(const void *handle);

/* Anything but a known buffer is ignored. */
void hazards_use(Stream stream, const void *buffer, bool writes);

void hazards_mark(Stream stream, const void *event);
void hazards_await(Stream stream, const void *event);

/* The host has seen an event pass, or a stream run empty. */
void hazards_passed(const void *event);
void hazards_drained(Stream stream);
