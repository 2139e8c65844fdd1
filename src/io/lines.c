#include "io/lines.h"

#include "base/integers.h"
#include "base/status.h"
#include "base/text.h"
#include "io/file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 128 << 10,
    TAIL_BYTES = 1024,
    /* These end an absurd file within a second. Coordinates deflate at most about 20-fold. */
    LONGEST_MIB = 16,
    LONGEST = LONGEST_MIB << 20,
    MOST_INFLATION = 100,
};

void line_describe(const char *path, int64_t number, const char *format, ...) {
    char cause[STATUS_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* What is quoted from the file may be anything, but goes to terminals and reports. */
    for (char *letter = cause; *letter; letter++) {
        *letter = (char)(*letter >= ' ' && *letter <= '~' ? *letter : '?');
    }
    status_describe("%s: line %" PRId64 ": %s", path, number, cause);
}

static weft_status out_of_memory(const Lines *lines) {
    return FAIL(WEFT_ERROR_MEMORY, "%s: out of memory for a buffer", lines->path);
}

static weft_status check_stream(const Lines *lines) {
    int error = Z_OK;
    gzerror(lines->file, &error);
    if (error == Z_OK || error == Z_MEM_ERROR) {
        return error == Z_OK ? WEFT_OK : out_of_memory(lines);
    }
    return FAIL(WEFT_ERROR_READ, "%s: %s", lines->path,
                error == Z_BUF_ERROR ? "the file is cut off"
                : error == Z_ERRNO   ? "cannot read it"
                                     : "its compressed data is damaged");
}

weft_status lines_open(Lines *lines, const char *path) {
    *lines = (Lines){.path = path, .capacity = (int64_t)2 * CHUNK_BYTES};
    TRY(file_open_input(path, &lines->descriptor, &lines->file_bytes));
    lines->buffer = malloc((size_t)lines->capacity);
    lines->file = lines->buffer ? gzdopen(lines->descriptor, "rb") : NULL;
    if (!lines->file) {
        close(lines->descriptor);
        return out_of_memory(lines);
    }
    /* zlib reads a chunk of a plain file without a copy if its own buffer is smaller. */
    gzbuffer(lines->file, CHUNK_BYTES / 4);
    lines->is_compressed = !gzdirect(lines->file);
    TRY(check_stream(lines));
    return lines_seek(lines, 0, INT64_MAX, 0);
}

void lines_close(Lines *lines) {
    if (lines->file) {
        gzclose(lines->file);
    }
    free(lines->buffer);
}

weft_status lines_seek(Lines *lines, int64_t begin, int64_t end, int64_t number) {
    lines->unread = lines->filled = lines->buffer;
    *lines->filled = '\0';
    lines->gap = 0;
    lines->allowance = (int64_t)2 * LONGEST;
    lines->end = begin < end ? end : 0;
    /* The line that holds the byte before `begin` is read and dropped. */
    lines->after = larger(begin - 1, 0);
    lines->number = number - (begin > 0);
    gzseek(lines->file, lines->after, SEEK_SET);
    const weft_status status = begin > 0 ? lines_read(lines) : WEFT_OK;
    lines->number = number;
    return status;
}

static bool ends_in_numbers(const Lines *lines) {
    const char *tail = lines->filled - TAIL_BYTES;
    return strspn(tail, "0123456789+-.()\"Eaefijn,; \t") == TAIL_BYTES && strpbrk(tail, ",; \t") &&
           strpbrk(tail, "0123456789n");
}

/* Moves the unfinished line to the buffer's start, and appends a chunk of the file. */
static weft_status refill(Lines *lines) {
    const int64_t kept = lines->filled - lines->unread;
    if (kept > LONGEST && !(lines->has_long_rows && ends_in_numbers(lines))) {
        return LINE_FAILURE(lines,
                            "it is longer than %d MiB, as only a table's row of numbers may be",
                            LONGEST_MIB);
    }
    if (lines->is_compressed &&
        gztell(lines->file) > lines->allowance + MOST_INFLATION * gzoffset(lines->file)) {
        return LINE_FAILURE(lines,
                            "the text is over %d times as long as its compressed form; if that is "
                            "meant, unpack the file",
                            MOST_INFLATION);
    }
    if (lines->unread > lines->buffer) {
        memmove(lines->buffer, lines->unread, (size_t)kept);
    }
    if (kept + CHUNK_BYTES >= lines->capacity) {
        char *grown = realloc(lines->buffer, 2 * (size_t)lines->capacity);
        if (!grown) {
            return out_of_memory(lines);
        }
        lines->buffer = grown;
        lines->capacity *= 2;
    }
    lines->unread = lines->buffer;
    lines->filled =
        lines->buffer + kept + larger(gzread(lines->file, lines->buffer + kept, CHUNK_BYTES), 0);
    *lines->filled = '\0';
    return check_stream(lines);
}

static bool has_content(const Lines *lines) {
    return *lines->content != '\0' && *lines->content != '#' && *lines->content != '%';
}

/* Takes the line that ends at `end` out of the buffer. Ctrl-Z is how DOS ends a file. */
static weft_status take_line(Lines *lines, char *end) {
    char *text = lines->unread;
    lines->unread = end + (end < lines->filled);
    lines->after += lines->unread - text;
    text += lines->start == 0 ? byte_order_mark_bytes(text) : 0;
    while (end > text && (end[-1] == '\r' || end[-1] == '\x1a')) {
        end--;
    }
    char *carriage_return = memchr(text, '\r', (size_t)(end - text));
    *end = '\0';
    if (carriage_return && carriage_return[strspn(carriage_return, "\r \t")]) {
        return LINE_FAILURE(lines, "lines must end in LF or CRLF, not in CR alone");
    }
    end = carriage_return ? carriage_return : end;
    *end = '\0';
    lines->text = lines->content = text;
    lines->text_end = end;
    while (is_padding(*lines->content, ' ')) {
        lines->content++;
    }
    lines->gap = has_content(lines) ? 0 : lines->gap + lines->after - lines->start;
    return lines->gap > LONGEST
               ? LINE_FAILURE(lines, "blank lines and comments run on for more than %d MiB",
                              LONGEST_MIB)
               : WEFT_OK;
}

weft_status lines_read(Lines *lines) {
    lines->text = NULL;
    lines->start = lines->after;
    if (lines->start >= lines->end) {
        return WEFT_OK;
    }
    lines->number++;
    char *end = strchrnul(lines->unread, '\n');
    while (end == lines->filled && !gzeof(lines->file)) {
        const int64_t searched = end - lines->unread;
        TRY(refill(lines));
        end = strchrnul(lines->unread + searched, '\n');
    }
    if (lines->unread == lines->filled) {
        lines->number--;
        return WEFT_OK;
    }
    return *end == '\0' && end < lines->filled
               ? LINE_FAILURE(lines, "the line is UTF-16 or not text at all; save it as UTF-8")
               : take_line(lines, end);
}

weft_status lines_read_content(Lines *lines) {
    do {
        TRY(lines_read(lines));
    } while (lines->text && !has_content(lines));
    return WEFT_OK;
}

weft_status lines_find_end(const Lines *lines, int64_t *end) {
    char tail[TAIL_BYTES];
    const int64_t start = larger(lines->file_bytes - TAIL_BYTES, 0);
    TRY(file_read(lines->descriptor, lines->path, tail, lines->file_bytes - start, start));
    for (*end = lines->file_bytes; *end > start && strchr("\r\n\x1a", tail[*end - start - 1]);) {
        --*end;
    }
    return WEFT_OK;
}
