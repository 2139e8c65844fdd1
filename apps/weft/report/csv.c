#include "report/csv.h"

#include "base/text.h"
#include "outcome.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool passes_for_other_than_text(const char *text) {
    static const char *const words[] = {"true", "false", "null", "nan", "na",      "n/a",
                                        "<na>", "#n/a",  "#na",  "inf", "infinity"};
    text += strspn(text, " ");
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return true;
        }
    }
    const bool is_figure =
        strpbrk(text, "0123456789") && text[strspn(text, "0123456789+-.,eE/:%$() ")] == '\0';
    return is_figure || strcmp(text, "None") == 0 || (*text && strchr("=+-@'\t\r\n", *text));
}

void csv_write_cell(FILE *stream, const cJSON *value) {
    if (!value || cJSON_IsNull(value)) {
        return;
    }
    char *text = json_text(value);
    if (cJSON_IsRaw(value)) {
        fputs(text, stream);
    } else {
        fputs(cJSON_IsString(value) && passes_for_other_than_text(text) ? "\"'" : "\"", stream);
        for (const char *next = text; *next; next++) {
            if (*next == '"') {
                fputc('"', stream);
            }
            fputc(*next, stream);
        }
        fputc('"', stream);
    }
    free(text);
}

const char *csv_row_end(const char *start, const char *limit) {
    bool is_quoted = false;
    for (const char *next = start; next < limit; next++) {
        if (*next == '\n' && !is_quoted) {
            return next;
        }
        is_quoted ^= *next == '"';
    }
    return NULL;
}

cJSON *csv_read_cells(const char *start, const char *end, char separator) {
    end -= end > start && end[-1] == '\r';
    cJSON *texts = cJSON_CreateArray();
    char *text = allocate((size_t)(end - start) + 1, 1);
    Cells cells = {start, end, separator};
    for (Cell cell; cells_next(&cells, &cell);) {
        size_t length = 0;
        for (int64_t i = 0; i < cell.length; i++) {
            text[length++] = cell.text[i];
            i += cell.is_quoted && cell.text[i] == '"';
        }
        text[length] = '\0';
        char *comma = separator == ',' ? NULL : strchr(text, ',');
        if (comma && strspn(text, "0123456789+-eE,") == length) {
            *comma = '.';
        }
        cJSON_AddItemToArray(texts, cJSON_CreateString(text + (*text == '\'')));
    }
    free(text);
    return texts;
}
