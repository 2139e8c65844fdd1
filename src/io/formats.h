/* The formats of matrix files. */
#pragma once

#include "weft.h"

#include <stdbool.h>

typedef enum { FORMAT_NPY, FORMAT_RAW, FORMAT_MARKET, FORMAT_LAWRITE, FORMAT_TABLE } FormatKind;

typedef struct {
    FormatKind kind;
    bool is_compressed;
    char separator; /* with which it is written as a table */
} Format;

weft_status format_of(const char *path, unsigned flags, Format *format);

static inline bool format_is_text(Format format) {
    return format.kind >= FORMAT_MARKET;
}
