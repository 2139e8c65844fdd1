/* Matrices as text, one entry to a line: Matrix Market, and what ScaLAPACK's p?lawrite writes. */
#pragma once

#include "io/formats.h"
#include "io/output.h"
#include "sparse/exchange/delivery.h"

typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } Symmetry;

typedef struct {
    int64_t rows, columns;
    int64_t entries;
    bool has_indices; /* else every element is listed, by columns */
    int numbers;      /* in a value: 0 for a pattern, 2 if complex */
    Symmetry symmetry;
    int digits;

    int64_t size_line;        /* the line that gives the sizes */
    int64_t body, file_bytes; /* where the entries start and end */
    bool is_compressed;
} TextFile;

/* Turns FORMAT_LAWRITE into FORMAT_TABLE, unless the first line with content is two whole numbers,
 * written as such. */
weft_status text_tell_kind(const char *path, FormatKind *kind);

weft_status text_read_header(const char *path, FormatKind kind, TextFile *text);

/* Collective. With no matrix as its target, it only checks the entries, or only their number. */
weft_status text_read(const Communicator *comm, AnyMatrix target, const char *path,
                      const TextFile *text, bool only_counts);

/* Collective. */
weft_status text_write(AnyMatrix source, Format format, const Output *output);
