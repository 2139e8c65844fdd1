/* Matrices as text. Below a header, each line is a record: an entry in Matrix Market and in the
 * text of ScaLAPACK's p?lawrite, and a row in a table. */
#pragma once

#include "io/lines.h"
#include "io/numbers.h"
#include "io/output.h"
#include "sparse/exchange/delivery.h"

typedef enum {
    FORMAT_NPY,
    FORMAT_RAW,
    FORMAT_HDF5,
    FORMAT_MATLAB,
    FORMAT_MARKET,
    FORMAT_LAWRITE,
    FORMAT_TABLE
} FormatKind;

typedef struct {
    FormatKind kind;
    bool is_compressed;
    char separator; /* with which it is written as a table */
} Format;

static inline bool format_is_hdf5(Format format) {
    return format.kind == FORMAT_HDF5 || format.kind == FORMAT_MATLAB;
}

static inline bool format_is_text(Format format) {
    return format.kind >= FORMAT_MARKET;
}

typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } Symmetry;

/* Why lines are left out of a table, and which they are. */
typedef enum { SKIPPED, TITLES, NAMES, COMMENTS, EMPTY_ROWS, OMISSIONS } Omission;
typedef struct {
    int64_t count, first, last;
} OmittedLines;

typedef struct {
    Format format; /* as the contents show it */
    unsigned flags;
    int64_t rows, columns, records;
    bool is_complex;
    int64_t body, end;   /* where the records start and end in the file */
    int64_t lines_above; /* the body */
    OmittedLines omitted[OMISSIONS];

    /* Of entries */
    bool has_indices; /* else every element is listed, by columns */
    bool is_pattern;
    Symmetry symmetry;
    int digits;

    /* Of a table */
    char separator, decimal; /* the second is 0 until the rows have shown it */
    bool has_index;          /* a first column that is not the matrix's */
    bool has_row_names;      /* an index of words */
    bool has_empty_columns;  /* after the matrix's */
    bool starts_badly;       /* a row at the top is not all numbers, so the shape may be wrong */
    int64_t first_row;       /* the line that gives the number of columns */
    int64_t blanks_from;     /* the place from which a blank line may be a row of empty cells */

    /* This rank reads the lines that start in a range of bytes. */
    int64_t own_begin, own_end, lines_before, records_before;
} TextFile;

/* On one rank. The text must have its format and its flags. */
weft_status text_read_header(const char *path, TextFile *text);

/* Collective, after that. Shares the lines out, and finds the shape and the type without parsing.
 */
weft_status text_count(const Communicator *comm, const char *path, TextFile *text);

/* Collective, after that. With no matrix as its target, it only checks the records. */
weft_status text_read(const Communicator *comm, AnyMatrix target, const char *path,
                      const TextFile *text);

/* Collective. */
weft_status text_write(AnyMatrix source, Format format, const Output *output);

/* ---- Entries ---- */

/* Sets the format to Matrix Market after its banner, or to a table unless there are sizes. */
weft_status market_read_header(Lines *lines, TextFile *text);

/* Whether an entry shows that the file is no table of two columns under a row of whole numbers. */
bool market_shows_lawrite(const Lines *lines, const TextFile *text);

/* Parses the present line. It sets the place only if the file has indices. */
weft_status market_parse_entry(const Lines *lines, const TextFile *text, weft_type type,
                               int64_t place[2], weft_scalar *value);

/* ---- Rows ---- */

weft_status table_read_header(Lines *lines, TextFile *text);

bool table_is_comment(const Lines *lines);

/* Of the present line, without a comment at its end. */
Cells table_cells(const Lines *lines, char separator);

/* Reads on to a row, and notes the lines that it leaves out. */
weft_status table_next_row(Lines *lines, const TextFile *text, OmittedLines omitted[OMISSIONS]);

/* Sets these to 1 if the present row has a complex number, and a comma in a value. */
void table_examine_row(const Lines *lines, const TextFile *text, int64_t *is_complex,
                       int64_t *has_comma);

/* Parses the present row into `values`, unless that is NULL. */
weft_status table_parse_row(const Lines *lines, const TextFile *text, weft_type type, void *values);
