/* Text that grows in memory and is written with stdio. */
#pragma once

#include "outcome.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} TextBuffer;

static inline FILE *text_buffer_open(TextBuffer *buffer) {
    buffer->stream = or_abort(open_memstream(&buffer->text, &buffer->length));
    return buffer->stream;
}

/* The caller frees the text. */
static inline char *text_buffer_close(TextBuffer *buffer) {
    return or_abort(fclose(buffer->stream) == 0 ? buffer->text : NULL);
}
