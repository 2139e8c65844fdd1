#include "io/table.h"

#include "base/status.h"
#include "io/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static weft_status read_line(TableLines *lines) {
    lines->text = NULL;
    lines->start = lines->after;
    if (lines->start >= lines->end) {
        return WEFT_OK;
    }
    const ssize_t length = getline(&lines->buffer, &lines->capacity, lines->file);
    if (length < 0) {
        return FAIL(errno == ENOMEM ? WEFT_ERROR_MEMORY : WEFT_ERROR_READ, "%s: cannot read it: %s",
                    lines->path, feof(lines->file) ? "it has been cut short" : strerror(errno));
    }
    lines->after += length;
    lines->has_zero = (ssize_t)strlen(lines->buffer) < length;
    lines->buffer[length - (lines->buffer[length - 1] == '\n')] = '\0';
    const bool has_mark = lines->start == 0 && strncmp(lines->buffer, "\xef\xbb\xbf", 3) == 0;
    lines->text = lines->buffer + (has_mark ? 3 : 0);
    return WEFT_OK;
}

weft_status table_lines_open(TableLines *lines, const char *path, int64_t begin, int64_t end,
                             int64_t number) {
    *lines = (TableLines){.path = path, .number = number, .after = begin - (begin > 0)};
    int file = -1;
    TRY(file_open_input(path, &file, &lines->end));
    lines->end = smaller(lines->end, end);
    lines->file = fdopen(file, "rb");
    if (!lines->file) {
        close(file);
        return FAIL(WEFT_ERROR_MEMORY, "%s: out of memory for a buffer", path);
    }
    fseeko(lines->file, lines->after, SEEK_SET);
    return begin > 0 ? read_line(lines) : WEFT_OK;
}

void table_lines_close(TableLines *lines) {
    if (lines->file) {
        fclose(lines->file);
    }
    free(lines->buffer);
}

weft_status table_lines_skip(TableLines *lines, int64_t count) {
    for (; count > 0; count--) {
        TRY(read_line(lines));
        lines->number += lines->text != NULL;
    }
    return WEFT_OK;
}

weft_status table_lines_next(TableLines *lines) {
    do {
        TRY(read_line(lines));
        lines->number += lines->text != NULL;
    } while (lines->text && !lines->has_zero && !row_has_content(lines->text));
    return WEFT_OK;
}
