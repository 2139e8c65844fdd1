/* The header of NumPy's .npy format: a magic string, a version, a length and a Python dict. */
#pragma once

#include "io/array.h"

/* Reads versions 1 to 3, and checks that the file holds all that the header promises. */
weft_status npy_read_header(int file, const char *path, int64_t file_bytes, ArrayFile *array);

/* Where the values of a file that Weft writes start. */
enum { NPY_WRITTEN_HEADER_BYTES = 128 };

weft_status npy_write_header(int file, const char *path, const ArrayFile *array);
