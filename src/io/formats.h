/* The formats of matrix files. */
#pragma once

#include "weft.h"

#include <stdbool.h>

typedef enum { FORMAT_NPY, FORMAT_RAW, FORMAT_MARKET, FORMAT_LAWRITE } FormatKind;

typedef struct {
    FormatKind kind;
    bool is_compressed;
} Format;

weft_status format_of(const char *path, Format *format);

static inline bool format_is_text(Format format) {
    return format.kind == FORMAT_MARKET || format.kind == FORMAT_LAWRITE;
}
